# A table from `tgod keystrokes features`, with a score column. The view finds each writer by id.
name: keystrokes
path: ???
id_column: id
prompt_column: null
text_column: id
score_column: score
scales: null
scale: null # the range of the scores
