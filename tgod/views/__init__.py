"""Frozen views: essays as vectors, without labels."""
