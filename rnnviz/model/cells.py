"""Every cell, by the name that settings and files use."""

from rnnviz.model.cell import Cell
from rnnviz.model.gru import Gru
from rnnviz.model.lstm import Lstm
from rnnviz.model.vanilla import Relu, Tanh

CELLS: dict[str, type[Cell]] = {"tanh": Tanh, "relu": Relu, "lstm": Lstm, "gru": Gru}
