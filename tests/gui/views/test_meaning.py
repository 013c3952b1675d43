import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from rnnviz.analysis.trace import read_passage
from rnnviz.gui.files.figures import Figure
from rnnviz.gui.views.registry import VIEWS
from rnnviz.text.sources import PastedText
from tests.gui.conftest import SMALL
from tests.helpers import same_weights, small_trainer

NEW = (
    "map",
    "dynamics",
    "words",
    "units",
    "finder",
    "alike",
    "pair",
    "silence",
    "samples",
    "update",
    "surface",
)


def test_every_view_exports_and_none_touches_training(lab, tmp_path):
    lab.train(6)
    for name in NEW:
        lab.show(name)
        figure = Figure(lab.session, name)
        with lab.qtbot.waitSignal(figure.ready, timeout=30_000):
            pass
        assert figure.view.table(lab.frame).rows, name
        for suffix in (".png", ".svg", ".csv"):
            figure.capture(suffix)(path := tmp_path / f"{name}{suffix}")
            assert path.stat().st_size > 40
        figure.close_for_good()
    lab.inspection.clamp(0, 3, 0.0)
    lab.train(6)
    assert same_weights(lab.session.run.trainer.weights, small_trainer(12, **SMALL).weights)


def test_hidden_views_cost_nothing(lab, monkeypatch):
    for name in VIEWS:
        lab.show(name)
    lab.show("network")
    for queue in (lab.session.analyses, lab.session.details):
        monkeypatch.setattr(queue, "submit", lambda *_, **__: pytest.fail("a hidden view worked"))
    lab.train(3)
    assert lab.frame.snapshot.update == 3


def test_with_two_units_the_map_is_the_state_itself(open_lab):
    lab = open_lab(hidden=2)
    lab.train(20)
    view = lab.show("map")
    np.testing.assert_allclose(view.chart.map.places[: view.chart.map.large], lab.frame.trace.state)
    assert "100%" in view.hint.text()


def test_a_click_silences_a_unit_in_every_view_and_says_so(lab):
    lab.train(30)
    view = lab.show("silence")
    _, unit, left = view.ranked[0]
    lab.click(view.bars, view.bars.row_box(0).center())
    lab.settle()
    assert not lab.frame.trace.state[:, unit].any()
    assert lab.frame.trace.target_probability[lab.inspection.selected] == pytest.approx(left)
    assert f"unit {unit} is held at 0" in lab.notice
    assert "what if" in lab.workspace.views["network"].title.text()
    lab.take_offer("real network")
    lab.settle()
    assert lab.frame.trace.state[:, unit].all()


def test_patching_makes_the_two_sentences_run_together(lab):
    lab.train(30)
    lab.inspection.set_text("the cat sat on the mat")
    view = lab.show("pair")
    lab.inspection.set_text("the dog sat on the mat", 3)
    lab.settle()
    apart = [row[-1] for row in view.table(lab.frame).rows[:6]]
    assert apart[:2] == [0, 0] and min(apart[2:]) > 0
    lab.click(view.patch)
    lab.settle()
    assert [row[-1] > 1e-12 for row in view.table(lab.frame).rows[:6]] == [0, 0, 1, 0, 0, 0]


def test_a_context_clicked_while_training_is_shown_and_its_list_stays(open_lab, monkeypatch):
    lab = open_lab("stories")
    view = lab.show("units")
    monkeypatch.setattr(view, "least_rest", 0)
    view.scan.due = view.scan.rest = 0
    listed = view.scan.result
    view.highest.setAttribute(Qt.WidgetAttribute.WA_UnderMouse)
    lab.session.set_running(True)
    contexts = [tile for tile in view.highest.tiles if tile.at == tile.strip.anchor]
    tile = max(contexts, key=lambda tile: tile.place)
    assert tile.place not in view.page.result.positions
    lab.click(view.highest, tile.box.center())
    lab.until(lambda: tile.place in [shown.place for shown in view.text.tiles], 10)
    lab.until(lambda: lab.frame.snapshot.update > 10)
    assert view.scan.result is listed
    view.highest.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
    lab.until(lambda: view.scan.result is not listed)


