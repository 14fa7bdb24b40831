"""Essays as tokens, n-grams and a language, and the task that they answer."""
