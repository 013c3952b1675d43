"""The current run against the kept ones."""
