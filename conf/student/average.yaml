# The linear student, averaged with a transformer that learns from the teacher's unrounded scores and the human ones.
defaults:
  - linear@members.linear
  - bert@members.transformer
  - _self_

_target_: tgod.training.averaged_student.AveragedStudent
name: average
weights: {linear: 1, transformer: 1}
members:
  transformer:
    model: FacebookAI/roberta-base
    unrounded_labels: true
    max_epochs: 4
    validation_share: 0 # pseudo labels would favour the epoch that is most like the teacher
