"""A run, and all that can be asked of it."""

import os
import signal
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from rnnviz.analysis.dynamics.points import Dynamics, find_points
from rnnviz.analysis.dynamics.system import System
from rnnviz.analysis.influence import influence_on
from rnnviz.analysis.model import Model
from rnnviz.analysis.own_columns import items_to_score
from rnnviz.analysis.prediction import (
    Prediction,
    predict,
    predict_list,
)
from rnnviz.analysis.properties import Property
from rnnviz.analysis.ranking import Ranking, rank_units
from rnnviz.analysis.trace import Trace, text_gradient, trace
from rnnviz.analysis.traits import Has
from rnnviz.api.arguments import takes_text, texts_of
from rnnviz.api.files import answer_file, save_mistakes
from rnnviz.api.forecasts import forecast, outlook_table
from rnnviz.api.questions import (
    Data,
    FileName,
    announce,
    rank_by_effect,
    require,
    score,
    source_of,
    states,
    with_part,
    write,
)
from rnnviz.api.results import (
    AnsweredFile,
    Curve,
    Evaluation,
    Outlook,
    Page,
    Picture,
    States,
    curve_of,
)
from rnnviz.bars import is_watched, progress_bar
from rnnviz.errors import CancelledError, RnnvizError
from rnnviz.gui.app.headless import Request, png_of, require_suffix, save_figure
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.storage.exports import Export, export_model
from rnnviz.storage.kinds import CSV, FIGURE_KINDS, RUN
from rnnviz.storage.opening import Opened, resume
from rnnviz.storage.outputs import Outputs
from rnnviz.storage.run_file import save_run
from rnnviz.storage.tables import save_csv
from rnnviz.text.corpus import TextOptions
from rnnviz.training.blas import threads_restored
from rnnviz.training.interrupts import Interrupts
from rnnviz.training.period import Length, Summary, TrainingPeriod
from rnnviz.training.settings import checked
from rnnviz.training.state import RunState


