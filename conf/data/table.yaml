# Any fully scored table. data=FILE is short for data=table data.path=FILE.
name: null # the file's
path: ???
id_column: null # a column named id, or else the row numbers
prompt_column: null # makes a cohort of each of its values
text_column: text
score_column: score
scale: null # MIN:MAX[:STEP] or the levels from the lowest, as in "F,D,C,B,A", or else the range of the scores
scales: null # by prompt, where they differ
history: null # by prompt, the paired one
rater_columns: null
passages: null
encoding: null # judged from the file
