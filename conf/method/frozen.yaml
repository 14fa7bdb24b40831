# @package _global_
# A scikit-learn head, which teacher= names, on the frozen encoder that view= names.
defaults:
  - /view: sentence
  - /view@word_vectors: glove
  - override /teacher: logistic
  - override /student: none

method:
  name: frozen
views:
  embedding: ${view}
