_target_: teachers.supervised.Supervised
name: gradient boosting
estimator: sklearn.ensemble.HistGradientBoostingClassifier
parameters: {max_features: 0.2, max_bins: 32}
grid: {max_depth: [2, 4]}
pca: null
