"""The Python API. docs/python.md describes it."""

from rnnviz.analysis.dynamics.points import Dynamics, Point
from rnnviz.analysis.prediction import Candidate, Prediction
from rnnviz.analysis.ranking import Ranking, UnitScore
from rnnviz.analysis.trace import Trace
from rnnviz.api.making import import_model, load, load_cell, train
from rnnviz.api.marking import mark
from rnnviz.api.results import AnsweredFile, Curve, Evaluation, Outlook, Page, Picture, States
from rnnviz.api.run import Run
from rnnviz.errors import RnnvizError
from rnnviz.model.cells.base import Cell
from rnnviz.storage.marking import MarkedFile
from rnnviz.tasks.measures import ClassScore
from rnnviz.training.period import Summary

__all__ = [
    "AnsweredFile",
    "Candidate",
    "Cell",
    "ClassScore",
    "Curve",
    "Dynamics",
    "Evaluation",
    "MarkedFile",
    "Outlook",
    "Page",
    "Picture",
    "Point",
    "Prediction",
    "Ranking",
    "RnnvizError",
    "Run",
    "States",
    "Summary",
    "Trace",
    "UnitScore",
    "import_model",
    "load",
    "load_cell",
    "mark",
    "train",
]
