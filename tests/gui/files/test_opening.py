import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from rnnviz.errors import RnnvizError
from rnnviz.gui.files import fonts
from rnnviz.gui.kit.fields import LONGEST_TEXT
from rnnviz.text.corpora import catalogue
from rnnviz.training import recipe
from tests.helpers import TEXT


@pytest.fixture
def book(tmp_path):
    path = tmp_path / "book.txt"
    path.write_text(TEXT + "Café déjà vu.", encoding="cp1252")
    return path


def drop(lab, widget, *paths, text=None):
    data = QMimeData()
    if text is None:
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    else:
        data.setText(text)
    point = widget.mapTo(lab.window, widget.rect().center())
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    rest = (actions, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier)
    for event in (QDragEnterEvent(QPointF(point), *rest), QDropEvent(QPointF(point), *rest)):
        QApplication.sendEvent(lab.window.windowHandle(), event)
    lab.settle()
    return event


def test_the_preview_follows_each_choice_and_hands_over_its_corpus(desk, book):
    lab = desk.lab
    dialog = desk.preview(book)
    assert dialog.encoding.currentText() == "Windows-1252 (found)"
    assert "Read as cp1252" in dialog.notes.text()
    assert dialog.tokens.toPlainText().split()[:3] == ["the", "cat", "sat"]
    assert dialog.frequent.toPlainText().split()[0] == "the"
    lab.type(dialog.editors["vocab"], "5", enter=True)
    assert dialog.isVisible() and not dialog.train.isEnabled()
    lab.qtbot.keyClick(dialog.editors["keep_case"], Qt.Key.Key_Space)
    lab.settle()
    corpus = dialog.corpus
    assert f"vocabulary of 5, {corpus.report.unknown_rate:.1%} unknown" in dialog.summary.text()
    assert dialog.tokens.toPlainText().startswith("The")
    desk.press("Train on this text")
    lab.until(lambda: lab.session.live.corpus is corpus)
    assert (lab.session.live.settings.vocab, lab.session.live.settings.keep_case) == (5, True)
    assert desk.files.recent.paths == [book]


def test_another_column_can_be_chosen(desk, tmp_path):
    path = tmp_path / "reviews.csv"
    path.write_text(
        "<b>title,body\n" + "very good,it was a fine long book\n" * 30, encoding="utf-8"
    )
    dialog = desk.preview(path)
    assert dialog.column.isVisible() and dialog.column.currentText() == "body"
    desk.lab.qtbot.keyClick(dialog.column, Qt.Key.Key_Up)
    desk.lab.settle()
    assert dialog.corpus.report.column == "<b>title"


def test_a_refusal_shows_in_place_and_leaves_the_run(desk, tmp_path):
    run = desk.lab.session.run
    path = tmp_path / "paper.pdf"
    path.write_bytes(b"%PDF-1.7\n" + bytes(range(256)))
    dialog = desk.preview(path)
    assert "PDF" in dialog.problem.text() and not dialog.train.isEnabled()
    desk.press("Cancel")
    assert desk.lab.session.run is run and not desk.files.recent.paths


def test_a_long_read_shows_progress_and_can_be_cancelled(desk, book, monkeypatch):
    def endless(source, choices, progress):
        while not threading.Event().wait(0.002):
            progress(0.5)

    monkeypatch.setattr(recipe, "read_corpus", endless)
    desk.files.open(book)
    desk.lab.until(lambda: desk.dialog.progress.isVisible() and desk.dialog.progress.value() == 500)
    desk.press("Cancel")
    desk.lab.settle()
    assert desk.dialog is None


def test_a_folder_opens(desk, book):
    desk.menu("Open a folder")
    desk.pick(book.parent)
    desk.lab.settle()
    assert desk.dialog.corpus.name == book.parent.name


