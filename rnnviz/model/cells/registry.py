"""Every cell, by the name that settings and files use."""

from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.delta import Delta
from rnnviz.model.cells.gru import Gru
from rnnviz.model.cells.lru import Lru
from rnnviz.model.cells.lstm import Lstm
from rnnviz.model.cells.mingru import MinGru
from rnnviz.model.cells.mingru_signed import SignedMinGru
from rnnviz.model.cells.vanilla import Relu, Tanh

BUILT_IN_CELLS = (Tanh(), Relu(), Lstm(), Gru(), MinGru(), SignedMinGru(), Lru(), Delta())
CELLS: dict[str, Cell] = {}  # with any that the user has loaded
CELL_LABELS: dict[str, str] = {}  # the choices of the `cell` setting


def register(cell: Cell) -> None:
    CELLS[cell.name] = cell
    CELL_LABELS[cell.name] = cell.label or cell.name


for built_in in BUILT_IN_CELLS:
    register(built_in)
