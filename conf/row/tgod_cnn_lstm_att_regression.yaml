# @package _global_
defaults:
  - override /method: paper
  - override /student: cnn_lstm_att
  - override /head: regression
