"""Hydra configuration: the one place where a method's defaults stand."""
