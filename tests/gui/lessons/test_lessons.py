import re
from pathlib import Path
from string import digits

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from rnnviz.errors import RnnvizError
from rnnviz.gui.engine.worker import FLAT_OUT
from rnnviz.gui.lessons.built_in import lesson_files, lesson_names
from rnnviz.gui.lessons.expressions import Condition
from rnnviz.gui.lessons.facts import NAMES
from rnnviz.gui.lessons.lesson_file import read_lesson
from rnnviz.gui.lessons.words import Words
from rnnviz.i18n import LANGUAGES
from rnnviz.text.corpora.catalogue import is_cached
from rnnviz.training.settings import SPECS
from tests.gui.fitting import SMALL_SCREENS, faults
from tests.helpers import same_weights
from tests.text.corpora.test_catalogue import server  # noqa: F401 (a fixture)

OWN_LESSON = """
title = "My <b>lesson"
[[step]]
text = "C is {C}."
action = "Train."
until = "update >= 5"
setup = { source = "book.txt", settings = { hidden = 3 }, updates = 5 }
do.running = true
"""


def play_step(lab, player):
    """Waits until the step is set up, has it done, and waits for the outcome."""
    index = player.index
    lab.until(lambda: not player.director.busy)
    lab.settle()
    assert faults(lab.window) == [], str(player.step.title)
    if player.step.do:
        assert not player.done[index], "the step asks for something that is already so"
        assert not player.card.next.isEnabled()
    if player.step.setup.get("updates") or not player.step.pause:
        lab.session.set_speed(FLAT_OUT)
    else:
        lab.session.set_speed(320)
    start = lab.frame.snapshot.update
    lab.click(player.card.do)
    if player.step.setup.get("updates") and not player.step.pause:
        # Once the views have shown it training, paint rarely: that takes longer than the training.
        lab.until(lambda: player.done[index] or lab.frame.snapshot.update > start)
        QApplication.processEvents()
        lab.session.set_watched(False)
    lab.until(lambda: player.done[index] and not lab.session.running)
    lab.session.set_watched(True)
    lab.settle()


@pytest.mark.parametrize("name", lesson_names())
def test_what_each_lesson_claims_really_happens_and_every_step_fits_a_small_screen(open_lab, name):
    lab = open_lab()
    lab.train(4)
    own = lab.session.run
    weights = lab.frame.model.stored
    lab.window.lessons.start_named(name)
    player = lab.window.lessons.player
    for step in player.lesson.steps:
        play_step(lab, player)
        for size, look in SMALL_SCREENS:
            lab.change_look(size, **look)
            assert faults(lab.window) == [], (str(step.title), look)
            lab.until(lambda s=step: player._ring.isVisible() == (s.point is not None))
        # A step's first verdict is its claim; any others cover a user who went another way.
        expected = next(iter(step.verdicts), None)
        assert player.verdict is expected, (str(step.title), player.facts[player.index])
        assert "–" not in player.card.verdict.text() + player.card.text.text()
        lab.click(player.card.next)
    lab.settle()
    assert lab.window.lessons.player is None
    assert lab.session.run is own
    assert same_weights(lab.frame.model.stored, weights)
    assert lab.session.runs.kept == []


@pytest.mark.parametrize("path", lesson_files().values(), ids=lesson_names())
def test_every_lesson_is_in_every_language_with_the_same_numbers(path):
    shown = {}
    for language in LANGUAGES:
        lesson = read_lesson(path, language)
        assert any(step.ask for step in lesson.steps)
        texts = [words for step in lesson.steps for words in (step.title, *step.texts)]
        # A lesson with a corpus for each language is read in just one of them.
        written = [w.by_language.get(language, w.by_language["en"]) for w in texts if str(w)]
        shown[language] = [Words({"en": text}, lesson.restores).names for text in written]
        if language == "zh":
            assert [text for text in written if text.isascii() and " the " in text] == []
    assert shown["en"] == shown["zh"]


def test_the_first_launch_offers_a_lesson_once_and_real_actions_count(open_lab):
    lab = open_lab()
    lab.click(lab.window.lessons.invitation)
    player = lab.window.lessons.player
    lab.until(lambda: player.facts[0])
    lab.click(lab.workspace.views["network"].form.buttons["unrolled"])
    lab.until(player.card.next.isEnabled)
    lab.click(player.card.next)
    lab.until(lambda: player.facts[1])
    lab.type(player.card.answers.field, "80", enter=True)
    field = lab.workspace.sentence.field
    lab.qtbot.keyClick(field, Qt.Key.Key_End)
    lab.qtbot.keyClicks(field, " the")
    lab.until(lambda: "5 steps" in player.card.verdict.text())
    assert "✓ Right. The run says: 80" in player.card.question.text()
    lab.click(player.card.next)
    lab.until(lambda: player.facts[2])
    for _ in range(3):
        lab.qtbot.keyClick(lab.window.focusWidget(), Qt.Key.Key_Right)
    lab.until(lambda: player.done[2])
    for _ in range(2):
        lab.click(player.card.back)
        lab.until(lambda: not player.director.busy)
    assert "4 words" in player.card.verdict.text()
    lab.click(player.card.leave)
    lab.settle()
    assert lab.frame.model.settings.hidden == 8
    assert open_lab().window.lessons.invitation is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_teachers_own_lesson_brings_its_text(lab, tmp_path, encoding):
    (tmp_path / "book.txt").write_text("One fish. Two fish. " * 20, encoding="utf-8")
    (tmp_path / "mine.toml").write_text(OWN_LESSON, encoding=encoding, newline="\r\n")
    lab.window.lessons.start_named(str(tmp_path / "mine.toml"))
    player = lab.window.lessons.player
    play_step(lab, player)
    assert "C is 6." in player.card.text.text()
    assert player.card.place.text().startswith("My <b>lesson")


