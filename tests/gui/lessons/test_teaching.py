from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

import rnnviz
from rnnviz.gui.session.kept import keep_copy
from tests.gui.lessons.test_format_3 import FIXTURE, press, start
from tests.helpers import same_weights


def dialog_of(lab, command, *arguments):
    command(*arguments)
    lab.settle()
    return QApplication.activeModalWidget()


def add_screen(lab, path, save_run, text=""):
    dialog = dialog_of(lab, lab.window.lessons.teaching.add_screen)
    dialog.use_file(path)
    dialog.text.setPlainText(text)
    if dialog.save_run.isEnabled():
        dialog.save_run.setChecked(save_run)
    press(lab, dialog.add)
    return dialog


def screen(lab):
    inspection = lab.inspection
    options = inspection.options
    names = [run.name for run in lab.session.runs.kept]
    shown = lab.workspace.shown[:3]
    return inspection.text, inspection.selected, options.network, options.clamps, names, shown


def test_finish_ticks_the_lesson_and_gives_a_file_that_can_be_marked(lab, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "rnnviz.gui.lessons.controller.lesson_files", lambda: {FIXTURE.stem: FIXTURE}
    )
    assert "✓" not in lab.window.lessons.commands()[0].text
    card = start(lab).card
    lab.type(card.answers.field, "1,9", enter=True)  # this is not 19, and costs no try
    lab.type(card.answers.field, "5", enter=True)
    lab.type(card.answers.field, "1.9", enter=True)
    lab.type(card.own_words, "<b>It guesses")
    press(lab, card.next, card.do, card.next, card.do, card.next, card.do, card.next)
    dialog = QApplication.activeModalWidget()
    assert dialog.heading.text() == "Your score is 1 of 2, with 0 right at the first try."
    assert "&lt;b&gt;It guesses" in dialog.responses.text()
    lab.type(dialog.student, "Student 1")
    folder = tmp_path / "class"
    folder.mkdir()
    dialog.save_to(folder / "a.json")
    lab.settle()
    dialog.reject()
    (row,) = rnnviz.mark(folder)
    assert (row.student, row.score, row.out_of) == ("Student 1", 1, 2)
    assert (row.responses[0].answers, row.responses[0].own_words) == (("5", "1.9"), "<b>It guesses")
    menu = lab.window.menuBar().actions()[3].menu()
    assert menu.actions()[0].text().endswith("✓")
    dialog = dialog_of(lab, lab.window.lessons.teaching.mark, folder)
    assert dialog.list.topLevelItem(0).text(2) == "1 / 2"
    dialog.reject()


def test_the_score_typesets_the_lessons_formulas_and_no_other_dollars(lab, tmp_path):
    path = tmp_path / "a.toml"
    path.write_text(
        "format = 3\ntitle = 'A'\n[[step]]\ntitle = 'B'\nsetup.source = 'recall'\n"
        r"explain = 'Why is $x < y$ worth \$5 or \$6?'"
    )
    lab.window.lessons.start_named(str(path))
    lab.settle()
    dialog = dialog_of(lab, lab.window.lessons.finish)
    lab.until(lambda: "Why is <img" in dialog.responses.text(), seconds=20)
    assert "worth $5 or $6?" in dialog.responses.text()
    dialog.reject()


def test_braces_that_hold_no_fact_are_explained(lab, tmp_path):
    dialog = add_screen(lab, tmp_path / "a.toml", False, "The set {a, b}")
    assert "write each of them twice" in dialog.problem.text()
    dialog.reject()


def test_screens_that_are_added_as_steps_come_back_as_they_were(lab, tmp_path):
    path = tmp_path / "talk.toml"
    seen = []

    def add(save_run):
        lab.settle()
        seen.append((screen(lab), lab.frame.model.stored))
        add_screen(lab, path, save_run, text='"""\\ $s_t$')

    lab.train(3)
    lab.inspection.set_option("network", "folded")
    lab.inspection.select(1)
    add(save_run=False)
    path.write_text("# by hand\n" + path.read_text("utf-8"), "utf-8")
    lab.inspection.set_option("network", "unrolled")
    lab.inspection.clamp(0, 2, 0.0)
    lab.show("silence")
    add(save_run=False)
    assert list(tmp_path.glob("talk*")) == [path]
    lab.inspection.end_what_ifs()
    keep_copy(lab.session)
    lab.train(2)
    lab.show("compare")
    add(save_run=False)  # runs that are compared can only be saved
    lab.session.runs.replace_kept([])
    lab.session.rewind(0)
    lab.show("weights")
    add(save_run=True)
    assert path.read_text("utf-8").startswith("# by hand")
    assert len(list(tmp_path.glob("talk*"))) == 4

    card = start(lab, path).card
    for expected, weights in seen:
        lab.until(card.next.isEnabled)
        lab.settle()
        assert screen(lab) == expected
        assert same_weights(lab.frame.model.stored, weights)
        card.next.click()


def test_a_step_that_would_spoil_a_file_is_refused(lab, tmp_path):
    path = tmp_path / "talk.toml"
    dialog = add_screen(lab, path, True, text="{nothing}")
    assert "“nothing” is not known" in dialog.problem.text() and not list(tmp_path.glob("talk*"))
    dialog.reject()
    path.write_text("[project]\n")
    dialog = add_screen(lab, path, True)
    assert dialog.problem.isVisible() and path.read_text() == "[project]\n"
    dialog.reject()


def test_a_presenter_runs_a_lesson_from_the_keyboard(lab):
    player = start(lab)
    lab.window.toggle_presenting()
    lab.until(lambda: lab.workspace.presenting and lab.window.isActiveWindow())
    toolbar = lab.workspace.toolbar
    assert all(each.isVisible() for each in (toolbar.once, toolbar.reset, toolbar.speed))

    def key(name, modifier=Qt.KeyboardModifier.NoModifier):
        lab.settle()
        lab.qtbot.keyClick(lab.window.focusWidget(), getattr(Qt.Key, f"Key_{name}"), modifier)
        lab.settle()
        return player.index, lab.session.live.update, lab.session.speed

    assert [key(name) for name in ("PageDown", "F6", "F4")] == [(1, 0, 10), (1, 1, 10), (1, 1, 20)]
    assert key("R", Qt.KeyboardModifier.ControlModifier) == (1, 0, 20)
    assert [key(name)[0] for name in ("PageUp", "F8", "F7")] == [0, 1, 0]
