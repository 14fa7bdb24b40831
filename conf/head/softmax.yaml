_target_: students.heads.Softmax
tau: 30 # null for a one-hot target
