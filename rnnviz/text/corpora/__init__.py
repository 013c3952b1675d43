"""The corpora that have a name: built in, generated, or downloaded."""
