"""The views of a network that reads numbers."""
