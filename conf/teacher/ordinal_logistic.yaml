_target_: teachers.supervised.Supervised
name: ordinal logistic
estimator: teachers.ordinal_logistic.OrdinalLogistic
parameters: {}
grid: {C: [0.1, 1, 10, 100]}
pca: null
