# @package _global_
defaults:
  - override /method: history
  - override /student: ha_lstm
