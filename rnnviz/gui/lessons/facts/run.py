"""Facts about the run as a whole, and about what the window shows."""

import math

import numpy as np

from rnnviz.analysis.agreement import verb_accuracy
from rnnviz.analysis.traits import Has
from rnnviz.gui.lessons.facts.state import Facts, WindowState
from rnnviz.tasks.baselines import unigram_loss
from rnnviz.training.evaluation import perplexity
from rnnviz.training.history import HeldOutPoint


def _held_out(s: WindowState) -> HeldOutPoint:
    return s.frame.snapshot.curves.evaluations[-1]


def _held_out_rise(s: WindowState) -> float:
    """Going back to the best weights does not undo it."""
    curves = s.frame.snapshot.curves
    best = curves.best
    return max(e.loss for e in curves.evaluations if e.update >= best.update) - best.loss


def _unigram(s: WindowState) -> float:
    if Has.TOKENS not in s.frame.model.has:
        raise LookupError("only for tokens")
    return unigram_loss(s.frame.model.corpus)


def _columns_moved(s: WindowState) -> int:
    snapshot = s.frame.snapshot
    if snapshot.before is None:
        raise LookupError("only after a single update")
    moved = snapshot.model.matrix("U") != snapshot.before.matrix("U")
    return int(moved.any(axis=0).sum())


FACTS: Facts = {
    # The run
    "update": lambda s: s.frame.snapshot.update,
    "C": lambda s: len(s.frame.model.outputs),
    "ln_C": lambda s: math.log(len(s.frame.model.outputs)),
    "weights": lambda s: s.frame.model.architecture.size,
    "train_loss": lambda s: s.frame.snapshot.curves.train_loss,
    "held_out": lambda s: _held_out(s).loss,
    "perplexity": lambda s: perplexity(_held_out(s).loss),
    "accuracy": lambda s: _held_out(s).accuracy,
    "best_held_out": lambda s: s.frame.snapshot.curves.best.loss,
    "best_update": lambda s: s.frame.snapshot.curves.best.update,
    "held_out_rise": _held_out_rise,
    "columns_moved": _columns_moved,
    "unigram": _unigram,
    "first_norm": lambda s: s.frame.snapshot.curves.column("norm")[0],
    "peak_norm": lambda s: np.fmax.reduce(
        np.nan_to_num(s.frame.snapshot.curves.column("norm"), posinf=0)
    ),
    "verb_accuracy": lambda s: verb_accuracy(s.frame.model),
    "kept_verb_accuracy": lambda s: s.kept and verb_accuracy(s.kept.model),
    "kept_held_out": lambda s: s.kept and s.kept.curves.evaluations[-1].loss,
    "kept_accuracy": lambda s: s.kept and s.kept.curves.evaluations[-1].accuracy,
    # The window
    "view": lambda s: s.view,
    "form": lambda s: s.options.network,
    "gradient_axis": lambda s: s.options.gradient_axis,
    "vanishing_chart": lambda s: s.options.vanishing_chart,
    "scan_round": lambda s: s.options.scan_round,
    "w_scale": lambda s: s.options.w_scale,
    "inside": lambda s: s.options.inside,
    "beam": lambda s: s.options.beam,
    "memory": lambda s: s.options.memory,
    "colour_by": lambda s: s.options.colour_by,
    "surface": lambda s: s.options.surface,
    "running": lambda s: s.running,
    "rewound": lambda s: s.rewound,
    "diverged": lambda s: s.halt == "diverged",
    "overfitting": lambda s: s.halt == "overfitting",
}