def test_a_missing_source_ends_the_lesson_and_spares_the_users_run(lab, tmp_path):
    own = lab.session.run
    (tmp_path / "mine.toml").write_text(OWN_LESSON, encoding="utf-8")
    lab.window.lessons.start_named(str(tmp_path / "mine.toml"))
    assert not lab.window.lessons.player.card.do.isEnabled()
    lab.until(lambda: lab.window.lessons.player is None)
    assert lab.session.run is own
    assert "step 1 could not be set up" in str(lab.session.notices.current)
    assert "book.txt" in str(lab.session.notices.current)


def test_reset_keeps_the_steps_length_and_no_step_is_a_dead_end(lab, tmp_path):
    lesson = OWN_LESSON.replace("book.txt", "agreement").replace(">= 5", ">= 6")
    (tmp_path / "mine.toml").write_text(lesson, encoding="utf-8")
    lab.window.lessons.start_named(str(tmp_path / "mine.toml"))
    player = lab.window.lessons.player
    lab.until(lambda: player.facts[0])
    lab.session.runs.reset()
    lab.settle()
    lab.click(player.card.do)
    lab.until(player.card.next.isEnabled)
    assert (lab.session.live.update, player.done) == (5, [False])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "{C}",
            "{held_ot}",
            "step 1: “held_ot” is not known here. The nearest names are: held_out",
        ),
        ("{C}", "{C.real}", "“C.real” is not one"),
        ("{C}", "{C", "brace"),
        ("update >= 5", "open('x')", "is not a condition"),
        ("hidden = 3", "hidden = 0", "Hidden units must be"),
        ("updates = 5", "updates = 'x'", "“updates” cannot be 'x'"),
        ('source = "book.txt", ', "", "needs a source"),
        ("[[step]]", "[[step", "line 3"),
        ("[[step]]", "format = 4\n[[step]]", "newer format"),
    ],
)
def test_a_slip_in_a_lesson_file_is_named(tmp_path, old, new, words):
    path = tmp_path / "mine.toml"
    path.write_text(OWN_LESSON.replace(old, new), encoding="utf-8")
    with pytest.raises(RnnvizError) as raised:
        read_lesson(path)
    assert words in str(raised.value)


def test_conditions_and_text():
    assert Condition("not a and 1 < b * 2 - 1 <= 3").holds({"a": False, "b": 2})
    assert not Condition("a > 1").holds({"a": None})
    words = Words({"en": "**E_12** of <s>: {held_out:.1f} {target}"})
    text = words.as_html({"held_out": -2, "target": "<i>_1"}, None)
    assert "<b>E<sub>12</sub></b> of &lt;s&gt;: −2.0 &lt;i&gt;_1" in text


def test_the_manuals_example_plays_and_the_manual_names_every_fact(lab, tmp_path):
    manual = (Path(__file__).parents[3] / "docs" / "lessons.md").read_text(encoding="utf-8")
    # One of a family, such as score_at_200, stands for the rest.
    named = {name.rstrip(digits) for name in re.findall(r"`(\w+)`", manual)}
    assert [name for name in NAMES if name not in SPECS and name.rstrip(digits) not in named] == []
    path = tmp_path / "example.toml"
    path.write_text(manual.split("```")[1][4:], encoding="utf-8")
    lab.window.lessons.start_named(str(path))
    play_step(lab, lab.window.lessons.player)
    assert lab.window.lessons.player.verdict is not None


def test_a_lesson_in_format_2_asks_and_marks():
    lesson = read_lesson(Path(__file__).parents[2] / "fixtures" / "lesson-version-2.toml")
    choice, number = (step.ask for step in lesson.steps)
    assert lesson.steps[0].show == ("curve",)
    assert [choice.is_right(i, {"held_out": 3, "unigram": 4}) for i in (0, 1)] == [True, False]
    assert [number.is_right(x, {"ln_C": 6.8}) for x in (6.6, 6.4)] == [True, False]


