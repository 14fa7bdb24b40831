# @package _global_
# A transductive SVM on the embedding that view= names.
defaults:
  - /view@word_vectors: glove
  - override /view: word2vec
  - override /teacher: tsvm
  - override /student: none

method:
  name: tsvm
views:
  embedding: ${view}
