"""Reads a student's gradients, and recognises the usual ways of getting them wrong."""

import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from functools import reduce
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy

from rnnviz.analysis.language_model import LanguageModel
from rnnviz.analysis.passage import Passage
from rnnviz.analysis.trace import read_passage
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.model.arrays import Floats, norms
from rnnviz.model.bptt import add_gradient, add_link, chains
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress

ANSWER_TOLERANCE = 1e-4  # leaves room for a student who works in float32
_REQUIRED = ("U", "W", "V")
_OUTPUT_LAYER = ("V", "b_o")  # truncation does not touch these
_UNREADABLE = (zipfile.BadZipFile, zlib.error, TokenError, ValueError, EOFError, RuntimeError)

Named = Mapping[str, Floats]


def relative_error(a: Floats, b: Floats, floor: float = 0.0) -> float:
    """‖a - b‖ / max(‖a‖, ‖b‖, floor). Infinite if the two cannot be compared."""
    if a.shape != b.shape:
        return math.inf
    gap, *sizes = (float(norms(array.reshape(-1))) for array in (a - b, a, b))
    if not all(map(math.isfinite, (gap, *sizes, floor))):
        return math.inf
    return gap / max(*sizes, floor) if gap else 0.0


def read_answers(
    path: Path, shapes: Mapping[str, tuple[int, ...]]
) -> tuple[dict[str, Floats], dict[str, Message]]:
    """The arrays that can be compared, and what is wrong with each of the others."""
    answers, problems = {}, {}
    try:
        with zipfile.ZipFile(path) as archive:
            for name, shape in shapes.items():
                if f"d{name}.npy" in archive.namelist():
                    answer = _read_answer(archive, f"d{name}", shape)
                    if isinstance(answer, Message):
                        problems[name] = answer
                    else:
                        answers[name] = answer
                elif name in _REQUIRED:
                    problems[name] = Message("The file has no array {name}.", name=f"d{name}")
    except OSError as error:
        raise RnnvizError(
            "Cannot open the gradients in {path}: {cause}.", path=path, cause=error.strerror
        ) from error
    except _UNREADABLE as error:
        raise RnnvizError(
            "{path} is not a readable .npz file. Write it with "
            "numpy.savez(file, dU=dU, dW=dW, dV=dV).",
            path=path,
        ) from error
    return answers, problems


def _read_answer(archive: zipfile.ZipFile, name: str, shape: tuple[int, ...]) -> Floats | Message:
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


def find_mistakes(
    model: LanguageModel, passage: Passage, true: Named, wrong: Named, progress: Progress
) -> dict[str, Message]:
    """For each wrong answer, the mistakes that would give it."""
    losses = int(passage.scored.sum())
    found = {name: _closest(answer, true[name], losses) for name, answer in wrong.items()}
    open_cases = {name for name, (error, _) in found.items() if error > ANSWER_TOLERANCE}
    open_cases -= set(found if model.wired else _OUTPUT_LAYER)
    for limit, truncated in enumerate(_truncated_gradients(model, passage) if open_cases else ()):
        progress(limit / len(passage))
        for name in sorted(open_cases):
            error, mistakes = _closest(wrong[name], truncated[name], losses)
            if error < found[name][0]:
                mistake = Message(
                    "It is truncated at K = {limit}: each loss goes back only that many steps.",
                    limit=limit,
                )
                found[name] = error, [*mistakes, mistake]
            elif found[name][0] <= ANSWER_TOLERANCE:
                open_cases.discard(name)
            if relative_error(truncated[name], true[name]) < ANSWER_TOLERANCE / 100:
                open_cases.discard(name)  # longer limits all look like the full gradient
        if not open_cases:
            break
    return {
        name: reduce(_joined, mistakes)
        if error <= ANSWER_TOLERANCE
        else _unexplained(wrong[name], true[name])
        for name, (error, mistakes) in found.items()
    }


def _closest(answer: Floats, reference: Floats, losses: int) -> tuple[float, list[Message]]:
    """The least error over every mix of the simple mistakes, and that mix."""
    turns = [(answer, []), (answer.T, [Message("It is transposed.")])]
    mean = Message(
        "It is the mean over the {count} losses, where E is their sum.",
        count=losses,
    )
    sign = Message("Its sign is wrong: ∂E/∂z is ô − y, not y − ô.")
    factors = [(1, []), (-1, [sign]), (losses, [mean]), (-losses, [mean, sign])]
    return min(
        (
            (relative_error(turned * factor, reference), [*turn, *scaling])
            for turned, turn in turns
            for factor, scaling in factors
            if turned.shape == reference.shape
        ),
        key=lambda candidate: candidate[0],
    )


def _truncated_gradients(model: LanguageModel, passage: Passage) -> Iterator[Named]:
    """For K = 0, 1, … in turn, each for the price of one more link of the chains."""
    record, reading = read_passage(model, passage)
    deltas = [np.zeros_like(layer.a) for layer in record.layers]
    for link in chains(record, np.arange(len(passage)), reading.grad_s):
        add_link(deltas, link)
        gradient = Weights.zeros(model.stored.architecture, np.float64)
        yield add_gradient(record, deltas, gradient).named


def _unexplained(answer: Floats, true: Floats) -> Message:
    if answer.shape != true.shape:
        return Message("Its shape is transposed, and its values differ too.")
    return Message("It matches none of the usual mistakes.")


def _joined(first: Message, second: Message) -> Message:
    return Message("{first} {second}", first=first, second=second)
