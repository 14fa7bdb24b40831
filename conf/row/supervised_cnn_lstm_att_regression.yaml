# @package _global_
defaults:
  - override /method: supervised
  - override /student: cnn_lstm_att
  - override /head: regression
