# @package _global_
defaults:
  - override /method: label_propagation
  - override /view: word2vec
