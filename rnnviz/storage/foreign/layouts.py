"""Tells which array is which, and gives each the name that it has in the equations."""

import re
from typing import NamedTuple

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.model.architecture import in_layer
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.packing import block_count
from rnnviz.model.cells.registry import CELLS
from rnnviz.storage.foreign.files import Found
from rnnviz.training.settings import SPECS

_RECURRENT = re.compile(r"(.*)((?:weight|bias)_(?:ih|hh))(?:_l(\d+))?")
_EMBEDDING = re.compile("emb|enc|lookup", re.IGNORECASE)


class Part(NamedTuple):
    origin: str  # its name in the user's model
    values: Floats


Parts = dict[str, Part]


def recognise(found: Found, wanted: str | None) -> tuple[Cell, Parts]:
    """`wanted` is the cell's name, if the user or the model has given one."""
    arrays = found.arrays
    if "W" not in arrays:
        return _state_dict(found, wanted)
    # What `trace --npz` writes beside the weights is no part of the model.
    extra = {"input_ids", "target_ids", *(f"d{name}" for name in arrays)}
    parts = {name: Part(name, array) for name, array in arrays.items() if name not in extra}
    return _cell(parts["W"], wanted), _with_input_settled(parts)


def _with_input_settled(parts: Parts) -> Parts:
    """U's width tells one-hot input from V's rows as the input, unless V is square."""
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


def misshapen(part: Part, wanted: object) -> RnnvizError:
    return RnnvizError(
        "{name} has the shape {found}, and should have {shape}.",
        name=part.origin,
        found=part.values.shape,
        shape=wanted,
    )


def _cell(W: Part, wanted: str | None) -> Cell:
    """By how many square blocks W stacks."""
    cells = [CELLS[wanted]] if wanted else [cell for cell in CELLS.values() if cell.in_pytorch]
    shape = W.values.shape
    for cell in cells:
        if len(shape) == 2 and shape[0] == block_count(cell) * shape[1]:
            return cell
    raise misshapen(W, ", ".join(f"({block_count(c)}H, H) [{c.name}]" for c in cells))


def _state_dict(found: Found, wanted: str | None) -> tuple[Cell, Parts]:
    layers: dict[int, Parts] = {}
    others: Parts = {}
    module = None
    for name, array in found.arrays.items():
        if match := _RECURRENT.fullmatch(name):
            module, layer = match[1] if module is None else module, int(match[3] or 0)
            if match[1] != module:
                raise RnnvizError(
                    "This model has a second recurrent module ({name}), as a translator does. "
                    "Only a next-token model with one such module can be imported.",
                    name=name,
                )
            if layer >= SPECS["layers"].high:
                raise unplaced(name)
            layers.setdefault(layer, {})[match[2]] = Part(name, array)
        elif name.endswith("_reverse"):
            raise RnnvizError(
                "This model is bidirectional ({name}), so it does not predict the next token. "
                "Only a next-token model can be imported.",
                name=name,
            )
        elif "weight_hr" in name:
            raise unplaced(name)
        else:
            others[name] = Part(name, array)
    if module is None:
        raise RnnvizError(
            "No recurrent layer was found: no array is called W, or ends in weight_hh_l0. The "
            "arrays are: {names}.",
            names=", ".join([*found.arrays][:12]),
        )
    for layer in range(max(layers) + 1):
        for name in ("weight_ih", "weight_hh"):
            if name not in layers.get(layer, {}):
                raise missing(f"{module}{name}_l{layer}")
    cell, parts = _cell(layers[0]["weight_hh"], wanted), Parts()
    for layer, own in layers.items():
        parts |= {in_layer(name, layer): part for name, part in _layer(cell, own).items()}
    return cell, parts | _ends(others, found, parts["U"], parts["W"].values.shape[1])


def _layer(cell: Cell, own: Parts) -> Parts:
    """PyTorch has two biases where one would do, except in a block that comes apart."""
    parts, height = (
        {"U": own["weight_ih"], "W": own["weight_hh"]},
        own["weight_hh"].values.shape[:1],
    )
    biases = {name: np.zeros(height) for name in ("bias_ih", "bias_hh")}
    for name in biases.keys() & own.keys():
        if own[name].values.shape != height:
            raise misshapen(own[name], height)
        biases[name] += own[name].values
    if given := own.get("bias_ih") or own.get("bias_hh"):
        if cell.apart:
            last = biases["bias_hh"][-height[0] // block_count(cell) :]
            parts["b_n"], last[:] = Part(given.origin, last.copy()), 0
        parts["b_s"] = Part(given.origin, biases["bias_ih"] + biases["bias_hh"])
    return parts


def _ends(others: Parts, found: Found, U: Part, hidden: int) -> Parts:
    """The embedding and the output, whatever they are called."""
    matrices = [part for part in others.values() if part.values.ndim == 2]
    if not matrices:
        raise missing("decoder.weight")
    order, rows = [*found.arrays], max(len(part.values) for part in matrices)

    def bias_of(part: Part) -> Part | None:
        return others.get(part.origin.removesuffix("weight") + "bias")

    def signs_of_output(part: Part) -> tuple[bool, ...]:
        later = found.ordered and order.index(part.origin) > order.index(U.origin)
        # Of two matrices the output may be the shorter one, as it is in a classifier.
        fits = len(matrices) == 2 or len(part.values) == rows, part.values.shape[1] == hidden
        return *fits, bias_of(part) is not None, not _EMBEDDING.search(part.origin), later

    V, *rest = sorted(matrices, key=signs_of_output, reverse=True)
    parts = {"V": V}
    if inputs := [part for part in rest if bias_of(part) is None]:
        parts["vectors"] = vectors = inputs[0]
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
    for name in sorted(others.keys() - {part.origin for part in parts.values()}, reverse=True):
        raise unplaced(name)
    return parts
