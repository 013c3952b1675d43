"""The layout inside the window, and the panels round the views."""
