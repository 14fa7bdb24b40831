# @package _global_
defaults:
  - override /method: label_propagation
  - override /view: glove
  - override /student: cnn_lstm_att
