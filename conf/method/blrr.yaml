# @package _global_
# Bayesian linear ridge regression (Phandi et al., 2015).
defaults:
  - /view@views.surface: surface
  - /view@views.ngrams: ngrams
  - override /teacher: bayesian_ridge
  - override /student: none

method:
  name: blrr
