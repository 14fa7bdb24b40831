# @package _global_
# TGOD with more essays for each score.
defaults:
  - override /method: paper
  - _self_

out: runs/shots
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      prompt: ${every_prompt:${data}}
      shots: 1, 3, 5, 10
