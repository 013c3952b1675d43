"""Matrix products in the shapes that BLAS is quickest at.

On AVX-512, OpenBLAS multiplies small matrices where they lie, and first repacks larger ones.
A tall product therefore runs up to half as fast again as a stack of small bands of rows.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.fast.scratch import Scratch

Product = Callable[[Floats, Floats, Floats], Floats]  # (left, right, out) → out

_SMALL = 1_000_000  # multiplications
_KERNEL_ROWS = 6
_FEWEST_ROWS = 12
_SORT_ABOVE = 2_500_000  # multiplications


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

    Tokens read once need no sum. For the rest, products with ones beat np.add.at many times over.
    """
    counts = np.bincount(ids, minlength=vocab)
    repeated = (counts > 1).nonzero()[0]
    lone_steps = (counts.take(ids) == 1).nonzero()[0]
    rows = np.concatenate((repeated, ids.take(lone_steps)))
    sums = scratch("sums", len(rows), values.shape[1])
    values.take(lone_steps, axis=0, out=sums[len(repeated) :], mode="clip")
    if len(repeated) * values.size <= _SORT_ABOVE:
        one_hot = np.equal(repeated[:, None], ids, scratch("one_hot", len(repeated), len(ids)))
        product(one_hot, values, sums[: len(repeated)], scratch)
        return rows, sums
    # Sorted by token, each one's steps lie together. Narrow integers sort in linear time.
    order = ids.astype(np.min_scalar_type(vocab)).argsort(kind="stable")
    ends = counts.cumsum().take(repeated)
    ones = np.ones(len(ids), values.dtype)
    for total, end, count in zip(sums, ends.tolist(), counts.take(repeated).tolist(), strict=False):
        ones[:count].dot(values.take(order[end - count : end], axis=0), total)
    return rows, sums


def _in_bands(band: int, left: Floats, right: Floats, out: Floats) -> Floats:
    whole = len(left) - len(left) % band
    bands = out[..., :whole, :].reshape(*out.shape[:-2], -1, band, out.shape[-1])
    np.matmul(left[:whole].reshape(-1, band, left.shape[1]), right[..., None, :, :], bands)
    if whole < len(left):
        np.matmul(left[whole:], right, out[..., whole:, :])
    return out
