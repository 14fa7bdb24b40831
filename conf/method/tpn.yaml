# @package _global_
# TPN (Liu et al., 2019), meta-trained on a paired prompt over the frozen embedding that view= names.
defaults:
  - /view@word_vectors: glove
  - override /view: bert
  - override /teacher: tpn
  - override /student: none

method:
  name: tpn
views:
  embedding: ${view}
history: true
