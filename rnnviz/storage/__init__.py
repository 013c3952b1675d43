"""The run file and the exports. Every write replaces its file whole, or not at all."""
