# @package _global_
# TGOD with and without each of selection, smoothing and the ordinal head.
defaults:
  - override /method: paper
  - _self_

out: runs/ablation
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      prompt: ${every_prompt:${data}}
      selection.share: 0.25, 1
      head: ordinal, softmax
      head.tau: 30, null
