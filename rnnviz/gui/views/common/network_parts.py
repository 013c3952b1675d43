"""The pieces that the unrolled and the folded network are both drawn from."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from rnnviz.analysis.model import Model
from rnnviz.analysis.track import Track
from rnnviz.analysis.traits import Has
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import Pixels, signed
from rnnviz.gui.kit.formatting import exact, html, percent, shown, tip
from rnnviz.gui.kit.painting import draw_box, draw_fitted, draw_label, text_width
from rnnviz.gui.kit.scales import usual_peaks
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.i18n import tr
from rnnviz.model.arrays import Flags, Floats
from rnnviz.model.cells.base import signal_range
from rnnviz.text.tokens.vocabulary import Vocabulary

# In pixels, before a diagram is scaled.
_TARGET_HEIGHT = 16
_GUESS_HEIGHT = 29
_INPUT_HEIGHT = 19
_STATE_SIZE = 26
_GAP = 22  # between two rows
_LARGEST_SCALE = 2.5


class RowLayout(NamedTuple):
    """The tops and heights of the network's four rows, from the true token down to the input."""

    line: float  # the bottom of the true token's row, which is the first
    guess_top: float
    guess_height: float
    state_top: float
    state_size: float
    input_top: float
    input_height: float
    tops: tuple[float, ...] = ()  # of every layer's states, from layer 0 up; `state_top` is one
    top: float = 0  # the margin above the true token's row
    scale: float = 1  # how much larger than usual the boxes, text and wires are

    @property
    def stack_top(self) -> float:
        return min(self.tops, default=self.state_top)

    @property
    def stack_bottom(self) -> float:
        return max(self.tops, default=self.state_top) + self.state_size

    @property
    def zoom(self) -> float:
        """`scale`, times the user's text size."""
        return self.scale * theme.px(100) / 100

    def font(self, size: int) -> int:
        """A font size, scaled with the diagram."""
        return round(size * self.scale)

    def px(self, size: float) -> int:
        """A length, scaled with the diagram."""
        return theme.px(size * self.scale)

    def at_layer(self, layer: int) -> "RowLayout":
        return self._replace(state_top=self.tops[layer])

    @property
    def below(self) -> float:
        """The top of the next row down, which is the input or a row of states."""
        return min((top for top in self.tops if top > self.state_top), default=self.input_top)

    @property
    def state_middle(self) -> float:
        return self.state_top + self.state_size / 2

    @property
    def guess_bottom(self) -> float:
        return self.guess_top + self.guess_height

    @property
    def state_bottom(self) -> float:
        return self.state_top + self.state_size


def rows_for(height: float, widest_state: float, model: Model) -> RowLayout:
    """More room makes every part larger, up to a limit. What is left over is margin."""
    count = model.row_count
    usual = _TARGET_HEIGHT + _GUESS_HEIGHT + _INPUT_HEIGHT + count * (_STATE_SIZE + _GAP) + _GAP
    scale = min(height / theme.px(usual), widest_state / theme.px(_STATE_SIZE), _LARGEST_SCALE)
    scale = max(1.0, scale)
    line = theme.px(_TARGET_HEIGHT * scale)
    guess = theme.px(_GUESS_HEIGHT * scale)
    inputs = theme.px(_INPUT_HEIGHT * scale)
    between = height - line - guess - inputs - 2
    size = int(max(6, min(widest_state, between / (1.7 * count + 0.7))))
    gap = int(min((between - count * size) / (count + 1), 1.8 * size, theme.px(2.1 * _GAP * scale)))
    top = int((between - count * size - (count + 1) * gap) / 2)
    stack_top = top + line + guess + gap
    tops = tuple(stack_top + n * (size + gap) for n in reversed(range(count)))
    return RowLayout(
        line=top + line,
        guess_top=top + line,
        guess_height=guess,
        state_top=tops[model.row_of(model.chain)],
        state_size=size,
        input_top=tops[0] + size + gap,
        input_height=inputs,
        tops=tops,
        top=top,
        scale=scale,
    )


