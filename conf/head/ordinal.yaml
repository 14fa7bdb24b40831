_target_: students.heads.Ordinal
tau: 30
