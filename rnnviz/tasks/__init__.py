"""What the examples are, and how they are scored."""
