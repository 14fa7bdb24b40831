_target_: students.heads.Ordinal
tau: 30 # null for a one-hot target
