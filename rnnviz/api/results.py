"""The results that only the Python API gives."""

import math
from dataclasses import dataclass, field
from html import escape

import numpy as np

from rnnviz.analysis.forecasting import BAND
from rnnviz.model.arrays import Floats, Ints
from rnnviz.tasks.measures import TaskScores
from rnnviz.training.history import Curves


@dataclass(frozen=True)
class Evaluation(TaskScores):
    """How well a run predicts a text."""

    tokens: int  # how many were scored
    loss: float  # nats a token
    perplexity: float
    accuracy: float  # how often the top guess was right
    unknown_rate: float
    notices: tuple[str, ...]  # about reading the text
    column: str | None = None  # of a table: where the text was read
    label: str | None = None  # and where the answers were


@dataclass(frozen=True)
class AnsweredFile:
    """What `predict_file` wrote."""

    rows: int
    answered: int  # the other rows have no text
    column: str | None  # of a table: where the text was read
    notices: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Outlook:
    """A series' future. Arrays have an entry for each step ahead, or NaN where none is known."""

    values: Floats
    times: list[str] | None  # as ISO dates, if the series has them
    lower: Floats  # the edges of the band
    upper: Floats
    band: float = BAND  # the share of real values that it is meant to hold
    band_held: float = math.nan  # the share that it did hold, on rows that it was not made from
    band_tested: int = 0  # the number of forecasts behind that share
    baselines: dict[str, Floats] = field(default_factory=dict)  # the simpler methods' forecasts
    rmse: dict[str, Floats] = field(default_factory=dict)  # held-out, of each method by horizon
    warnings: tuple[str, ...] = ()  # if the network does not beat them, or only copies its input
    notices: tuple[str, ...] = ()

    def __repr__(self) -> str:
        first = ", ".join(f"{value:.5g}" for value in self.values[:5])
        return f"<Outlook: {first}{', …' if len(self.values) > 5 else ''}>"


@dataclass(frozen=True, eq=False, repr=False)
class Curve:
    """The learning curve. In a long run, each training loss is the mean of several updates."""

    updates: Ints
    train_loss: Floats
    valid_updates: Ints
    valid_loss: Floats
    valid_accuracy: Floats

    def __repr__(self) -> str:
        return f"<Curve: {len(self.updates):,} training, {len(self.valid_loss):,} held-out losses>"


def curve_of(curves: Curves) -> Curve:
    updates, loss, accuracy = np.array(curves.evaluations).T
    return Curve(
        updates=curves.column("update").astype(np.int64),
        train_loss=curves.column("loss").copy(),
        valid_updates=updates.astype(np.int64),
        valid_loss=loss,
        valid_accuracy=accuracy,
    )


@dataclass(frozen=True, eq=False, repr=False)
class States:
    """The forward part of a `Trace`, with the same steps."""

    inputs: tuple[str, ...]
    state: Floats  # (T, H)
    signals: dict[str, Floats]

    def __repr__(self) -> str:
        return f"<States: {len(self.inputs):,} steps × {self.state.shape[1]:,} units>"


@dataclass(frozen=True, repr=False)
class Picture:
    """A view, which a notebook shows."""

    png: bytes
    width: int  # at which to show it; the picture may have more pixels

    def __repr__(self) -> str:
        return f"<Picture, {self.width:,} wide>"

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.png, {"width": self.width}


@dataclass(frozen=True, repr=False)
class Page:
    """A web page in which the model runs, which a notebook shows."""

    html: str

    def __repr__(self) -> str:
        return f"<Page, {len(self.html.encode()) / 1e6:.1f} MB>"

    def _repr_html_(self) -> str:
        """In a frame of its own, from which its scripts cannot reach the notebook."""
        return (
            '<iframe title="rnnviz" sandbox="allow-scripts" '
            f'style="width: 100%; height: 1060px; border: 0" srcdoc="{escape(self.html)}"></iframe>'
        )
