_target_: tgod.keystrokes.members.Trees
rounds: 800
parameters: {learning_rate: 0.015, num_leaves: 12, extra_trees: true, feature_fraction: 0.4, lambda_l2: 10}
