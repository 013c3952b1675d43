"""The names and layouts that well-known courses give to the gradients."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell


class CourseLayout(NamedTuple):
    course: str
    names: dict[str, tuple[str, ...]]  # ours → theirs: one array, or one for each block
    transposed: bool = False  # whether it multiplies rows by matrices, as x W
    gates: tuple[str, ...] = ()  # the order of a stacked array's blocks, if it is not ours


OURS = CourseLayout("", {})
CS231N_GATES = ("i", "f", "o", "g")


def layout_of(stored: Collection[str], cell: Cell) -> CourseLayout:
    """The one that has the most of a file's names. Ours wins if the file has dU or dW."""
    blocks = [{"g": "c", "n": "h"}.get(block, block) for block in cell.blocks] or ["h"]
    min_char = {"U": "Wxh", "W": "Whh", "V": "Why", "b_s": "bh", "b_o": "by"}
    cs231n = {"U": "Wx", "W": "Wh", "V": "W_vocab", "b_s": "b", "b_o": "b_vocab"}
    stems = {"U": "W_x", "W": "W_h", "b_s": "b_"}
    d2l = {name: tuple(stem + block for block in blocks) for name, stem in stems.items()}
    layouts = (
        CourseLayout("min-char-rnn", {ours: (name,) for ours, name in min_char.items()}),
        CourseLayout("d2l", d2l | {"V": ("W_hq",), "b_o": ("b_q",)}, True),
        CourseLayout(
            "CS231n", {ours: (name,) for ours, name in cs231n.items()}, True, CS231N_GATES
        ),
    )

    def matches(layout: CourseLayout) -> int:
        return sum(f"d{name}" in stored for names in layout.names.values() for name in names)

    best = max(layouts, key=matches)
    return best if matches(best) and not {"dU", "dW"} & {*stored} else OURS


def gate_sorter(cell: Cell, gates: tuple[str, ...]) -> Callable[[Floats], Floats] | None:
    """What puts blocks that are stacked in that order into the cell's, if they are its gates."""
    if not gates or sorted(gates) != sorted(cell.blocks):
        return None
    order = [gates.index(block) for block in cell.blocks]
    return lambda array: array.reshape(len(order), -1)[order].reshape(array.shape)
