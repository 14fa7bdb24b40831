# @package _global_
# The keystroke blend's cross-validation. data.path is logs, their features, or essays to mask.
defaults:
  - /keystrokes: blend
  - override /data: keystrokes
  - override /head: regression
  - _self_

scores: null # a table of id and score, if data.path has none
outside: [] # files of other scored essays
out: runs/keystrokes
