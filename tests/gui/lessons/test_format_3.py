from pathlib import Path

import pytest
from PySide6.QtGui import QImage, QTextDocumentFragment

from rnnviz.errors import RnnvizError
from rnnviz.gui.lessons.lesson_file import read_lesson
from rnnviz.gui.lessons.pointing import bring_out
from rnnviz.gui.lessons.words import Words
from rnnviz.gui.workspace.tabs import TABS
from rnnviz.storage.run_file import save_run
from tests.helpers import same_weights

FIXTURE = Path(__file__).parents[2] / "fixtures" / "lesson-version-3.toml"


def start(lab, path=FIXTURE):
    lab.window.lessons.start(path)
    lab.settle()
    return lab.window.lessons.player


def press(lab, *buttons):
    for button in buttons:
        assert button.isEnabled()
        button.click()
        lab.settle()
        lab.until(lambda: not lab.session.running)
        lab.settle()


def plain(label):
    return QTextDocumentFragment.fromHtml(label.text()).toPlainText()


def changed(tmp_path, old, new):
    text = FIXTURE.read_text(encoding="utf-8")
    assert old in text
    path = tmp_path / "mine.toml"
    path.write_text(text.replace(old, new, 1), encoding="utf-8")
    return path


def test_a_wrong_answer_gets_a_hint_and_a_second_try_while_the_answer_is_hidden(lab):
    player = start(lab)
    card = player.card
    loss = lab.workspace.views["loss"]
    lab.until(lambda: card.text.text().count("<img") == 2)
    assert loss.childAt(loss.rect().center()).objectName() == "cover"
    lab.type(card.answers.field, "5", enter=True)
    assert "C is 7." in plain(card.question) and "1.95" not in plain(card.question)
    assert loss.childAt(loss.rect().center()).objectName() == "cover"
    assert not card.own_words.isVisible()
    lab.type(card.answers.field, "1.9", enter=True)
    assert "✓ Right. The run says: 1.95" in plain(card.question)
    assert loss.childAt(loss.rect().center()).objectName() != "cover"
    lab.type(card.own_words, "It guesses.")
    press(lab, card.next, card.back)
    assert card.own_words.toPlainText() == player.own_words[0] == "It guesses."


