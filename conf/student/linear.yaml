_target_: tgod.training.linear_student.LinearStudent
name: linear
views: ${views}
ridge: 1.0e-3
