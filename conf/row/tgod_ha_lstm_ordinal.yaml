# @package _global_
defaults:
  - override /method: paper
  - override /student: ha_lstm
  - override /head: ordinal