def test_a_lesson_in_format_1_still_opens():
    lesson = read_lesson(Path(__file__).parents[2] / "fixtures" / "lesson-version-1.toml")
    (step,) = lesson.steps
    assert str(lesson.title) == "Does size matter?"
    assert step.setup == {"source": "stories", "settings": {"hidden": 4}, "updates": 200}
    assert [v.when.holds({"held_out": 5, "unigram": 4}) for v in step.verdicts] == [False, True]


def test_going_back_to_the_best_weights_does_not_undo_the_rise(lab, tmp_path):
    (tmp_path / "held.txt").write_text("a c b d. " * 9, encoding="utf-8")
    lesson = """
    format = 3
    [[step]]
    text = "{held_out} {best_held_out} {held_out_rise}"
    until = "update >= 40"
    do.running = true
    [step.setup]
    text = "%s"
    updates = 40
    settings = { hidden = 4, valid = "held.txt" }
    """ % ("a b c d. " * 40)
    (tmp_path / "a.toml").write_text(lesson, encoding="utf-8")
    lab.window.lessons.start_named(str(tmp_path / "a.toml"))
    player = lab.window.lessons.player
    play_step(lab, player)
    before = player.facts[0]
    assert before["held_out_rise"] >= before["held_out"] - before["best_held_out"] > 0.1
    lab.session.ask(lab.session.run.use_best_weights)
    lab.until(lambda: player.facts[0]["held_out"] < before["held_out"])
    assert player.facts[0]["held_out_rise"] == pytest.approx(before["held_out_rise"])


def test_rewinding_leaves_a_verdict_and_the_walk_stays_in_the_lesson(lab, tmp_path):
    lesson = """
    [[step]]
    until = "diverged"
    do.running = true
    verdict = [{ when = "diverged", text = "It diverged at {update}." }, { text = "{peak_norm}" }]
    setup.source = "stories"
    setup.settings = { cell = "relu", optimizer = "sgd", lr = 4, clip = 0, dropout = 0, seed = 1 }
    setup.options = { walk_stage = ["term", 2], walk_entry = ["U", 1, 1] }
    """
    (tmp_path / "a.toml").write_text(lesson, encoding="utf-8")
    lab.window.lessons.start_named(str(tmp_path / "a.toml"))
    player = lab.window.lessons.player
    play_step(lab, player)
    verdict = player.card.verdict.text()
    lab.session.rewind(0)
    lab.settle()
    assert lab.frame.snapshot.update == 0
    assert "It diverged" in verdict and player.card.verdict.text() == verdict
    lab.window.lessons.leave()
    walk = lab.window.show_view("walk")
    lab.settle()
    assert walk.position.stage == ("input", 0) and walk.picker.matrix.currentData() == "W"


@pytest.mark.parametrize("way", ["../diary.txt", "link.txt", "{absolute}", ".", "held out"])
def test_a_lesson_asks_before_it_reads_outside_its_folder(lab, tmp_path, way):
    diary = tmp_path / "diary.txt"
    diary.write_text("Dear diary. " * 20, encoding="utf-8")
    folder = tmp_path / "lesson"
    folder.mkdir()
    (folder / "link.txt").symlink_to(diary)
    text = OWN_LESSON.replace("book.txt", way.format(absolute=diary.as_posix()))
    text = text.replace(
        '"held out", settings = {', '"stories", settings = { valid = "../diary.txt",'
    )
    (folder / "a.toml").write_text(text, encoding="utf-8")
    for answer in ("Cancel", "&Allow"):
        lab.window.lessons.start_named(str(folder / "a.toml"))
        box = QApplication.activeModalWidget()
        assert str(diary.resolve()) in box.text() and lab.window.lessons.player is None
        lab.click(next(button for button in box.buttons() if button.text() == answer))
    lab.until(lambda: lab.session.run.disposable)


@pytest.mark.usefixtures("server")
def test_a_lesson_asks_before_it_downloads(lab, tmp_path):
    path = tmp_path / "a.toml"
    path.write_text(OWN_LESSON.replace("book.txt", "ptb"), "utf-8")
    for answer in ("Cancel", "&Allow"):
        lab.window.lessons.start_named(str(path))
        box = QApplication.activeModalWidget()
        assert "ptb: 13 kB from 127.0.0.1" in box.text()
        assert lab.window.lessons.player is None and not is_cached("ptb")
        lab.click(next(button for button in box.buttons() if button.text() == answer))
    lab.until(lambda: lab.session.run.disposable)
    assert is_cached("ptb") and not read_lesson(path).downloads


@pytest.mark.usefixtures("server")
def test_a_download_is_found_wherever_a_lesson_names_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = """
    [[step]]
    setup = { source = "stories", settings = { valid = "ptb-test" } }
    [[step]]
    do.source = "ptb"
    """
    path = Path("a.toml")
    path.write_text(text, encoding="utf-8")
    assert read_lesson(path).downloads == ("ptb-test", "ptb")
