"""From a file's bytes to its text, whatever its format."""
