"""Tries a cell on random values: its backward step and its description must match its step."""

from collections.abc import Iterable

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, Named, Values, input_names, signal_range, split
from rnnviz.model.cells.equations import constants, equations_of
from rnnviz.model.cells.slopes import random_step

_NUDGE, _TOLERANCE = 1e-6, 1e-5
_TRIES = 3
_RESERVED = {"a", "b", "Ws", "Ux", "recalled", "s_before", "c_before"}


def verify(cell: Cell) -> None:
    _check_declarations(cell)
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        for _ in range(_TRIES):
            a, before = random_step(cell, rng)
            inputs = dict(zip(input_names(cell), np.hsplit(a, len(input_names(cell))), strict=True))
            inputs |= {f"{part}_before": values for part, values in vars(before).items()}
            signals = _check_step(cell, inputs)
            for part in cell.state:
                _check_step_back(cell, inputs, signals, part, rng.normal(size=before.s.shape))
            _check_equations(cell, inputs | signals, signals)


def fingerprint(cell: Cell) -> list[float]:
    """A few numbers that change whenever the cell's shape or its step does."""
    H, parts = 4, len(cell.state)
    a = 3 * np.sin(np.arange(1.0, 1 + 2 * H * len(input_names(cell)))).reshape(2, -1)
    state = 0.5 + 0.4 * np.cos(np.arange(2.0 * H * parts)).reshape(parts, 2, H)
    with np.errstate(all="ignore"):
        found = cell.step(split(cell, a), Values(**dict(zip(cell.state, state, strict=True))))
    return [len(input_names(cell)), *np.nan_to_num([found[p] for p in cell.state]).ravel().tolist()]


def _check_declarations(cell: Cell) -> None:
    def is_signal(entry: object) -> bool:
        match entry:
            case (str(), int() | float() as low, int() | float() as high):
                return low < high
        return False

    sound = {
        "blocks": isinstance(cell.blocks, tuple) and _are_symbols(cell.blocks),
        "state": cell.state in (("s",), ("s", "c")),
        "apart": cell.apart is False or (cell.apart is True and bool(cell.blocks)),
        "keep_gate": cell.keep_gate
        in ("", *(cell.blocks if isinstance(cell.blocks, tuple) else ())),
        "signals": isinstance(cell.signals, dict) and all(map(is_signal, cell.signals.values())),
        "equations": isinstance(cell.equations, tuple | list)
        and all(isinstance(line, str) for line in cell.equations),
    }
    for name in (name for name, right in sound.items() if not right):
        raise RnnvizError(
            "Its `{name}` cannot be {value}. The manual's page “Your own cell” shows the form.",
            name=name,
            value=repr(getattr(cell, name))[:80],
        )


def _are_symbols(names: Iterable[object]) -> bool:
    listed = list(names)
    fit = {n for n in listed if isinstance(n, str) and n.isidentifier() and n[:2] != "a_"}
    return len(fit - _RESERVED) == len(listed)


def _arguments(cell: Cell, inputs: Named) -> tuple[Floats | Values, Values]:
    """Read-only, so that a cell that would overwrite them fails here, at its own line."""
    a = _read_only(np.hstack([inputs[name] for name in input_names(cell)]))
    return split(cell, a), Values(**{p: _read_only(inputs[f"{p}_before"]) for p in cell.state})


def _read_only(values: Floats) -> Floats:
    copy = np.array(values)
    copy.flags.writeable = False
    return copy


def _require_arrays(found: object, method: str, needed: Iterable[str], like: Floats) -> Named:
    arrays = found if isinstance(found, dict) else {}
    for name in (*needed, *arrays):
        if not isinstance(arrays.get(name), np.ndarray) or arrays[name].shape != like.shape:
            raise RnnvizError(
                "{method} must return a dict with an array “{name}” in the shape of the state.",
                method=method,
                name=name,
            )
    return arrays


def _check_step(cell: Cell, inputs: Named) -> Named:
    needed = (*cell.state, *cell.signals, *filter(None, [cell.keep_gate]))
    signals = _require_arrays(
        cell.step(*_arguments(cell, inputs)), "step", needed, inputs["s_before"]
    )
    alone = cell.step(*_arguments(cell, {name: values[:1] for name, values in inputs.items()}))
    for symbol, values in signals.items():
        low, high = signal_range(cell, symbol)
        if not _are_symbols([symbol]) or (symbol == "c" and "c" not in cell.state):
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
    return {symbol: _read_only(values) for symbol, values in signals.items()}


def _check_step_back(cell: Cell, inputs: Named, signals: Named, part: str, weight: Floats) -> None:
    """Against the finite differences of Σ weight ⊙ part."""
    a, before = _arguments(cell, inputs)
    ds, dc = (_read_only(weight * (part == name)) for name in "sc")
    returned = cell.step_back(Values(a=a, **signals), before, ds, dc)
    found = _require_arrays(returned, "step_back", input_names(cell), weight)
    for name in found.keys() - inputs.keys() - set(cell.state[1:]):
        raise RnnvizError(
            "step_back returns “{name}”, which is none of: {names}.",
            name=name,
            names=", ".join(inputs),
        )
    for name, values in inputs.items():
        for place in np.ndindex(values.shape):
            nudge = np.zeros(values.shape)
            nudge[place] = _NUDGE
            above, below = (
                cell.step(*_arguments(cell, inputs | {name: values + by}))[part]
                for by in (nudge, -nudge)
            )
            measured = float(np.sum(weight * (above - below))) / (2 * _NUDGE)
            given = float(found[name][place]) if name in found else 0.0
            if not abs(given - measured) <= _TOLERANCE * max(abs(measured), 0.01):
                raise RnnvizError(
                    "step_back has the wrong derivative ∂{part}/∂{name}: for d{part} = "
                    "{weight:.4g} its “{name}” is {given:.4g}, and finite differences give "
                    "{measured:.4g}.",
                    part=part,
                    name=name,
                    weight=weight[place],
                    given=given,
                    measured=measured,
                )


def _check_equations(cell: Cell, values: Named, signals: Named) -> None:
    try:
        equations = equations_of(cell)
        results = {name: term.value(constants(cell) | values) for name, term in equations.items()}
    except (SyntaxError, KeyError) as error:
        raise RnnvizError(
            "Its equations cannot be read at “{text}”. Each must be like “s = tanh(a)”, and name "
            "only a, the previous state, the signals and the class's own numbers.",
            text=getattr(error, "text", None) or error.args[0],
        ) from None
    for symbol in (*results, *(cell.state if results else ())):
        known = symbol in results and symbol in signals
        if not known or not np.allclose(results[symbol], signals[symbol], 1e-9, 1e-12):
            raise RnnvizError(
                "Its equations do not give the {name} that step returns.", name=symbol
            )
