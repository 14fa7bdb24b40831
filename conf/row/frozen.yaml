# @package _global_
defaults:
  - override /method: frozen
