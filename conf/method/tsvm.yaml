# @package _global_
# A transductive SVM on the embedding that view= names.
defaults:
  - /view: word2vec
  - /view@word_vectors: glove
  - override /teacher: tsvm
  - override /student: none

method:
  name: tsvm
views:
  embedding: ${view}
