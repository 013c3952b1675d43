"""Type a prefix; see what the network expects next."""

import numpy as np
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from rnnviz.analysis.language_model import LanguageModel
from rnnviz.analysis.prediction import (
    Candidate,
    Suggestion,
    accepted,
    continued,
    generate,
    suggest,
    top_candidates,
)
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit.fields import LONGEST_TEXT
from rnnviz.gui.kit.formatting import percent
from rnnviz.gui.kit.widgets import STRETCH, button, column, describe, label, row, slider
from rnnviz.gui.session.inspection import MOST_CANDIDATES
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.switch import Switch
from rnnviz.gui.workspace.candidates import Bars, TokenStrip
from rnnviz.gui.workspace.prefix_field import PrefixField
from rnnviz.i18n import tr
from rnnviz.progress import Progress
from rnnviz.tasks.baselines import trigram_of

_CONTINUE_TOKENS = {"char": 60, "word": 12, "whitespace": 12}
_Answer = tuple[Suggestion, tuple[Candidate, ...]]  # with the trigram's candidates


class PredictionPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._options = session, session.inspection.options
        self._rng = np.random.default_rng()  # its own, so that sampling never disturbs training
        self.suggestion: Suggestion | None = None
        self._accept_when_ready = False
        self._answered: LanguageModel | None = None  # whose guesses are on show
        self._trigram: tuple[Candidate, ...] = ()
        self.title = label(style="title")
        explanation = tr("Show a Kneser-Ney trigram's guesses beside the network's.")
        self.trigram = Switch(session.inspection, "trigram", {True: (tr("Trigram"), explanation)})
        self.field = PrefixField()
        describe(self.field, tr("Prefix"))
        self.field.setPlainText(self._options.prefix[:LONGEST_TEXT])
        self.tokens, self.bars = TokenStrip(), Bars(self.accept)
        self.note = label(style="hint")
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.onward = button(tr("Continue"), self._continue, tr("Sample onward from the prefix."))
        self.inspect = button(
            tr("Show in views"), self._inspect, tr("Send this text to the views.")
        )
        explanation = tr("How boldly Continue samples: 0 always takes the likeliest token.")
        self.temperature = slider(20, tr("Temperature"), explanation)
        self.temperature.setValue(round(10 * self._options.temperature))
        self.warmth = label(style="hint")
        self.setLayout(
            column(
                row(self.title, STRETCH, self.trigram),
                self.field,
                self.tokens,
                self.bars,
                self.note,
                row(self.warmth, self.temperature),
                row(self.onward, self.inspect),
                gap=3,
            )
        )
        self.field.textChanged.connect(self._typed)
        self.field.accepted.connect(self._accept_highlighted)
        self.field.moved.connect(self._move)
        self.field.submitted.connect(self._inspect)
        self.temperature.valueChanged.connect(self._set_temperature)
        session.inspection.changed.connect(self._follow_frame)
        session.run_changed.connect(self._on_new_run)
        session.inspection.option_changed.connect(self._on_option)
        self._set_temperature()
        self._on_new_run()

    @property
    def model(self) -> LanguageModel | None:
        shown = self._session.shown
        return shown.model if shown else None

    def accept(self, token: str) -> None:
        if (model := self.model) is not None and self.suggestion is not None:
            text = self.field.toPlainText()
            half_typed = bool(self.suggestion.partial) and self.suggestion.text == text
            self.field.rewrite(accepted(model.tokenizer, text, token, half_typed))
            self.field.setFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.bars.highlighted = min(self.bars.highlighted, self.bars.room - 1)

    def _on_new_run(self) -> None:
        by_character = self.model is not None and self.model.tokenizer.kind == "char"
        self.title.setText(
            tr("Predict the next character") if by_character else tr("Predict the next word")
        )
        self.field.setPlaceholderText(tr(self.model.task.prefix_hint) if self.model else "")
        self.field.viewport().update()  # Qt does not repaint for a new placeholder
        self._session.predicting.cancel(self)
        self.suggestion = None
        self._typed()

    def _on_option(self, name: str) -> None:
        if name == "prefix" and self._options.prefix != self.field.toPlainText():
            self.field.rewrite(self._options.prefix)
        elif name == "trigram":
            self._predict()

    def _typed(self) -> None:
        self.bars.highlighted, self.bars.full_scale = 0, 0.0
        self._session.inspection.set_prefix(self.field.toPlainText())
        self.inspect.setEnabled(bool(self._options.prefix.strip()))
        self._predict()

    def _move(self, by: int) -> None:
        count = min(self.bars.room, len(self.bars.candidates)) or 1
        self.bars.highlighted = (self.bars.highlighted + by) % count
        self.bars.update()
        self._predict()

    def _follow_frame(self) -> None:
        """A frame brings its own guesses, so that they change together with the views."""
        frame = self._session.inspection.frame
        if frame is None or frame.model is self._answered:
            return
        found, old = frame.suggestion, self.suggestion
        if found and old and (found.text, found.explained) == (old.text, old.explained):
            self._show(frame.model, (found, self._trigram))
        else:
            self._predict()

    def _predict(self) -> None:
        frame, shown = self._session.inspection.frame, self._session.shown
        if frame is None or shown is None or frame.model.corpus is not shown.corpus:
            return
        text, highlighted = self.field.toPlainText(), self.bars.highlighted
        self._session.inspection.highlighted = highlighted
        model, with_trigram = frame.model, self._options.trigram
        self._answered = model

        def work(progress: Progress) -> _Answer:
            found = suggest(model, text, MOST_CANDIDATES, highlighted)
            if not with_trigram:
                return found, ()
            ids = model.input_ids(list(found.prediction.tokens))
            guesses = trigram_of(model.corpus).distribution(ids)
            return found, top_candidates(model, guesses, MOST_CANDIDATES, found.among)

        def done(answer: _Answer) -> None:
            self._show(model, answer)
            self._follow_frame()  # training may have moved on meanwhile

        self._session.predicting.submit(self, work, done, self._refuse)

    def _show(self, model: LanguageModel, answer: _Answer) -> None:
        suggestion, trigram = answer
        self._answered, self._trigram = model, trigram
        if self.suggestion is None or self.suggestion.text != suggestion.text:
            self.bars.full_scale = 0.0
        self.suggestion = self.tokens.suggestion = suggestion
        self.tokens.boundary = model.tokenizer.boundary
        self.tokens.redraw()
        self.bars.show_candidates(suggestion.prediction.predictions, trigram)
        share = percent(suggestion.prediction.unknown_probability, 1)
        if suggestion.partial:
            note = tr("words that begin with “{start}”", start=suggestion.partial[:20])
        elif suggestion.prediction.unknown:
            note = tr("red: unknown; next one unknown: {share}", share=share)
        else:
            note = tr("outside the vocabulary: {share}", share=share)
        self.note.setText(note)
        if self._accept_when_ready and suggestion.text == self.field.toPlainText():
            self._accept_highlighted()

    def _refuse(self, error: Exception) -> None:
        self.suggestion = self.tokens.suggestion = None
        self._accept_when_ready = False
        self.tokens.redraw()
        self.bars.show_candidates((), ())
        self.note.setText(tr("no prediction"))
        self._session.notices.report(error)

    def _accept_highlighted(self) -> None:
        # A fast typist's Tab can arrive before the answer to their last key.
        suggestion = self.suggestion
        self._accept_when_ready = suggestion is None or suggestion.text != self.field.toPlainText()
        if not self._accept_when_ready and self.bars.candidates:
            index = min(self.bars.highlighted, len(self.bars.candidates) - 1)
            self.accept(self.bars.candidates[index].token)

    def _set_temperature(self) -> None:
        self._options.temperature = self.temperature.value() / 10
        self.warmth.setText(tr("temperature {value:.1f}", value=self._options.temperature))

    def _continue(self) -> None:
        if (shown := self.model) is None:
            return
        text, rng = self.field.toPlainText(), self._rng
        temperature, w_scale = self._options.temperature, self._options.w_scale

        def work(progress: Progress) -> str:
            model = shown.with_w_scaled(w_scale)
            length = _CONTINUE_TOKENS[model.tokenizer.kind]
            return continued(
                model, text, generate(model, text, length, rng, temperature, None, progress)
            )

        def done(longer: str) -> None:
            if self.field.toPlainText() == text:  # or the user has typed on meanwhile
                self.field.rewrite(longer)

        self._session.details.submit(self, work, done)

    def _inspect(self) -> None:
        try:
            self._session.inspection.set_text(self.field.toPlainText())
            self._session.inspection.view_requested.emit("network")
        except RnnvizError as error:
            self._session.notices.report(error)
