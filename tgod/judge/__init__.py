"""A language model that scores responses by a rubric, as one more signal."""
