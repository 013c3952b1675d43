"""Every setting, declared once. Flags, controls and the run file derive from this table."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from rnnviz.errors import RnnvizError
from rnnviz.i18n import plural, tr, translatable
from rnnviz.model.cells.base import has_memory_gate
from rnnviz.model.cells.registry import CELL_LABELS, CELLS
from rnnviz.tasks.registry import TASK_TITLES, TASKS
from rnnviz.text.corpus import DEFAULT_TASK, TextOptions
from rnnviz.training.spec import Spec, parsed

_T = TypeVar("_T")
_EARLY_UPDATES = 50  # the early boost's excess falls to 1/e in this many
Choices = Mapping[str, Any]  # the settings that someone chose, by name


def _setting(default: _T, *args: Any, **details: Any) -> _T:
    return field(default=default, metadata={"spec": Spec(*args, **details)})


# fmt: off
@dataclass(frozen=True)
class Settings:
    task: str = _setting(
        DEFAULT_TASK, "text", translatable("Task"),
        translatable("What the network learns: the next token, a label for each text, a tag for "
                     "each token, a translation, the next value of a series, or numbers from "
                     "other numbers."),
        str, options=TASK_TITLES)
    tokens: str = _setting(
        "word", "text", translatable("Tokens"),
        translatable("What the network reads at each step. Words split off punctuation, fold case "
                     "and mark sentence ends; characters keep everything; pre-split takes the "
                     "text as already cut at spaces."),
        str, options={"word": translatable("words"), "char": translatable("characters"),
                      "whitespace": translatable("pre-split")})
    vocab: int = _setting(
        1000, "text", translatable("Vocabulary"),
        translatable("The most tokens that the model may know, C, counting <unk> and the "
                     "boundary. Rarer tokens become <unk>."),
        low=3, high=1_000_000)
    lag: int = _setting(
        10, "text", translatable("Lag"),
        translatable("For the recall task: how many steps after the symbol the question comes."),
        low=1, high=10_000)
    items: int = _setting(
        20, "text", translatable("Items"),
        translatable("The most bits in an example of parity, or pairs in one of pairs. For "
                     "adding and flip-flop, the steps in an example."),
        low=1, high=1000)
    keep_case: bool = _setting(
        False, "text", translatable("Keep case"),
        translatable("Treat The and the as different words."), bool, advanced=True)
    layout: str = _setting(
        "auto", "text", translatable("Lines"),
        translatable("Whether a line break ends an item, as in a list of names, or is just "
                     "wrapping in prose. With records, such as poems, only a blank line or the "
                     "end of a JSON record ends an item."),
        str, advanced=True,
        options={"auto": translatable("detect"), "prose": translatable("prose"),
                 "lines": translatable("one item a line"), "records": translatable("records")})
    encoding: str | None = _setting(
        None, "text", translatable("Encoding"),
        translatable("The file's encoding, such as utf-8, gbk or big5. Detected if not given."),
        str, optional=True, advanced=True)
    column: str | None = _setting(
        None, "text", translatable("Column"),
        translatable("The CSV column or JSON field to read. By default, the one with the most "
                     "text."),
        str, optional=True, advanced=True)
    label: str | None = _setting(
        None, "text", translatable("Label column"),
        translatable("The column or field of the label, the tags or the translation. Found if "
                     "not given."),
        str, optional=True, advanced=True)
    inputs: str | None = _setting(
        None, "text", translatable("Input columns"),
        translatable("Further columns of numbers to read, parted by commas."),
        str, optional=True, advanced=True)
    time: str | None = _setting(
        None, "text", translatable("Date column"),
        translatable("The column of dates, or “none”. Found if not given. To settle their order, "
                     "give dmy, mdy or ymd, alone or as in Date:dmy."),
        str, optional=True, advanced=True)
    missing: str | None = _setting(
        None, "text", translatable("Gap value"),
        translatable("A number that stands for a gap in a series, such as -200, or “none”."),
        str, optional=True, advanced=True)
    decimal: str = _setting(
        "auto", "text", translatable("Decimal mark"),
        translatable("Whether the numbers in a table are written as 1.5 or as 1,5."),
        str, advanced=True,
        options={"auto": translatable("detect"), "point": translatable("point"),
                 "comma": translatable("comma")})
    scaling: str = _setting(
        "auto", "text", translatable("Scaling"),
        translatable("How numbers reach the network. A forecast reads changes, each divided by "
                     "their recent size. Levels are the values themselves, less their mean and "
                     "over their spread; they fail once a series leaves its training range."),
        str,
        options={"auto": translatable("automatic"), "changes": translatable("changes"),
                 "levels": translatable("levels"), "none": translatable("unscaled")})
    header: str = _setting(
        "auto", "text", translatable("Header"),
        translatable("Whether the first row of a table holds the names of its columns."),
        str, advanced=True,
        options={"auto": translatable("detect"), "yes": translatable("first row is names"),
                 "no": translatable("first row is data")})
    valid: str | None = _setting(
        None, "text", translatable("Held-out file"),
        translatable("A file of held-out text. Without one, a tenth of the corpus is held out, "
                     "or the last fifth of a series."),
        str, optional=True, advanced=True, path=True)

    cell: str = _setting(
        "tanh", "model", translatable("Cell"),
        translatable("How the next state is computed: a plain RNN with tanh or ReLU, a cell with "
                     "gates, or a linear recurrence, which has no W."),
        str, options=CELL_LABELS)
    hidden: int = _setting(
        64, "model", translatable("Hidden units"),
        translatable("H, the number of values in the state."), low=1, high=8192)
    layers: int = _setting(
        1, "model", translatable("Layers"),
        translatable("How many recurrent layers are stacked. Each reads the states of the one "
                     "below, and the top one makes the prediction."),
        low=1, high=4)
    bidirectional: bool = _setting(
        False, "model", translatable("Both ways"),
        translatable("A second chain reads the text from its end, in a classifier, a tagger or a "
                     "translator's encoder."),
        bool)
    attention: bool = _setting(
        True, "model", translatable("Attention"),
        translatable("At each step, a translator's decoder looks back at all the encoder's "
                     "states."),
        bool)
    seed: int = _setting(
        0, "model", translatable("Seed"),
        translatable("Fixes the starting weights, the batches and dropout, so that a run can be "
                     "repeated exactly."),
        high=2**31 - 1)
    bias: bool = _setting(
        True, "model", translatable("Biases"),
        translatable("Whether the state and the output have biases. Without them the equations "
                     "are exactly the textbook's."),
        bool, advanced=True)
    outputs: str = _setting(
        "every", "model", translatable("Outputs"),
        translatable("Predict at every step, or only at the last step of each window or "
                     "sentence."),
        str, advanced=True,
        options={"every": translatable("every step"), "last": translatable("last step")})
    init: str = _setting(
        "uniform", "model", translatable("Initialisation"),
        translatable("How W starts: small and random, a rotation, or the identity. Chrono starts "
                     "like uniform, and sets a cell's gates to remember for up to a window."),
        str, advanced=True,
        options={"uniform": translatable("uniform"), "orthogonal": translatable("orthogonal"),
                 "identity": translatable("identity"), "chrono": translatable("chrono")})
    gain: float = _setting(
        1.0, "model", translatable("Gain on W"),
        translatable("Multiplies the starting W. Small gains make gradients vanish; large ones "
                     "let them explode."),
        float, high=1000, advanced=True)
    input_range: float = _setting(
        1.0, "model", translatable("Range of U"),
        translatable("Each entry of U x starts within about ± this. Wide enough, the input "
                     "shapes the state from the first update."),
        float, high=100, advanced=True, formerly=0.3)
    forget_bias: float = _setting(
        0.0, "model", translatable("Forget bias"),
        translatable("Where the bias of an LSTM's forget gate starts. Higher remembers longer at "
                     "first, but learns text more slowly."),
        float, low=-10, high=10, advanced=True, formerly=1.0)
    embedding: int | None = _setting(
        None, "model", translatable("Embedding"),
        translatable("D, the length of a learned vector for each token, which replaces the "
                     "one-hot input."),
        low=1, high=8192, optional=True, advanced=True)
    tie: bool = _setting(
        False, "model", translatable("Tie V"),
        translatable("Use the embedding as V too, which saves weights and delays overfitting. "
                     "It needs D = H."),
        bool, advanced=True)
    vectors: str | None = _setting(
        None, "model", translatable("Vectors"),
        translatable("A GloVe, word2vec or fastText text file. Its vectors replace the one-hot "
                     "input."),
        str, optional=True, advanced=True, path=True)
    tune_vectors: bool = _setting(
        False, "model", translatable("Tune vectors"),
        translatable("Train the pre-trained vectors too, instead of keeping them frozen."),
        bool, advanced=True)

    optimizer: str = _setting(
        "adam", "training", translatable("Optimizer"),
        translatable("SGD steps straight down the gradient. Adam scales each weight's step by "
                     "its recent gradients, and usually learns faster."),
        str, live=True, options={"adam": "Adam", "sgd": "SGD"})
    lr: float = _setting(
        0.005, "training", translatable("Learning rate"),
        translatable("The size of each update. Too small is slow; too large diverges."),
        float, low=1e-12, high=1e12, live=True)
    window: int = _setting(
        20, "training", translatable("Window T"),
        translatable("Training cuts the text into windows of T steps. No gradient crosses a "
                     "window's edge."),
        low=1, high=20_000, live=True)
    truncate: int | None = _setting(
        None, "training", translatable("Truncate K"),
        translatable("Each loss's gradient goes back at most K steps, so it keeps K + 1 terms. "
                     "When off, it goes to the window's edge."),
        high=20_000, optional=True, live=True)
    batch: int = _setting(
        16, "training", translatable("Batch"),
        translatable("How many windows each update averages over."), low=1, high=65_536,
        live=True)
    clip: float | None = _setting(
        5.0, "training", translatable("Clip"),
        translatable("A gradient longer than this is scaled down to it, which tames exploding "
                     "gradients. 0 turns clipping off."),
        float, high=1e12, optional=True, live=True)
    early_boost: float = _setting(
        4.0, "training", translatable("Early boost"),
        translatable("Adam's rate starts this many times as high, and the excess fades over the "
                     "first hundred updates or so."),
        float, low=1, high=100, live=True, advanced=True, formerly=1.0)
    input_boost: float = _setting(
        6.0, "training", translatable("Input boost"),
        translatable("Adam moves each token's own column of U, or its vector, this many times as "
                     "fast as the rest, since it learns only when that token is read."),
        float, high=1000, live=True, advanced=True, formerly=1.0)
    bias_boost: float = _setting(
        10.0, "training", translatable("Bias boost"),
        translatable("Adam moves the output bias this many times as fast as the rest. Until that "
                     "knows the tokens' frequencies, the state saturates to stand in for it."),
        float, high=1000, live=True, advanced=True, formerly=1.0)
    dropout: float = _setting(
        0.3, "training", translatable("Dropout"),
        translatable("The share of the state that is hidden from V, or from the next layer, at "
                     "random while training. It delays overfitting."),
        float, high=0.95, live=True, advanced=True)
    input_dropout: float = _setting(
        0.0, "training", translatable("Input dropout"),
        translatable("The share of the input U x that is dropped at random while training."),
        float, high=0.95, live=True, advanced=True)
    weight_decay: float = _setting(
        0.0, "training", translatable("Weight decay"),
        translatable("Each update shrinks the matrices by this times the learning rate. It "
                     "delays overfitting."),
        float, high=100, live=True, advanced=True)
    warmup_steps: int = _setting(
        0, "training", translatable("Warm-up"),
        translatable("The learning rate rises from zero over this many updates."),
        high=10**9, live=True, advanced=True)
    decay_steps: int | None = _setting(
        None, "training", translatable("Rate decay"),
        translatable("The learning rate falls in a straight line to a hundredth at this update, "
                     "and stays there. When off, it is constant."),
        low=1, high=10**9, optional=True, live=True, advanced=True)
    state: str = _setting(
        "carry", "training", translatable("State"),
        translatable("Carry the state from each window to the next, or start every sentence "
                     "from zero."),
        str, live=True, advanced=True,
        options={"carry": translatable("carry"), "reset": translatable("reset")})
    restarts: float = _setting(
        0.15, "training", translatable("Restarts"),
        translatable("When the state is carried: the share of windows that go back to the latest "
                     "boundary and start there from zero, as every typed prefix does."),
        float, high=0.5, live=True, advanced=True, formerly=0.0)
    dtype: str = _setting(
        "float32", "training", translatable("Precision"),
        translatable("The number format for training. The views always inspect in float64."),
        str, advanced=True, options={"float32": "float32", "float64": "float64"})
    threads: int = _setting(
        1, "training", translatable("Threads"),
        translatable("Processor threads for matrix products. More than one helps only a large "
                     "model, and no more are used than there are cores."),
        low=1, high=256, live=True, advanced=True)
    # fmt: on

    def __post_init__(self) -> None:
        for name in SPECS:
            object.__setattr__(self, name, checked(name, getattr(self, name)))
        if self.init == "chrono" and not (has_memory_gate(CELLS[self.cell]) and self.bias):
            raise RnnvizError(
                "Chrono initialisation sets the gates' biases, so it needs a cell with gates, "
                "such as an LSTM or a GRU, and biases."
            )
        acts_on_W = self.gain != 1 or self.init in ("orthogonal", "identity")
        if acts_on_W and not CELLS[self.cell].has_W:
            raise RnnvizError(
                "The cell “{cell}” has no W. A gain, and orthogonal or identity initialisation, "
                "act only on W, so leave the gain at 1 and choose uniform initialisation.",
                cell=self.cell,
            )
        if CELLS[self.cell].in_pairs and self.hidden % 2:
            raise RnnvizError(
                "The units of the cell “{cell}” come in pairs, so it cannot have {hidden}. Choose "
                "an even number of hidden units.",
                cell=self.cell,
                hidden=self.hidden,
            )
        if self.vectors is not None and (self.embedding or self.tie):
            raise RnnvizError(
                "Pre-trained vectors are the embedding already, and cannot be tied. Leave out "
                "the vectors, or the embedding and the tie."
            )
        if self.tie and self.embedding not in (None, self.hidden):
            raise RnnvizError(
                "Tying V needs an embedding as long as the state, but D = {size} and H = {hidden}.",
                size=self.embedding,
                hidden=self.hidden,
            )
        TASKS[self.task].check_settings(self)
        if self.lr * self.weight_decay >= 1:
            raise RnnvizError(
                "Learning rate × weight decay must be under 1, or each update would wipe the "
                "weights. Lower one of them."
            )

    @property
    def frozen_table(self) -> bool:
        """Whether the tokens' own rows stay as they are."""
        return self.tie or (self.vectors is not None and not self.tune_vectors)

    def summary(self, parameters: int) -> str:
        parts = [tr(CELL_LABELS[self.cell])]
        if self.layers > 1:
            parts.append(tr("{count} layers", count=self.layers))
        if self.bidirectional:
            parts.append(tr("bidirectional"))
        if self.attention and "attention" not in TASKS[self.task].unused:
            parts.append(tr("with attention"))
        parts.append(tr(plural("{count:,} hidden unit", "{count:,} hidden units", self.hidden)))
        parts.append(tr(plural("{count:,} parameter", "{count:,} parameters", parameters)))
        return ", ".join(parts)

    def text_options(self) -> TextOptions:
        return TextOptions(**{f.name: getattr(self, f.name) for f in fields(TextOptions)})

    def rate_at(self, update: int) -> float:
        """The learning rate of the update that follows `update` finished ones."""
        rate = self.lr * min(1.0, (update + 1) / (self.warmup_steps + 1))
        if self.optimizer == "adam":
            rate *= 1 + (self.early_boost - 1) * math.exp(-update / _EARLY_UPDATES)
        return rate * max(0.01, 1 - update / self.decay_steps) if self.decay_steps else rate

    def changed(self, choices: Choices) -> "Settings":
        """With these choices. Weight decay is turned off if the new rate would make it harmful."""
        values = {name: checked(name, value) for name, value in choices.items()}
        to_sgd = values.get("optimizer") == "sgd" and self.optimizer != "sgd"
        if to_sgd or values.get("lr", 0) * self.weight_decay >= 1:
            values.setdefault("weight_decay", 0.0)
        return replace(self, **values)

    def differences(self, other: "Settings") -> dict[str, Any]:
        """This one's values, where they differ from `other`'s."""
        return {n: getattr(self, n) for n in SPECS if getattr(self, n) != getattr(other, n)}


SPECS: dict[str, Spec] = {f.name: f.metadata["spec"] for f in fields(Settings)}


def checked(name: str, value: Any) -> Any:
    """`value` in the setting's own type. Text is parsed, so flags and fields come here too."""
    spec = SPECS.get(name)
    if spec is None:
        raise RnnvizError(
            "There is no setting called {name}. The settings are: {names}.",
            name=name,
            names=", ".join(SPECS),
        )
    value = parsed(spec, value)
    return None if name == "clip" and value == 0 else value
