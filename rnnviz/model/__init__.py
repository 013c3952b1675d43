"""The maths, in NumPy alone. docs/maths.md gives the notation."""
