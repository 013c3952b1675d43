"""Type a prefix; see what the network expects next."""

import contextlib
import time

import numpy as np
from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy

from rnnviz.analysis.influence import affordable_reach, influence_on
from rnnviz.analysis.model import Model
from rnnviz.analysis.prediction import (
    Candidate,
    Suggestion,
    accepted,
    continued,
    generate,
    sampling_chances,
    suggest_at,
    top_candidates,
)
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit.fields import LONGEST_TEXT
from rnnviz.gui.kit.formatting import html, percent
from rnnviz.gui.kit.widgets import button, column, describe, label, panel, row, slider
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import MOST_CANDIDATES, suggest_for
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.prediction.candidates import CandidateBars, Influence, TokenStrip
from rnnviz.gui.views.prediction.prefix_field import PrefixField
from rnnviz.gui.views.prediction.rather_than import RatherThan
from rnnviz.i18n import tr
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table
from rnnviz.tasks.baselines import trigram_of

_AT_ONCE = 500_000  # entries of V: a product this small is quicker than a job
_CONTINUE_TOKENS = {"char": 60, "word": 12, "whitespace": 12}
_Answer = tuple[Suggestion, tuple[Candidate, ...]]  # with the trigram's candidates
_INFLUENCE_EVERY = 0.5  # seconds, while training
_LULL_MS = 80


