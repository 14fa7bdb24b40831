# No teacher: the student learns from human scores alone.
{}
