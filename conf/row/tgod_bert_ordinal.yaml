# @package _global_
defaults:
  - override /method: paper
  - override /student: bert
  - override /head: ordinal