def tracks_of(frame: Frame) -> list[Track]:
    """One for each chain."""
    shape = frame.model.architecture
    return [Track(shape, frame.passage, index) for index in range(len(shape.chains))]


def row_name(model: Model, row: int) -> str:
    shape = model.architecture
    chain = shape.chains[row]
    reverse = chain.role == "reverse"
    if shape.bidirectional and shape.layers == 1:
        return tr("backward") if reverse else tr("forward")
    name = tr("layer {layer}", layer=chain.layer)
    if shape.bidirectional:
        name += "←" if reverse else "→"
    return name


def decoder_reads(frame: Frame, t: int) -> str:
    """Says what the decoder's input is at that step. It is empty for any other step."""
    passage = frame.passage
    if not 0 < passage.source <= t:
        return ""
    if t == passage.source:
        return tr("The decoder has written nothing yet, so it reads the boundary token.")
    if passage.own:
        return tr("No translation was given, so the decoder reads its own previous guess.")
    return tr("The decoder reads the true previous token, not its own guess, as in training.")


def chain_name(model: Model, index: int) -> str:
    chain = model.chains[index]
    shape = model.architecture
    words = [tr("layer {layer}", layer=chain.layer)] if shape.layers > 1 else []
    if shape.decoder:
        words.append(tr("decoder") if chain.role == "decoder" else tr("encoder"))
    if shape.bidirectional and chain.role != "decoder":
        words.append(tr("backward") if chain.role == "reverse" else tr("forward"))
    return ", ".join(words)


def least_height(model: Model) -> int:
    return theme.px(118 + 26 * (model.row_count - 1))


def state_top_value(inspection: Inspection, signal: str = "s") -> float:
    """The value at the red end of the colours: the signal's bound, if it has one."""
    assert inspection.frame is not None
    if (bound := max(map(abs, signal_range(inspection.frame.model.cell, signal)))) < math.inf:
        return float(bound)
    ceiling = inspection.ceilings[signal]
    for trace in inspection.frame.traces:
        ceiling.include(usual_peaks(trace.signals[signal]), least=1.0)
    return ceiling.top


def state_pixels(inspection: Inspection, states: Floats) -> Pixels:
    return signed(states, state_top_value(inspection))


def guessed_right(frame: Frame) -> Flags:
    """Where a guess matches a known answer. <unk> never does, and nor does the model's own."""
    passage = frame.passage
    if passage.own or passage.numbers is not None:
        return np.zeros(len(passage), bool)
    guesses = frame.trace.guess_ids
    known = passage.scored & (guesses != frame.model.outputs.unknown)
    right: Flags = known & (guesses == passage.target_ids)
    return right


def draw_input(painter: QPainter, box: QRectF, frame: Frame, t: int, size: int = 12) -> None:
    passage = frame.passage
    decoding = 0 < passage.source <= t
    words = frame.model.outputs if decoding else frame.model.vocabulary
    if decoding:
        draw_box(painter, box, "card", "line", box.height() / 3)
    else:
        draw_box(painter, box, "forward_soft", radius=box.height() / 3)
    unknown = passage.numbers is None and passage.x[t] == words.unknown
    draw_token(painter, box, passage.inputs[t], unknown, size)


def draw_target(painter: QPainter, box: QRectF, frame: Frame, t: int, size: int = 12) -> None:
    passage = frame.passage
    unknown = passage.numbers is None and passage.y[t] == frame.model.outputs.unknown
    draw_token(painter, box, passage.targets[t], unknown, size)


def draw_state_frame(painter: QPainter, box: QRectF) -> None:
    """The rounded box round a state's squares."""
    draw_box(painter, box.adjusted(-0.5, -0.5, 0.5, 0.5), "card", "muted", box.width() / 7)


def state_padding(size: float) -> int:
    """Between a state's squares and its frame."""
    return max(1, round(size / 14))


def target_name(frame: Frame) -> str:
    return tr("its own y") if frame.passage.own else tr(frame.model.task.target_name)


