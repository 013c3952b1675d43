"""Tries a cell on random values: its backward step and its description must match its step."""

from collections.abc import Iterable, Mapping
from typing import NoReturn

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, Named, signal_range
from rnnviz.model.cells.equations import constants, equations_of
from rnnviz.model.cells.packing import input_names
from rnnviz.model.cells.trial import ROWS, UNITS, TrialStep

_NUDGE = 1e-6
_TOLERANCE = 1e-5
_TRIES = 3
_RESERVED = {"a", "b", "Ws", "Ux", "recalled"}
_NETWORKS_OWN = {"U", "W", "V", "b_s", "b_n", "b_o", "vectors"}
Shapes = Mapping[str, tuple[int, ...]]


def verify(cell: Cell) -> None:
    _check_attributes(cell)
    _check_state_shapes(cell)
    _check_parameters(cell)
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        for _ in range(_TRIES):
            trial = TrialStep.at_random(cell, rng)
            signals = _check_step(trial)
            for part in cell.state:
                _check_step_back(trial, part, rng.normal(size=signals[part].shape))
            _check_equations(trial, signals)


def _check_attributes(cell: Cell) -> None:
    def is_signal(entry: object) -> bool:
        match entry:
            case (str(), int() | float() as low, int() | float() as high):
                return low < high
        return False

    blocks = cell.blocks if isinstance(cell.blocks, tuple) else ()
    sound = {
        "blocks": isinstance(cell.blocks, tuple) and _are_symbols(blocks),
        "state": isinstance(cell.state, tuple)
        and cell.state[:1] == ("s",)
        and _are_symbols(cell.state),
        "has_W": isinstance(cell.has_W, bool),
        "in_pairs": isinstance(cell.in_pairs, bool),
        "apart": cell.apart is False or (cell.apart is True and bool(blocks) and cell.has_W),
        "keep_gate": cell.keep_gate in ("", *blocks),
        "write_gate": cell.write_gate in ("", *blocks),
        "signals": isinstance(cell.signals, dict) and all(map(is_signal, cell.signals.values())),
        "equations": isinstance(cell.equations, tuple | list)
        and all(isinstance(line, str) for line in cell.equations),
    }
    for name, right in sound.items():
        if not right:
            _refuse(name, getattr(cell, name))


def _check_state_shapes(cell: Cell) -> None:
    shapes = cell.state_shapes(UNITS)
    if not isinstance(shapes, dict):
        _refuse("state_shapes", shapes)
    for part, shape in shapes.items():
        match shape:
            case (int(units), int(depth)) if units == UNITS and depth > 0:
                if part in cell.state[1:]:
                    continue
        _refuse("state_shapes", shapes)


def _check_parameters(cell: Cell) -> None:
    own = cell.parameters(UNITS, np.random.default_rng(0))
    if not isinstance(own, dict):
        _refuse("parameters", own)
    for name, values in own.items():
        taken = name in _NETWORKS_OWN or name in cell.state or hasattr(cell, str(name))
        if taken or not _are_symbols([name]):
            raise RnnvizError("“{name}” cannot be the name of a parameter.", name=name)
        if not (isinstance(values, np.ndarray) and values.ndim in (1, 2) and values.size):
            raise RnnvizError("The parameter “{name}” must be a vector or a matrix.", name=name)
        if values.dtype.kind not in "fi" or not np.isfinite(values).all():
            raise RnnvizError("The parameter “{name}” must start as real numbers.", name=name)


def _refuse(name: str, value: object) -> NoReturn:
    raise RnnvizError(
        "Its `{name}` cannot be {value}. The manual's page “Your own cell” shows the form.",
        name=name,
        value=repr(value)[:80],
    )


def _are_symbols(names: Iterable[object]) -> bool:
    """Whether they all differ, and none could be taken for a name that the network uses."""
    listed = list(names)
    symbols = {
        name
        for name in listed
        if isinstance(name, str)
        and name.isidentifier()
        and not name.startswith("a_")
        and not name.endswith("_before")
    }
    return len(symbols - _RESERVED) == len(listed)


