"""Refuses a model that would not fit, before anything is allocated."""

import contextlib
import ctypes
import os
import sys
from pathlib import Path

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.model.weights import Architecture
from rnnviz.training.settings import Settings

# Latest, gradient, Adam's two, best, last good, a saved copy of three, and the views' float64.
_WEIGHT_COPIES = 12
_VALUES_PER_GATE = 9  # for each step and unit: drive, gate, local derivatives, δ and masks
_USABLE_SHARE = 0.8


def installed_memory() -> int:
    """In bytes, counting a container's limit."""
    if sys.platform == "win32":
        kilobytes = ctypes.c_ulonglong()
        ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kilobytes))
        return kilobytes.value * 1024 or 8 << 30
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with contextlib.suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_bytes()))
    return total


def require_room(architecture: Architecture, settings: Settings, rows: int) -> None:
    """`rows` is the most steps that one batch holds."""
    per_row = architecture.vocab + _VALUES_PER_GATE * architecture.stacked
    values = _WEIGHT_COPIES * architecture.size + rows * per_row
    needed, available = values * np.dtype(settings.dtype).itemsize, installed_memory()
    if needed > _USABLE_SHARE * available:
        raise RnnvizError(
            "This model would need about {needed:,.1f} GB of memory, and this computer has "
            "{available:,.1f} GB. Use fewer hidden units, a smaller vocabulary, or a smaller "
            "batch or window.",
            needed=needed / 1e9,
            available=available / 1e9,
        )
