"""What several of these views share: a choice of property, names, and a way into the corpus."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtWidgets import QWidget

from rnnviz.analysis.chain_text import ChainText
from rnnviz.analysis.model import Model
from rnnviz.analysis.properties import Property
from rnnviz.analysis.scan import Scan
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.widgets import Choice, describe, row
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.network_parts import chain_name
from rnnviz.i18n import tr
from rnnviz.model.architecture import Role

_MOST_BEFORE = 120  # tokens that are inspected before a position in running text
_MOST_AFTER = 30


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
        self.kind = Choice(kinds)
        self.tokens = LineField()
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


class ChainChoice(Choice):
    """Chooses the layer, direction or decoder, on a page that has no sentence with that choice."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self._names: Mapping[Any, str] = {}
        self.setStyleSheet(f"font-size: {theme.px(12)}px; padding: 0 5px;")
        self.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        describe(self, tr("Part of the network"))
        self.activated.connect(self._choose)
        self.hide()

    def show_chains(self, model: Model) -> None:
        names = {index: chain_name(model, index) for index in range(len(model.chains))}
        self._offer(names, model.chain)

    def _offer(self, names: Mapping[Any, str], current: object) -> None:
        if names != self._names:
            self._names = names
            self.clear()
            for value, name in names.items():
                self.addItem(name, value)
            self.setVisible(len(names) > 1)
        if self._inspection.awaited is None:
            self.choose(current)

    def _choose(self) -> None:
        self._inspection.set_option("layer", self.currentData())


class RoleChoice(ChainChoice):
    """Chooses between the directions and the decoder, and takes the top layer of each."""

    def sync(self, model: Model, directions: bool) -> None:
        """Without `directions`, an encoder's two directions are one choice."""
        shape = model.architecture
        names: dict[Role, str] = {"forward": tr("encoder")}
        if directions and shape.bidirectional:
            names = {"forward": tr("forward"), "reverse": tr("backward")}
            if shape.decoder:
                names = {role: f"{tr('encoder')}, {name}" for role, name in names.items()}
        if shape.decoder:
            names["decoder"] = tr("decoder")
        role = model.chains[model.chain].role
        self._offer(names, role if role in names else "forward")

    def _choose(self) -> None:
        if (frame := self._inspection.frame) is not None:
            chains = enumerate(frame.model.chains)
            top = max(index for index, chain in chains if chain.role == self.currentData())
            self._inspection.set_option("layer", top)


def unit_name(model: Model, chain: int, unit: int, signal: str = "s") -> str:
    name = tr("unit {unit}", unit=unit)
    if signal != "s":
        name += f" ({signal})"
    if len(model.chains) == 1:
        return name
    if model.architecture.is_stack:
        return f"{chain_name(model, chain)}, {name}"
    # A name that is too long is cut at its end, so the unit comes first.
    where = chain_name(model, chain)
    if model.architecture.bidirectional:  # only an encoder has directions
        where = where.replace(f"{tr('encoder')}, ", "")
    return f"{name}, {where}"


def what_it_has_read(model: Model) -> str:
    """A sentence on the inspected chain, unless it has simply read the tokens so far."""
    chain = model.chains[model.chain]
    if chain.role == "decoder":
        return tr(
            "The decoder reads the answer, and guesses the token after the one that it has read."
        )
    if chain.below and model.architecture.bidirectional:
        return tr("Through the layer below, this layer has read the tokens on both sides.")
    if chain.role == "reverse":
        return tr("The backward direction has read this token and those after it, and none before.")
    return ""


def sentences(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def sample_note(scan: Scan) -> str:
    read = len(scan.positions)
    if read == scan.text.step_count:
        return tr("All {all:,} tokens were read.", all=read)
    whole = scan.text.step_count
    return tr("A sample of {read:,} of the {all:,} tokens was read.", read=read, all=whole)


def inspect_around(session: Session, text: ChainText, position: int) -> None:
    """Makes the sentence or example at that position the inspected one, and selects the step."""
    if position >= len(text):
        return
    around = _example_around if text.has_examples else _sentence_around
    try:
        session.inspection.set_text(*around(text, position))
    except RnnvizError as error:
        session.notices.report(error)


def _example_around(text: ChainText, position: int) -> tuple[str, int]:
    """As the user would type it, with its answer; and the position's step in it."""
    examples, steps = text.locate(np.array([position]))
    passage = text.model.answered(*text.example(int(examples[0])))
    first = passage.source if text.of_answers else 0
    return text.model.text_of(passage), first + int(steps[0])


def _sentence_around(text: ChainText, position: int) -> tuple[str, int]:
    ids = text.ids
    boundary = text.vocabulary.boundary
    first = position + 1
    while ids[first - 1] != boundary and position - first < _MOST_BEFORE:
        first -= 1
    last = position + 1
    while last + 1 < len(ids) and ids[last + 1] != boundary and last - position < _MOST_AFTER:
        last += 1
    tokens = text.vocabulary.decode(ids[first : last + 1])
    return text.model.tokenizer.join(tokens), position + 1 - first
