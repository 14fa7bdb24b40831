name: sas
path: ??? # Kaggle's ASAP-SAS train.tsv
id_column: Id
prompt_column: EssaySet
text_column: EssayText
score_column: Score1
scales: {"1": "0:3", "2": "0:3", "5": "0:3", "10": "0:2"}
history: null
rater_columns: [Score1, Score2]
passages: null
encoding: null
