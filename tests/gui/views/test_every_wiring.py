"""The step-through, the maths and the network's three forms, for every task and kind of cell."""

import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QLabel

from rnnviz.gui.files.animation import Animation
from rnnviz.gui.files.figures import Figure
from rnnviz.gui.kit.formatting import exact
from rnnviz.gui.views.network.cell_diagram import CellCanvas
from rnnviz.text.sources import PastedText
from tests.analysis.walk.test_every_network import TEXTS, WIRINGS
from tests.model.own_cells import load


@pytest.fixture
def open_wiring(open_lab):
    def open_(wiring, cell="tanh", **more):
        task, choices = WIRINGS[wiring]
        choices = choices | {"task": task, "tokens": "whitespace", "hidden": 3} | more
        lab = open_lab(PastedText(TEXTS[task]), cell=load(cell), **choices)
        lab.session.notices.dismiss("reading")
        lab.inspection.set_text("cat dog fish → fish dog cat" if task == "translate" else "dog cat")
        lab.settle()
        return lab

    return open_


def text_of(*labels):
    markup = " ".join(label.text() for label in labels)
    return QTextDocumentFragment.fromHtml(markup).toPlainText().replace("\xa0", " ")


def go(lab, walk, kind, step):
    walk.go_to(kind, step)
    lab.settle()
    walk.grab()
    return text_of(walk.title, walk.hint, QLabel(walk.sheet.symbols))


@pytest.mark.parametrize(
    ("wiring", "cell"),
    [
        ("classifier", "decay"),
        ("two-way classifier", "table"),
        ("two-way tagger", "mingru"),
        ("attentive translator", "lstm"),
    ],
)
def test_every_kind_of_stage_is_shown_in_every_chain_with_no_W_that_is_not_there(
    open_wiring, wiring, cell
):
    lab = open_wiring(wiring, cell)
    said = []
    for index in range(len(lab.frame.model.chains)):
        lab.inspection.set_option("layer", index)
        walk = lab.show("walk")
        route = walk.position.route
        for kind in route.kinds:
            said.append(go(lab, walk, *route.first(kind)))
            assert walk.sheet.equations, kind
        assert walk.tally.found.agrees
        said += [stop.text() for stop in walk.player.stops.values() if not stop.isHidden()]
        said.append(text_of(lab.show("maths").text))
        network = lab.show("network")
        for form in ("inside", "folded", "unrolled"):
            lab.inspection.set_option("network", form)
            lab.settle()
            network.grab()
        said += network.findChild(CellCanvas).cell.names.values()
    with_W = re.findall(r"(?<!is no )\bW(?!h).{0,30}", " ".join(said))
    assert bool(with_W) == lab.frame.model.cell.has_W, with_W
    assert not lab.notice


def test_it_says_what_the_decoder_reads(open_wiring):
    lab = open_wiring("translator")
    walk = lab.show("walk")
    assert "boundary" in go(lab, walk, "input", 3)
    assert "true previous token" in go(lab, walk, "input", 4)
    lab.train(60)
    lab.inspection.set_text("cat dog fish")
    lab.settle()
    assert "its own previous guess" in go(lab, walk, "input", 4)


def test_a_reverse_chain_is_walked_from_the_right_and_its_terms_lie_to_the_right(open_wiring):
    lab = open_wiring("two-way tagger")
    lab.inspection.set_text("the dog saw the cat", 2)
    lab.inspection.set_option("layer", 1)
    lab.settle()
    walk = lab.show("walk")
    assert walk.position.stage == ("input", 4)
    lab.qtbot.keyClick(walk.network, Qt.Key.Key_PageDown)
    assert walk.position.stage == ("input", 3)
    assert "sk+1" in go(lab, walk, "total", 2)
    assert [k for k in range(5) if walk.tally.numbers_at(k)] == [2, 3, 4]
    assert "W s3" in text_of(lab.show("maths").text)


def test_one_unit_works_out_every_gate(open_lab):
    maths = open_lab(cell="gru").show("maths")
    gates = [line for line in maths.text.lines if "σ" in line.symbols]
    assert len(gates) == 2
    assert all(line.numbers.startswith("= σ(") and "((" not in line.numbers for line in gates)


def test_inside_opens_the_encoder_at_its_steps_and_the_decoder_at_its_own(open_wiring):
    lab = open_wiring("translator")
    lab.inspection.set_option("network", "inside")
    canvas = lab.show("network").findChild(CellCanvas)
    encoder, decoder = lab.frame.record.chains
    for step, state in ((1, encoder.s[1]), (4, decoder.s[1])):
        lab.inspection.select(step)
        lab.settle()
        s = canvas.cell.layout.diagram.state("after", "s")
        assert exact(state[0, 0]) in canvas.cell.describe_part(s, 0)
    lab.inspection.select(3)
    lab.settle()
    assert "s<sub>start</sub>" in canvas.cell.names.values()


def test_the_animation_of_a_translator_goes_through_attention_both_ways(open_wiring):
    lab = open_wiring("attentive translator")
    lab.inspection.set_text("cat → cat", 1)
    lab.settle()
    figure = Figure(lab.session, "walk")
    with lab.qtbot.waitSignal(figure.ready, timeout=30_000):
        pass
    animation = Animation(lab.session, figure)
    kinds = []
    animation.progressed.connect(lambda _: kinds.append(figure.view.position.stage.kind))
    with lab.qtbot.waitSignal(animation.finished, timeout=60_000):
        pass
    figure.close_for_good()
    assert (kinds[0], kinds[-1]) == ("handover", "total")
    assert {"scores", "context", "to_scores", "to_encoder"} <= set(kinds)
