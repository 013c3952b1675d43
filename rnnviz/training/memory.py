"""Refuses a model that would not fit, before anything is allocated."""

import contextlib
from pathlib import Path

import numpy as np
import psutil

from rnnviz.errors import RnnvizError
from rnnviz.model.architecture import Architecture
from rnnviz.model.output import LOGITS_AT_ONCE
from rnnviz.text.limits import MAX_INSPECTED_TOKENS
from rnnviz.training.settings import Settings

_WEIGHT_COPIES = 9  # latest, gradient, Adam's two, best, last good, and a saved copy of three
_WINDOW_COPIES = 11  # two snapshots, and three checkpoints of three
_FLOAT64_COPIES = 4  # the views' weights, old and new, and a gradient that is being laid out
_TABLES = 8  # t × k: four for the frame on show, and four for the next
_VALUES_PER_GATE = 9  # for each step and unit: U x, gate, local derivatives, δ and masks
_STATE_COPIES = 3  # of a matrix in the state, for each step: as kept, as returned, and its gradient
_USABLE_SHARE = 0.8


def installed_memory() -> int:
    """In bytes, counting a container's limit."""
    total = int(psutil.virtual_memory().total)
    with contextlib.suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_bytes()))
    return total


def memory_needed(architecture: Architecture, settings: Settings, rows: int, views: bool) -> int:
    """In bytes. `rows` is the most steps that one batch holds."""
    per_step = _VALUES_PER_GATE * architecture.stacked * len(architecture.chains)
    per_step += _STATE_COPIES * architecture.matrix_state_size * len(architecture.chains)
    number_size = np.dtype(settings.dtype).itemsize
    training = _WEIGHT_COPIES * architecture.size + rows * (architecture.outputs + per_step)
    if not views:
        return training * number_size

    training += _WINDOW_COPIES * architecture.size
    weights = _FLOAT64_COPIES * architecture.size
    records = 2 * per_step * MAX_INSPECTED_TOKENS
    tables = _TABLES * architecture.layers * MAX_INSPECTED_TOKENS**2
    logits = 2 * max(LOGITS_AT_ONCE, architecture.vocab)
    inspecting = weights + records + tables + logits
    return training * number_size + inspecting * np.dtype(np.float64).itemsize


def require_room(
    architecture: Architecture, settings: Settings, rows: int, views: bool = False
) -> None:
    needed = memory_needed(architecture, settings, rows, views)
    available = installed_memory()
    if needed > _USABLE_SHARE * available:
        raise RnnvizError(
            "This model would need about {needed:,.1f} GB of memory, and this computer has "
            "{available:,.1f} GB. Use fewer hidden units, a smaller vocabulary, or a smaller "
            "batch or window.",
            needed=needed / 1e9,
            available=available / 1e9,
        )
