_target_: teachers.supervised.Supervised
name: nominal logistic
estimator: sklearn.linear_model.LogisticRegression
parameters: {max_iter: 1000}
grid: {C: [0.1, 1, 10, 100]}
pca: null
