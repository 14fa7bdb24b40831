_target_: students.heads.Regression
