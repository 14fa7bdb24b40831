# @package _global_
# A student trained on the labelled essays and on all of a paired prompt's.
defaults:
  - /view@word_vectors: glove
  - override /teacher: none
  - override /head: regression

method:
  name: history
history: true
selection:
  share: 1
