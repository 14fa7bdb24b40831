"""Comparing methods from their run records: `tgod table`."""
