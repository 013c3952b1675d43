import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication

from rnnviz.analysis.influence import influence_on
from rnnviz.analysis.prediction import predict


@pytest.fixture
def box(open_lab):
    lab = open_lab(lr=0.03, dropout=0)
    lab.train(150)
    panel = lab.workspace.prediction
    panel.lab = lab
    return panel


def offered(box, text):
    box.lab.type(box.field, text)
    box.lab.settle()
    return [candidate.token for candidate in box.bars.candidates]


def test_an_empty_prefix_shows_the_selected_steps_guesses_and_never_unk(box):
    assert offered(box, "")[0] == box.lab.frame.trace.guesses[box.lab.inspection.selected]
    box.lab.inspection.select(0)
    tokens = offered(box, "")
    assert set(tokens[:2]) == {"the", "a"}
    assert "<unk>" not in tokens
    assert "outside the vocabulary" in box.note.text()


def test_a_known_last_word_is_complete_and_the_numbers_are_the_models(box):
    assert offered(box, "A bird")[0] == "sang"
    assert box.bars.candidates[:5] == predict(box.model, "a bird", 5).predictions


def test_a_half_typed_word_filters_and_tab_completes_it(box):
    assert set(offered(box, "A bird sa")) == {"sang", "sat"}
    box.lab.qtbot.keyClick(box.field, Qt.Key.Key_Tab)
    box.lab.qtbot.keyClick(box.field, Qt.Key.Key_Tab)  # before the first one's answer is back
    box.lab.settle()
    assert box.field.toPlainText() == "A bird sang in "


def test_a_click_or_the_arrows_choose_another_candidate(box):
    tokens = offered(box, "the")
    box.lab.click(box.bars, box.bars.places()[2][1].center())
    assert box.field.toPlainText() == f"the {tokens[2]} "
    offered(box, "the")
    box.lab.qtbot.keyClick(box.field, Qt.Key.Key_Down)
    box.lab.qtbot.keyClick(box.field, Qt.Key.Key_Tab)
    assert box.field.toPlainText() == f"the {tokens[1]} "


def test_unknown_words_are_marked(box):
    offered(box, "the zebra ran")
    assert box.suggestion.prediction.unknown == ("zebra",)
    assert "unknown" in box.tokens.describe(box.tokens.chips()[2][2].center())


def test_predictions_move_with_the_weights(box):
    offered(box, "the")
    before = box.bars.candidates
    box.lab.train(5)
    box.lab.until(lambda: box.bars.candidates != before)


def test_continue_is_greedy_at_zero_and_the_result_goes_to_the_views(box):
    offered(box, "A bird")
    box.lab.qtbot.keyClick(box.temperature, Qt.Key.Key_Home)
    box.lab.click(box.onward)
    box.lab.settle()
    assert box.field.toPlainText().startswith("A bird sang in the")
    assert box.lab.frame.trace.targets[:3] == ("a", "bird", "sang")


def test_the_thin_bars_follow_the_temperature(box):
    offered(box, "the")
    candidates = box.bars.candidates
    known = np.delete(box.suggestion.prediction.probabilities, box.model.outputs.unknown)
    box.temperature.setValue(5)
    for candidate in candidates:
        expected = candidate.probability**2 / (known**2).sum()
        assert box.bars.chances[candidate.token] == pytest.approx(expected)
    box.temperature.setValue(0)
    assert box.bars.chances[candidates[0].token] == 1 and box.bars.candidates == candidates


def test_the_shading_can_explain_one_guess_rather_than_another(box):
    offered(box, "a bird")
    box.lab.type(box.rather_than.field, "sa")
    box.lab.settle()
    assert box.rather_than.problem.isVisible() and box.tokens.influence is None
    box.lab.type(box.rather_than.field, "sat")
    box.lab.settle()
    expected = influence_on(box.model, ["a", "bird"], "sang", "sat")
    np.testing.assert_allclose(box.tokens.influence.nats, expected)
    assert not box.rather_than.problem.isVisible() and not box.lab.notice


def test_the_rows_show_what_is_typed_and_go_back_when_the_box_is_emptied(lab):
    box = lab.workspace.prediction
    sentence = lab.frame.passage.targets
    assert not lab.workspace.sentence.field.isVisible()
    lab.type(box.field, "a bird sang")
    lab.settle()
    assert lab.frame.passage.targets == box.suggestion.prediction.tokens == ("a", "bird", "sang")
    lab.inspection.select(1)
    lab.settle()
    assert box.suggestion.prediction.tokens == ("a",)
    lab.type(box.field, "")
    lab.settle()
    assert lab.frame.passage.targets == sentence


def test_the_box_never_holds_another_text_than_the_rows(lab):
    box = lab.workspace.prediction
    lab.inspection.set_option("prefix", "a bird")
    lab.show("pair")
    lab.qtbot.keyClick(lab.workspace.sentence.field, Qt.Key.Key_End)
    lab.qtbot.keyClicks(lab.workspace.sentence.field, " sang")
    assert box.field.toPlainText() == "a bird sang"
    lab.inspection.set_text("the cat sat")
    lab.settle()
    assert box.field.toPlainText() == ""
    assert lab.frame.passage.targets == ("the", "cat", "sat")


def test_a_translator_reads_neither_the_arrow_nor_the_answer(open_lab):
    lab = open_lab("dates", hidden=6)
    view = lab.show("beam")
    lab.type(lab.workspace.prediction.field, "3 May 1979 -> 1979-05-03")
    lab.settle()
    tokens = lab.frame.model.split("3 May 1979")
    assert list(lab.workspace.prediction.suggestion.prediction.tokens) == tokens
    expected = lab.frame.model.beams(tokens, 3)[-1]
    assert [one.score for one in view.beams.result[-1]] == [one.score for one in expected]


def test_the_beam_search_starts_early_or_from_what_is_typed_or_selected(lab):
    lab.inspection.set_text("the cat sat on the mat")
    lab.settle()
    view = lab.show("beam")
    assert "“the cat”" in view.start.text()
    lab.show("network")
    assert lab.inspection.selected == 5
    lab.show("beam")
    lab.type(lab.workspace.prediction.field, "a bird sang")
    lab.settle()
    assert "“a bird sang”" in view.start.text()
    lab.click(view.tree)
    lab.qtbot.keyClick(lab.window.focusWidget(), Qt.Key.Key_Left)
    lab.settle()
    assert "“a”" in view.start.text()


def test_the_trigram_guesses_beside_the_network(box):
    box.lab.click(box.trigram.buttons[True])
    offered(box, "a bird")
    assert box.bars.trigram[0].token == "sang"


def test_an_input_method_composes_undisturbed(open_lab):
    lab = open_lab("stories-zh", hidden=8)
    box = lab.workspace.prediction
    QApplication.sendEvent(box.field, QInputMethodEvent("xiao nv", []))
    box.accept("的")
    assert box.field.toPlainText() == ""
    commit = QInputMethodEvent()
    commit.setCommitString("小女孩来到")
    QApplication.sendEvent(box.field, commit)
    lab.settle()
    assert box.suggestion.prediction.tokens == ("小女孩", "来到")
    box.accept("河边")
    assert box.field.toPlainText() == "小女孩来到河边"
