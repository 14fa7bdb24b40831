# @package _global_
defaults:
  - override /method: tsvm
  - override /view: elmo
