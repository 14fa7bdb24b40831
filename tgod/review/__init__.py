"""A project: its responses, their human ratings, and what goes to a rater next."""
