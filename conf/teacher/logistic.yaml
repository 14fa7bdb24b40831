_target_: teachers.supervised.Supervised
name: nominal logistic
estimator: sklearn.linear_model.LogisticRegression
parameters: {max_iter: 1000}
grid: {alpha: [10, 1, 0.1, 0.01]}
pca: null
