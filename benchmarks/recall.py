"""How soon each cell solves the recall task, with the settings that `rnnviz train` picks for it.

    python benchmarks/recall.py --cells lstm gru --lags 200 --seeds 0 1 2 --seconds 60

Times are CPU seconds. A run stops once it is solved, unless --to-the-end is given.
"""

import argparse
import itertools
import time

from rnnviz.model.cells.registry import CELLS
from rnnviz.training.divergence import DivergedError
from rnnviz.training.recipe import start_run

SOLVED = 0.95  # held-out accuracy


def run(cell: str, lag: int, seed: int, seconds: float, to_the_end: bool) -> str:
    trainer, _ = start_run("recall", {"cell": cell, "lag": lag, "seed": seed})
    began = time.process_time()
    solved = ""
    outcome = "no"
    while (spent := time.process_time() - began) < seconds and (to_the_end or not solved):
        try:
            trainer.step()
        except DivergedError:
            outcome = "diverged"
            break
        if not solved and trainer.history.evaluations[-1].accuracy >= SOLVED:
            solved = f"{time.process_time() - began:.1f} s, {trainer.update:,} updates"
    return (
        f"| {cell} | {lag:,} | {seed} | {solved or outcome} | {spent:.0f} "
        f"| {trainer.final_score().accuracy:.1%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cells", nargs="+", choices=CELLS, default=["lstm", "gru"])
    parser.add_argument("--lags", nargs="+", type=int, default=[200])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--to-the-end", action="store_true")
    options = parser.parse_args()
    print("| Cell | Lag | Seed | Reached 95% | Ran for, s | Final accuracy |")
    print("|---|--:|--:|---|--:|--:|")
    for cell, lag, seed in itertools.product(options.cells, options.lags, options.seeds):
        print(run(cell, lag, seed, options.seconds, options.to_the_end), flush=True)


if __name__ == "__main__":
    main()
