# @package _global_
defaults:
  - override /method: judge