class Run:
    """A model with its corpus, settings and history. `train` and `load` make one.

    `best=True` takes the best weights that training has seen instead of the latest.
    """

    _state: RunState
    _outputs: Outputs
    _summary: Summary | None = None
    _notices: tuple[str, ...] = ()

    def __init__(self) -> None:
        raise TypeError("Use rnnviz.train or rnnviz.load to make a Run.")

    def __repr__(self) -> str:
        settings = self._state.settings
        return (
            f"<Run on {self._state.corpus.name!r}: {settings.cell}, H={settings.hidden}, "
            f"C={len(self.vocabulary or self.outputs)}, {self.steps:,} updates>"
        )

    @property
    def steps(self) -> int:
        """The number of updates so far."""
        return self._state.checkpoint.update

    @property
    def settings(self) -> dict[str, Any]:
        """A copy of every setting, by name."""
        return asdict(self._state.settings)

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The tokens in the order of their ids: <unk>, the boundary, then the rest."""
        return self._state.corpus.vocabulary.tokens

    @property
    def outputs(self) -> tuple[str, ...]:
        """What the model chooses among: the vocabulary, the labels, or a translation's tokens."""
        return self._state.corpus.outputs.tokens

    @property
    def curve(self) -> Curve:
        """The numbers of the learning curve."""
        return curve_of(self._state.curves)

    @property
    def summary(self) -> Summary | None:
        """The result of the last training. None after `load`, or if training was cut short."""
        return self._summary

    @property
    def notices(self) -> tuple[str, ...]:
        """The last training's remarks about the text, the vectors or the batch."""
        return self._notices

    def train(
        self,
        *,
        steps: int | None = None,
        epochs: float | None = None,
        seconds: float | None = None,
        moments: bool = False,
        progress: bool | None = None,
        **settings: Any,
    ) -> Summary:
        """Continues training. It takes any settings that can change in mid-run.

        After Ctrl-C the run keeps its last finished update. After divergence it goes back to its
        last good weights.
        """
        length = Length(steps, epochs, seconds)
        with threads_restored():
            return self._train(resume(self._state, settings), length, moments, progress)

    @overload
    def predict(  # type: ignore[overload-overlap]
        self,
        prefix: str = "",
        *,
        top: int | None = None,
        silence: Sequence[int] = (),
        layer: int | None = None,
        best: bool = False,
    ) -> Prediction: ...

    @overload
    def predict(
        self,
        prefix: Iterable[str],
        *,
        top: int | None = None,
        silence: Sequence[int] = (),
        layer: int | None = None,
        best: bool = False,
    ) -> list[Prediction]: ...

    def predict(
        self,
        prefix: str | Iterable[str] = "",
        *,
        top: int | None = None,
        silence: Sequence[int] = (),
        layer: int | None = None,
        best: bool = False,
    ) -> Prediction | list[Prediction]:
        """The likeliest tokens after the whole prefix, with these units of `layer` held at zero.

        A list of texts gives a list of predictions. `top` is 10, or 1 for a list to translate.
        """
        model = self._model(best).with_layer(layer).silencing(silence)
        if isinstance(prefix, str):
            return predict(model, prefix, 10 if top is None else top)
        return predict_list(model, texts_of(prefix), model.task.top_of_many if top is None else top)

    def predict_file(
        self,
        source: FileName,
        out: FileName,
        *,
        encoding: str | None = None,
        column: str | None = None,
        header: str = "auto",
        inputs: str | None = None,
        time: str | None = None,
        missing: float | str | None = None,
        decimal: str = "auto",
        silence: Sequence[int] = (),
        layer: int | None = None,
        best: bool = False,
    ) -> AnsweredFile:
        """Writes a CSV with the file's own columns and rows, and each row's answer."""
        model = self._model(best).with_layer(layer).silencing(silence)
        options = TextOptions(encoding=encoding, column=column, header=header)
        options = self._for_numbers(options, inputs, time, missing, decimal)
        return answer_file(model, source_of(source, None), options, os.fspath(out), self._outputs)

    @takes_text
    def forecast(
        self,
        horizon: int = 1,
        source: Data | None = None,
        *,
        prefix: str | None = None,
        out: FileName | None = None,
        encoding: str | None = None,
        column: str | None = None,
        header: str = "auto",
        inputs: str | None = None,
        time: str | None = None,
        missing: float | str | None = None,
        decimal: str = "auto",
        silence: Sequence[int] = (),
        layer: int | None = None,
        best: bool = False,
    ) -> Outlook:
        """The next values of the run's series, or of a file, an array or a typed prefix.

        `out` names a CSV file for them.
        """
        if source is not None and prefix is not None:
            raise RnnvizError("Give either a PREFIX or --file, but not both.")
        model = self._model(best).with_layer(layer).silencing(silence)
        data = None if source is None else source_of(source, None)
        options = TextOptions(encoding=encoding, column=column, header=header)
        options = self._for_numbers(options, inputs, time, missing, decimal)
        self._outputs.also_reads(data)
        if out is not None:
            self._outputs.check(os.fspath(out), CSV)
        outlook = forecast(model, horizon, data, prefix, options)
        if out is not None:
            self._outputs.write(os.fspath(out), CSV, partial(save_csv, outlook_table(outlook)))
        return outlook

    @takes_text
    def influence(
        self,
        prefix: str,
        token: str,
        *,
        rather_than: str | None = None,
        silence: Sequence[int] = (),
        layer: int | None = None,
        best: bool = False,
    ) -> NDArray[np.float64]:
        """For each token of the prefix: by how many nats swapping it makes `token` less likely.

        With `rather_than`, it measures the log odds of `token` against that token.
        """
        model = self._model(best).with_layer(layer).silencing(silence)
        found = influence_on(model, model.split(prefix), token, rather_than)
        return np.array(found[model.task.lead :], np.float64)

    @takes_text
    def units(
        self,
        *,
        between: tuple[str, str] | None = None,
        position: bool = False,
        effect: tuple[str, str] | None = None,
        encoder: bool = False,
        best: bool = False,
    ) -> Ranking:
        """Ranks the units by one of three things.

        `between` ranks by how well a unit tells whether the text is between two tokens, and
        `position` by how well it tracks the position in the line. `effect` is (prefix, token),
        and ranks by how much silencing a unit harms that prediction.
        The units of a translator are those of its decoder, unless `encoder` is set.
        """
        if [between is not None, position, effect is not None].count(True) != 1:
            raise RnnvizError("Give just one of between, position and effect.")
        model = require(self._model(best), Has.TOKENS)
        if encoder:
            model = require(model, Has.DECODER).with_chain(0)
        if effect is not None:
            return rank_by_effect(model, *effect)
        wanted = Property("between", tuple(between)) if between else Property("position")
        return rank_units(require(model, Has.CORPUS), wanted).ranking

    @takes_text
    def dynamics(
        self,
        hold: str | None = None,
        *,
        layer: int | None = None,
        part: str | None = None,
        best: bool = False,
    ) -> Dynamics:
        """The fixed and slow points of the state up to `layer`, while one token is held still.

        `part` is "forward", "reverse" or "decoder", for a network that has more than one of them.
        """
        model = with_part(self._model(best).with_layer(layer), part)
        return find_points(System.of(model, hold))

    @takes_text
    def generate(
        self,
        prefix: str = "",
        *,
        length: int | None = None,
        temperature: float | None = None,
        top_k: int | None = None,
        seed: int | None = None,
        beam: int | None = None,
        best: bool = False,
    ) -> str:
        """The prefix and `length` more tokens, or its translation. docs/commands.md has more."""
        model = self._model(best)
        return write(model, prefix, None, length, temperature, top_k, seed, beam)[0]

    @takes_text
    def samples(
        self,
        prefix: str = "",
        *,
        count: int = 10,
        length: int | None = None,
        temperature: float | None = None,
        top_k: int | None = None,
        seed: int | None = None,
        beam: int | None = None,
        best: bool = False,
    ) -> list[str]:
        """Whole names, lines or records: each ends at a boundary, or after `length` tokens."""
        if count < 1:
            raise RnnvizError("Count must be 1 or more, not {value}.", value=count)
        model = self._model(best)
        return write(model, prefix, count, length, temperature, top_k, seed, beam)

    @takes_text
    def evaluate(
        self,
        source: Data | None = None,
        *,
        text: str | None = None,
        encoding: str | None = None,
        column: str | None = None,
        label: str | None = None,
        header: str = "auto",
        inputs: str | None = None,
        time: str | None = None,
        missing: float | str | None = None,
        decimal: str = "auto",
        items: int | None = None,
        mistakes: FileName | None = None,
        best: bool = False,
    ) -> Evaluation:
        """Scores a file, a folder, a corpus by name or `text`, as held-out text is scored.

        `mistakes` names a CSV file for every wrong answer. `items` is the most bits in an example
        of "parity", or pairs in one of "pairs".
        """
        model = self._model(best)
        data = source_of(source, text)
        options = TextOptions(encoding=encoding, column=column, label=label, header=header)
        options = self._for_numbers(options, inputs, time, missing, decimal)
        options = replace(options, items=items_to_score(model, data, items))
        if mistakes is not None:
            save_mistakes(model, data, options, os.fspath(mistakes), self._outputs)
        return score(model, data, options)

    @takes_text
    def trace(self, text: str, *, layer: int | None = None, best: bool = False) -> Trace:
        """States, losses and the untruncated t × k gradient tables, by default of the top layer."""
        model = self._model(best).with_layer(layer)
        return trace(model, model.passage(text))

    @takes_text
    def states(self, text: str, *, layer: int | None = None, best: bool = False) -> States:
        """The states alone, for a text of any length."""
        return states(self._model(best).with_layer(layer), text)

    @takes_text
    def figure(
        self,
        view: str,
        text: str | None = None,
        *,
        step: int | None = None,
        layer: int | None = None,
        unit: int | None = None,
        steps: tuple[int, int] | None = None,
        size: tuple[int, int] | None = None,
        notes: bool = False,
        compare: "Mapping[str, Run] | None" = None,
        out: FileName | None = None,
        best: bool = False,
        stages: bool = False,
        name: str = "",
        signal: str | None = None,
        title: str | None = None,
        xlim: tuple[float, float] | None = None,
        ylim: tuple[float, float] | None = None,
    ) -> Picture:
        """A view of the window, with no display, and also written to `out`.

        With `stages`, a PDF of the view walk has a page for each stage.
        This imports Qt, and so works only on the program's main thread.
        """
        request = Request(
            view=view,
            text=text,
            step=step,
            layer=layer,
            unit=unit,
            steps=steps,
            size=size,
            notes=notes,
            name=name,
            others={key: run._state for key, run in (compare or {}).items()},
            best=best,
            signal=signal,
            title=title,
            x_limits=xlim,
            y_limits=ylim,
            stages=stages,
        )
        with threads_restored():
            if out is not None:
                path = Path(out)
                require_suffix(path)
                kind = FIGURE_KINDS[path.suffix.lower()]
                save = partial(save_figure, self._state, request)
                self._outputs.write(path, kind, lambda target: announce(save(target)))
            return Picture(*png_of(self._state, request))

    def weights(self, *, best: bool = False) -> dict[str, NDArray[np.float64]]:
        """Copies of every parameter, by name: U, W, V, the biases and so on."""
        return _copies(self._model(best).stored)

    @takes_text
    def gradients(
        self, text: str, *, truncate: int | None = None, best: bool = False
    ) -> dict[str, NDArray[np.float64]]:
        """The gradient of E = Σ E_t for one text, with the names and shapes of `weights`."""
        model = self._model(best)
        return _copies(text_gradient(model, model.passage(text), checked("truncate", truncate)))

    def save(self, path: FileName) -> None:
        """Writes the whole run to a .rnnviz file."""
        self._outputs.write(os.fspath(path), RUN, partial(save_run, self._state))

    def export(self, path: FileName, *, best: bool = False) -> None:
        """Writes a web page to an .html file, or a PyTorch state dict to a .safetensors file."""
        export_model(Export.of(self._state, best), os.fspath(path), self._outputs)

    @takes_text
    def page(self, prefix: str | None = None, *, best: bool = False) -> Page:
        """The page that `export` writes, for a notebook to show. It starts with `prefix`."""
        return Page(Export.of(self._state, best).page(prefix))

    def _model(self, best: bool) -> Model:
        return Model.of(self._state, best)

    def _for_numbers(
        self,
        options: TextOptions,
        inputs: str | None,
        time: str | None,
        missing: float | str | None,
        decimal: str,
    ) -> TextOptions:
        """What stood for a gap in the run's own data does so in other data too."""
        gaps = self._state.settings.missing if missing is None else checked("missing", missing)
        mark = checked("decimal", decimal)
        return replace(options, inputs=inputs, time=time, missing=gaps, decimal=mark)

    def _train(self, opened: Opened, length: Length, moments: bool, shown: bool | None) -> Summary:
        self._summary = None
        self._notices = announce(opened.notices)
        if moments:
            opened.trainer.keep_moments()
        period = TrainingPeriod(opened.trainer, length)
        bar: AbstractContextManager[Progress] = nullcontext(no_progress)
        if shown is None:
            shown = is_watched()
        if shown:
            bar = progress_bar(period.status, bool(length))

        def report(share: float) -> None:
            progress(share)
            interrupts.check()

        with Interrupts(signal.SIGINT) as interrupts:
            try:
                with bar as progress:
                    period.run(report)
                self._summary = period.summary(interrupts.check)
            except CancelledError:
                raise KeyboardInterrupt from None
            finally:
                self._state = opened.trainer.state(opened.sentence)
        return self._summary


def _copies(weights: Weights) -> dict[str, NDArray[np.float64]]:
    return {name: np.array(array, np.float64, order="C") for name, array in weights.named.items()}
