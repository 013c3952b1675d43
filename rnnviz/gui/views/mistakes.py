"""Accuracy beside its baselines, the confusion matrix, the scores by class, and the mistakes."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from heapq import nlargest
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QAbstractItemView, QWidget

from rnnviz.analysis.model import Model
from rnnviz.analysis.review import (
    Cases,
    Mistake,
    Review,
    file_cases,
    held_out_cases,
    quick_sample,
    review,
)
from rnnviz.analysis.user_files import records_for
from rnnviz.errors import RnnvizError
from rnnviz.gui.dialogs.reading import ask_how_to_read
from rnnviz.gui.dialogs.writing import Writing
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.choosers import choose_file, choose_target
from rnnviz.gui.kit.formatting import html, percent
from rnnviz.gui.kit.widgets import column, label, row, small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.ranked_bars import Bar, RankedBars
from rnnviz.gui.views.common.text_table import TextTable, take_what_is_left
from rnnviz.gui.views.confusion import ConfusionChart
from rnnviz.i18n import Message, plural, tr
from rnnviz.progress import Progress
from rnnviz.storage.answers import mistakes_table
from rnnviz.storage.kinds import CSV
from rnnviz.storage.tables import Table, save_csv
from rnnviz.tasks.measures import class_headings
from rnnviz.tasks.registry import task_of
from rnnviz.text.corpus import TextOptions
from rnnviz.text.reading.rows import UnsettledError
from rnnviz.text.sources import Source
from rnnviz.text.tokens.normalise import REPLACEMENT

_LISTED = 50
_LISTED_CLASSES = 200
_MOST_COLUMNS = 1000  # with more classes, the table lists only the pairs that occur
_QUOTED = 200  # characters of a text


@dataclass(frozen=True, eq=False)
class Material:
    """What the view scores the model on. It is read once, and does not depend on the weights."""

    found: Cases
    baselines: dict[str, float]
    file: Path | None  # None for the held-out examples


def read_material(
    model: Model, source: Source | None, file: Path | None, options: TextOptions, progress: Progress
) -> Material:
    if file is None:
        found = held_out_cases(model, source, progress)
        return Material(found, model.task.accuracy_baselines(), None)
    found = file_cases(model, file, options, progress)
    options = replace(options, column=found.column, label=found.label)
    try:
        baselines = task_of(model.task.with_held_out(file, options)).accuracy_baselines()
    except RnnvizError:  # the file has a class that the baselines never saw
        baselines = {}
    return Material(found, baselines, file)


class MistakesView(MeasuredView):
    least_rest = 1.5
    dims_when_stale = False  # it scores the run's own weights, with no what-if

    def build(self) -> None:
        self.report = Measurement[Review]()
        self.material = Measurement[Material]()
        self.worst: list[Mistake] = []
        self.add_switch(
            "mistakes",
            {
                "list": (tr("Worst"), tr("List the most confident mistakes.")),
                "class": (tr("By class"), tr("Show each class's precision, recall and F1.")),
            },
        )
        self.file_button = self.add_control(
            small_button(
                tr("On a file…"),
                self._change_file,
                tr("Score a labelled file, or the held-out examples."),
            )
        )
        self.save_button = self.add_control(
            small_button(tr("Save all…"), self._choose_target, tr("Save every mistake as CSV."))
        )

        self.matrix = ConfusionChart(self)
        self.scores = RankedBars(tr("Accuracy"))
        self.scores.heading = tr("Accuracy")
        self.scores.setFixedHeight(self.scores.minimumHeight() + 4)  # a heading and three bars
        self.add_canvas(self.scores, place=False)
        self.list = TextTable(tr("The worst mistakes"))
        self.list.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.list.cellClicked.connect(self._inspect)
        self.list.cellActivated.connect(self._inspect)
        take_what_is_left(self.list)
        self.list.setMinimumHeight(theme.px(70))
        self.caption = label("", "hint")
        right = column(self.scores, self.caption, self.list, gap=2)
        right.setStretch(2, 1)
        both = row(self.matrix, right, gap=12)
        both.setStretch(0, 2)
        both.setStretch(1, 3)
        self.body.addLayout(both, 1)
        if self.narrow:
            self.leave_out(self.scores, self.caption, self.list)
            both.setStretch(1, 0)

    def refresh(self, frame: Frame) -> None:
        model = frame.snapshot.model
        file, options = self._file(model)
        run = self.session.run
        source = model.settings.valid or (run.source if run else None)
        read = partial(read_material, model, source, file, options)
        self.measure(self.material, frame, None, read, question=(file, options))

        found = None
        if (material := self.material.result) is not None:
            cases = material.found.cases
            if self.session.running:
                cases = quick_sample(cases)
            work = partial(review, model, cases)
            hold = self.list.underMouse()
            self.measure(self.report, frame, (model, len(cases)), work, material, hold)
            found = self.report.result

        self.file_button.setText(tr("On a file…") if file is None else tr("Back to held-out"))
        self.save_button.setEnabled(found is not None)
        self.matrix.show_counts(found.pair_counts if found else Counter())
        self._show_bars(found, material)
        if self.inspection.options.mistakes == "class":
            self._list_classes(found)
        else:
            self._list_mistakes(found)
        title = tr("Mistakes")
        if found is not None and self.report.update != frame.snapshot.update:
            then = tr("measured at update {update:,}", update=self.report.update)
            title += f" &nbsp;<span style='font-weight:normal'>({then})</span>"
        hint = _hint(found, material) if found and material else tr("Measuring…")
        self.set_heading(title, hint, dated=False)

    def table(self, frame: Frame) -> Table:
        if (found := self.report.result) is None:
            return Table(("true",), [])
        counts = found.pair_counts
        in_file = sorted({truth for truth, _ in counts})
        labels = list(dict.fromkeys([*frame.model.outputs.tokens, *in_file]))
        if len(labels) > _MOST_COLUMNS:
            pairs = [(truth, guess, count) for (truth, guess), count in sorted(counts.items())]
            return Table(("true", "guess", "count"), pairs)
        rows = [(truth, *(counts[truth, guess] for guess in labels)) for truth in labels]
        return Table(("true", *labels), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(1000, 480)

    def _show_bars(self, found: Review | None, material: Material | None) -> None:
        shares = []
        if found is not None and material is not None:
            shares.append((tr("the network"), found.accuracy, "held_out"))
            shares += [(tr(name), share, "muted") for name, share in material.baselines.items()]
        self.scores.bars = [
            Bar(name, share, percent(share, 1), colour) for name, share, colour in shares
        ]

    def _list_classes(self, found: Review | None) -> None:
        self.worst = []
        by_class = (found.scores.by_class if found else None) or {}
        lines = [[name, *score.shown()] for name, score in by_class.items()]
        self.list.fill(class_headings(), lines[:_LISTED_CLASSES])
        caption = tr("The scores by class, the commonest first")
        if found is not None and found.scores.f1 is not None:
            caption = tr("The scores by class; overall F1 is {f1:.1%}", f1=found.scores.f1)
        self.caption.setText(caption)

    def _list_mistakes(self, found: Review | None) -> None:
        mistakes = found.mistakes if found else []
        self.worst = nlargest(_LISTED, mistakes, key=lambda mistake: mistake.probability)
        by_word = found is not None and found.by_word
        headings = [tr("true"), tr("guess"), tr("probability"), tr("text")]
        lines = [
            [one.truth, one.guess, percent(one.probability, 1), _quotation(one, by_word)]
            for one in self.worst
        ]
        if any(one.case.row for one in self.worst):
            headings.insert(0, tr("row"))
            for line, one in zip(lines, self.worst, strict=True):
                line.insert(0, str(one.case.row or ""))
        self.list.fill(headings, lines)
        caption = tr("The worst mistakes; click one to inspect it")
        if found is not None and not mistakes:
            caption = tr("It makes no mistakes on these.")
        elif any(REPLACEMENT in line[-1] for line in lines):
            caption = tr("The worst mistakes, to click; � is a character that the model lacks")
        self.caption.setText(caption)

    def _inspect(self, index: int, _: int) -> None:
        frame = self.inspection.frame
        if frame is None or index >= len(self.worst):
            return
        mistake = self.worst[index]
        tokens, answer = mistake.case.example
        model = frame.model
        if not all(label in model.outputs for label in answer):
            answer = ()
        step = model.task.lead + (mistake.part if len(answer) > 1 else len(tokens) - 1)
        try:
            self.inspection.set_text(model.task.written(tokens, answer), step)
        except RnnvizError as error:
            self.session.notices.report(error)

    def _file(self, model: Model) -> tuple[Path | None, TextOptions]:
        """A file that was chosen for another corpus does not apply."""
        name, path, options = self.inspection.options.mistakes_file or (None, "", None)
        if options is None or name != model.corpus.name:
            return None, TextOptions()
        return Path(path), options

    def _change_file(self) -> None:
        if (frame := self.inspection.frame) is None:
            return
        file, options = self._file(frame.model)
        if file is None:
            use = partial(_open_file, self.window(), self.session, frame.model, options=options)
            choose_file(self.window(), tr("Choose a labelled file"), use)
        else:
            self.inspection.set_option("mistakes_file", None)

    def _choose_target(self) -> None:
        choose_target(self.window(), tr("Save the mistakes"), "mistakes", ".csv", self.save)

    def save(self, path: Path) -> None:
        """Every mistake of the weights on show, even if the view has scored only a sample."""
        session = self.session
        material = self.material.result
        if material is None or session.run is None or session.shown is None:
            return
        session.run.outputs.also_reads(material.file)
        writing = Writing.of_current_run(session, path, CSV)

        def write(found: Review) -> None:
            count = len(found.mistakes)
            text = plural(
                "Saved {count:,} mistake to {path}.", "Saved {count:,} mistakes to {path}.", count
            )
            saved = partial(session.notices.tell, "mistakes", Message(text, path=path))
            writing.start(
                lambda file: save_csv(mistakes_table(found), file), saved, session.notices.report
            )

        # The session owns the job, so that it goes on if the view is hidden or rebuilt.
        work = partial(review, session.shown.model, material.found.cases)
        session.loading.submit(session, work, write, key=path)


def _open_file(
    window: QWidget, session: Session, model: Model, path: Path, options: TextOptions
) -> None:
    """Asks about whatever the file leaves unsettled, and then has the view score it."""

    def show(_: object) -> None:
        session.inspection.set_option("mistakes_file", (model.corpus.name, str(path), options))

    def fail(error: Exception) -> None:
        if isinstance(error, UnsettledError):
            again = partial(_open_file, window, session, model, path)
            ask_how_to_read(window, path.name, error, options, again)
        else:
            session.notices.report(error)

    read = partial(records_for, model, path, options, labelled=True)
    session.loading.submit(session, read, show, fail, key="mistakes_file")


def _hint(found: Review, material: Material) -> str:
    count = found.pair_counts.total()
    if material.file is None:
        return tr("On {count:,} held-out answers. The diagonal is what it gets right.", count=count)
    cases = material.found
    source = material.file.name
    if cases.column and cases.label:
        source += f" ({cases.column} → {cases.label})"
    text = plural("On {count:,} answer in {source}.", "On {count:,} answers in {source}.", count)
    return html("{text}", text=" ".join([tr(text, source=source), *map(str, cases.notices)]))


def _quotation(mistake: Mistake, by_word: bool) -> str:
    """A wrongly tagged word is put in brackets, with a few words on each side."""
    if not by_word:
        return " ".join(mistake.text[:_QUOTED].split())
    words = list(mistake.words)
    words[mistake.part] = f"[{words[mistake.part]}]"
    return " ".join(words[max(0, mistake.part - 3) : mistake.part + 8])