def test_pasted_text_outlasts_a_refusal_and_a_cancelled_question(desk):
    lab = desk.lab
    lab.train(2)
    QApplication.clipboard().setText("too short")
    dialog = desk.menu("Paste text")
    lab.settle()
    assert "too short to learn" in dialog.problem.text() and dialog.box.text == "too short"
    QApplication.clipboard().setText(TEXT.upper())
    lab.qtbot.keyClick(dialog.box, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    lab.until(dialog.train.isEnabled)
    desk.press("Train on this text")
    desk.press("Cancel")
    QApplication.clipboard().setText("something else")
    assert desk.menu("Paste text").box.text == TEXT.upper()


def test_a_paste_too_long_to_edit_is_kept_whole(desk):
    long = TEXT * (LONGEST_TEXT // len(TEXT) + 1)
    desk.files.paste("𝒜 z")
    box = desk.dialog.box
    desk.lab.qtbot.keyClick(box, Qt.Key.Key_End)
    desk.lab.qtbot.keyClick(box, Qt.Key.Key_Left)
    QApplication.clipboard().setText(long)
    box.paste()
    assert box.text == f"𝒜 {long}z" and len(box.toPlainText()) < LONGEST_TEXT


def test_a_file_dropped_on_a_text_field_opens_and_is_never_moved(desk, book):
    field = desk.lab.workspace.sentence.field
    before = field.text()
    assert drop(desk.lab, field, book).dropAction() == Qt.DropAction.CopyAction
    assert desk.dialog.source == book and field.text() == before


def test_dropped_text_is_previewed_unless_a_field_takes_it(desk, book):
    lab = desk.lab
    field = lab.workspace.prediction.field
    drop(lab, field, text="zebra")
    assert desk.dialog is None and "zebra" in field.toPlainText()
    drop(lab, lab.workspace.toolbar, book, book)
    assert "one file at a time" in lab.notice
    drop(lab, lab.workspace.toolbar, text=TEXT)
    assert desk.dialog.box.text == TEXT


def test_recent_files_are_remembered_and_a_missing_one_is_named(open_desk, book):
    open_desk(str(book))
    book.unlink()
    desk = open_desk()
    desk.menu("Recent files", "book.txt")
    assert f"{book} is no longer there" in desk.lab.notice and not desk.files.recent.paths


def test_the_catalogue_downloads_only_on_request(desk, monkeypatch):
    asked = []

    def fetch(download, progress):
        asked.append(download)
        if len(asked) == 1:
            raise RnnvizError("This computer seems to be offline.")
        download.path.parent.mkdir(parents=True)
        download.path.write_text(TEXT, encoding="utf-8")
        return download.path

    monkeypatch.setattr(catalogue, "fetch", fetch)
    name, entry = next(iter(catalogue.CATALOGUE.items()))
    dialog = desk.menu("Catalogue")
    first = dialog.list.topLevelItem(0)
    assert dialog.list.topLevelItemCount() == len(catalogue.CATALOGUE) and not asked
    assert (first.text(2), first.text(3)) == ("no", entry.terms)
    desk.press("Download and train")
    desk.lab.settle()
    assert "offline" in dialog.problem.text() and dialog.problem.isVisible()
    desk.press("Download and train")
    desk.lab.until(lambda: desk.lab.session.run.source == name)
    assert desk.menu("Catalogue").list.topLevelItem(0).text(2) == "yes"


def test_text_that_no_font_can_show_gets_a_warning(open_desk, book, monkeypatch):
    assert fonts.can_show("é") and not fonts.can_show("\U000e0fff")
    book.write_text(TEXT.replace("cat", "café"), encoding="utf-8")
    monkeypatch.setattr(fonts, "can_show", lambda character: character != "é")
    assert "U+00E9" in open_desk(book).lab.notice


def test_a_file_for_a_setting_is_chosen_and_its_folder_remembered(desk, tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("the 1 0 2\ncat 0 1 3\n", encoding="utf-8")
    editor = desk.lab.workspace.settings.editor("vectors")
    editor.setCurrentIndex(editor.count() - 1)
    editor.activated.emit(editor.currentIndex())
    desk.pick(path)
    desk.lab.settle()
    assert desk.lab.frame.model.architecture.vector_size == 3
    assert desk.menu("Open…").directory().path() == tmp_path.as_posix()


def test_a_recent_file_remembers_how_it_was_read(open_desk, book):
    open_desk(book, tokens="char", vocab=9, hidden=4).lab.window.close()
    desk = open_desk()
    preview = desk.menu("Recent files", book.name)
    desk.lab.settle()
    assert preview.choices == {"tokens": "char", "vocab": 9}
    assert len(preview.corpus.vocabulary) == 9 and preview.editors["tokens"].currentData() == "char"
