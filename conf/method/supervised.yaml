# @package _global_
# A student trained on the labelled essays alone.
defaults:
  - /view@word_vectors: glove
  - override /teacher: none

method:
  name: supervised
