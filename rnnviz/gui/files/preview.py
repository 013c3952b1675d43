"""Shows how a text will be read, and lets the user choose otherwise, before training on it."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFormLayout, QPlainTextEdit, QWidget

from rnnviz.errors import RnnvizError
from rnnviz.gui.dialogs.reading import encodings
from rnnviz.gui.dialogs.working import WorkingDialog
from rnnviz.gui.files.fonts import font_warning
from rnnviz.gui.files.input_columns import InputColumns
from rnnviz.gui.files.paste_box import PasteBox
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.editors import make_editor
from rnnviz.gui.kit.formatting import percent, shown
from rnnviz.gui.kit.widgets import Choice, button, column, describe, label, row, scrolling
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.series.overview import WholeSeries
from rnnviz.i18n import tr
from rnnviz.progress import Progress
from rnnviz.tasks.numbers.task import NumberTask
from rnnviz.tasks.registry import TASKS, likely_task, task_for_numbers, task_of
from rnnviz.text.corpus import Corpus
from rnnviz.text.number_sources import holds_numbers
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.reading.rows import UnsettledError
from rnnviz.text.sources import PastedText, Source
from rnnviz.training import recipe
from rnnviz.training.evaluation import unknown_warning
from rnnviz.training.settings import SPECS, Settings

_TABLES = ("a table", "Excel")  # the formats that may have a header
_FREQUENT = 60
_LONGEST_TOKEN = 40
_MOST_COLUMNS = 500
_MOST_TOKENS = 3_000_000  # a larger file is not read a second time to look for labels
_TYPING_PAUSE_MS = 300
_BETWEEN_IDEOGRAPHS = re.compile("(?<=[\u3040-\u9fff])(?=[\u3040-\u9fff])")


class PreviewDialog(WorkingDialog):
    chosen = Signal(object, object, object)  # the source, the choices for reading it, the corpus

    def __init__(
        self, parent: QWidget, session: Session, source: Path | PastedText, choices: dict[str, Any]
    ) -> None:
        pasted = isinstance(source, PastedText)
        title = tr("Paste text") if pasted else tr("Open “{name}”", name=source.name)
        super().__init__(parent, session, title.replace("[*]", "[*][*]"))
        self.source: Source = source
        self.choices = choices
        self.corpus: Corpus | None = None
        self.summary = label(style="title")
        self.notes = label(style="caption", wrap=True)
        self.notes.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.tokens = _token_box()
        self.frequent = _token_box()
        self.plot = WholeSeries(150)
        self.train = button(tr("Train on this text"), self._accept)
        self.box = PasteBox(source.text) if isinstance(source, PastedText) else None
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._typing.timeout.connect(self._read)
        self.finished.connect(self._typing.stop)

        self.encoding = Choice({None: tr("detect")} | encodings())
        self.column = Choice()
        self.label = Choice()
        self.header = Choice({value: tr(name) for value, name in SPECS["header"].options.items()})
        self.header.choose(choices.get("header", "auto"))
        self._lists = {
            "encoding": self.encoding,
            "header": self.header,
            "column": self.column,
            "label": self.label,
        }
        # For a table of numbers. The decimal mark shows only once it has been asked about.
        self._questions = {name: Choice() for name in ("time", "missing", "decimal")}
        self._lists |= self._questions
        self._questions["missing"].setEditable(True)
        self.inputs = InputColumns()
        self.inputs.chosen.connect(partial(self._choose, "inputs"))
        self.outputs = InputColumns()  # in place of `label`, as there may be several
        self.outputs.chosen.connect(self._choose_outputs)
        self.editors: dict[str, QWidget] = {**self._lists, "inputs": self.inputs}
        self.offer = button("", self._take_offer)
        self._offered = ""
        self.offer.setAutoDefault(False)
        self.offer.hide()
        for name, choice in self._lists.items():
            choice.activated.connect(partial(self._choose_from, name, choice))
        encoding = choices.get("encoding")
        if encoding and encoding not in encodings():
            self.encoding.addItem(encoding, encoding)
        self.encoding.choose(encoding)
        names = ("task", "tokens", "vocab", "keep_case", "layout")
        self._settings = {name: make_editor(name, partial(self._choose, name)) for name in names}
        self.editors |= self._settings
        self._show_settings({})
        self._form = QFormLayout()
        rows = list(self.editors.items())
        rows.insert(rows.index(("label", self.label)), ("label", self.outputs))
        for name, widget in rows:
            describe(widget, tr(SPECS[name].label), tr(SPECS[name].help))
            widget.setFixedWidth(theme.px(160))
            self._form.addRow(label(tr(SPECS[name].label), "caption"), widget)
        self._form.setRowVisible(self.encoding, not pasted)
        for widget in (
            self.header,
            self.column,
            self.label,
            self.outputs,
            self.inputs,
            *self._questions.values(),
        ):
            self._form.setRowVisible(widget, False)
        self._arrange()
        self._read()

    def _arrange(self) -> None:
        notes = scrolling(self.notes)
        results = column(self.summary, self.offer)
        results.addWidget(self.plot, 5)
        results.addWidget(notes, 3)
        self._of_tokens: list[QWidget] = []
        boxes = {tr("The first tokens"): self.tokens, tr("The most frequent"): self.frequent}
        for (name, box), share in zip(boxes.items(), (3, 2), strict=True):
            describe(box, name)
            heading = label(name, "hint")
            results.addWidget(heading)
            results.addWidget(box, share)
            self._of_tokens += [heading, box]
        self.plot.hide()
        both = row(self._form, results, gap=16)
        both.setStretch(1, 1)
        body = column(both, gap=10)
        body.setStretch(0, 2)
        if self.box is not None:
            body.insertWidget(0, self.box, 1)
            self.box.textChanged.connect(self._on_typing)
        self.lay_out(body, self.train)
        (self.box or self.editors["tokens"]).setFocus()
        self.fit(800, 470 if self.box is None else 530)

    def refuse(self, error: Exception) -> None:
        super().refuse(error)
        self._clear()
        if not isinstance(error, UnsettledError):
            return
        self._show_settings({})  # the offer of a task may have changed them
        choice = self._lists[error.setting]
        if error.columns:
            self._list_columns(choice, error.columns, None)
        self._ask(choice)

    def _suit(self, numbers: bool) -> None:
        """Shows the parts for a table of numbers, or else those for a text."""
        if numbers and self._settings["tokens"].hasFocus():  # or Cancel would get it, and Enter
            self._settings["task"].setFocus()
        self.plot.setVisible(numbers and self.corpus is not None)
        self.train.setText(tr("Train on these numbers") if numbers else tr("Train on this text"))
        for widget in self._of_tokens:
            widget.setVisible(not numbers)
        for name, editor in self._settings.items():
            self._form.setRowVisible(editor, name == "task" or not numbers)
        if not numbers:
            for widget in (self.outputs, self.inputs, *self._questions.values()):
                self._form.setRowVisible(widget, False)

    def _show_numbers(self, corpus: Corpus, numbers: Numbers) -> None:
        self.summary.setText(task_of(corpus).corpus_summary())
        self.plot.show_numbers(numbers)
        columns = corpus.report.columns
        self.inputs.offer(columns, numbers.table.names[numbers.outputs :], numbers.output_names)
        self._form.setRowVisible(self.inputs, len(columns) > 1)
        self.outputs.offer(columns, numbers.output_names, ())
        self._form.setRowVisible(self.outputs, not numbers.ahead)
        for name, others in (("time", columns), ("missing", ())):
            choice = self._questions[name]
            chosen = self.choices.get(name)
            self._list_columns(choice, others, None if chosen == "none" else chosen)
            choice.insertItem(0, tr("detect"), None)
            choice.insertItem(1, tr("none"), "none")
            choice.setCurrentIndex(max(0, choice.findData(chosen)))
            self._form.setRowVisible(choice, True)

    def _ask(self, choice: Choice) -> None:
        """Leaves the list with nothing chosen, for a question that the file does not settle."""
        self._form.setRowVisible(choice, True)
        if not choice.hasFocus():  # or the arrow keys could never get past “detect”
            choice.setCurrentIndex(-1)
        choice.setFocus()

    def _list_columns(self, choice: Choice, names: tuple[str, ...], chosen: str | None) -> None:
        choice.clear()
        for name in dict.fromkeys((*names[:_MOST_COLUMNS], chosen)):
            if name is not None:
                choice.addItem(" ".join(name.split())[:_LONGEST_TOKEN], name)
        choice.choose(chosen)
        self._form.setRowVisible(choice, chosen is not None)

    def _show_settings(self, picked: Mapping[str, Any]) -> None:
        for name, editor in self._settings.items():
            editor.show_value({**picked, **self.choices}.get(name, getattr(Settings, name)))

    def _choose_from(self, name: str, choice: Choice, index: int) -> None:
        value = choice.itemData(index)
        if choice.isEditable() and index > 0:  # a typed item has only its text
            value = value or choice.itemText(index)
        self._choose(name, value)

    def _choose(self, name: str, value: Any) -> None:
        self.choices[name] = value
        if name in ("task", "header"):  # the columns, or their names, will be others
            self.choices.pop("column", None)
            self.choices.pop("label", None)
            self.choices.pop("inputs", None)
        numbers = self.corpus.numbers if self.corpus else None
        if name == "task" and numbers and issubclass(TASKS[value], NumberTask):
            role = "label" if "column" in TASKS[value].unused else "column"
            self.choices[role] = numbers.output_names[0]
        self._read()

    def _choose_outputs(self, names: str | None) -> None:
        self._choose("label", names or self.choices.get("label"))  # the last one stays ticked

    def _take_offer(self) -> None:
        self._choose("task", self._offered)

    def _on_typing(self) -> None:
        self.stop_work()
        self._mark_stale()
        self._typing.start()

    def _read(self) -> None:
        self._mark_stale()
        if self.box is not None:
            self.source = PastedText(self.box.text, tr("pasted text"))
            if not self.source.text:
                self.stop_work()
                self._clear()
                return
        try:
            settings = recipe.text_settings(self.source, self.choices)
        except RnnvizError as error:
            self.refuse(error)
            return
        self.choices = {name: getattr(settings, name) for name in self.choices}
        source = self.source
        choices = dict(self.choices)

        def read(progress: Progress) -> Callable[[], None]:
            try:
                corpus = recipe.read_corpus(source, choices, progress)
            except UnsettledError as question:
                of_text = "task" in choices and not issubclass(TASKS[settings.task], NumberTask)
                numbers = not of_text and holds_numbers(source, settings.encoding)
                return partial(self._show_question, question, numbers)
            reads_labels = "label" not in task_of(corpus).unused
            if (
                reads_labels
                or corpus.numbers
                or not isinstance(source, Path)
                or corpus.report.tokens > _MOST_TOKENS
            ):
                return partial(self._show, corpus, None)
            likely = likely_task(source, settings.text_options(), lambda _: progress(1))
            return partial(self._show, corpus, likely)

        self.start_work(tr("Reading…"), read, lambda show: show())

    def _show_question(self, question: UnsettledError, numbers: bool) -> None:
        if numbers:
            self._suit(numbers)
        self.refuse(question)
        if numbers and "task" not in self.choices:
            self._show_settings({"task": task_for_numbers(self.choices)})

    def _mark_stale(self) -> None:
        """What is shown no longer matches the choices."""
        self.corpus = None
        self.offer.hide()
        self._enable_results(False)

    def _enable_results(self, enabled: bool) -> None:
        for widget in (self.train, self.summary, self.tokens, self.frequent, self.notes):
            widget.setEnabled(enabled)

    def _clear(self) -> None:
        for widget in (self.summary, self.tokens, self.frequent, self.notes):
            widget.clear()
        self.plot.hide()

    def _show(self, corpus: Corpus, offered_task: str | None) -> None:
        if offered_task is not None:
            self._offered = offered_task
            self.offer.setText(tr(TASKS[offered_task].offer))
            self.offer.show()
        self.corpus = corpus
        report = corpus.report
        self._enable_results(True)
        self.summary.setText(
            tr(
                "{tokens:,} tokens, a vocabulary of {size:,}, {unknown} unknown",
                tokens=report.tokens,
                size=len(corpus.vocabulary),
                unknown=percent(report.unknown_rate, 1),
            )
        )
        self._suit(corpus.numbers is not None)
        if corpus.numbers is not None:
            self._show_numbers(corpus, corpus.numbers)
        self.tokens.setPlainText(_spaced(report.preview))
        self.frequent.setPlainText(_spaced(corpus.vocabulary.tokens[2 : 2 + _FREQUENT]))
        self._show_settings(report.picked)
        has_layout = "layout" not in task_of(corpus).unused
        for name, editor in self._settings.items():
            self._form.setRowVisible(editor, name not in task_of(corpus).unused)
        unknown = unknown_warning(corpus.held_out_unknown)
        notes: list[object] = [font_warning(corpus), *report.notices, *unknown]
        if has_layout:
            layout = tr(SPECS["layout"].options[corpus.layout])
            notes.append(tr("Lines: {layout}.", layout=layout))
        self.notes.setText("\n".join(str(note) for note in notes if note))
        if self.choices.get("encoding") is None:
            found = encodings().get(report.encoding, report.encoding)
            self.encoding.setItemText(0, tr("{encoding} (found)", encoding=found))
        self.encoding.choose(self.choices.get("encoding"))
        self.header.choose(self.choices.get("header", "auto"))
        self._form.setRowVisible(self.header, report.format in _TABLES)
        self._list_columns(self.column, report.columns, report.column)
        self._list_columns(self.label, report.columns, None if corpus.numbers else report.label)

    def _accept(self) -> None:
        if self.corpus is not None:
            self.accept()
            self.chosen.emit(self.source, self.choices, self.corpus)


def _shortened(token: str) -> str:
    if len(token) > _LONGEST_TOKEN:
        return shown(token[:_LONGEST_TOKEN]) + "…"
    return shown(token)


def _token_box() -> QPlainTextEdit:
    return QPlainTextEdit(readOnly=True, tabChangesFocus=True)


def _spaced(tokens: tuple[str, ...]) -> str:
    """Wide gaps, and no line break inside a Chinese word, show where each token ends."""
    text = "   ".join(_shortened(token) for token in tokens)
    return _BETWEEN_IDEOGRAPHS.sub("\u2060", text)
