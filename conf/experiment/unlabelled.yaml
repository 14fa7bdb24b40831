# @package _global_
# TGOD with only a share of the unlabelled essays to learn from. It is tested on all of them.
defaults:
  - override /method: paper
  - _self_

out: runs/unlabelled
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      prompt: ${every_prompt:${data}}
      unlabelled_share: 0.1, 0.3, 0.5, 0.7, 0.9, 1
