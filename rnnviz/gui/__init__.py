"""The window: the only part of rnnviz that imports Qt."""
