"""Whether the search finds the flip-flop's cube, with the default settings, and how soon.

    python benchmarks/dynamics.py --cells tanh gru --seeds 0 1 2 3 4

Times are CPU seconds. A corner is a stable point whose three outputs are each within 0.25 of ±1.
"""

import argparse
import itertools
import time

import numpy as np

import rnnviz


def run(cell: str | None, seed: int) -> str:
    trained = rnnviz.train("flip-flop", seed=seed, **({"cell": cell} if cell else {}))
    began = time.process_time()
    found = trained.dynamics()
    seconds = time.process_time() - began
    weights = trained.weights()
    stable = found.of_kind("stable")
    hidden = trained.settings["hidden"]
    outputs = [weights["V"] @ point.state[:hidden] + weights["b_o"] for point in stable]
    corners = {tuple(np.sign(o)) for o in outputs if np.abs(np.abs(o) - 1).max() < 0.25}
    return (
        f"| {trained.settings['cell']} | {seed} | {len(stable)} | {len(corners)} "
        f"| {len(found.of_kind('saddle'))} | {seconds:.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cells", nargs="+", default=[None])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2, 3, 4])
    options = parser.parse_args()
    print("| Cell | Seed | Stable points | Corners | Saddles | Search, s |")
    print("|---|--:|--:|--:|--:|--:|")
    for cell, seed in itertools.product(options.cells, options.seeds):
        print(run(cell, seed), flush=True)


if __name__ == "__main__":
    main()
