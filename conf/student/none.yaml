# No student: the teacher's labels are the scores.
{}
