"""What to sweep. The text as typed lives in `options.sweep`."""

import re
from collections.abc import Mapping

from PySide6.QtWidgets import QLineEdit, QWidget

from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.formatting import setting_text
from rnnviz.gui.kit.widgets import Choice, button, column, describe, label, row
from rnnviz.gui.session.session import Session
from rnnviz.i18n import tr
from rnnviz.model.cells.registry import CELLS
from rnnviz.training.settings import SPECS, Settings
from rnnviz.training.sweep import VARIABLE

_DEFAULTS = {"name": "cell", "values": "tanh, lstm, gru", "seeds": "3", "updates": "300"}
_LISTED_FIRST = ("cell", "truncate", "hidden", "lr")
_SUGGESTED = {
    "cell": _DEFAULTS["values"],
    "hidden": "16, 32, 64, 128",
    "init": "uniform, orthogonal, identity",
    "seed": "0, 100, 200",
    "gain": "0.5, 1, 2, 4",
    "clip": "0.1, 1, off",
    "dropout": "0, 0.3, 0.6",
    "input_dropout": "0, 0.1, 0.3",
    "weight_decay": "0, 0.1, 0.5",
    "warmup_steps": "0, 30, 100",
    "decay_steps": "300, 1000, off",
    "batch": "4, 16, 64",
    "layers": "1, 2, 3",
    "embedding": "off, 16, 64",
    "input_range": "0.3, 1, 3",
    "forget_bias": "-1, 0, 1, 3",
    "early_boost": "1, 4, 8",
    "input_boost": "1, 5, 15",
    "bias_boost": "1, 20, 60",
    "restarts": "0, 0.15, 0.5",
    "threads": "1, 2",
}


def suggested_values(name: str, settings: Settings) -> str:
    if name == "init" and not CELLS[settings.cell].has_W:
        return "uniform, chrono"  # the other schemes differ only in how W starts
    if name in _SUGGESTED:
        return _SUGGESTED[name]
    values: list[object] = list(SPECS[name].options) or ["true", "false"]
    if name == "lr":
        values = [float(f"{settings.lr * factor:.2g}") for factor in (0.1, 0.3, 1, 3, 10)]
    elif name == "truncate":
        values = [*(k for k in (0, 1, 3, 8, 20, 50) if k < settings.window - 1), "off"]
    elif name == "window":
        values = [settings.window * factor for factor in (1, 2, 4)]
    elif name == "vectors":
        values = ["none", settings.vectors] if settings.vectors else ["none"]
    return ", ".join(map(setting_text, values))


def parse_values(name: str, text: str) -> list[object]:
    """Splits the text into values. Each may be written as its control shows it."""
    spec = SPECS[name]
    words: dict[str, object] = {tr(shown).lower(): value for value, shown in spec.options.items()}
    if spec.optional:
        words |= {"none": None, tr("none"): None, tr("off"): None}
    elif spec.kind is bool:
        words |= {"on": True, "off": False, tr("on"): True, tr("off"): False}
    # A path may hold spaces and capitals.
    separators = r"[,，]" if spec.path else r"[,，、;\s]"
    values = []
    for part in map(str.strip, re.split(separators, text)):
        if part:
            as_typed = part if spec.path else part.lower()
            values.append(words.get(part.lower(), as_typed))
    return values


class SweepForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._options = session.inspection.options
        names = (*_LISTED_FIRST, *(name for name in VARIABLE if name not in _LISTED_FIRST))
        self.setting = Choice({name: tr(SPECS[name].label) for name in names})
        describe(self.setting, tr("Setting to vary"))
        self.setting.activated.connect(self._suggest)
        self.values = LineField()
        self.seeds = LineField()
        self.updates = LineField()
        describe(self.values, tr("Values"), tr("The values to try, with commas between them."))
        describe(self.seeds, tr("Seeds"), tr("How many times to train each value."))
        describe(self.updates, tr("Updates"), tr("How long to train each time."))
        self.seeds.setFixedWidth(theme.px(36))
        self.updates.setFixedWidth(theme.px(58))
        self._fields = {"values": self.values, "seeds": self.seeds, "updates": self.updates}
        for field in self._fields.values():
            field.textEdited.connect(self._remember)
            field.returnPressed.connect(self._start)
        self.start = button(tr("Start"), self._start, tr("Pause training and queue this sweep."))
        self.problem = label(style="problem", wrap=True)
        self.problem.hide()
        seeds = label(tr("Seeds"), "caption")
        updates = label(tr("Updates"), "caption")
        line = row(self.setting, self.values, seeds, self.seeds, updates, self.updates, self.start)
        self.setLayout(column(line, self.problem))
        session.inspection.option_changed.connect(self._recall)
        self._recall("sweep")

    def suit(self, has: Has) -> None:
        """Offers the gain on W only if the model has a W."""
        has_W = Has.W in has
        self.setting.hide_item(self.setting.findData("gain"), not has_W)
        if not has_W and self.setting.currentData() == "gain":
            self.setting.choose(_DEFAULTS["name"])
            self._suggest()

    def _recall(self, option: str) -> None:
        if option == "sweep":
            form: Mapping[str, object] = _DEFAULTS | self._options.sweep
            self.setting.choose(form["name"])
            for name, field in self._fields.items():
                field.setText(str(form[name]))

    def _remember(self) -> None:
        texts = {name: field.text() for name, field in self._fields.items()}
        self._options.sweep = {"name": self.setting.currentData(), **texts}
        self.problem.hide()

    def _suggest(self) -> None:
        if (live := self._session.live) is not None:
            self.values.setText(suggested_values(self.setting.currentData(), live.settings))
        self._remember()

    def _start(self) -> None:
        name = self.setting.currentData()
        try:
            values = parse_values(name, self.values.text())
            self._session.sweeps.add(name, values, _count(self.seeds), _count(self.updates))
        except RnnvizError as error:
            self.problem.setText(str(error))
            self.problem.show()
        else:
            self.problem.hide()


def _count(field: QLineEdit) -> int:
    try:
        return int(field.text().replace(",", ""))
    except ValueError:
        raise RnnvizError(
            "{label} must be a whole number, not “{text}”.",
            label=field.accessibleName(),
            text=field.text()[:20],
        ) from None
