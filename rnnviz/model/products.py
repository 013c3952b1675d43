"""Matrix products in the shapes that BLAS is quickest at.

On AVX-512, OpenBLAS multiplies small matrices where they lie, and first repacks larger ones.
A tall product therefore runs up to half as fast again as a stack of small bands of rows.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from rnnviz.model.arrays import Floats, Ints, Scratch

Product = Callable[[Floats, Floats, Floats], Floats]  # (left, right, out) → out

_SMALL = 1_000_000  # multiplications
_KERNEL_ROWS = 6
_FEWEST_ROWS = 12
_SORT_ABOVE = 4_000_000  # multiplications
_SORTED_ROWS = 128


def band_height(rows: int, right_size: int, scratch: Scratch) -> int:
    """How many of these rows to multiply at a time, or 0 if bands would not pay."""
    band = _SMALL // right_size
    pays = scratch.in_bands and _FEWEST_ROWS <= band <= rows // 2
    return band - band % _KERNEL_ROWS if pays else 0


def product_for(rows: int, right: Floats, scratch: Scratch) -> Product:
    """What multiplies this many rows by `right`, a contiguous matrix or a stack of them."""
    if band := band_height(rows, right.shape[-2] * right.shape[-1], scratch):
        return partial(_in_bands, band)
    # The method is the quickest to call, but it clears `out` first.
    return np.ndarray.dot if right.ndim == 2 and rows * right.size < _SMALL else np.matmul


def product(left: Floats, right: Floats, out: Floats, scratch: Scratch) -> Floats:
    """`left @ right`, written to `out`."""
    if out.flags.fnc:  # column by column
        return product(right.T, left.T, out.T, scratch).T
    if band := band_height(len(left), right.size, scratch):
        right = right if right.flags.c_contiguous else scratch.copy("right", right)
        return _in_bands(band, left, right, out)
    np.matmul(left, right, out)
    return out


def sum_by_token(ids: Ints, values: Floats, vocab: int, scratch: Scratch) -> tuple[Ints, Floats]:
    """The distinct ids and each one's sum of `values`: Σ_k δ_k x_kᵀ without its zero columns.

    A product with a small matrix of ones beats np.add.at many times over.
    """
    seen = np.zeros(vocab, np.bool_)
    seen[ids] = True
    rows = seen.nonzero()[0]
    place = np.empty(vocab, np.intp)
    place[rows] = np.arange(len(rows))
    places = place.take(ids)
    sums = scratch("sums", len(rows), values.shape[1])
    if len(rows) * values.size <= _SORT_ABOVE:
        return rows, product(_one_hot(places, len(rows), scratch), values, sums, scratch)
    # Once the steps are sorted by token, each run of them meets only a few rows.
    sums.fill(0)
    order = places.argsort(kind="stable")
    for at in range(0, len(ids), _SORTED_ROWS):
        steps = order[at : at + _SORTED_ROWS]
        met = places.take(steps)
        some = sums[met[0] : met[-1] + 1]
        some += _one_hot(met - met[0], len(some), scratch) @ values.take(steps, axis=0)
    return rows, sums


def _one_hot(places: Ints, height: int, scratch: Scratch) -> Floats:
    columns = scratch("one_hot", height, len(places))
    columns.fill(0)
    columns[places, np.arange(len(places))] = 1
    return columns


def _in_bands(band: int, left: Floats, right: Floats, out: Floats) -> Floats:
    whole = len(left) - len(left) % band
    bands = out[..., :whole, :].reshape(*out.shape[:-2], -1, band, out.shape[-1])
    np.matmul(left[:whole].reshape(-1, band, left.shape[1]), right[..., None, :, :], bands)
    if whole < len(left):
        np.matmul(left[whole:], right, out[..., whole:, :])
    return out
