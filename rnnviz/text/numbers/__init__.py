"""Data that is numbers: its table, how it is scaled, and how it is typed."""
