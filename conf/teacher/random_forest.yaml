_target_: teachers.supervised.Supervised
name: random forest
estimator: sklearn.ensemble.RandomForestClassifier
parameters: {n_estimators: 100}
grid: {min_samples_leaf: [1, 5]}
pca: null
