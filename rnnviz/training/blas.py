"""The BLAS library's thread limit, which holds for the whole process."""

import contextlib
import os
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

_AVX_512 = ("SkylakeX", "Cooperlake", "SapphireRapids")
_limit: int | None = None  # remembered, because setting it is too slow to repeat at every update


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def has_small_kernels() -> bool:
    """Whether BLAS is faster on a product cut into bands, as in model/fast/products.py."""
    return any(library.get("architecture") in _AVX_512 for library in _libraries().info())


def takes_a_limit() -> bool:
    return bool(_libraries().info())


@cache
def cores() -> int:
    """How many cores this process may use. More threads than these only wait for each other."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def limit_threads(threads: int) -> None:
    global _limit
    if _limit != threads:
        _limit = threads
        _libraries().limit(limits=threads)


@contextlib.contextmanager
def threads_restored() -> Iterator[None]:
    """Restores the thread limit afterwards, so that a notebook is not left with a trainer's."""
    global _limit
    with _libraries().limit(limits=None):
        _limit = None
        try:
            yield
        finally:
            _limit = None
