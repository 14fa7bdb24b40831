# @package _global_
# The default, averaged with a fine-tuned transformer. It is for a GPU.
defaults:
  - default
  - override /student: average
  - override /head: regression

method:
  name: strong
trained_layers: all
selection:
  share: 1
