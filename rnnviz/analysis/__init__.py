"""Weights and a text in; the numbers that a view draws out. All in float64."""
