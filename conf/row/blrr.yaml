# @package _global_
defaults:
  - override /method: blrr
