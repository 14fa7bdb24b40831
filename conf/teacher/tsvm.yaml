_target_: teachers.tsvm.TransductiveSvm
cost: 1.0
guess_cost: 0.001