def test_a_step_can_point_at_a_view_that_has_the_name_of_a_setting(open_lab, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('title = "A"\n[[step]]\nsetup.text = "a b"\npoint = "view:attention"')
    (step,) = read_lesson(path).steps
    workspace = open_lab("reverse", hidden=2).workspace
    assert bring_out(workspace, step.point) is workspace.views["attention"]
    assert bring_out(workspace, "attention") is workspace.settings.editor("attention")


def test_what_a_student_does_on_the_side_changes_no_result(lab):
    player = start(lab)
    card = player.card
    press(lab, card.next, card.do, card.next, card.do)
    straight = lab.frame.model.stored

    player = start(lab)
    card = player.card
    lab.train(3)
    lab.inspection.set_text("d c b a")
    lab.inspection.set_option("w_scale", 2.0)
    lab.show("sweep")
    press(lab, card.next)
    assert (lab.frame.snapshot.update, lab.inspection.text) == (0, "a b c d")
    lab.train(2)
    press(lab, card.do, card.next)
    card.answers.choices[0].click()
    lab.train(5)
    press(lab, card.back)
    assert lab.frame.snapshot.update == 2  # as it was left
    lab.train(30)
    press(lab, card.next, card.do)
    assert same_weights(lab.frame.model.stored, straight)
    assert "✓ Right" in plain(card.question)
    lab.train(4)  # the right choice holds only at update 20
    assert "✓ Right" in plain(card.question)
    press(lab, card.next)
    assert same_weights(lab.frame.model.stored, straight)
    lab.workspace.tabs.choose_tab(list(TABS).index("Experiments"))
    lab.settle()
    assert player.verdict is player.step.verdicts[0]
    press(lab, card.back, card.next)
    assert lab.workspace.current_name == "compare"


@pytest.mark.parametrize("asks_for_help", [False, True])
def test_training_on_other_data_completes_no_step(lab, asks_for_help):
    player = start(lab)
    card = player.card
    press(lab, card.next, card.do, card.next)
    own = lab.frame.model.corpus.name
    lab.session.runs.start("adding", {"hidden": 4, "batch": 2})
    lab.settle()
    lab.train(20)
    card.answers.choices[0].click()
    assert not player.done[2]
    if asks_for_help:
        press(lab, card.do)
        assert player.done[2]
    else:
        player._turn(1)
        lab.settle()
    assert lab.frame.model.corpus.name == own and not player.director.busy


def test_a_guess_is_marked_after_the_action_and_the_verdict_waits_for_the_second_try(lab):
    card = start(lab).card
    press(lab, card.next, card.do, card.next)
    card.answers.choices[1].click()
    assert "Not so" not in plain(card.question)
    press(lab, card.do)
    assert "Look at the curve." in plain(card.question) and card.verdict.isHidden()
    card.answers.choices[1].click()
    assert "✗ Not so. The run says: Fall" in plain(card.question)
    assert "It fell" in plain(card.verdict)


def test_a_step_opens_a_saved_run_and_a_picture_beside_the_lesson(lab, tmp_path):
    lab.train(3)
    weights = lab.frame.model.stored
    save_run(lab.session.run.trainer.state(), tmp_path / "talk.rnn")
    QImage(900, 300, QImage.Format.Format_RGB32).save(str(tmp_path / "wide.png"))
    path = tmp_path / "talk.toml"
    path.write_text('format = 3\n[[step]]\ntext = "![a](wide.png)"\nsetup.run = "talk.rnn"')
    lab.train(1)
    card = start(lab, path).card
    assert same_weights(lab.frame.model.stored, weights)
    assert "<img" in card.text.text() and card.page.width() <= card.area.viewport().width()


def test_a_lesson_can_differ_by_language():
    english, chinese = (read_lesson(FIXTURE, language).steps for language in ("en", "zh"))
    assert (english[0].setup["sentence"], chinese[0].setup["sentence"]) == ("a b c d", "甲乙丙丁")
    assert [s[3].verdicts[0].when.holds({"target": "丁"}) for s in (english, chinese)] == [0, 1]


@pytest.mark.parametrize("token", ["**a**", "<b>a</b>", "$a$", "![](a.png)", "- a", "{C}", "s_t"])
def test_a_users_token_stays_text(qtbot, token):
    rich = Words({"en": "{input} **{input}**"}, markdown=True).as_html({"input": token}, None)
    assert QTextDocumentFragment.fromHtml(rich).toPlainText() == f"{token} {token}"


def test_only_format_3_is_markdown():
    text = "- *a* costs $1 or 2$, and **“字”**字 <unk>"
    assert text.replace("**", "")[:22] in Words({"en": text}).as_html({}, None)
    rich = Words({"en": text.replace("$", "")}, markdown=True).as_html({}, None)
    assert "<li><i>a</i> costs 1 or 2, and <b>“字”</b>字 &lt;unk&gt;</li>" in rich


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("- it reads", "![](../secret.png)", "../secret.png is not in the lesson's folder"),
        ("- it reads", "![](link.png)", "link.png is not in the lesson's folder"),
        ("- it reads", "![](http://127.0.0.1/a.png)", "is not in the lesson's folder"),
        (', { text = "It did not." }', "", "step 3: Add a last verdict"),
        ("updates = 20, ", "", "Say how long"),
        ('"counters"', '"counter"', "The nearest names are: counters"),
        ("target == '丁'", "targit == '丁'", "“targit” is not known"),
    ],
)
def test_a_slip_is_named(tmp_path, old, new, words):
    folder = tmp_path / "lesson"
    folder.mkdir()
    (tmp_path / "secret.png").touch()
    (folder / "link.png").symlink_to(tmp_path / "secret.png")
    with pytest.raises(RnnvizError, match=words):
        read_lesson(changed(folder, old, new))
