"""Dialogs for experiments and checks."""
