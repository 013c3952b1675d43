"""The commands. Each module declares its own options and imports its work when it runs."""
