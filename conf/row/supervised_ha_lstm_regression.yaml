# @package _global_
defaults:
  - override /method: supervised
  - override /student: ha_lstm
  - override /head: regression
