_target_: teachers.supervised.Supervised
name: linear SVM
estimator: sklearn.svm.SVC
parameters: {kernel: linear}
grid: {C: [0.1, 1, 10, 100]}
pca: null
