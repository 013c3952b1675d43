"""The step-through."""
