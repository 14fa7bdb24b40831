name: asap
path: ??? # Kaggle's training_set_rel3.tsv
id_column: essay_id
prompt_column: essay_set
text_column: essay
score_column: domain1_score
scales:
  "1": "2:12"
  "2": "1:6"
  "3": "0:3"
  "4": "0:3"
  "5": "0:4"
  "6": "0:4"
  "7": "0:30"
  "8": "0:60"
history: {"1": "2", "2": "1", "3": "4", "4": "3", "5": "6", "6": "5", "7": "8", "8": "7"}
rater_columns: [rater1_domain1, rater2_domain1]
passages: null # a folder of prompt-1.txt and so on, with each task and its reading
encoding: null
