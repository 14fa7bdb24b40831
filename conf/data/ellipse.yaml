name: ellipse
path: ???
id_column: id
prompt_column: null # its prompts are small and share a rubric
text_column: text
score_column: score
scales: {"1": "1:5:0.5"}
encoding: null
