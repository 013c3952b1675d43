"""A text as steps on the time axis. Tasks make them, so the class is in tasks/passage.py."""

from rnnviz.tasks.passage import Passage

__all__ = ["Passage"]
