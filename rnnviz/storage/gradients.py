"""Weights and one text's gradient as a .npz file, for checking a BPTT of one's own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rnnviz.model.arrays import Flags, Floats, Sequences
from rnnviz.storage.atomic import atomic_write


def save_gradients(
    path: str | Path,
    steps: Mapping[str, Sequences],
    scored: Flags,
    weights: Mapping[str, Floats],
    gradients: Mapping[str, Floats],
) -> None:
    arrays: dict[str, Any] = dict(steps)
    if not scored.all():  # then E cannot be worked out without knowing which steps have a loss
        arrays["scored"] = scored
    arrays |= {name: array.astype(np.float64) for name, array in weights.items()}
    arrays |= {f"d{name}": array for name, array in gradients.items()}
    with atomic_write(path) as file:
        np.savez(file, **arrays)
