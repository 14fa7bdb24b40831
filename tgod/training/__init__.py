"""Distilling pseudo labels into a student."""