def test_a_context_has_the_same_value_in_the_list_and_in_the_corpus(open_lab):
    lab = open_lab(PastedText("<b> a b\nc d & e\n" * 200), tokens="whitespace", hidden=4)
    lab.train(20)
    view = lab.show("units")
    tile = next(tile for tile in view.highest.tiles if tile.at == tile.strip.anchor)
    lab.click(view.highest, tile.box.center())
    lab.settle()
    twin = next(other for other in view.text.tiles if other.place == tile.place)
    assert twin.strip.values[twin.at] == pytest.approx(tile.strip.values[tile.at], abs=1e-12)
    firsts = [t for t in view.text.tiles[1:] if t.box.left() == 2]
    assert {t.strip.tokens[t.at] for t in firsts} == {"<b>", "c"}
    assert any("&lt;b&gt;" in view.text.describe(t.box.center()) for t in firsts)


def test_one_update_shows_what_really_moved(lab):
    lab.train(5)
    view, before = lab.show("update"), lab.frame.model
    foreseen = view.change.result
    lab.click(lab.workspace.toolbar.once)
    lab.settle()
    moved = lab.frame.model.matrix("W") - before.matrix("W")
    for change in (foreseen, view.change.result):
        np.testing.assert_allclose(change.moved["W"], moved)
        np.testing.assert_allclose(change.losses[1], lab.frame.trace.loss)
    np.testing.assert_allclose(foreseen.losses[0], read_passage(before, lab.frame.passage)[1].loss)


def test_samples_come_from_each_milestone_with_one_seed(lab):
    lab.train(104)
    view = lab.show("samples")
    first = dict(view.samples)
    assert sorted(first) == [0, 10, 100, 104] and len(set(first.values())) > 2
    lab.click(view.copy)
    assert first[10] in QApplication.clipboard().text()
    lab.click(view.again)
    lab.settle()
    assert view.samples[0] != first[0]


def test_a_weight_can_be_typed_in(open_lab):
    lab = open_lab(hidden=2)
    view = lab.show("weights")
    lab.click(
        view.canvas, view.canvas.panel(0).topLeft() + type(view.canvas.panel(0).center())(5, 5)
    )
    field = next(f for f in view.findChildren(type(lab.workspace.sentence.field)) if f.isVisible())
    lab.type(field, "0.25")
    lab.qtbot.keyClick(field, Qt.Key.Key_Return)
    lab.settle()
    assert lab.frame.model.matrix("W")[0, 0] == 0.25


def test_influence_is_not_kept_when_the_same_prefix_is_cut_into_other_tokens(lab, open_lab):
    by_character = open_lab(tokens="char")
    for each in (lab, by_character):
        each.type(each.workspace.prediction.field, "the dog")
        each.train(1)
    box = lab.workspace.prediction
    assert len(box.tokens.influence[1]) == 3
    box.refresh(by_character.frame)
    assert len(box.tokens.chips()) == 8 and box.tokens.influence is None


def test_two_sentences_keep_their_own_guesses_until_another_run_has_read_them(lab, open_lab):
    lab.train(30)
    view = lab.show("pair")
    readings, rows = view.canvas.readings, view.table(lab.frame).rows
    assert rows[1][3] == lab.frame.model.outputs.tokens[readings[0].outputs.guesses[1]]
    other = open_lab(vocab=3)
    late = other.show("pair")
    late.canvas.readings = readings
    late.canvas.grab()
    assert late.table(other.frame).rows == rows


def test_two_sentences_opens_on_one_changed_token_and_then_follows_an_edit(lab):
    lab.inspection.set_text("the cat sat on the mat")
    view = lab.show("pair")
    example, sentence = (reading.passage.targets for reading in view.canvas.readings)
    assert [a != b for a, b in zip(example, sentence, strict=True)].count(True) == 1
    lab.inspection.set_text("the dog sat on the mat")
    lab.settle()
    assert view.canvas.readings[0].passage.targets == sentence
