# @package _global_
defaults:
  - override /method: label_propagation
  - override /view: elmo
  - override /student: cnn_lstm_att
