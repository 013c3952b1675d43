"""Tells which array is which, and gives each the name that it has in the equations."""

import re
from typing import NamedTuple, get_args

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.model.architecture import Chain, Role, in_layer
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.packing import block_count, parameter_shapes
from rnnviz.model.cells.registry import CELLS
from rnnviz.storage.foreign.files import Found
from rnnviz.storage.pytorch import OUTER_NAMES, recurrent_name
from rnnviz.training.settings import SPECS

_RECURRENT = re.compile(r"(.*)((?:weight|bias)_(?:ih|hh))(?:_l(\d+))?")
_MATRICES = ("weight_ih", "weight_hh")
_BIASES = ("bias_ih", "bias_hh")
_EMBEDDING = re.compile("emb|enc|lookup", re.IGNORECASE)


class ForeignArray(NamedTuple):
    origin: str  # its name in the user's model
    values: Floats


Parts = dict[str, ForeignArray]


def recognise(found: Found, wanted: str | None) -> tuple[Cell, Parts]:
    """`wanted` is the cell's name, if the user or the model has given one."""
    arrays = found.arrays
    without_W = _cell_without_W(wanted)
    if without_W and "U" not in arrays:
        return exported_parts(found, wanted)
    if not without_W and "W" not in arrays:
        return _state_dict(found, wanted)
    # What `trace --npz` writes beside the weights is no part of the model.
    extra = {"input_ids", "target_ids", *(f"d{name}" for name in arrays)}
    parts = {name: ForeignArray(name, array) for name, array in arrays.items() if name not in extra}
    return without_W or _cell(parts["W"], wanted), _with_input_settled(parts)


def exported_parts(found: Found, wanted: str | None) -> tuple[Cell, Parts]:
    """Undoes `export_state_dict`. Its names say which chain each array belongs to."""
    left = {name: ForeignArray(name, array) for name, array in found.arrays.items()}
    first_W = recurrent_name("weight_hh", Chain(0))
    cell = _cell_without_W(wanted)
    if cell is None or first_W in left:
        if first_W not in left:
            raise missing(first_W)
        cell = _cell(left[first_W], wanted)
    matrices = _MATRICES if cell.has_W else _MATRICES[:1]
    kinds = (*matrices, *_BIASES, *parameter_shapes(cell, 2))
    parts = {ours: left.pop(theirs) for ours, theirs in OUTER_NAMES.items() if theirs in left}
    for layer in range(int(SPECS["layers"].high)):
        for role in get_args(Role):
            chain = Chain(layer, role)
            names = {kind: recurrent_name(kind, chain) for kind in kinds}
            own = {kind: left.pop(name) for kind, name in names.items() if name in left}
            if not own:
                continue
            for kind in matrices:
                if kind not in own:
                    raise missing(names[kind])
            parts |= {chain.name(name): part for name, part in _layer(cell, own).items()}
    if left:
        raise unplaced(min(left))
    return cell, parts


def _with_input_settled(parts: Parts) -> Parts:
    """U's width shows whether the input is one-hot or tied to V, unless V is square."""
    if not {"U", "V"} <= parts.keys() or parts["U"].values.ndim != 2:
        return parts
    width = parts["U"].values.shape[1]
    if parts["V"].values.shape != (width, width):
        return parts
    if "vectors" not in parts:
        raise RnnvizError(
            "This model has as many units as tokens, so its arrays do not say whether the input "
            "is one-hot or tied to V. Add an array called vectors: the identity matrix for one-hot "
            "input, or a copy of V."
        )
    if np.array_equal(parts["vectors"].values, np.eye(width)):
        return {name: part for name, part in parts.items() if name != "vectors"}
    return parts


def unplaced(name: str) -> RnnvizError:
    return RnnvizError(
        "rnnviz has no place for the array {name}. It reads an optional embedding, one RNN, LSTM "
        "or GRU of up to {most} layers that reads forward, and one linear output.",
        name=name,
        most=SPECS["layers"].high,
    )


def missing(name: str) -> RnnvizError:
    return RnnvizError("The model has no array {name}.", name=name)


def misshapen(part: ForeignArray, wanted: object) -> RnnvizError:
    return RnnvizError(
        "{name} has the shape {found}, and should have {shape}.",
        name=part.origin,
        found=part.values.shape,
        shape=wanted,
    )


def _cell_without_W(wanted: str | None) -> Cell | None:
    """Its arrays cannot say which cell it is, so it is known only by name."""
    return CELLS[wanted] if wanted and not CELLS[wanted].has_W else None


def _cell(W: ForeignArray, wanted: str | None) -> Cell:
    """Recognises the cell by how many square blocks W has."""
    usual = [cell for cell in CELLS.values() if cell.in_pytorch]
    cells = [CELLS[wanted]] if wanted else usual
    shape = W.values.shape
    for cell in (*cells, *usual):
        if cell.has_W and len(shape) == 2 and shape[0] == block_count(cell) * shape[1]:
            if cell in cells:
                return cell
            raise RnnvizError(
                "These weights do not fit the cell “{wanted}”. They have the shape of “{name}”.",
                wanted=wanted,
                name=cell.name,
            )
    raise misshapen(W, ", ".join(f"({block_count(c)}H, H) [{c.name}]" for c in cells))


