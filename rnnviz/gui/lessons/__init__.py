"""Guided lessons, read from data files."""
