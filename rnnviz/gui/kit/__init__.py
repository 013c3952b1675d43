"""The theme, and the widgets and painting that everything above shares."""
