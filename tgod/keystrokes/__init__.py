"""Scoring writing from keystroke logs."""