def _state_dict(found: Found, wanted: str | None) -> tuple[Cell, Parts]:
    layers: dict[int, Parts] = {}
    others: Parts = {}
    module = None
    for name, array in found.arrays.items():
        if match := _RECURRENT.fullmatch(name):
            layer = int(match[3] or 0)
            if module is None:
                module = match[1]
            if match[1] != module:
                raise RnnvizError(
                    "This model has a second recurrent module ({name}), as a translator does. "
                    "Such a model can be imported only if rnnviz exported it.",
                    name=name,
                )
            if layer >= SPECS["layers"].high:
                raise unplaced(name)
            layers.setdefault(layer, {})[match[2]] = ForeignArray(name, array)
        elif name.endswith("_reverse"):
            raise RnnvizError(
                "This model is bidirectional ({name}), so it does not predict the next token. "
                "Such a model can be imported only if rnnviz exported it.",
                name=name,
            )
        elif "weight_hr" in name:
            raise unplaced(name)
        else:
            others[name] = ForeignArray(name, array)
    if module is None:
        raise RnnvizError(
            "No recurrent layer was found: no array is called W, or ends in weight_hh_l0. If "
            "the cell has no W, name it with --cell. The arrays are: {names}.",
            names=", ".join([*found.arrays][:12]),
        )
    for layer in range(max(layers) + 1):
        for name in _MATRICES:
            if name not in layers.get(layer, {}):
                raise missing(f"{module}{name}_l{layer}")
    cell = _cell(layers[0]["weight_hh"], wanted)
    parts: Parts = {}
    for layer, own in layers.items():
        parts |= {in_layer(name, layer): part for name, part in _layer(cell, own).items()}
    return cell, parts | _ends(others, found, parts["U"], parts["W"].values.shape[1])


def _layer(cell: Cell, own: Parts) -> Parts:
    """PyTorch has two biases where one would do, except in a block that comes apart."""
    ours = dict(zip(_MATRICES, "UW", strict=True))
    parts = {ours.get(kind, kind): part for kind, part in own.items() if kind not in _BIASES}
    height = parts.get("W", parts["U"]).values.shape[:1]
    biases = {name: np.zeros(height) for name in _BIASES}
    for name in biases.keys() & own.keys():
        if own[name].values.shape != height:
            raise misshapen(own[name], height)
        biases[name] += own[name].values
    if given := own.get("bias_ih") or own.get("bias_hh"):
        if cell.apart:
            last = biases["bias_hh"][-height[0] // block_count(cell) :]
            parts["b_n"] = ForeignArray(given.origin, last.copy())
            last[:] = 0
        parts["b_s"] = ForeignArray(given.origin, biases["bias_ih"] + biases["bias_hh"])
    return parts


def _ends(others: Parts, found: Found, U: ForeignArray, hidden: int) -> Parts:
    """The embedding and the output, whatever they are called."""
    matrices = [part for part in others.values() if part.values.ndim == 2]
    if not matrices:
        raise missing("decoder.weight")
    order = list(found.arrays)
    most_rows = max(len(part.values) for part in matrices)

    def bias_of(part: ForeignArray) -> ForeignArray | None:
        return others.get(part.origin.removesuffix("weight") + "bias")

    def signs_of_output(part: ForeignArray) -> tuple[bool, ...]:
        """The strongest sign comes first."""
        # Of two matrices the output may be the shorter one, as it is in a classifier.
        tall_enough = len(matrices) == 2 or len(part.values) == most_rows
        reads_the_state = part.values.shape[1] == hidden
        has_bias = bias_of(part) is not None
        named_otherwise = not _EMBEDDING.search(part.origin)
        declared_later = found.ordered and order.index(part.origin) > order.index(U.origin)
        return tall_enough, reads_the_state, has_bias, named_otherwise, declared_later

    V, *rest = sorted(matrices, key=signs_of_output, reverse=True)
    parts = {"V": V}
    if inputs := [part for part in rest if bias_of(part) is None]:
        vectors = inputs[0]
        parts["vectors"] = vectors
        alike = signs_of_output(V) == signs_of_output(vectors)
        if alike and not np.array_equal(V.values, vectors.values):
            raise RnnvizError(
                "Either of {first} and {second} could be the embedding. Rename the one that is "
                "embedding.weight.",
                first=V.origin,
                second=vectors.origin,
            )
    # Of two tied matrices only one may have been saved, which leaves the bias on its own.
    lone = (part for part in others.values() if part.origin.endswith("bias") and not rest)
    if bias := bias_of(V) or next(lone, None):
        parts["b_o"] = bias
    is_embedding = bias_of(V) is None and (bias or _EMBEDDING.search(V.origin))
    if is_embedding and not rest and U.values.shape[1:] == (hidden,):
        parts["vectors"] = V
    left_over = others.keys() - {part.origin for part in parts.values()}
    if left_over:
        raise unplaced(max(left_over))
    return parts
