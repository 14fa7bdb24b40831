# What `tgod keystrokes train` composes.
defaults:
  - pipeline
  - keystrokes: blend
  - _self_
  - override /head: regression

seed: 0
