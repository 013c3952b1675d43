"""Whole updates of the cells without W, beside our GRU and the same equations in PyTorch.

    python benchmarks/linear_speed.py [--cells mingru lru] [--hidden 256]

Needs the `torch` extra. Both sides use one thread, and are timed in CPU seconds.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from shapes import SHAPES, Shape
from torch import Tensor, nn
from training_speed import Job, our_trainer, seconds_a_call, update_of, zipf_corpus

from rnnviz.text.corpus import Corpus

ROUNDS = 7
ROUND_SECONDS = 0.1
Solver = Callable[[Tensor, Tensor, Tensor], Tensor]


def loop(factors: Tensor, added: Tensor, h: Tensor) -> Tensor:
    """Every h_t = factor_t h_{t-1} + added_t."""
    states = []
    for factor, one in zip(factors, added, strict=True):
        h = torch.addcmul(one, factor, h)
        states.append(h)
    return torch.stack(states)


def scan(factors: Tensor, added: Tensor, h: Tensor) -> Tensor:
    """The same in log₂ T rounds, each of which joins every step to the one `reach` before it."""
    added = torch.cat((added[:1] + factors[:1] * h, added[1:]))
    reach = 1
    while reach < len(added):
        joined = torch.addcmul(added[reach:], factors[reach:], added[:-reach])
        added = torch.cat((added[:reach], joined))
        factors = torch.cat((factors[:reach], factors[reach:] * factors[:-reach]))
        reach *= 2
    return added


class MinGru(nn.Module):
    blocks = 2

    def __init__(self, H: int, solve: Solver, erased: int = 1) -> None:
        super().__init__()
        self.solve = solve
        self.erased = erased

    def forward(self, a: Tensor, s: Tensor | None) -> tuple[Tensor, Tensor]:
        a_z, a_n = a.chunk(2, dim=-1)
        z = a_z.sigmoid()
        states = self.solve(1 - self.erased * z, z * a_n, a.new_zeros(()) if s is None else s)
        return states, states[-1]


class Lru(nn.Module):
    blocks = 1

    def __init__(self, H: int, solve: Solver) -> None:
        super().__init__()
        self.solve = solve
        self.nu = nn.Parameter(torch.full((H // 2,), -3.0))
        self.theta = nn.Parameter(torch.full((H // 2,), -2.0))

    def forward(self, a: Tensor, h: Tensor | None) -> tuple[Tensor, Tensor]:
        factor = torch.complex(-self.nu.exp(), self.theta.exp()).exp()
        added = torch.complex(*a.chunk(2, dim=-1)) * (1 - factor.abs() ** 2).sqrt()
        start = added.new_zeros(()) if h is None else h
        states = self.solve(factor.expand(len(a), 1, -1), added, start)
        return torch.cat((states.real, states.imag), dim=-1).tanh(), states[-1]


class Delta(nn.Module):
    """Only as a loop: a scan would multiply an H × H matrix for each row of S at each step."""

    blocks = 4

    def forward(
        self, a: Tensor, state: tuple[Tensor, Tensor] | None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        q, k, v, beta = a[:, :, None].chunk(4, dim=-1)  # each vector is a row, and S is transposed
        q, k = (x * (x.square().sum(-1, keepdim=True) + 1e-12).rsqrt() for x in (q, k))
        S, key = state or (torch.zeros_like(k[0].mT @ k[0]), torch.zeros_like(k[0]))
        states = []
        for q_t, k_t, v_t, beta_t in zip(q, k, v, beta.sigmoid(), strict=True):
            S = torch.baddbmm(S, key.mT, beta_t * (v_t - key @ S))
            key = k_t
            states.append(q_t @ S)
        return torch.stack(states)[:, :, 0], (S, key)


FORMS: dict[str, Callable[[int], dict[str, nn.Module]]] = {
    "mingru": lambda H: {"loop": MinGru(H, loop), "scan": MinGru(H, scan)},
    "mingru-signed": lambda H: {"loop": MinGru(H, loop, 2), "scan": MinGru(H, scan, 2)},
    "lru": lambda H: {"loop": Lru(H, loop), "scan": Lru(H, scan)},
    "delta": lambda H: {"loop": Delta()},
}


def pytorch_update(corpus: Corpus, shape: Shape, rnn: nn.Module) -> Job:
    """U x is a look-up here too. PyTorch is even spared b_s."""
    return update_of(corpus, shape, nn.Embedding(shape.vocab, rnn.blocks * shape.hidden), rnn)


def compare(cell: str, shape: Shape) -> str:
    corpus = zipf_corpus(shape.vocab)
    forms = FORMS[cell](shape.hidden)
    jobs = {name: our_trainer(corpus, shape, name, 1).step for name in (cell, "gru")}
    jobs |= {name: pytorch_update(corpus, shape, rnn) for name, rnn in forms.items()}
    timed = partial(seconds_a_call, clock=time.thread_time, at_least=ROUND_SECONDS, rest=0)
    rounds = [{name: timed(job) for name, job in jobs.items()} for _ in range(ROUNDS)]

    def speed(name: str) -> str:
        if name not in jobs:
            return ""
        return f"{shape.batch * shape.window / statistics.median(r[name] for r in rounds):,.0f}"

    # Ratios are taken within a round, because a shared machine's speed drifts between rounds.
    to_gru = statistics.median(r["gru"] / r[cell] for r in rounds)
    to_pytorch = statistics.median(min(r[name] for name in forms) / r[cell] for r in rounds)
    return (
        f"| {cell} | {speed(cell)} | {to_gru:.1f}× | {speed('loop')} | {speed('scan')} "
        f"| {to_pytorch:.1f}× |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cells", nargs="+", choices=FORMS, default=list(FORMS))
    parser.add_argument("--hidden", type=int, default=256)
    options = parser.parse_args()
    torch.set_num_threads(1)
    print(f"NumPy {np.__version__}, PyTorch {torch.__version__}; medians of {ROUNDS} rounds\n")
    print("| Cell | Tokens/s | Against our GRU | PyTorch loop | PyTorch scan | Speed-up |")
    print("|---|--:|--:|--:|--:|--:|")
    for cell in options.cells:
        print(compare(cell, SHAPES["characters"]._replace(hidden=options.hidden)), flush=True)


if __name__ == "__main__":
    main()