def _require_arrays(found: object, method: str, needed: Iterable[str], shapes: Shapes) -> Named:
    """Each must have a row for each sequence: of the given shape, or else a number for a unit."""
    arrays = found if isinstance(found, dict) else {}
    for name in (*needed, *arrays):
        shape = (ROWS, *shapes.get(name, (UNITS,)))
        if not isinstance(arrays.get(name), np.ndarray) or arrays[name].shape != shape:
            raise RnnvizError(
                "{method} must return a dict with an array “{name}”. With {rows} sequences and "
                "{units} units, its shape is {shape}.",
                method=method,
                name=name,
                rows=ROWS,
                units=UNITS,
                shape=shape,
            )
    return arrays


def _check_step(trial: TrialStep) -> Named:
    cell = trial.cell
    needed = [*cell.state, *cell.signals]
    if cell.keep_gate:
        needed.append(cell.keep_gate)
    signals = _require_arrays(trial.step(), "step", needed, cell.state_shapes(UNITS))
    alone = trial.first_row().step()
    for symbol, values in signals.items():
        low, high = signal_range(cell, symbol)
        mistaken_for_state = symbol == "c" and "c" not in cell.state
        if not _are_symbols([symbol]) or mistaken_for_state or symbol in trial.own:
            raise RnnvizError("“{name}” cannot be the symbol of a signal.", name=symbol)
        if not (np.isfinite(values) & (low <= values) & (values <= high)).all():
            raise RnnvizError(
                "step gives values of {name} from {least:.3g} to {most:.3g}. They must be finite, "
                "and within any range that `signals` declares.",
                name=symbol,
                least=values.min(),
                most=values.max(),
            )
        if not np.allclose(alone[symbol], values[:1]):
            raise RnnvizError(
                "step must give each row the same {name} every time, whatever the other rows hold.",
                name=symbol,
            )
    return signals


def _check_step_back(trial: TrialStep, part: str, weight: Floats) -> None:
    """Against the finite differences of Σ weight ⊙ part."""
    cell = trial.cell
    shapes: dict[str, tuple[int, ...]] = {name: v.shape[1:] for name, v in trial.inputs.items()}
    shapes |= {name: values.shape for name, values in trial.own.items()}
    allowed = list(shapes)
    shapes |= {name: shapes[f"{name}_before"] for name in cell.state[1:]}
    needed = (*input_names(cell), *trial.own)
    found = _require_arrays(trial.step_back({part: weight}), "step_back", needed, shapes)
    for name in found.keys() - shapes.keys():
        raise RnnvizError(
            "step_back returns “{name}”, which is none of: {names}.",
            name=name,
            names=", ".join(allowed),
        )
    for name, values in (trial.inputs | trial.own).items():
        gradient = found.get(name, np.zeros(values.shape))
        if name in trial.own:  # every row shares it
            gradient = gradient.sum(axis=0)
        for place in np.ndindex(values.shape):
            nudge = np.zeros(values.shape)
            nudge[place] = _NUDGE
            above = trial.with_value(name, values + nudge).step()[part]
            below = trial.with_value(name, values - nudge).step()[part]
            measured = float(np.sum(weight * (above - below))) / (2 * _NUDGE)
            given = float(gradient[place])
            if not abs(given - measured) <= _TOLERANCE * max(abs(measured), 0.01):
                raise RnnvizError(
                    "step_back has the wrong derivative ∂{part}/∂{name}. For a random d{part}, an "
                    "entry of its “{name}” is {given:.4g}, and finite differences give "
                    "{measured:.4g}.",
                    part=part,
                    name=name,
                    given=given,
                    measured=measured,
                )


def _check_equations(trial: TrialStep, signals: Named) -> None:
    cell = trial.cell
    try:
        values = constants(cell) | trial.own | trial.inputs | signals
        results = {name: term.value(values) for name, term in equations_of(cell).items()}
    except (SyntaxError, KeyError, ValueError, IndexError) as error:
        raise RnnvizError(
            "Its equations cannot be read at “{text}”. Each must be like “s = tanh(a)”, and name "
            "only a, the previous state, the signals and the class's own numbers.",
            text=getattr(error, "text", None) or error.args[0],
        ) from None
    for symbol in (*results, *(cell.state if results else ())):
        known = symbol in results and symbol in signals
        if not known or not _agree(results[symbol], signals[symbol]):
            raise RnnvizError(
                "Its equations do not give the {name} that step returns.", name=symbol
            )


def _agree(result: Floats, signal: Floats) -> bool:
    try:
        return np.allclose(np.broadcast_to(result, signal.shape), signal, 1e-9, 1e-12)
    except ValueError:  # such as half a vector, where step gives a whole one
        return False
