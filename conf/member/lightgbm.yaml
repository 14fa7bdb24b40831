_target_: tgod.keystrokes.members.Trees
rounds: 1000
parameters: {learning_rate: 0.005}
