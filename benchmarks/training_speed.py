"""Whole updates (forward, backward, clip, update) beside PyTorch, as a Markdown table.

    python benchmarks/training_speed.py [--threads 1 2] [--shapes words] [--cells lstm] [--layers 2]

Needs the `torch` extra. On a busy machine, add `--threads 1 --cpu-time`.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from shapes import CELLS, SHAPES, Shape
from threadpoolctl import threadpool_limits
from torch import nn

from rnnviz.text.corpus import Corpus
from rnnviz.text.tokens.vocabulary import Vocabulary
from rnnviz.training.recipe import read_corpus
from rnnviz.training.settings import Settings
from rnnviz.training.trainer import Trainer

Job = Callable[[], object]
ROUNDS = 15
ROUND_SECONDS = 0.1
SPIN_SECONDS = 0.25  # a library's idle threads spin for a while, which would slow the other side
MATRIX = 1024
CLIP = 5.0


def zipf_corpus(vocab: int) -> Corpus:
    """Random tokens, the n-th commonest 1/n as frequent as the first, as in real text."""
    frequencies = 1 / np.arange(1, vocab + 1)
    ids = np.random.default_rng(0).choice(vocab, 500_000, p=frequencies / frequencies.sum())
    model = read_corpus("recall", {})
    vocabulary = Vocabulary((*model.vocabulary.tokens[:2], *map(str, range(2, vocab))))
    ids = ids.astype(np.int32)
    return replace(model, vocabulary=vocabulary, train=ids, valid=ids[:100], lag=None)


def our_trainer(corpus: Corpus, shape: Shape, cell: str, threads: int) -> Trainer:
    settings = Settings(
        cell=cell,
        hidden=shape.hidden,
        layers=shape.layers,
        batch=shape.batch,
        window=shape.window,
        optimizer=shape.optimizer,
        lr=shape.rate,
        clip=CLIP,
        dropout=0,
        threads=threads,
    )
    trainer = Trainer(corpus, settings)
    trainer.evaluation_interval = sys.maxsize  # PyTorch's side scores no held-out text either
    return trainer


def pytorch_update(corpus: Corpus, shape: Shape, cell: str) -> Job:
    torch.manual_seed(0)
    H = shape.hidden
    rnn = {"tanh": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}[cell](H, H, shape.layers)
    return update_of(corpus, shape, nn.Embedding(shape.vocab, H), rnn)


def update_of(corpus: Corpus, shape: Shape, embedding: nn.Module, rnn: nn.Module) -> Job:
    C, H, B, T = shape[:4]
    decoder = nn.Linear(H, C)
    parameters = [*embedding.parameters(), *rnn.parameters(), *decoder.parameters()]
    kind = torch.optim.Adam if shape.optimizer == "adam" else torch.optim.SGD
    optimizer = kind(parameters, lr=shape.rate, fused=True)
    text = torch.tensor(corpus.train[: len(corpus.train) // B * B]).long()
    text = text.view(B, -1).T.contiguous()
    at = 0
    state = None

    def update() -> float:
        nonlocal at, state
        optimizer.zero_grad()
        s, state = rnn(embedding(text[at : at + T]), state)
        targets = text[at + 1 : at + T + 1].view(-1)
        loss = nn.functional.cross_entropy(decoder(s).view(-1, C), targets)
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, CLIP)
        optimizer.step()
        state = state.detach() if torch.is_tensor(state) else [part.detach() for part in state]
        at = (at + T) % (len(text) - T - 1)
        return loss.item()

    return update


def seconds_a_call(job: Job, clock: Callable[[], float], at_least: float, rest: float) -> float:
    time.sleep(rest)
    job()  # the other side's turn has emptied the caches
    began = clock()
    calls = 0
    while (spent := clock() - began) < at_least:
        job()
        calls += 1
    return spent / calls


def compare(name: str, cell: str, layers: int, threads: int, clock: Callable[[], float]) -> str:
    shape = SHAPES[name]._replace(layers=layers)
    corpus = zipf_corpus(shape.vocab)
    trainer = our_trainer(corpus, shape, cell, threads)
    a, b, out = np.random.default_rng(0).random((3, MATRIX, MATRIX), np.float32)
    jobs = (
        (lambda: np.matmul(a, b, out), 0.01),
        (trainer.step, ROUND_SECONDS),
        (pytorch_update(corpus, shape, cell), ROUND_SECONDS),
    )
    rest = SPIN_SECONDS if threads > 1 else 0
    rounds = [
        [seconds_a_call(job, clock, seconds, rest) for job, seconds in jobs]
        for _ in range(ROUNDS + 1)
    ]
    del rounds[0]  # a warm-up
    product, ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    # Ratios are taken within a round, because a shared machine's speed drifts between rounds.
    speed_up = statistics.median(slow / quick for _, quick, slow in rounds)
    in_products = statistics.median(update / one for one, update, _ in rounds)

    # W and V each take part in one product forward and two backward. U x is a look-up.
    tokens = shape.batch * shape.window
    peak = 2 * MATRIX**3 / product
    share = 6 * trainer.weights.matrices.size * tokens / (2 * MATRIX**3 * in_products)
    factor = shape.targets[CELLS.index(cell)] if layers == 1 else 1
    target = f"{factor}×" if threads == 1 else ""
    return (
        f"| {name} | {cell} | {threads} | {tokens / ours:,.0f} | {tokens / theirs:,.0f} "
        f"| {speed_up:.2f}× | {target} | {share:.0%} of {peak / 1e9:.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--cells", nargs="+", choices=CELLS, default=CELLS)
    parser.add_argument("--layers", type=int, default=1)
    parser.add_argument("--cpu-time", action="store_true", help="instead of the wall clock")
    options = parser.parse_args()
    clock = time.thread_time if options.cpu_time else time.perf_counter

    print(f"NumPy {np.__version__}, PyTorch {torch.__version__}; medians of {ROUNDS} rounds\n")
    print(
        "| Shape | Cell | Threads | rnnviz, tokens/s | PyTorch, tokens/s | Speed-up | Target "
        "| Share of the matrix-product rate, GFLOP/s |\n|---|---|--:|--:|--:|--:|--:|--:|"
    )
    for threads in options.threads:
        torch.set_num_threads(threads)
        threadpool_limits(threads)
        for name in options.shapes:
            for cell in options.cells:
                print(compare(name, cell, options.layers, threads, clock), flush=True)


if __name__ == "__main__":
    main()
