name: merlin
path: ???
id_column: id
prompt_column: null
text_column: text
score_column: score
scales: {"1": "1:6"} # CEFR levels A1 to C2
encoding: null
