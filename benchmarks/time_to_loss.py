"""How soon the defaults reach the held-out loss that plain PyTorch has after 300 updates.

    python benchmarks/time_to_loss.py [--corpora FOLDER] [--cells lstm] [--seeds 3]

Needs the `torch` extra. The corpora come from the catalogue, or from a folder that holds its
files. Times are CPU seconds on one thread, without evaluation on either side.
"""

import argparse
import math
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import torch
from presets import corpus_files
from shapes import CELLS
from torch import nn

from rnnviz.tasks.spans import quick_spans
from rnnviz.text.corpus import Corpus
from rnnviz.training.recipe import read_corpus, settings_for
from rnnviz.training.settings import Settings
from rnnviz.training.trainer import Trainer

CASES = [
    ("stories", "word"),
    ("alice", "word"),
    ("time-machine", "word"),
    ("alice", "char"),
    ("shakespeare", "char"),
    ("names", "char"),
]
UPDATES = 300
GIVE_UP = 1200  # updates
EVERY = 10  # updates between our evaluations
PLAIN_RATE = 0.005
RATES = (0.0025, 0.005, 0.01)


def load(name: str, tokens: str, folder: Path | None) -> Corpus:
    source = corpus_files(name, folder)["train"]
    return read_corpus(source, {"tokens": tokens, "vocab": Settings.vocab})


def pytorch(corpus: Corpus, cell: str, rate: float, seed: int) -> tuple[float, float]:
    """PyTorch's held-out loss after UPDATES, and the seconds taken, at our default size."""
    torch.manual_seed(seed)
    C, H, B, T = len(corpus.vocabulary), Settings.hidden, Settings.batch, Settings.window
    rnn = {"tanh": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}[cell](H, H)
    model = nn.ModuleList((nn.Embedding(C, H), rnn, nn.Dropout(Settings.dropout), nn.Linear(H, C)))
    embedding, _, dropout, decoder = model
    optimizer = torch.optim.Adam(model.parameters(), lr=rate, fused=True)
    text = torch.tensor(corpus.train).long()
    length = len(corpus.train) - 1
    at = torch.arange(B) * length // B + torch.arange(T)[:, None]
    state = None
    began = time.process_time()
    for _ in range(UPDATES):
        optimizer.zero_grad()
        s, state = rnn(embedding(text[at]), state)
        z = decoder(dropout(s))
        nn.functional.cross_entropy(z.view(-1, C), text[at + 1].view(-1)).backward()
        nn.utils.clip_grad_norm_(model.parameters(), Settings.clip)
        optimizer.step()
        state = tuple(part.detach() for part in state) if cell == "lstm" else state.detach()
        at = (at + T) % length
    seconds = time.process_time() - began
    losses = []
    with torch.no_grad():  # the same stretches as our own learning curve's
        for group in quick_spans(corpus.valid, Settings()).groups():
            state = None
            for batch in group:
                s, state = rnn(embedding(torch.tensor(batch.inputs).long()), state)
                y = torch.tensor(batch.targets).long()
                each = nn.functional.cross_entropy(decoder(s).mT, y, reduction="none").numpy()
                losses.append(each.ravel() if batch.scored is None else each[batch.scored])
    return float(np.concatenate(losses).mean()), seconds


def ours(corpus: Corpus, goal: float, **choices: object) -> list[tuple[int, float, float]]:
    """Updates, seconds and held-out loss, until that reaches `goal`."""
    trainer = Trainer(corpus, settings_for(corpus, Settings(), choices))
    trainer.evaluation_interval = sys.maxsize
    trainer._early_evaluations = set()
    curve = [(0, 0.0, math.inf)]
    while curve[-1][2] > goal and trainer.update < GIVE_UP:
        began = time.process_time()
        for _ in range(EVERY):
            trainer.step()
        seconds = curve[-1][1] + time.process_time() - began
        trainer.evaluate_now()
        curve.append((trainer.update, seconds, trainer.history.evaluations[-1].loss))
    return curve


def one_seed(corpus: Corpus, cell: str, seed: int) -> list[float]:
    """For the plain rate and then the best: PyTorch's loss, our updates, and how much sooner."""
    theirs = {rate: pytorch(corpus, cell, rate, seed) for rate in RATES}
    losses, times = zip(*theirs.values(), strict=True)
    best = min(losses)
    seconds = statistics.median(times)
    curve = ours(corpus, best, cell=cell, seed=seed)
    found = []
    for goal in (theirs[PLAIN_RATE][0], best):
        never = (math.inf, math.inf, math.inf)
        updates, spent, _ = next((point for point in curve if point[2] <= goal), never)
        found += [goal, updates, seconds / spent]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--corpora", type=Path, metavar="FOLDER")
    parser.add_argument("--cells", nargs="+", choices=CELLS, default=CELLS)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(1)
    print(
        "| Corpus | Cell | PyTorch's loss | Our updates | Sooner | At its best rate | Our updates "
        "| Sooner |\n|---|---|--:|--:|--:|--:|--:|--:|"
    )
    for name, tokens in CASES:
        corpus = load(name, tokens, options.corpora)
        for cell in options.cells:
            seeds = [one_seed(corpus, cell, seed) for seed in range(options.seeds)]
            medians = map(statistics.median, zip(*seeds, strict=True))
            cells = "{:.3f} | {:.0f} | {:.1f}× | {:.3f} | {:.0f} | {:.1f}×".format(*medians)
            print(f"| {name}, {tokens} | {cell} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
