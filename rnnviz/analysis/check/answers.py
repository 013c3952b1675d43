"""Reads a student's gradients from a .npz file, in our layout or a course's."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import NamedTuple

import numpy as np
from numpy.lib import format as npy

from rnnviz.analysis.check.course_layouts import CourseLayout, gate_sorter, layout_of
from rnnviz.analysis.matrices import shown_parameters
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.model.architecture import Architecture
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell

OUTPUT_LAYER = ("V", "b_o")
_UNREADABLE = (zipfile.BadZipFile, zlib.error, TokenError, ValueError, EOFError, RuntimeError)


class StudentGradients(NamedTuple):
    arrays: dict[str, Floats]  # those that can be compared, by our names
    problems: dict[str, Message]  # what is wrong with each of the others
    course: str


def required_gradients(architecture: Architecture) -> list[str]:
    """The arrays that a student's file must hold."""
    return [f"d{name}" for name in shown_parameters(architecture)]


def read_answers(
    path: Path, shapes: Mapping[str, tuple[int, ...]], architecture: Architecture
) -> StudentGradients:
    cell = architecture.cell
    required = required_gradients(architecture)
    try:
        with zipfile.ZipFile(path) as archive:
            stored = {name.removesuffix(".npy") for name in archive.namelist()}
            layout = layout_of(stored, cell)
            found = StudentGradients({}, {}, layout.course)
            # To d2l, b_o is the output gate's bias.
            claimed = {f"d{one}" for names in layout.names.values() for one in names}
            for name, shape in shapes.items():
                theirs = [f"d{one}" for one in layout.names.get(name, ())]
                if f"d{name}" in stored - claimed:
                    theirs = []
                wanted = theirs or [f"d{name}"]
                if absent := [one for one in wanted if one not in stored]:
                    if f"d{name}" in required:
                        problem = Message("The file has no array {name}.", name=absent[0])
                        found.problems[name] = problem
                    continue
                answer = _read(archive, name, theirs, shape, layout, cell)
                if isinstance(answer, Message):
                    found.problems[name] = answer
                else:
                    found.arrays[name] = answer
            names_of_W = {f"d{one}" for one in ("W", *layout.names.get("W", ()))}
            if not cell.has_W and names_of_W & stored:
                found.problems["W"] = Message("This cell has no W, so leave that array out.")
    except OSError as error:
        raise RnnvizError(
            "Cannot open the gradients in {path}: {cause}.", path=path, cause=error.strerror
        ) from error
    except _UNREADABLE as error:
        raise RnnvizError(
            "{path} is not a readable .npz file. Write it with numpy.savez(file, {arrays}).",
            path=path,
            arrays=", ".join(f"{name}={name}" for name in required),
        ) from error
    return found


def _read(
    archive: zipfile.ZipFile,
    name: str,
    theirs: list[str],
    shape: tuple[int, ...],
    layout: CourseLayout,
    cell: Cell,
) -> Floats | Message:
    if not theirs:
        return _read_array(archive, f"d{name}", shape)
    shape = (shape[0] // len(theirs), *shape[1:])
    blocks = []
    for one in theirs:
        block = _read_array(archive, one, shape[::-1] if layout.transposed else shape)
        if isinstance(block, Message):
            return block
        block = block.T if layout.transposed else block
        blocks.append(block if block.shape == shape else block.T)
    sort = None if name in OUTPUT_LAYER else gate_sorter(cell, layout.gates)
    return sort(np.concatenate(blocks)) if sort else np.concatenate(blocks)


def _read_array(archive: zipfile.ZipFile, name: str, shape: tuple[int, ...]) -> Floats | Message:
    """The header is judged first, so that nothing huge or pickled is ever unpacked."""
    with archive.open(f"{name}.npy") as file:
        first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        found, _, dtype = read_header(file)
        if dtype.kind not in "fiu":
            return Message("{name} does not hold plain real numbers.", name=name)
        column_vector = len(shape) == 1 and found in ((*shape, 1), (1, *shape))
        if found not in (shape, shape[::-1]) and not column_vector:
            return Message(
                "{name} has the shape {found}, and should have {shape}.",
                name=name,
                found=found,
                shape=shape,
            )
        file.seek(0)
        answer: Floats = npy.read_array(file, allow_pickle=False).astype(np.float64)
    if not np.isfinite(answer).all():
        return Message("{name} holds NaN or infinite values.", name=name)
    return answer.reshape(shape) if column_vector else answer
