"""A corpus of numbers in a run file or an export. What is read back is checked first."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rnnviz.storage.container import Arrays
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.numbers.scaling import METHODS, Scale
from rnnviz.text.numbers.table import NumberColumns
from rnnviz.text.numbers.written import LARGEST

_TYPES = {
    "task": str, "columns": list, "outputs": int, "ahead": bool, "generator": str, "length": int,
    "split": int,
}  # fmt: skip
_FITTED = ("mean", "spread", "usual_change")


def describe_numbers(numbers: Numbers) -> dict[str, Any]:
    scale = numbers.scale
    return {
        "columns": numbers.table.names,
        **{name: getattr(numbers, name) for name in _TYPES if name != "columns"},
        "scaling": scale.method,
        **{name: getattr(scale, name).tolist() for name in _FITTED},
        "other_split": numbers.other and numbers.other.split,
    }


def number_arrays(numbers: Numbers, name: str = "numbers") -> dict[str, NDArray[Any]]:
    arrays: dict[str, NDArray[Any]] = {f"{name}.values": numbers.table.values}
    if numbers.table.times is not None:
        arrays[f"{name}.times"] = numbers.table.times.astype("datetime64[s]").astype(np.int64)
    return arrays | (number_arrays(numbers.other, "other") if numbers.other else {})


def read_numbers(saved: dict[str, Any], arrays: Arrays) -> Numbers:
    """Raises ValueError, TypeError or KeyError if they are malformed."""
    _require(all(type(saved[name]) is kind for name, kind in _TYPES.items()))
    names = tuple(saved["columns"])
    _require(all(isinstance(name, str) for name in names) and 0 < saved["outputs"] <= len(names))
    _require(saved["outputs"] == 1 or not saved["ahead"])
    _require(saved["length"] >= 0 and bool(saved["length"]) == bool(saved["generator"]))
    fitted = np.array([saved[name] for name in _FITTED], np.float64).reshape(3, len(names))
    _require(bool(np.isfinite(fitted).all() and (fitted[1:] > 0).all()))
    _require(saved["scaling"] in METHODS)
    numbers = Numbers(
        table=_table(arrays, "numbers", names, saved["split"]),
        scale=Scale(saved["scaling"], *fitted),
        **{name: saved[name] for name in _TYPES if name != "columns"},
    )
    if (split := saved["other_split"]) is None:
        return numbers
    other = replace(numbers, table=_table(arrays, "other", names, split), split=split)
    return replace(numbers, other=other)


def _table(arrays: Arrays, name: str, names: tuple[str, ...], split: int) -> NumberColumns:
    values = arrays[f"{name}.values"]
    _require(values.dtype == np.float64 and values.shape[1:] == (len(names),))
    _require(type(split) is int and 0 <= split <= len(values))
    _require(not (np.abs(values) > LARGEST).any())
    if (seconds := arrays.get(f"{name}.times")) is None:
        return NumberColumns(names, values)
    _require(seconds.dtype == np.int64 and seconds.shape == (len(values),))
    return NumberColumns(names, values, seconds.astype("datetime64[s]"))


def _require(sound: bool) -> None:
    if not sound:
        raise ValueError("the numbers are malformed")
