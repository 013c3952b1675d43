"""The prediction box."""
