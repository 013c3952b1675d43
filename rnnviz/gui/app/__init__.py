"""The application: its start and exit, the main window, and figures with no display."""
