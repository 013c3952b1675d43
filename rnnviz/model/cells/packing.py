"""Between the network's stacked arrays and the named ones that a cell's two steps use.

The network keeps `a` and δ as one array each, (…, width), and the state as one, (P, …, H).
"""

import copy
from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, Named, Values


def input_names(cell: Cell) -> tuple[str, ...]:
    """The parts of `a`, and so of δ, from the top. A part that comes apart is last but one."""
    *first, last = [f"a_{block}" for block in cell.blocks] or ["a"]
    return (*first, "a_recalled", last) if cell.apart else (*first, last)


def block_count(cell: Cell) -> int:
    """How many blocks of H rows U and W stack."""
    return len(cell.blocks) or 1


def split(cell: Cell, a: Floats) -> Floats | Values:
    """(…, width) as `step` takes it."""
    if not cell.blocks:
        return a
    names = input_names(cell)
    H = a.shape[-1] // len(names)
    return Values(**{name[2:]: a[..., i * H : (i + 1) * H] for i, name in enumerate(names)})


def combine(cell: Cell, Ux: Floats, Ws: Floats, b_n: Floats | None) -> Floats:
    """a, from U x, which has b_s added already, and W s."""
    if not cell.apart:
        return Ux + Ws
    H = Ux.shape[-1] // len(cell.blocks)
    recalled = Ws[..., -H:] if b_n is None else Ws[..., -H:] + b_n
    return np.concatenate((Ux[..., :-H] + Ws[..., :-H], recalled, Ux[..., -H:]), axis=-1)


def for_U(cell: Cell, delta: Floats) -> Floats:
    """The part of δ that reaches U and b_s."""
    if not cell.apart:
        return delta
    H = delta.shape[-1] // (len(cell.blocks) + 1)
    return np.concatenate((delta[..., : -2 * H], delta[..., -H:]), axis=-1)


def for_W(cell: Cell, delta: Floats) -> Floats:
    """The part of δ that reaches W. Its last block reaches b_n."""
    if not cell.apart:
        return delta
    H = delta.shape[-1] // (len(cell.blocks) + 1)
    return delta[..., :-H]


def state_depth(cell: Cell, H: int) -> int:
    """P: how many numbers each unit keeps."""
    shapes = cell.state_shapes(H)
    return sum(shapes[part][1] if part in shapes else 1 for part in cell.state)


def state_places(cell: Cell, H: int) -> dict[str, int | slice]:
    """Where each part of the state lies along P. A matrix takes up a slice."""
    shapes = cell.state_shapes(H)
    places: dict[str, int | slice] = {}
    first = 0
    for part in cell.state:
        depth = shapes[part][1] if part in shapes else 1
        places[part] = slice(first, first + depth) if part in shapes else first
        first += depth
    return places


def split_state(cell: Cell, state: Floats) -> Values:
    """(P, …, H) by its parts: (…, H) for a vector, and (…, H, n) for a matrix."""
    if len(cell.state) == 1:
        return Values(s=state[0])
    parts = {}
    for part, place in state_places(cell, state.shape[-1]).items():
        values = state[place]
        parts[part] = np.moveaxis(values, 0, -1) if isinstance(place, slice) else values
    return Values(**parts)


def join_state(cell: Cell, parts: Named) -> Floats:
    """The reverse of `split_state`."""
    s = parts["s"]
    if len(cell.state) == 1:
        return s[None]
    every = (parts[part] for part in cell.state)
    return np.concatenate([v[None] if v.ndim == s.ndim else np.moveaxis(v, -1, 0) for v in every])


def parameter_shapes(cell: Cell, H: int) -> dict[str, tuple[int, ...]]:
    starting = cell.parameters(H, np.random.default_rng(0))
    return {name: np.shape(values) for name, values in starting.items()}


def with_parameters(cell: Cell, own: Named) -> Cell:
    """A copy of the cell that has one chain's own parameters as its attributes."""
    if not own:
        return cell
    cell = copy.copy(cell)
    vars(cell).update(own)
    return cell


def call_step_back(cell: Cell, now: Values, before: Values, at_state: Floats) -> Named:
    """The cell's `step_back`, given the gradient at the whole state, (P, n, H)."""
    parts = list(vars(split_state(cell, at_state)).values())
    if len(parts) == 1:
        parts.append(np.zeros_like(parts[0]))
    return cell.step_back(now, before, *parts)


class StepBack(NamedTuple):
    """What a cell's `step_back` returned, stacked as the network keeps it."""

    delta: Floats  # the gradient at `a`, (n, width)
    bypassing: Floats  # at the previous state, by paths that do not go through W, (P, n, H)
    total: Floats | None  # at this state, if the cell added paths from one part to another
    own: Named  # at each of its own parameters, with a row for each of the n


def run_step_back(cell: Cell, now: Values, before: Values, at_state: Floats) -> StepBack:
    found = call_step_back(cell, now, before, at_state)
    delta = np.concatenate([found[name] for name in input_names(cell)], axis=1)
    bypassing = np.zeros(at_state.shape, at_state.dtype)
    for part, place in vars(split_state(cell, bypassing)).items():
        if f"{part}_before" in found:
            place[:] = found[f"{part}_before"]
    total = None
    if any(part in found for part in cell.state):
        total = join_state(cell, vars(split_state(cell, at_state)) | found)
    return StepBack(delta, bypassing, total, own=found)
