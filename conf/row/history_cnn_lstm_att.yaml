# @package _global_
defaults:
  - override /method: history
  - override /student: cnn_lstm_att
