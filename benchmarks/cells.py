"""What each cell can learn, with the settings that `rnnviz train` picks, as a Markdown table.

    python benchmarks/cells.py [--tasks parity] [--cells gru lru] [--seeds 5] [--to-the-end]

Budgets are CPU seconds, so a busy machine gives the same table. A run stops once it is solved.
"""

import argparse
import math
import statistics
import sys
import time
from typing import NamedTuple

from rnnviz.model.cells.registry import CELLS
from rnnviz.training.divergence import DivergedError
from rnnviz.training.evaluation import evaluate
from rnnviz.training.period import Length, TrainingPeriod
from rnnviz.training.recipe import start_run
from rnnviz.training.trainer import Trainer

SOLVED = 0.99
EXAMPLES = 256
FIRST_CHECK = 50  # updates; each later check comes after half as many again
SEEDS_OF_A_CLAIM = 5
USUAL_CELLS = ("tanh", "lstm", "gru", "mingru", "mingru-signed", "lru", "delta")


class Trial(NamedTuple):
    choices: dict[str, int]
    lengths: tuple[int, ...]  # to score at; it is solved at the last
    seconds: float
    claims: tuple[str, ...]  # the cells that the manual makes a claim about


TRIALS = {
    "parity": Trial({"items": 20}, (20, 200), 15, ("gru", "mingru", "mingru-signed")),
    "pairs": Trial({"items": 8}, (8, 16), 10, ("delta",)),
    "recall": Trial({"lag": 200}, (200,), 15, ("lru",)),
}


def accuracy(trainer: Trainer, length: int) -> float:
    trial = trainer.task.length_trial(trainer.settings)
    return evaluate(trainer.weights, trial.examples(length, EXAMPLES)).accuracy


def run(task: str, cell: str, seed: int, to_the_end: bool) -> tuple[list[float], float]:
    """The accuracy at each length, and the seconds of training."""
    trial = TRIALS[task]
    trainer, _ = start_run(task, trial.choices | {"cell": cell, "seed": seed})
    spent = 0.0
    check_at = math.inf if to_the_end else FIRST_CHECK
    while spent < trial.seconds:
        began = time.process_time()
        try:
            trainer.step()
        except DivergedError:
            print(f"{task}, {cell}, seed {seed}: diverged", file=sys.stderr)
            break
        spent += time.process_time() - began
        if trainer.update >= check_at:
            check_at *= 1.5
            if accuracy(trainer, trial.lengths[-1]) >= SOLVED:
                break
    return [accuracy(trainer, length) for length in trial.lengths], spent


def spread(shares: tuple[float, ...]) -> str:
    low, high = (round(100 * pick(shares)) for pick in (min, max))
    return f"{low}%" if low == high else f"{low}–{high}%"


def drill(task: str, cell: str, seeds: int, to_the_end: bool) -> str:
    if cell in TRIALS[task].claims:
        seeds = max(seeds, SEEDS_OF_A_CLAIM)
    runs = [run(task, cell, seed, to_the_end) for seed in range(seeds)]
    by_length = zip(*(accuracies for accuracies, _ in runs), strict=True)
    seconds = max(spent for _, spent in runs)
    basis = f"{seconds:.1f} s, {seeds} seeds" if seeds > 1 else f"{seconds:.1f} s"
    return f"{', '.join(map(spread, by_length))} ({basis})"


def stories(cell: str, seeds: int) -> str:
    """The held-out loss when training stops by itself."""
    losses = []
    for seed in range(seeds):
        trainer, _ = start_run("stories", {"cell": cell, "seed": seed})
        TrainingPeriod(trainer, Length()).run()
        losses.append(trainer.final_score().loss)
    return f"{statistics.mean(losses):.2f}"


def main() -> None:
    tasks = [*TRIALS, "stories"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tasks", nargs="+", choices=tasks, default=tasks)
    parser.add_argument("--cells", nargs="+", choices=CELLS, default=USUAL_CELLS)
    parser.add_argument("--seeds", type=int, default=1, help="for a cell with no claim to check")
    parser.add_argument("--to-the-end", action="store_true", help="use the whole budget")
    options = parser.parse_args()
    print(f"| Cell | {' | '.join(options.tasks)} |\n|---{'|---' * len(options.tasks)}|")
    for cell in options.cells:
        results = [
            drill(task, cell, options.seeds, options.to_the_end)
            if task in TRIALS
            else stories(cell, options.seeds)
            for task in options.tasks
        ]
        print(f"| `{cell}` | {' | '.join(results)} |", flush=True)


if __name__ == "__main__":
    main()
