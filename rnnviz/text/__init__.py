"""From a source to a corpus."""
