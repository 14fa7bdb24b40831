_target_: teachers.supervised.Supervised
name: RBF SVM
estimator: sklearn.svm.SVC
parameters: {kernel: rbf}
grid: {C: [0.3, 1, 3, 10]}
pca: null
