"""What several of these views share: a choice of property, names, and a way into the corpus."""

from PySide6.QtWidgets import QWidget

from rnnviz.analysis.maps import Projection
from rnnviz.analysis.model import Model
from rnnviz.analysis.properties import Property
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.formatting import percent
from rnnviz.gui.kit.widgets import Choice, describe, row
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.network_parts import chain_name
from rnnviz.gui.views.common.plot import Plot
from rnnviz.i18n import tr
from rnnviz.model.arrays import Ints

_LONGEST_CONTEXT = 120


class PropertyChoice(QWidget):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        kinds = {
            "position": tr("position in the line"),
            "quotes": tr("inside quotes"),
            "brackets": tr("inside brackets"),
            "between": tr("between two tokens"),
            "after": tr("after certain tokens"),
            "marked": tr("spans that I mark"),
        }
        self.kind, self.tokens = Choice(kinds), LineField()
        describe(self.kind, tr("Property"), tr("What to look for in the state."))
        describe(self.tokens, tr("Tokens"), tr("Type them with spaces between, and press Enter."))
        self.tokens.setPlaceholderText(tr("tokens, then Enter"))
        self.tokens.setFixedWidth(theme.px(140))
        self.setStyleSheet(
            f"QComboBox, QLineEdit {{ font-size: {theme.px(12)}px; padding: 0 5px }}"
        )
        self.setLayout(row(self.kind, self.tokens))
        self.kind.activated.connect(self._choose)
        self.tokens.editingFinished.connect(self._choose)
        inspection.option_changed.connect(self._sync)
        self._sync("looked_for")

    def _choose(self) -> None:
        wanted = Property(self.kind.currentData(), tuple(self.tokens.text().split()))
        self._inspection.set_option("looked_for", wanted)

    def _sync(self, option: str) -> None:
        if option == "looked_for":
            wanted = self._inspection.options.looked_for
            self.kind.choose(wanted.kind)
            self.tokens.setText(" ".join(wanted.tokens))
            self.tokens.setVisible(wanted.kind in ("between", "after"))


def unit_name(model: Model, layer: int, unit: int, signal: str = "s") -> str:
    name = tr("unit {unit}", unit=unit) + f" ({signal})" * (signal != "s")
    return f"{chain_name(model, layer)}, {name}" if len(model.chains) > 1 else name


def label_axes(plot: Plot, projection: Projection) -> None:
    for side, unit, share in zip(("bottom", "left"), (0, 1), projection.shares, strict=True):
        name = tr("unit {unit}", unit=unit)
        if projection.ranks:
            name = tr("principal axis {rank}", rank=projection.ranks[unit])
        text = tr("{name}: {share} of the variance", name=name, share=percent(share))
        if plot.item.getAxis(side).labelText != text:
            plot.label_axis(side, text)


def sample_note(read: int, whole: int) -> str:
    if read == whole:
        return tr("All {all:,} tokens were read.", all=whole)
    return tr("A sample of {read:,} of the {all:,} tokens was read.", read=read, all=whole)


def inspect_around(session: Session, ids: Ints, position: int) -> None:
    """Makes the sentence at that position the inspected one, and selects the step."""
    if (frame := session.inspection.frame) is None or position >= len(ids):
        return
    first, last, edge = position + 1, position + 1, frame.model.vocabulary.boundary
    while ids[first - 1] != edge and position - first < _LONGEST_CONTEXT:
        first -= 1
    while last + 1 < len(ids) and ids[last + 1] != edge and last - position < 30:
        last += 1
    tokens = frame.model.vocabulary.decode(ids[first : last + 1])
    try:
        session.inspection.set_text(frame.model.tokenizer.join(tokens), position + 1 - first)
    except RnnvizError as error:
        session.notices.report(error)
