# @package _global_
# TGOD's teacher on the one graph that view= names.
defaults:
  - /view@word_vectors: glove
  - override /view: word2vec
  - override /student: none

method:
  name: label_propagation
views:
  embedding: ${view}
