"""The default forecasts' errors, and how soon they are reached beside plain PyTorch.

    python benchmarks/series.py FOLDER [--seeds 3] [--million]

FOLDER holds the files in FILES, and any that it lacks are left out. Needs the `torch` extra. Times
are CPU seconds on one thread. The time to the target leaves out evaluation on both sides.
"""

import argparse
import math
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

import rnnviz
from rnnviz.tasks.numbers.reading import root_mean_square
from rnnviz.tasks.numbers.task import NumberTask, with_numbers
from rnnviz.tasks.registry import task_of
from rnnviz.text.corpus import Corpus
from rnnviz.text.sources import PastedText, Source
from rnnviz.training.period import Length, TrainingPeriod
from rnnviz.training.recipe import read_corpus, start_run
from rnnviz.training.trainer import Trainer

FILES = {
    "airline": ("airline-passengers.csv", None),
    "temperatures": ("daily-min-temperatures.csv", None),
    "sunspots": ("sunspots-silso.csv", "4"),
    "share price": ("tata-newest-first.csv", "Close"),
}
AIRLINE_TARGET = 35
MARGIN = 1.03  # over the better of naive and linear
EVERY = 5  # updates between evaluations
GIVE_UP = 1000  # updates
H, B, T = 32, 32, 40  # PyTorch's


def sharp_change() -> Source:
    """Its level and its spread both jump, in the held-out part."""
    t = np.arange(1500)
    wave = np.sin(2 * np.pi * t / 20) + np.random.default_rng(0).normal(0, 0.3, len(t))
    return PastedText("\n".join(map(str, np.where(t < 1300, 10 + wave, 200 + 15 * wave))))


def new_trainer(corpus: Corpus, seed: int) -> Trainer:
    return start_run("", {"task": "forecast", "cell": "gru", "seed": seed}, corpus=corpus)[0]


def time_to(target: float, step: Callable[[], None], error: Callable[[], float]) -> float:
    seconds = 0.0
    for _ in range(GIVE_UP // EVERY):
        began = time.process_time()
        for _ in range(EVERY):
            step()
        seconds += time.process_time() - began
        if error() <= target:
            return seconds
    return math.inf


def ours(task: NumberTask, seed: int, target: float) -> float:
    trainer = new_trainer(task.corpus, seed)

    def error() -> float:
        return task.scores_of(task.held_out_outputs(trainer.weights)).rmse or 0.0

    return time_to(target, lambda: trainer.step(evaluating=False), error)


def pytorch(task: NumberTask, seed: int, target: float) -> float:
    """On the same scaled changes, with Adam at a rate of 0.01, clipping and random windows."""
    torch.manual_seed(seed)
    steps = task.numbers.steps
    x = torch.tensor(steps.x, dtype=torch.float32)
    y = torch.tensor(steps.y, dtype=torch.float32)
    rnn = nn.GRU(1, H)
    head = nn.Linear(H, 1)
    parameters = [*rnn.parameters(), *head.parameters()]
    optimizer = torch.optim.Adam(parameters, lr=0.01, fused=True)

    def step() -> None:
        at = torch.randint(task.numbers.first_held_out - T + 1, (B,)) + torch.arange(T)[:, None]
        optimizer.zero_grad()
        nn.functional.mse_loss(head(rnn(x[at])[0]), y[at]).backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()

    @torch.no_grad()
    def error() -> float:
        first = max(0, task.numbers.first_held_out - 256)
        at = task.held_out_steps()
        outputs = head(rnn(x[first:])[0]).numpy()[at - first]
        return root_mean_square(steps[at].in_own_units(outputs) - steps.wanted[at])

    step()  # the first one sets PyTorch up, so it is free
    return time_to(target, step, error)


def compare(name: str, corpus: Corpus, seeds: range) -> None:
    errors = []
    seconds = []
    for seed in seeds:
        began = time.process_time()
        period = TrainingPeriod(new_trainer(corpus, seed), Length())
        period.run()
        summary = period.summary()
        seconds.append(time.process_time() - began)
        errors.append(summary.rmse or 0.0)
    simple = summary.baselines
    target = (
        AIRLINE_TARGET if name == "airline" else MARGIN * min(simple["naive"], simple["linear"])
    )
    task = with_numbers(task_of(corpus))
    own, other = (
        statistics.median(side(task, seed, target) for seed in seeds) for side in (ours, pytorch)
    )
    cells = [
        name,
        *(f"{value:.4g}" for value in (*simple.values(), target)),
        f"{min(errors):.4g} to {max(errors):.4g}",
        f"{max(seconds):.1f}",
        f"{own:.3f}",
        f"{other:.3f}",
        f"{other / own:.1f}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def million_rows() -> None:
    times = np.datetime64("2000-01-01T00:00") + np.arange(1_000_000)
    values = np.random.default_rng(0).normal(size=len(times)).cumsum().round(3)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "million.csv")
        rows = (f"{when},{value}\n" for when, value in zip(times, values, strict=True))
        path.write_text("time,value\n" + "".join(rows), encoding="utf-8")
        began = time.process_time()
        read_corpus(path, {})
        print(f"A million dated rows are read in {time.process_time() - began:.1f} s.")
        began = time.process_time()
        rnnviz.train(path, cell="gru", progress=False).forecast(100)
        print(f"With training and a forecast, that takes {time.process_time() - began:.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--million", action="store_true", help="also time a million rows")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print(
        "| Series | Naive | Seasonal | Linear | Target | GRU | Whole run, s | To the target, s "
        "| PyTorch, s | Times sooner |"
    )
    print("|---" * 10 + "|")
    seeds = range(arguments.seeds)
    for name, (file, column) in FILES.items():
        if (path := arguments.folder / file).exists():
            compare(name, read_corpus(path, {"task": "forecast", "column": column}), seeds)
    compare("sharp change", read_corpus(sharp_change(), {"task": "forecast"}), seeds)
    if arguments.million:
        million_rows()


if __name__ == "__main__":
    main()
