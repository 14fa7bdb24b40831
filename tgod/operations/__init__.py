"""Scores fit for use: condition codes, confidence, human review and explanations."""
