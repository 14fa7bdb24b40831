defaults:
  - /member@members.lightgbm: lightgbm
  - /member@members.shallow_trees: shallow_trees
  - /member@members.random_trees: random_trees
  - /member@members.ridge: ridge
  - /member@members.kernel_ridge: kernel_ridge
  - /member@members.tabm: tabm
  - /member@outside_members.shallow_trees: shallow_trees
  - /member@outside_members.ridge: ridge
  - _self_

svd_dimensions: 64
folds: 5
blending:
  penalty: ridge # or lasso
  strength: 0.01
seed: ${oc.select:seed,0}
