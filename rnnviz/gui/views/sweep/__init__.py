"""One setting over a few values and seeds."""
