# @package _global_
# ProtoNet (Snell et al., 2017), meta-trained on a paired prompt over the frozen embedding that view= names.
defaults:
  - /view@word_vectors: glove
  - override /view: bert
  - override /teacher: protonet
  - override /student: none

method:
  name: protonet
views:
  embedding: ${view}
history: true
