_target_: teachers.supervised.Supervised
name: MLP
estimator: sklearn.neural_network.MLPClassifier
parameters: {hidden_layer_sizes: [64], learning_rate_init: 0.003, max_iter: 60}
grid: {alpha: [0.01, 0.1, 1]}
pca: null
