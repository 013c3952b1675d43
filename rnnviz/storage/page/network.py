"""A network as the page's scripts take it: its cell's equations, and where each array lies."""

import base64
import math
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.model.architecture import Architecture
from rnnviz.model.cells.base import signal_range
from rnnviz.model.cells.equations import Term, constants, equations_of
from rnnviz.model.cells.packing import input_names
from rnnviz.model.weights import Weights


def encoded(weights: Weights) -> str:
    """The dense parameters and then the table, unrounded, in base 64."""
    flat = np.concatenate((weights.dense, weights.table.ravel()))
    return base64.b64encode(flat.astype("<f4").tobytes()).decode()


def encoded_size(shape: Architecture) -> int:
    return 4 * math.ceil(4 * shape.size / 3)


def describe_network(shape: Architecture) -> dict[str, Any]:
    places = {
        name: (place.start, *_as_matrix(size)) for name, (place, size) in shape.layout.items()
    }
    names = ("U", "W", "b_s", "b_n", *shape.own_parameters)
    return {
        "cell": _describe_cell(shape),
        "hidden": shape.hidden,
        "tokenRows": places["V"] if shape.tied else (shape.dense_size, *shape.table_shape),
        "layers": [
            {name: places[chain.name(name)] for name in names if chain.name(name) in places}
            for chain in shape.chains
        ],
        "output": {name: places[name] for name in ("V", "b_o") if name in places},
    }


def _describe_cell(shape: Architecture) -> dict[str, Any]:
    cell = shape.cell
    matrices = cell.state_shapes(shape.hidden)
    largest = max(map(abs, signal_range(cell, "s")))
    return {
        "inputs": [name for name in input_names(cell) if not (cell.apart and name == "a_recalled")],
        "apart": cell.apart,
        "state": {part: matrices.get(part, (1, shape.hidden)) for part in cell.state},
        "equations": {symbol: _nested(term) for symbol, term in equations_of(cell).items()},
        "constants": constants(cell),
        "largest": largest if 0 < largest < math.inf else None,
    }


def require_whole_equations(shape: Architecture) -> None:
    """The window can take a signal from `step`, but a page has only the equations."""
    cell = shape.cell
    needs = {symbol: term.symbols for symbol, term in equations_of(cell).items()}
    given = {*input_names(cell), *constants(cell), *shape.own_parameters}
    given |= {f"{part}_before" for part in cell.state}
    missing = set(cell.state).union(*needs.values()) - given - needs.keys()
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        missing.update(error.args[1])
    if missing:
        raise RnnvizError(
            "A web page runs a cell from its equations, and those of the cell “{name}” do not "
            "say how to work out {symbols}. Add that to its equations.",
            name=cell.name,
            symbols=", ".join(sorted(missing)),
        )


def _nested(term: Term) -> object:
    """A symbol, a number, or a list of an operation and its operands."""
    if term.operands:
        return [term.operation, *map(_nested, term.operands)]
    return term.symbol or term.value({})


def _as_matrix(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A vector is one row."""
    return (1, 1, *shape)[-2:]
