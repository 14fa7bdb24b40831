"""From a cohort and its labels to a model, with condition codes and confidence."""
