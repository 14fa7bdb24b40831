"""Transductive teachers. Arrays in, arrays out."""
