"""From a source and a few chosen settings to a trainer."""

import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.locator import resource
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.batches import Batches, Windows
from rnnviz.tasks.registry import read_for_task, task_of, with_task_found
from rnnviz.text.corpus import Corpus
from rnnviz.text.sources import Source, source_defaults
from rnnviz.text.tokens.words import can_cut_chinese
from rnnviz.training import blas
from rnnviz.training.evaluation import unknown_warning
from rnnviz.training.period import Length
from rnnviz.training.settings import SPECS, Choices, Settings, checked
from rnnviz.training.trainer import Trainer

_SGD_RATE = 0.5
_WIDEST_AT_FULL_RATE = 128
# Weight decay that forgets over about this many updates for each update in an epoch.
_MEMORY_EPOCHS = 8
_MOST_WEIGHT_DECAY = 0.2


@dataclass(frozen=True)
class Preset:
    description: str
    source: str  # the corpus that it was tuned on
    settings: Choices
    steps: int  # its length, in updates

    def fill_in(self, choices: Choices, length: Length) -> tuple[Choices, Length]:
        """Supplies what was not chosen. The rate's schedule is fitted to the updates asked for."""
        settings = dict(self.settings)
        if length.steps and settings.get("decay_steps"):
            share = min(1.0, length.steps / settings["decay_steps"])
            settings["decay_steps"] = min(length.steps, SPECS["decay_steps"].high)
            if settings.get("warmup_steps"):
                settings["warmup_steps"] = round(share * settings["warmup_steps"])
        return {**settings, **choices}, length or Length(steps=self.steps, from_preset=True)


@cache
def presets() -> dict[str, Preset]:
    return {
        path.stem: Preset(**json.loads(path.read_text(encoding="utf-8")))
        for path in sorted(resource("presets").glob("*.json"))
    }


def find_preset(name: str) -> Preset:
    if name not in presets():
        raise RnnvizError(
            "There is no preset called {name}. The presets are: {names}.",
            name=name,
            names=", ".join(presets()),
        )
    return presets()[name]


def read_corpus(source: Source, choices: Choices, progress: Progress = no_progress) -> Corpus:
    text_settings(source, choices)  # a bad choice is refused before any file is opened
    options = text_settings(source, with_task_found(source, choices)).text_options()
    unchosen = SPECS.keys() - choices.keys()
    return read_for_task(source, options, progress, unchosen)


def text_settings(source: Source, choices: Choices) -> Settings:
    """Checks every choice, so that a mistake is found before a long load."""
    values = {name: checked(name, value) for name, value in choices.items()}
    preferred: dict[str, Any] = source_defaults(source)
    return Settings(**(preferred | values))


def settings_for(corpus: Corpus, base: Settings, choices: Choices) -> Settings:
    """`base`'s text settings, then what suits this corpus, then the choices."""
    text = {name: getattr(base, name) for name, spec in SPECS.items() if spec.group == "text"}
    chosen = Settings(**{**text, **corpus.report.picked, **choices})
    task = task_of(corpus)
    suited = task.suited_settings(chosen)
    if chosen.optimizer == "sgd":
        suited["lr"] = _SGD_RATE
    elif "lr" not in suited:
        # Adam moves every weight about as far, so one rate changes a wider layer's sums more.
        suited["lr"] = float(f"{Settings.lr * min(1, _WIDEST_AT_FULL_RATE / chosen.hidden):.1g}")
        # The boosts suit the default rate. Reduce them if the user chose a higher one.
        for name in ("early_boost", "input_boost", "bias_boost"):
            boost = getattr(Settings, name) * min(1, Settings.lr / chosen.lr)
            suited[name] = max(1.0, float(f"{boost:.2g}"))
        # A small corpus is read many times over in a minute, so it needs the most weight decay.
        updates_per_epoch = len(corpus.train) / (chosen.batch * chosen.window)
        decay = 1 / (Settings.lr * _MEMORY_EPOCHS * updates_per_epoch)
        if chosen.lr < 1:
            suited["weight_decay"] = float(f"{min(decay, _MOST_WEIGHT_DECAY):.1g}")
    too_strong = chosen.lr * max(1.0, suited.get("weight_decay", 0)) >= 1
    if chosen.optimizer == "sgd" or too_strong:  # the usual decay would wipe the weights
        suited["weight_decay"] = 0.0
    return replace(chosen, **{name: v for name, v in suited.items() if name not in choices})


def load_vectors(
    corpus: Corpus, settings: Settings, progress: Progress = no_progress
) -> tuple[Floats | None, tuple[Message, ...]]:
    if settings.vectors is None:
        return None, ()
    from rnnviz.text.reading.vectors import read_vectors

    vectors = read_vectors(Path(settings.vectors), corpus.vocabulary, progress)
    notice = Message(
        "The vectors cover {share:.0%} of the vocabulary; the other tokens start at zero.",
        share=vectors.coverage,
    )
    skipped = Message(
        "Rows of the vector file that are not one token and its numbers, skipped: {count:,}. The "
        "first is line {line:,}.",
        count=len(vectors.skipped),
        line=min(vectors.skipped, default=0),
    )
    return vectors.matrix, (notice, skipped) if vectors.skipped else (notice,)


def limit_notices(settings: Settings, batches: Batches) -> list[Message]:
    """Where training does less than the settings ask."""
    notices = []
    if batches.size < settings.batch:
        notices.append(
            Message(
                "The corpus is small, so a batch holds {size} instead of {wanted}.",
                size=batches.size,
                wanted=settings.batch,
            )
        )
    if isinstance(batches, Windows) and batches.steps < settings.window:
        notices.append(
            Message(
                "The corpus is small, so a window holds {steps} steps instead of {wanted}.",
                steps=batches.steps,
                wanted=settings.window,
            )
        )
    if blas.cores() < settings.threads:
        notices.append(
            Message(
                "Threads: {cores} instead of {wanted}, as this computer has no more cores.",
                cores=blas.cores(),
                wanted=settings.threads,
            )
        )
    if settings.threads > 1 and not blas.takes_a_limit():
        notices.append(
            Message(
                "Threads has no effect here: this NumPy's matrix library, such as Apple's "
                "Accelerate, chooses its own."
            )
        )
    return notices


def run_notices(trainer: Trainer) -> tuple[Message, ...]:
    """What to say whenever a run starts or goes on."""
    corpus = trainer.corpus
    notices = limit_notices(trainer.settings, trainer.batches) if corpus.has_text else []
    if corpus.tokenizer.curly and not can_cut_chinese():
        notices.append(
            Message("Chinese is cut into characters, not words, as rjieba is not installed.")
        )
    return (*unknown_warning(corpus.held_out_unknown), *notices)


def start_run(
    source: Source, choices: Choices, progress: Progress = no_progress, corpus: Corpus | None = None
) -> tuple[Trainer, tuple[Message, ...]]:
    """A new trainer, and what the user should be told. Pass `corpus` if it is already read."""
    corpus = corpus or read_corpus(source, choices, progress)
    settings = settings_for(corpus, text_settings(source, choices), choices)
    vectors, notices = load_vectors(corpus, settings, progress)
    trainer = Trainer(corpus, settings, vectors, progress=progress)
    notices += tuple(trainer.task.setting_notices(choices))
    return trainer, (*corpus.report.notices, *notices, *run_notices(trainer))
