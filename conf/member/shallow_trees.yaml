_target_: tgod.keystrokes.members.Trees
rounds: 600
parameters: {learning_rate: 0.015, num_leaves: 8, feature_fraction: 0.3, bagging_fraction: 0.7, bagging_freq: 1, lambda_l2: 10}
