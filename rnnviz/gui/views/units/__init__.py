"""What one unit responds to."""
