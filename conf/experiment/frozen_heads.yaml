# @package _global_
# Seven heads on a frozen encoder, raw and after PCA, in five folds repeated ten times.
defaults:
  - override /data: sas
  - override /method: frozen
  - _self_

out: runs/frozen_heads
prompt: 10
design: folds
draws: 50
precision: float32
plot_view: embedding
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      teacher: ordinal_logistic, logistic, linear_svm, rbf_svm, mlp, random_forest, gradient_boosting
      teacher.pca: null, 50
