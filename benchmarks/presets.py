"""Runs presets in full and prints what they reach, as a Markdown table.

    python benchmarks/presets.py shakespeare-fast ptb-rnn [--corpora FOLDER] [--no-test]

The corpora come from the catalogue, or from a folder that holds its files under their own names.
"""

import argparse
import time
from pathlib import Path

from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.spans import all_spans
from rnnviz.text.corpora import catalogue
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.text.sources import encode_source
from rnnviz.training.evaluation import evaluate, perplexity
from rnnviz.training.period import Length, TrainingPeriod
from rnnviz.training.recipe import find_preset, presets, start_run
from rnnviz.training.trainer import Trainer


def corpus_files(source: str, folder: Path | None) -> dict[str, Path | str]:
    if source in BUILT_IN:
        return {"train": source}
    parts = catalogue.CATALOGUE[source].parts
    return {
        name: folder / part.file if folder else catalogue.fetch(part)
        for name, part in parts.items()
    }


def time_evaluations(trainer: Trainer) -> list[float]:
    """A list that gains the CPU seconds of each of the trainer's periodic evaluations."""
    spent = []
    evaluate_now = trainer.evaluate_now

    def timed(progress: Progress = no_progress) -> None:
        began = time.process_time()
        evaluate_now(progress)
        spent.append(time.process_time() - began)

    trainer.evaluate_now = timed  # type: ignore[method-assign]
    return spent


def run(name: str, folder: Path | None, score_test: bool) -> str:
    preset = find_preset(name)
    files = corpus_files(preset.source, folder)
    trainer, _ = start_run(files["train"], {**preset.settings, "valid": files.get("valid")})
    evaluations = time_evaluations(trainer)
    period = TrainingPeriod(trainer, Length(steps=preset.steps))
    began = time.process_time()
    period.run()
    cpu = time.process_time() - began
    evaluating = sum(evaluations) / cpu
    loss = period.summary().valid_loss

    test = ""
    if score_test and "test" in files:
        ids, _ = encode_source(files["test"], trainer.corpus.tokenizer, trainer.corpus.vocabulary)
        test = f"{evaluate(trainer.weights, all_spans(ids, trainer.settings)).perplexity:.1f}"
    return (
        f"| `{name}` | {trainer.update:,} | {trainer.epochs:.1f} | {cpu:,.1f} "
        f"| {period.seconds:,.1f} | {evaluating:.1%} | {loss:.3f} | {perplexity(loss):.1f} "
        f"| {test} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="+", choices=presets())
    parser.add_argument("--corpora", type=Path, metavar="FOLDER")
    parser.add_argument("--no-test", action="store_true", help="leave the test part unscored")
    options = parser.parse_args()
    print(
        "| Preset | Updates | Epochs | CPU, s | Wall, s | Evaluating | Held-out loss "
        "| Held-out perplexity | Test perplexity |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|"
    )
    for name in options.names:
        print(run(name, options.corpora, not options.no_test), flush=True)


if __name__ == "__main__":
    main()