def draw_token(painter: QPainter, box: QRectF, token: str, unknown: bool, size: int = 12) -> None:
    """Greyed, with a dotted line under it, if the model sees it as <unk>."""
    painter.setPen(theme.colour("muted" if unknown else "ink"))
    draw_fitted(painter, box, shown(token), size)
    if unknown:
        width = min(box.width(), painter.fontMetrics().horizontalAdvance(shown(token)))
        left = box.center().x() - width / 2
        y = box.center().y() + theme.px(0.6 * size)
        for x in range(0, int(width), 3):
            painter.fillRect(QRectF(left + x, y, 1.5, 1.2), theme.colour("wrong"))


def draw_guesses(
    canvas: Canvas,
    painter: QPainter,
    frame: Frame,
    lefts: dict[int, float],
    first: QRectF,
    scale: float = 1,
) -> None:
    """The top guess of each step in `lefts`, in a box like `first` that starts there."""
    trace = frame.trace
    top = first.top()
    width = int(first.width())
    height = first.height()
    right = guessed_right(frame).tolist()
    shares = trace.guess_probability.tolist()
    # A green “negative” would read as good news, so a right label only gets a tick.
    ticked = Has.LABELS in frame.model.has
    word_size = round(11 * scale)
    share_size = round(10 * scale)
    for t, left in lefts.items():
        green = right[t] and not ticked
        place = (left, top, width, height)
        if frame.passage.numbers is not None:
            canvas.stamp(painter, place, _draw_numbers, trace.guesses[t], word_size)
            continue
        canvas.stamp(painter, place, _draw_guess, trace.guesses[t], green, word_size)
        share = percent(shares[t])
        colour = "muted"
        if right[t] and ticked:
            share = f"✓{share}"
            colour = "right"
        lower = (left, top + height / 2 - 1, width, height / 2)
        canvas.stamp(painter, lower, _draw_share, share, colour, share_size)


def _draw_guess(painter: QPainter, box: QRectF, token: str, right: bool, size: int) -> None:
    fill, border = ("right_soft", "right") if right else ("card", "line")
    draw_box(painter, box.adjusted(0.5, 0.5, -0.5, -0.5), fill, border, box.height() / 5)
    draw_label(painter, box.adjusted(1, 2, -1, -box.height() / 2), shown(token), "ink", size)


def _draw_numbers(painter: QPainter, box: QRectF, label: str, size: int) -> None:
    """A long vector goes on to a second line."""
    draw_box(painter, box.adjusted(0.5, 0.5, -0.5, -0.5), "card", "line", box.height() / 5)
    numbers = label.split(",")
    per_line = (
        math.ceil(len(numbers) / 2) if text_width(label, size) > box.width() else len(numbers)
    )
    lines = [",".join(numbers[i : i + per_line]) for i in range(0, len(numbers), per_line)]
    height = (box.height() - 2) / len(lines)
    painter.setPen(theme.colour("ink"))
    for index, line in enumerate(lines):
        place = QRectF(box.left() + 1, box.top() + 1 + index * height, box.width() - 2, height)
        draw_fitted(painter, place, line, size)


def _draw_share(painter: QPainter, box: QRectF, text: str, colour: str, size: int) -> None:
    """A number that is cut short would mislead, so a narrow box drops the per cent sign."""
    if text_width(text, 10) > box.width():
        text = text.removesuffix("%")
    draw_label(painter, box, text, colour, size)


def influence_shades(influence: Floats, in_nats: bool = True) -> list[QColor]:
    """Gold for, and red against. A few hundredths of a nat must not look like a cause."""
    values = np.nan_to_num(influence, posinf=0, neginf=0)
    largest = np.abs(values).max(initial=0)
    if in_nats:
        largest = max(largest, 1)
    shares = values / (largest or 1)
    return [
        theme.colour("matters" if s > 0 else "wrong", int(140 * abs(s))) for s in shares.tolist()
    ]


