# @package _global_
defaults:
  - override /method: supervised
  - override /student: bert
  - override /head: regression
