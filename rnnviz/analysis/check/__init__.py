"""Checks on gradients: ours against finite differences, and a student's against ours."""