def describe_influence(nats: float, token: str, rival: str = "") -> str:
    if math.isnan(nats):
        return tr("Not swapped: the first input, or too far back.")
    text = tr("influence on “{token}”: {nats} nats, from swapping this token")
    if rival:
        text = tr("influence on “{token}” rather than “{rival}”: {nats} nats")
    return html(text, token=shown(token), rival=shown(rival), nats=exact(nats))


def describe_matrix(frame: Frame, name: str, track: Track) -> str:
    """V, or that chain's U or W."""
    full_name = name if name == "V" else track.chain.name(name)
    rows, columns = frame.model.weights.named[full_name].shape
    roles = {
        "U": tr("U takes the input into the state."),
        "W": tr("W takes the previous state into the next one."),
        "V": tr("V turns the state into a score for every token."),
    }
    if Has.LABELS in frame.model.has:
        roles["V"] = tr("V turns the state into a score for every label.")
    elif Has.NUMBERS in frame.model.has:
        roles["V"] = tr("V turns the state into the output numbers.")
    shared = tr("{rows:,} × {columns:,} weights, shared by every step.", rows=rows, columns=columns)
    return tip(roles[name], shared)


def describe_flow(frame: Frame, name: str, track: Track, t: int) -> str:
    """What the width of that matrix's wire at step t stands for."""
    vectors = {"U": "U x", "W": "W s", "V": "s"}
    size = frame.traces[frame.model.row_of(track.index)].flow[name][t]
    text = tr("The wire's width is the root mean square of {vector}, here {size}.")
    return tip(html(text, vector=vectors[name], size=exact(size)))


def loss_unit(model: Model) -> str:
    """A squared error of scaled numbers has none."""
    return tr("nats") if Has.TOKENS in model.has else ""


def with_loss_unit(model: Model, loss: float) -> str:
    return f"{exact(loss)} {loss_unit(model)}".rstrip()


def vector_text(values: Floats) -> str:
    return exact(values[0]) if len(values) == 1 else f"({', '.join(map(exact, values))})"


def _describe_numbers(frame: Frame, t: int) -> list[str]:
    """What the network works with, and beside it the data's own units if they differ."""
    steps = frame.passage.numbers
    outputs = frame.trace.prediction
    assert steps is not None and outputs is not None
    parts = [("x", steps.x[t], steps.read[t])]
    if steps.scored[t]:
        parts += [
            ("y", steps.y[t], steps.wanted[t]),
            ("ô", outputs[t], steps[t].in_own_units(outputs[t])),
        ]
    lines = []
    for symbol, scaled, own in parts:
        line = f"{symbol}<sub>{t}</sub> = {vector_text(scaled)}"
        if np.isnan(own).any():
            line += " " + tr("(a gap, filled from the past)")
        elif not np.array_equal(scaled, own):
            line += " " + tr("(scaled; it stands for {value})", value=vector_text(own))
        lines.append(line)
    return lines if steps.scored[t] else [*lines, tr("This step has no target.")]


def describe_step(frame: Frame, t: int) -> list[str]:
    trace = frame.trace
    if frame.passage.numbers is not None:
        return _describe_numbers(frame, t)

    def token(text: str, words: Vocabulary) -> str:
        if text in words:
            return shown(text)
        return tr("{token} (unknown, read as <unk>)", token=shown(text))

    read = frame.model.outputs if 0 < frame.passage.source <= t else frame.model.vocabulary
    lines = [html("x<sub>{t}</sub> = {x}", t=t, x=token(trace.inputs[t], read))]
    if reading := decoder_reads(frame, t):
        lines.append(reading)
    if not frame.guessed[t]:
        return [*lines, tr("This step has no output.")]
    return [
        *lines,
        html("y<sub>{t}</sub> = {y}", t=t, y=token(trace.targets[t], frame.model.outputs)),
        html("ô<sub>{t}</sub>[y<sub>{t}</sub>] = {p}", t=t, p=exact(trace.target_probability[t])),
        html(
            tr("top guess: {token}, probability {p}"),
            token=shown(trace.guesses[t]),
            p=exact(trace.guess_probability[t]),
        ),
    ]
