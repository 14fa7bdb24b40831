_target_: teachers.supervised.Supervised
name: Bayesian ridge
estimator: sklearn.linear_model.BayesianRidge
parameters: {}
grid: {}
pca: null
