"""Every switch of the views, declared once. They outlast the widgets, and lessons can set some."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar

from rnnviz.analysis.model import Model
from rnnviz.analysis.properties import Property
from rnnviz.analysis.stretch import USUAL_HORIZON
from rnnviz.i18n import Message
from rnnviz.model.architecture import Chain
from rnnviz.model.intervention import Clamp, Intervention
from rnnviz.text.corpus import TextOptions

_T = TypeVar("_T")
WHAT_IFS = {"w_scale": 1.0, "clamps": (), "patch": None}  # each with its value for "none"


def _for_lessons(default: _T, valid: Callable[[Any], bool] | None = None) -> _T:
    """Without `valid`, any value of the default's type will do."""

    def same_type(value: Any) -> bool:
        return type(value) is type(default)

    return field(default=default, metadata={"valid": valid or same_type})


def _numbers(value: Any) -> bool:
    return isinstance(value, list) and all(type(number) in (int, float) for number in value)


def _list_of(*kinds: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and tuple(map(type, value)) == kinds


def _are_clamps(value: Any) -> bool:
    is_clamp = _list_of(int, int, float)
    return isinstance(value, list) and all(is_clamp(c) and min(c[:2]) >= 0 for c in value)


def _one_of(*choices: str) -> Callable[[Any], bool]:
    return lambda value: value in choices


@dataclass(slots=True)
class ViewOptions:
    follow: bool = _for_lessons(False)  # show the training batch instead of the sentence
    w_scale: float = _for_lessons(1.0, lambda v: isinstance(v, int | float) and 0 <= v <= 4)
    # The index of the inspected chain. None is the top layer's.
    layer: int | None = _for_lessons(None, lambda v: type(v) is int and v >= 0)
    network: str = _for_lessons("unrolled", _one_of("unrolled", "folded", "inside"))
    inside: str = _for_lessons("forward", _one_of("forward", "backward"))
    # How far before the selected step the cell is opened, for the backward pass.
    steps_back: int = _for_lessons(0, lambda v: type(v) is int and v >= 0)
    clamps: tuple[Clamp, ...] = _for_lessons((), _are_clamps)
    chains: tuple[Chain, ...] = ()  # of the run on show, to name the clamped units by
    pinned: str = _for_lessons("")  # the sentence to compare with
    patch: int | None = _for_lessons(None, lambda v: type(v) is int and v >= 0)  # at this step
    memory: bool = _for_lessons(False)  # shade the inputs by their influence
    influence: str = _for_lessons("swap", _one_of("swap", "gradient"))
    signal: str = _for_lessons("s")
    magnify: bool = _for_lessons(False)
    sort: bool = False
    term: str = _for_lessons("s", _one_of("s", "c", "W", "U"))
    gradient_axis: str = _for_lessons("linear", _one_of("linear", "log"))
    baselines: bool = _for_lessons(False)
    prefix: str = _for_lessons("")
    rather_than: str = _for_lessons(
        ""
    )  # the answer that the highlighted guess is explained against
    trigram: bool = _for_lessons(False)
    # The first row of the stretch of numbers on show. None is where the held-out rows begin.
    stretch: int | None = _for_lessons(None, lambda v: type(v) is int and v >= 0)
    changes: bool = _for_lessons(False)  # show a series less its last value
    horizon: int = _for_lessons(USUAL_HORIZON, lambda v: type(v) is int and 1 <= v <= 1000)
    temperature: float = _for_lessons(0.7, lambda v: type(v) is float and 0 <= v <= 2)
    sample_length: int = 50
    sample_seed: int = 0
    whole_samples: bool = _for_lessons(False)
    beam: int = _for_lessons(3, lambda v: type(v) is int and 1 <= v <= 8)
    colour_by: str = _for_lessons("token", _one_of("token", "prediction", "position", "property"))
    output: int = _for_lessons(0, lambda v: type(v) is int and v >= 0)  # colours a map of numbers
    words_of: str = _for_lessons("V", _one_of("U", "V"))
    word: str = _for_lessons("")
    looked_for: Property = field(default_factory=lambda: Property("position"))
    hold: str = _for_lessons("")  # the token that is held still; by default the commonest
    # The selected fixed point: the first of a kind, or the one nearest to a state.
    point: str | tuple[float, ...] = _for_lessons("stable", _one_of("stable", "saddle", "slow"))
    let_go: tuple[float, ...] | None = _for_lessons(None, _numbers)  # a state, to watch it settle
    corpus_place: int = 0
    span: tuple[int, int] | None = None  # of the sentence's steps, to find passages like
    surface: str = _for_lessons("run", _one_of("run", "cliff"))
    surface_box: tuple[float, float, float, float] | None = None
    cliff_start: tuple[float, float] | None = None
    walk_stage: tuple[str, int] | None = _for_lessons(None, _list_of(str, int))
    walk_entry: tuple[str, int, int] = _for_lessons(
        ("W", 0, 1), lambda v: _list_of(str, int, int)(v) and v[0] in ("W", "U")
    )
    # The round of the scan whose box is worked out. None is the one that finishes the step.
    scan_round: int | None = _for_lessons(None, lambda v: type(v) is int and v >= 0)
    vanishing_chart: str = _for_lessons(
        "distance",
        _one_of("distance", "factors", "product", "slopes", "eigenvalues", "depth", "training"),
    )
    vanishing_scale: str = _for_lessons("linear", _one_of("linear", "log"))
    truncation_text: str = "held-out"
    mistakes: str = _for_lessons("list", _one_of("list", "class"))
    # The name of a corpus, a file to score it on, and how to read that file.
    mistakes_file: tuple[str, str, TextOptions] | None = None
    matrix: str = _for_lessons("W")
    matrix_zoom: str = "whole"
    corners: dict[str, tuple[int, ...]] = field(default_factory=dict)  # of each zoomed matrix
    compare: str = _for_lessons("curves", _one_of("curves", "text", "settings"))
    sweep: dict[str, str] = field(default_factory=dict)  # the form, as typed
    advanced: bool = False
    figure_size: tuple[int, int] | None = None  # None suits the view
    figure_steps: tuple[int, int] | None = None  # the first and the last
    figure_notes: bool = False  # whether a figure has the help text and the selection

    def intervention(self, model: Model) -> Intervention:
        """Without the patch, which belongs to one sentence."""
        hidden = model.settings.hidden
        clamps = tuple(c for c in self.clamps if c.chain < len(model.chains) and c.unit < hidden)
        return Intervention(self.w_scale, clamps)

    def what_ifs(self) -> list[Message]:
        """A sentence for each way in which the views differ from the run."""
        found = []
        if self.w_scale != 1:
            found.append(Message("What if: W × {factor:.2f}.", factor=self.w_scale))
        for chain, unit, value in self.clamps:
            if chain < len(self.chains):
                name = self._unit_name(self.chains[chain], unit)
                found.append(
                    Message("What if: {unit} is held at {value:g}.", unit=name, value=value)
                )
        if self.patch is not None:
            found.append(
                Message("What if: step {t} has the pinned sentence's state.", t=self.patch)
            )
        return found

    def _unit_name(self, chain: Chain, unit: int) -> Message:
        name = Message("unit {unit}", unit=unit)
        if chain.layer:
            name = Message("unit {unit} of layer {layer}", unit=unit, layer=chain.layer)
        if chain.role == "reverse":
            return Message("{unit} in the backward direction", unit=name)
        if chain.role == "decoder":
            return Message("{unit} in the decoder", unit=name)
        if self.chains[-1].role == "decoder":
            return Message("{unit} in the encoder", unit=name)
        return name

    def values(self) -> dict[str, Any]:
        return dict(zip(_NAMES, _read_all(self), strict=True))


_NAMES = [option.name for option in fields(ViewOptions)]
_read_all = attrgetter(*_NAMES)  # every view asks at every frame
LESSON_OPTIONS: dict[str, Callable[[Any], bool]] = {
    option.name: option.metadata["valid"] for option in fields(ViewOptions) if option.metadata
}
