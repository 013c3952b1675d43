"""Held-out accuracy of a GRU on each task, with the defaults and the best weights.

    python benchmarks/tasks.py FOLDER [NAME ...]

FOLDER holds the files that are named below. Each case trains for a set number of CPU seconds, on
one thread. `cmn` also prints some held-out translations, at even steps from short to long.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from rnnviz.analysis.mistakes import example_text
from rnnviz.analysis.model import Model
from rnnviz.tasks.measures import MEASURES
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.training.evaluation import evaluate, task_scores
from rnnviz.training.recipe import start_run

CASES: dict[str, tuple[str, int, dict[str, Any]]] = {
    "sst2": ("sst2-train.tsv", 60, {"task": "classify", "valid": "sst2-dev.tsv"}),
    "waimai": ("waimai_10k.csv", 60, {"task": "classify"}),
    "surnames": ("surnames", 60, {"task": "classify", "tokens": "char"}),
    "pud": ("en_pud-ud-test.conllu", 60, {"task": "tag", "bidirectional": True}),
    "pud-one-way": ("en_pud-ud-test.conllu", 60, {"task": "tag"}),
    "reverse": ("reverse", 60, {}),
    "reverse-no-attention": ("reverse", 60, {"attention": False}),
    "dates": ("dates", 60, {}),
    "cmn": ("cmn.txt", 600, {"task": "translate"}),
}


def without_repeats(folder: Path, into: Path) -> Path:
    for file in folder.iterdir():
        lines = dict.fromkeys(file.read_text(encoding="utf-8").splitlines())
        (into / file.name).write_text("\n".join(lines), encoding="utf-8")
    return into


def run(name: str, folder: Path, scratch: Path) -> None:
    file, seconds, choices = CASES[name]
    source = file if file in BUILT_IN else folder / file
    if name == "surnames":
        source = without_repeats(folder / file, scratch)
    valid = {"valid": str(folder / choices["valid"])} if "valid" in choices else {}
    began = time.process_time()
    trainer, _ = start_run(source, {"cell": "gru"} | choices | valid)
    while time.process_time() < began + seconds:
        trainer.step()
    model = Model.of(trainer.state(), best=True)
    score = evaluate(model.stored, trainer.task.held_out(trainer.settings))
    scores = task_scores(model.stored, trainer.task, trainer.settings, score)
    exact = "" if scores.exact is None else f"{scores.exact:.1%}"
    shown = MEASURES[scores.baseline_measure].shown
    baselines = ", ".join(f"{method} {shown(value)}" for method, value in scores.baselines.items())
    print(f"| {name} | {trainer.update:,} | {score.accuracy:.1%} | {exact} | {baselines} |")
    if name == "cmn":
        by_length = np.argsort(trainer.corpus.examples[1].texts.lengths, kind="stable")
        for row in by_length[:: len(by_length) // 12]:
            example = example_text(model, row)
            source_tokens = model.split(model.without_answer(example))
            print(example, "|", model.text_of(model.answered(source_tokens)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=[*CASES], metavar="NAME")
    options = parser.parse_args()
    print("| Case | Updates | Accuracy | Whole translations | Baselines |\n|---|--:|--:|--:|---|")
    for name in options.names:
        with tempfile.TemporaryDirectory() as scratch:
            run(name, options.folder, Path(scratch))


if __name__ == "__main__":
    main()