class PredictionView(View):
    hint_is_key = True
    hint_below = True

    def build(self) -> None:
        session = self.session
        # At full speed nobody can read 30 predictions a second, and they slow training.
        self._throttle = session.throttle(self, 0, self._refresh, at_full_speed=160)
        self._options = self.inspection.options
        self._rng = np.random.default_rng()  # its own, so that sampling never disturbs training
        self.suggestion: Suggestion | None = None
        self._accept_when_ready = False
        self._answered: tuple[object, ...] = ()  # the question whose guesses are on show
        self._read: tuple[str, ...] = ()  # its tokens: another run may cut the same text otherwise
        self._influence_due = 0.0
        # Beside training, working out the influence at every key would hold up the next one.
        self._lull = QTimer(self, singleShot=True, interval=_LULL_MS)
        self._lull.timeout.connect(self._renew_influence)
        self._trigram: tuple[Candidate, ...] = ()
        explanation = tr("Show a Kneser-Ney trigram's guesses beside the network's.")
        self.trigram = self.add_switch("trigram", {True: (tr("Trigram"), explanation)})
        self.field = PrefixField()
        describe(self.field, tr("Prefix"))
        self.field.setPlainText(self._options.prefix[:LONGEST_TEXT])
        self.tokens = TokenStrip()
        self.bars = CandidateBars(self.accept)
        self.rather_than = RatherThan(self.inspection)
        self.note = label(style="hint")
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.onward = button(tr("Continue"), self._continue, tr("Sample onward from the prefix."))
        explanation = tr(
            "How boldly Continue samples. The thin bars are its chances of taking each token: "
            "at 0 it always takes the likeliest."
        )
        self.temperature = slider(20, tr("Temperature"), explanation)
        self.temperature.setValue(round(10 * self._options.temperature))
        self.warmth = label(style="hint")
        for canvas in (self.tokens, self.bars):
            self.add_canvas(canvas, place=False)
        self.hint.setWordWrap(False)
        buttons = panel(row(self.onward, self.warmth, self.temperature))
        parts = self.field, self.tokens, self.rather_than, self.bars, self.note, buttons
        self.body.addLayout(column(*parts, gap=3))
        self.rather_than.hide()
        if self.figure:
            self.field.hide()
            buttons.hide()
        self.field.textChanged.connect(self._typed)
        self.field.accepted.connect(self._accept_highlighted)
        self.field.moved.connect(self._move)
        self.field.submitted.connect(lambda: self.inspection.view_requested.emit("network"))
        self.inspection.prefix_changed.connect(self._on_prefix)
        self.temperature.valueChanged.connect(self._set_temperature)
        self.inspection.option_changed.connect(self._follow_temperature)
        session.run_changed.connect(self._on_new_run)
        session.inspection.option_changed.connect(self._on_option)
        self._set_temperature()
        self._on_new_run()

    def refresh(self, frame: Frame) -> None:
        """A frame brings its own guesses, so that they change together with the views."""
        by_character = frame.model.tokenizer.kind == "char"
        text = self.inspection.asked
        going_on = Has.ONE_VOCABULARY in frame.model.has
        self.bars.acceptable = going_on
        title = tr(frame.model.task.prediction_title)
        title = tr("Predict the next character") if by_character and going_on else title
        self.trigram.setVisible(going_on and frame.model.corpus.has_text)
        for control in (self.onward, self.warmth, self.temperature):
            control.setVisible(going_on)
        hint = html(tr("at the selected step, t = {t}"), t=self.inspection.selected)
        typed = tr("after what you typed") if going_on else tr("for what you typed")
        self.set_heading(title, typed if text.strip() or (text and going_on) else hint)
        question = self._question(frame)
        found = frame.suggestion
        if question == self._answered:
            return
        if self._options.trigram and question[1:] != self._answered[1:]:
            self._predict()
        elif not text and frame.model.stored.V.size < _AT_ONCE:
            with contextlib.suppress(RnnvizError):
                self._show(frame, question, (self._suggest(frame, *question[1:]), self._trigram))
        elif found and found.text == text:
            self._show(frame, question, (found, self._trigram))
        if question != self._answered:
            self._predict()

    def table(self, frame: Frame) -> Table:
        candidates = self.bars.candidates[: self.bars.room]
        return Table(("token", "probability"), [(c.token, c.probability) for c in candidates])

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(420, 330)

    def focus_content(self) -> None:
        self.field.setFocus()

    @property
    def model(self) -> Model | None:
        snapshot = self.session.shown
        return snapshot.model if snapshot else None

    def accept(self, token: str) -> None:
        if (model := self.model) and self.suggestion is not None and self.bars.acceptable:
            text = self._start(model)
            half_typed = bool(self.suggestion.partial) and self.suggestion.text == text
            self.field.rewrite(accepted(model.tokenizer, text, token, half_typed))
            self.field.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self._answered = ()  # the text may have changed while it was hidden
        super().showEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.bars.highlighted = min(self.bars.highlighted, self.bars.room - 1)

    def _on_new_run(self) -> None:
        self.field.setPlaceholderText(tr(self.model.task.prefix_hint) if self.model else "")
        self.field.viewport().update()  # Qt does not repaint for a new placeholder
        self.session.predicting.cancel(self)
        self.suggestion = None
        self._answered = ()
        self._on_prefix()

    def _on_option(self, name: str) -> None:
        if name == "trigram":
            self._predict()
        elif name == "rather_than":
            self._renew_influence()

    def _typed(self) -> None:
        self.inspection.set_prefix(self.field.toPlainText())

    def _on_prefix(self) -> None:
        if self._options.prefix != self.field.toPlainText():
            self.field.rewrite(self._options.prefix)
        self.bars.highlighted = 0
        self.bars.full_scale = 0.0
        if self.isVisible():
            self._predict()

    def _start(self, model: Model) -> str:
        """The text that the guesses on show would follow."""
        if self.inspection.asked or self.suggestion is None:
            return self.field.toPlainText()
        return model.tokenizer.join(self.suggestion.prediction.tokens)

    def _move(self, by: int) -> None:
        count = min(self.bars.room, len(self.bars.candidates)) or 1
        self.bars.highlighted = (self.bars.highlighted + by) % count
        self.bars.update()
        self._renew_influence()

    def _renew_influence(self) -> None:
        if (frame := self.inspection.frame) is not None:
            self._find_influence(frame.model)

    def _question(self, frame: Frame) -> tuple[Frame, str, int]:
        text = self.inspection.asked
        if not text.strip() and Has.ONE_VOCABULARY not in frame.model.has:
            text = ""  # blank text can be continued, but it has no answer
        return frame, text, 0 if text else self.inspection.selected

    @staticmethod
    def _suggest(frame: Frame, text: str, t: int) -> Suggestion:
        if text:
            return suggest_for(frame.model, text)
        return suggest_at(frame.model, frame.passage, frame.record, t, MOST_CANDIDATES)

    def _predict(self) -> None:
        frame = self.inspection.frame
        snapshot = self.session.shown
        if frame is None or snapshot is None or frame.model.corpus is not snapshot.corpus:
            return
        model = frame.model
        question = self._question(frame)
        with_trigram = self._options.trigram

        def work(progress: Progress) -> _Answer:
            found = self._suggest(*question)
            if not (with_trigram and Has.CORPUS | Has.ONE_VOCABULARY in model.has):
                return found, ()
            ids = model.input_ids(list(found.prediction.tokens))
            guesses = trigram_of(model.corpus).distribution(ids)
            return found, top_candidates(model, guesses, MOST_CANDIDATES, found.among)

        def done(answer: _Answer) -> None:
            self._show(frame, question, answer)
            self.request_refresh()  # training may have moved on meanwhile

        def failed(error: Exception) -> None:
            self._answered = question
            self._refuse(error)

        self.session.predicting.submit(self, work, done, failed)

    def _find_influence(self, model: Model) -> None:
        found = self.suggestion
        if found is None or not (found.text and found.prediction.tokens):
            return
        token = self._highlighted(found)
        typed = self._options.rather_than
        # A space is one of a character model's tokens.
        rival = typed if typed in model.outputs else typed.strip()

        def work(progress: Progress) -> Influence | None:
            tokens = found.prediction.tokens
            reach = affordable_reach(model)
            try:
                nats = influence_on(model, tokens, token, rival or None, progress, reach)
            except RnnvizError:  # such as a rival that is only half typed
                return None
            return Influence(token, nats, rival)

        def done(influence: Influence | None) -> None:
            if self._read == _tokens_read(model, found):
                self.tokens.influence = influence
                self.rather_than.show_question(token, unknown=bool(rival) and influence is None)

        self._influence_due = time.monotonic() + _INFLUENCE_EVERY
        self.analyse((found, token, rival), work, done, quick=True)

    def _highlighted(self, suggestion: Suggestion) -> str:
        candidates = suggestion.prediction.predictions
        return candidates[min(self.bars.highlighted, len(candidates) - 1)].token

    def _show(self, frame: Frame, question: tuple[object, ...], answer: _Answer) -> None:
        (suggestion, trigram) = answer
        model = frame.model
        read = self._read
        self._read = _tokens_read(model, suggestion)
        if question[1:] != self._answered[1:] or read != self._read:
            self.tokens.influence = None
            self.bars.full_scale = 0.0
            self._influence_due = time.monotonic() + _INFLUENCE_EVERY
            if self.session.running:
                self._lull.start()
        self._answered = question
        self._trigram = trigram
        self.suggestion = self.tokens.suggestion = suggestion
        self.tokens.lead = (model.boundary,) if model.task.lead else ()
        self.bars.whole_texts = Has.DECODER in model.has and bool(suggestion.text)
        self.tokens.redraw()
        self._show_bars(model, suggestion)
        explained = bool(suggestion.text and suggestion.prediction.tokens)
        wanted = not self.figure or bool(self._options.rather_than)
        self.rather_than.setVisible(explained and wanted)
        if self.tokens.influence is None and suggestion.prediction.predictions:
            self.rather_than.show_question(self._highlighted(suggestion))
        share = percent(suggestion.prediction.unknown_probability, 1)
        if Has.ONE_VOCABULARY not in model.has:
            note = tr("red: not in the vocabulary") if suggestion.prediction.unknown else ""
        elif suggestion.partial:
            note = tr("words that begin with “{start}”", start=suggestion.partial[:20])
        elif suggestion.prediction.unknown:
            note = tr("red: unknown; next one unknown: {share}", share=share)
        else:
            note = tr("outside the vocabulary: {share}", share=share)
        self.note.setText(note)
        if not self.session.running or time.monotonic() > self._influence_due:
            self._find_influence(model)
        if self._accept_when_ready and suggestion.text == self.inspection.asked:
            self._accept_highlighted()

    def _show_bars(self, model: Model, suggestion: Suggestion) -> None:
        candidates = suggestion.prediction.predictions
        chances: dict[str, float] = {}
        # Continue does not finish a half-typed word, and a figure has no slider.
        if Has.ONE_VOCABULARY in model.has and not (suggestion.partial or self.figure):
            of_all = sampling_chances(model, suggestion.prediction, self._options.temperature)
            tokens = [candidate.token for candidate in candidates]
            chances = dict(zip(tokens, of_all[model.outputs.encode(tokens)].tolist(), strict=True))
        self.bars.show_candidates(candidates, self._trigram, chances)

    def _refuse(self, error: Exception) -> None:
        self.suggestion = self.tokens.suggestion = None
        self._accept_when_ready = False
        self.tokens.redraw()
        self.bars.show_candidates((), (), {})
        self.rather_than.hide()
        self.note.setText(tr("no prediction"))
        self.session.notices.report(error, "sentence")

    def _accept_highlighted(self) -> None:
        # A fast typist's Tab can arrive before the answer to their last key.
        suggestion = self.suggestion
        self._accept_when_ready = suggestion is None or suggestion.text != self.inspection.asked
        if not self._accept_when_ready and self.bars.candidates:
            index = min(self.bars.highlighted, len(self.bars.candidates) - 1)
            self.accept(self.bars.candidates[index].token)

    def _follow_temperature(self) -> None:
        self.temperature.setValue(round(10 * self._options.temperature))

    def _set_temperature(self) -> None:
        self.inspection.set_option("temperature", self.temperature.value() / 10)
        text = tr("thin bars: temperature {value:.1f}", value=self._options.temperature)
        self.warmth.setText(text)
        if (frame := self.inspection.frame) is not None and self.suggestion is not None:
            self.bars.full_scale = 0.0  # or a visit to 0 would leave every bar short
            self._show_bars(frame.model, self.suggestion)

    def _continue(self) -> None:
        if (frame := self.inspection.frame) is None or not self.bars.acceptable:
            return
        typed = self.field.toPlainText()
        rng = self._rng
        model = frame.model
        temperature = self._options.temperature
        text = self._start(model)

        def work(progress: Progress) -> str:
            length = _CONTINUE_TOKENS[model.tokenizer.kind]
            return continued(
                model, text, generate(model, text, length, rng, temperature, None, progress)
            )

        def done(longer: str) -> None:
            if self.field.toPlainText() == typed:  # or the user has typed on meanwhile
                self.field.rewrite(longer)

        self.session.details.submit(self, work, done)


def _tokens_read(model: Model, suggestion: Suggestion) -> tuple[str, ...]:
    tokens = tuple(suggestion.prediction.tokens)
    return (model.boundary, *tokens) if model.task.lead else tokens
