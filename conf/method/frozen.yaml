# @package _global_
# A scikit-learn head, which teacher= names, on the frozen encoder that view= names.
defaults:
  - /view@word_vectors: glove
  - override /view: sentence
  - override /teacher: logistic
  - override /student: none

method:
  name: frozen
views:
  embedding: ${view}
