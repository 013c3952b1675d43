"""Training speed beside an earlier commit's, and a cell's plain form beside its tuned one.

    python benchmarks/side_by_side.py [--commit 7d8d373] [--shapes words both-ways]

Each side runs in a process of its own. They take turns, and ratios are taken within a round.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from shapes import CELLS, SHAPES

ROOT = Path(__file__).parents[1]
ROUNDS = 15
BUILT_IN = {
    "both-ways": ("reviews", {"bidirectional": True}),
    "translator": ("dates", {"bidirectional": True, "layers": 2}),
}
# It uses only what both commits have. Each line that it reads asks for one round.
SIDE = """
import sys, time
from dataclasses import replace
import numpy as np
from rnnviz.text.sources import PastedText
from rnnviz.training.recipe import read_corpus, start_run
from rnnviz.training.settings import Settings
from rnnviz.training.trainer import Trainer

cell, plain, source, shape = eval(sys.argv[1])
if plain:
    from rnnviz.model.fast.network import KERNELS
    KERNELS.clear()
if source:
    trainer, _ = start_run(source, shape | {"cell": cell})
else:
    C, H, B, T, optimizer, rate = shape
    text = PastedText(" ".join(f"w{n}" for n in range(2 * C)))
    corpus = read_corpus(text, {"tokens": "whitespace", "vocab": C})
    zipf = 1 / np.arange(1, C + 1)
    ids = np.random.default_rng(0).choice(C, 500_000, p=zipf / zipf.sum()).astype(np.int32)
    sizes = {"hidden": H, "batch": B, "window": T}
    settings = Settings(cell=cell, optimizer=optimizer, lr=rate, dropout=0, **sizes)
    trainer = Trainer(replace(corpus, train=ids, valid=ids[:100]), settings)
trainer.evaluation_interval = sys.maxsize
for _ in sys.stdin:
    trainer.step()
    began, updates = time.perf_counter(), 0
    while (spent := time.perf_counter() - began) < 0.1:
        trainer.step()
        updates += 1
    print(updates / spent, flush=True)
"""


def compare(name: str, cell: str, earlier: Path) -> str:
    if name in BUILT_IN:
        source, shape = BUILT_IN[name]
    else:
        source, shape = None, (*SHAPES[name][:5], SHAPES[name].rate)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    sides = [
        subprocess.Popen(
            [sys.executable, "-c", SIDE, repr((cell, plain, source, shape))],
            cwd=folder,
            **pipes,
        )
        for folder, plain in ((earlier, False), (ROOT, False), (ROOT, True))
    ]

    def rate(side: subprocess.Popen) -> float:
        print(file=side.stdin, flush=True)
        return float(side.stdout.readline())

    rounds = [[rate(side) for side in sides] for _ in range(ROUNDS + 1)][1:]
    for side in sides:
        side.communicate()
    now = statistics.median(tuned / before for before, tuned, _ in rounds)
    plain = statistics.median(plain / tuned for _, tuned, plain in rounds)
    return f"| {name} | {cell} | {now:.0%} | {plain:.0%} |"


def check_out(commit: str, folder: Path) -> None:
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--commit", default="7d8d373")
    names = [*SHAPES, *BUILT_IN]
    parser.add_argument("--shapes", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        check_out(options.commit, Path(folder))
        print("| Shape | Cell | Of its speed | Plain, of tuned |\n|---|---|--:|--:|")
        for name in options.shapes:
            for cell in CELLS:
                print(compare(name, cell, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
