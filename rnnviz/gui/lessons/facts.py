"""What a lesson can know about the live run. Worked out off the GUI thread, only when named."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from rnnviz.analysis import cliff
from rnnviz.analysis.agreement import plural_share, plural_share_after, verb_accuracy
from rnnviz.analysis.bottleneck import gradient_at_inputs
from rnnviz.analysis.dynamics.paths import Path, settle
from rnnviz.analysis.dynamics.points import Dynamics, Point, chosen_point, find_points
from rnnviz.analysis.dynamics.system import System
from rnnviz.analysis.flow import gradient_flow
from rnnviz.analysis.forecasting import NETWORK, horizon_errors, series_of
from rnnviz.analysis.influence import Outcome, affordable_reach, influence
from rnnviz.analysis.keeping import fixed_factors
from rnnviz.analysis.lengths import score_at, state_size, trial_of
from rnnviz.analysis.linear_steps import LinearSteps
from rnnviz.analysis.lookup import sources
from rnnviz.analysis.maps import state_map
from rnnviz.analysis.mistakes import Results, held_out_results
from rnnviz.analysis.model import Model
from rnnviz.analysis.pairing import matching_step, without_patch
from rnnviz.analysis.parallel_scan import ParallelScan, parallel_scan, piece_of
from rnnviz.analysis.prediction import Candidate, predict
from rnnviz.analysis.spectrum import spectrum
from rnnviz.analysis.stretch import Standing
from rnnviz.analysis.truncation import truncation_cost
from rnnviz.analysis.update import Rehearsal
from rnnviz.analysis.walk.numbers import entry_sum
from rnnviz.errors import RnnvizError
from rnnviz.gui.engine.run import Snapshot
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.options import ViewOptions
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.slopes import paths
from rnnviz.model.output import logits, prediction
from rnnviz.tasks.baselines import unigram_loss
from rnnviz.training.evaluation import perplexity
from rnnviz.training.history import HeldOutPoint
from rnnviz.training.settings import SPECS

_LENGTHS = (1, 2, 5, 8, 10, 16, 20, 26, 40, 50, 100, 200)


@dataclass(frozen=True)
class WindowState:
    """The window at one instant."""

    frame: Frame
    t: int
    options: ViewOptions
    view: str  # the name of the view in front
    halt: str  # why training last stopped by itself, if it has not gone on since
    rewound: bool
    running: bool
    kept: Snapshot | None  # the run that was kept last

    @property
    def held_out(self) -> HeldOutPoint:
        return self.frame.snapshot.curves.evaluations[-1]

    @property
    def held_out_rise(self) -> float:
        """Going back to the best weights does not undo it."""
        curves = self.frame.snapshot.curves
        best = curves.best
        return max(e.loss for e in curves.evaluations if e.update >= best.update) - best.loss

    @property
    def columns_moved(self) -> int:
        snapshot = self.frame.snapshot
        if snapshot.before is None:
            raise LookupError("only after a single update")
        moved = snapshot.model.matrix("U") != snapshot.before.matrix("U")
        return int(moved.any(axis=0).sum())

    @property
    def hardest(self) -> int:
        return int(self.frame.trace.loss.argmax())

    @property
    def easiest(self) -> int:
        return int(np.where(self.frame.trace.scored, self.frame.trace.loss, np.inf).argmin())

    @cached_property
    def flow(self) -> Floats:
        return gradient_flow(self.frame.model).by_distance

    @cached_property
    def next_token(self) -> Candidate:
        return predict(self.frame.model, self.options.prefix, 1).predictions[0]

    @cached_property
    def entry(self) -> Any:
        return entry_sum(self.frame.model, self.frame.passage, self.t, *self.options.walk_entry)

    @cached_property
    def update(self) -> Rehearsal:
        snapshot = self.frame.snapshot
        if snapshot.checkpoint is None:
            raise LookupError("only while paused")
        return Rehearsal(self.frame.model, self.frame.passage, snapshot.checkpoint)

    @cached_property
    def influences(self) -> Floats:
        model = self.frame.model
        question = Outcome.at(model, self.frame.passage, self.t)
        return influence(model, question, reach=affordable_reach(model))

    @cached_property
    def results(self) -> Results:
        return held_out_results(self.frame.model)

    @property
    def kept_model(self) -> Model:
        if self.kept is None:
            raise LookupError("no run is kept")
        return self.kept.model

    @cached_property
    def kept_results(self) -> Results:
        return held_out_results(self.kept_model)

    @cached_property
    def scan(self) -> ParallelScan:
        chain = self.frame.chain
        return parallel_scan(chain, piece_of(chain, self.frame.own_step(self.t)), unit=0)

    @cached_property
    def source(self) -> tuple[int, float]:
        """The step that wrote the largest share of the selected step's answer, and that share."""
        t = self.frame.own_step(self.t)
        shares = sources(self.frame.chain, range(t, t + 1)).shares[0]
        return self.frame.chain_steps[int(np.nanargmax(shares))], float(np.nanmax(shares))

    @property
    def first_share(self) -> float:
        sizes = self.frame.gradients(self.frame.carried_term)[self.t]
        return float(sizes[0] / sizes[self.t])

    @property
    def factors(self) -> Floats:
        """Each unit's A at each step of the inspected text, where that is one number."""
        steps = np.arange(len(self.frame.chain_steps))
        linear = LinearSteps(self.frame.chain)
        if not paths(self.frame.model.cell).unit_by_unit:
            raise LookupError("its units act on each other")
        return linear.times_A(np.ones((len(steps), *linear.shape)), steps, 0 * steps)

    def score_at(self, length: int, kept: bool) -> float:
        return score_at(self.kept_model if kept else self.frame.model, length)

    @property
    def attention(self) -> Floats:
        if self.frame.trace.attention is None:
            raise LookupError("no attention")
        if self.t < self.frame.passage.source:
            raise LookupError("only the decoder attends")
        weights: Floats = self.frame.trace.attention[self.t - self.frame.passage.source]
        return weights

    def attended(self, rank: int) -> tuple[float, float]:
        """The score and the share of the step that gets the most attention, or the next most."""
        k = np.argsort(-self.attention)[rank]
        attention = self.frame.record.attention
        assert attention is not None
        return attention.scores[0, self.t - self.frame.passage.source, k], self.attention[k]

    def at_inputs(self, through_attention: bool = True) -> Floats:
        return gradient_at_inputs(self.frame.model, self.frame.passage, self.t, through_attention)

    @property
    def twin_gap(self) -> float:
        """The largest difference in attention between two steps that read the same token."""
        tokens = self.frame.passage.inputs[: self.frame.passage.source]
        first_places = [tokens.index(token) for token in tokens]
        return float(np.abs(self.attention - self.attention[first_places]).max())

    def best_translation(self, width: int) -> float:
        """Its probability."""
        passage = self.frame.passage
        if not passage.source:
            raise LookupError("only for a translator")
        beams = self.frame.model.beams(passage.inputs[: passage.source], width)
        return math.exp(beams[-1][0].score)

    @property
    def sentence(self) -> str:
        """Without its final stop, which a student may or may not type."""
        model = self.frame.model
        tokens = [x for x in self.frame.passage.inputs if x != model.tokenizer.boundary]
        return model.tokenizer.join(tokens).strip(" .!。！")

    @cached_property
    def pinned_guesses(self) -> list[str]:
        model = without_patch(self.frame.model)
        features = model.record_of(model.passage(self.options.pinned)).all_features[:, 0]
        return model.outputs.decode(logits(model.weights, features).argmax(axis=1))

    @property
    def line_verdict(self) -> float:
        """How closely the map's main axis follows the choice between two labels."""
        found = state_map(self.frame.model)
        if found.guesses is None:
            raise LookupError("an encoder predicts nothing")
        along = found.points[:, found.projection.shares.argmax()]
        return float(abs(np.corrcoef(along, found.guesses)[0, 1]))

    @cached_property
    def pinned_state(self) -> Floats:
        """What the head reads of the pinned sentence, at the selected step."""
        model = without_patch(self.frame.model)
        pinned = model.passage(self.options.pinned)
        step = matching_step(self.frame.passage, self.t, pinned)
        if step is None or step < pinned.source:
            raise LookupError("the pinned sentence has no output at this step")
        state: Floats = model.record_of(pinned).all_features[step, 0]
        return state

    @cached_property
    def dynamics(self) -> Dynamics:
        return find_points(System.of(self.frame.model, self.options.hold))

    @property
    def point(self) -> Point:
        if (point := chosen_point(self.dynamics, self.options.point)) is None:
            raise LookupError("no point was found")
        return point

    @cached_property
    def path(self) -> Path:
        system = System.of(self.frame.model, self.options.hold)
        if self.options.let_go is None or len(self.options.let_go) != system.size:
            raise LookupError("no state was let go")
        return settle(system, np.array(self.options.let_go), self.dynamics)

    @cached_property
    def standing(self) -> Standing:
        return Standing.of(self.frame.model)

    @property
    def shown_numbers(self) -> tuple[Floats, Floats]:
        """The first column's targets at the steps on show, and the outputs, in its own units."""
        steps = self.frame.passage.numbers
        outputs = self.frame.trace.prediction
        if steps is None or outputs is None:
            raise LookupError("no numbers")
        return steps.wanted[steps.scored, 0], steps.in_own_units(outputs)[steps.scored, 0]

    @property
    def highest_trained(self) -> float:
        numbers = series_of(self.frame.model)
        return float(np.nanmax(numbers.table.values[: numbers.split, 0]))

    @property
    def rival_probability(self) -> float:
        model = self.frame.model
        rival = without_patch(model).passage(self.options.pinned).targets[self.t]
        probabilities = prediction(model.weights, self.frame.record.all_features[self.t, 0])
        return float(probabilities[model.outputs.tokens.index(rival)])

    def descent(self, clip: float | None) -> Floats:
        return cliff.descend(self.options.cliff_start or cliff.START, clip)

    def truncation_error(self, limit: int) -> float:
        return float(truncation_cost(self.frame.model).error.take(limit, mode="clip"))

    def flow_ratio(self, distance: int) -> float:
        return float(self.flow[distance] / self.flow[0])


_FACTS: dict[str, Callable[[WindowState], Any]] = {
    # The run
    "update": lambda s: s.frame.snapshot.update,
    "C": lambda s: len(s.frame.model.outputs),
    "ln_C": lambda s: math.log(len(s.frame.model.outputs)),
    "weights": lambda s: s.frame.model.architecture.size,
    "train_loss": lambda s: s.frame.snapshot.curves.train_loss,
    "held_out": lambda s: s.held_out.loss,
    "perplexity": lambda s: perplexity(s.held_out.loss),
    "accuracy": lambda s: s.held_out.accuracy,
    "best_held_out": lambda s: s.frame.snapshot.curves.best.loss,
    "best_update": lambda s: s.frame.snapshot.curves.best.update,
    "held_out_rise": lambda s: s.held_out_rise,
    "columns_moved": lambda s: s.columns_moved,
    "unigram": lambda s: unigram_loss(s.frame.model.corpus),
    "first_norm": lambda s: s.frame.snapshot.curves.column("norm")[0],
    "peak_norm": lambda s: np.fmax.reduce(
        np.nan_to_num(s.frame.snapshot.curves.column("norm"), posinf=0)
    ),
    "verb_accuracy": lambda s: verb_accuracy(s.frame.model),
    "kept_verb_accuracy": lambda s: s.kept and verb_accuracy(s.kept.model),
    "kept_held_out": lambda s: s.kept and s.kept.curves.evaluations[-1].loss,
    "kept_accuracy": lambda s: s.kept and s.kept.curves.evaluations[-1].accuracy,
    # The inspected text, and its selected step
    "sentence": lambda s: s.sentence,
    "steps": lambda s: len(s.frame.passage),
    "t": lambda s: s.t,
    "input": lambda s: s.frame.passage.inputs[s.t],
    "target": lambda s: s.frame.passage.targets[s.t],
    "guess": lambda s: s.frame.trace.guesses[s.t],
    "probability": lambda s: s.frame.trace.target_probability[s.t],
    "error": lambda s: s.frame.trace.target_probability[s.t] - 1,
    "loss": lambda s: s.frame.trace.loss[s.t],
    "mean_loss": lambda s: s.frame.trace.loss[s.frame.trace.scored].mean(),
    "hardest": lambda s: s.frame.passage.targets[s.hardest],
    "hardest_step": lambda s: s.hardest,
    "hardest_loss": lambda s: s.frame.trace.loss[s.hardest],
    "easiest": lambda s: s.frame.passage.targets[s.easiest],
    "easiest_loss": lambda s: s.frame.trace.loss[s.easiest],
    "gradient_here": lambda s: s.frame.trace.grad_state[s.t, s.t],
    "gradient_first": lambda s: s.frame.trace.grad_state[s.t, 0],
    "gradient_next": lambda s: max(row.grad_state[s.t, s.t + 1] for row in s.frame.traces),
    "previous_guess": lambda s: s.frame.trace.guesses[: s.t][-1],
    "previous_target": lambda s: s.frame.passage.targets[: s.t][-1],
    "prefix": lambda s: s.options.prefix.strip().lower(),
    "next_token": lambda s: s.next_token.token,
    "next_plural": lambda s: plural_share_after(s.frame.model, s.options.prefix),
    "next_probability": lambda s: s.next_token.probability,
    "keep_gate": lambda s: s.frame.trace.signals[s.frame.model.cell.keep_gate].mean(),
    # Tasks with answers
    "bayes": lambda s: s.frame.model.task.accuracy_baselines()["naive Bayes"],
    "verdict": lambda s: s.frame.trace.guesses[-1],
    "pinned_verdict": lambda s: s.pinned_guesses[-1],
    "first_guess": lambda s: s.frame.trace.guesses[0],
    "pinned_first_guess": lambda s: s.pinned_guesses[0],
    "exact": lambda s: s.results.all_right.mean(),
    "exact_shortest": lambda s: s.results.by_length()[1][0],
    "exact_longest": lambda s: s.results.by_length()[1][-1],
    "kept_exact": lambda s: s.kept_results.all_right.mean(),
    "kept_exact_shortest": lambda s: s.kept_results.by_length()[1][0],
    "attended_step": lambda s: s.attention.argmax(),
    "attended_share": lambda s: s.attention.max(),
    "attended_score": lambda s: s.attended(0)[0],
    "second_score": lambda s: s.attended(1)[0],
    "second_share": lambda s: s.attended(1)[1],
    "encoder_flow": lambda s: s.at_inputs()[0] / s.at_inputs()[-1],
    "shortcut": lambda s: s.at_inputs()[0] / s.at_inputs(through_attention=False)[0],
    "twin_gap": lambda s: s.twin_gap,
    "greedy_probability": lambda s: s.best_translation(1),
    "beam_probability": lambda s: s.best_translation(s.options.beam),
    # Kinds of memory
    **{f"score_at_{n}": partial(WindowState.score_at, length=n, kept=False) for n in _LENGTHS},
    **{f"kept_score_at_{n}": partial(WindowState.score_at, length=n, kept=True) for n in _LENGTHS},
    "chance": lambda s: trial_of(s.frame.model).chance,
    "state_size": lambda s: state_size(s.frame.model),
    "kept_state_size": lambda s: state_size(s.kept_model),
    "first_share": lambda s: s.first_share,
    "step_factor": lambda s: s.first_share ** (1 / s.t) if s.t else None,
    "lowest_factor": lambda s: s.factors.min(),
    "highest_factor": lambda s: s.factors.max(),
    "largest_lambda": lambda s: np.abs(fixed_factors(s.frame.chain))[0],
    "scan_steps": lambda s: len(s.scan.steps),
    "scan_rounds": lambda s: s.scan.rounds,
    "scan_difference": lambda s: s.scan.difference,
    "source_step": lambda s: s.source[0],
    "source_token": lambda s: s.frame.passage.inputs[s.source[0]],
    "source_share": lambda s: s.source[1],
    # Numbers
    "rmse": lambda s: s.standing.rmse[NETWORK],
    "naive_rmse": lambda s: s.standing.rmse["naive"],
    "linear_rmse": lambda s: s.standing.rmse["linear"],
    "copying": lambda s: s.standing.copying is not None,
    "horizon_rmse": lambda s: horizon_errors(s.frame.model, s.options.horizon).rmse[NETWORK][-1],
    "highest_trained": lambda s: s.highest_trained,
    "stretch": lambda s: s.frame.stretch and s.frame.stretch.first,
    "stretch_real": lambda s: s.shown_numbers[0].mean(),
    "stretch_output": lambda s: s.shown_numbers[1].mean(),
    "stretch_miss": lambda s: np.abs(np.subtract(*s.shown_numbers)).mean(),
    "changes": lambda s: s.options.changes,
    "horizon": lambda s: s.options.horizon,
    # Causes
    "plural": lambda s: plural_share(s.frame.model, s.frame.record.all_features[s.t, 0]),
    "cause": lambda s: s.frame.passage.inputs[np.nanargmax(s.influences)],
    "cause_influence": lambda s: np.nanmax(s.influences),
    "pinned_guess": lambda s: s.frame.model.outputs.tokens[
        logits(s.frame.model.weights, s.pinned_state).argmax()
    ],
    "rival_probability": lambda s: s.rival_probability,
    "distance": lambda s: np.linalg.norm(s.pinned_state - s.frame.record.all_features[s.t, 0]),
    "silenced": lambda s: len(s.frame.model.intervention.clamps),
    "line_share": lambda s: state_map(s.frame.model).projection.shares.max(),
    "line_verdict": lambda s: s.line_verdict,
    "map_share": lambda s: state_map(s.frame.model).projection.shares.sum(),
    # Fixed points, and the one that is selected
    "stable_points": lambda s: len(s.dynamics.of_kind("stable")),
    "saddles": lambda s: len(s.dynamics.of_kind("saddle")),
    "slow_points": lambda s: len(s.dynamics.slow),
    "point_kind": lambda s: s.point.kind,
    "point_radius": lambda s: s.point.radius,
    "point_unstable": lambda s: s.point.unstable,
    "point_memory": lambda s: max(s.point.memory[s.point.unstable :]),
    "let_go": lambda s: s.options.let_go is not None,
    "path_steps": lambda s: len(s.path.states) - 1,
    "path_end": lambda s: s.path.end.kind if s.path.end else "",
    # One update on the inspected text, and the cliff
    "norm": lambda s: s.update.norm,
    "clip_factor": lambda s: s.update.scale,
    "total_loss": lambda s: s.frame.trace.loss.sum(),
    "loss_after": lambda s: s.update.losses_with(s.update.after).sum(),
    "loss_unclipped": lambda s: s.update.losses_with(s.update.unclipped).sum(),
    "cliff_norm": lambda s: s.descent(None)[:, 3].max(),
    "cliff_clipped": lambda s: s.descent(cliff.CLIP)[-1, 2],
    "cliff_unclipped": lambda s: s.descent(None)[-1, 2],
    # Gradients over held-out text
    **{f"flow_{n}": partial(WindowState.flow_ratio, distance=n) for n in (5, 10, 30, 50)},
    "spectral_radius": lambda s: _largest(
        block.radius for block in spectrum(s.frame.model.weights)
    ),
    "singular_value": lambda s: _largest(
        b.largest_singular for b in spectrum(s.frame.model.weights)
    ),
    "truncation_error": lambda s: s.truncation_error(s.frame.reach),
    "truncation_error_1": lambda s: s.truncation_error(1),
    # The step-through
    "stage": lambda s: s.options.walk_stage and s.options.walk_stage[0],
    "stage_step": lambda s: s.options.walk_stage and s.options.walk_stage[1],
    "matrix": lambda s: s.options.walk_entry[0],
    "first_term": lambda s: s.entry.terms[0],
    "last_term": lambda s: s.entry.terms[s.t],
    "nonzero_terms": lambda s: np.count_nonzero(s.entry.terms),
    "sum_of_terms": lambda s: s.entry.total,
    "finite_difference": lambda s: s.entry.finite_difference,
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
NAMES = (*_FACTS, *SPECS)


def gather(scene: WindowState, names: Iterable[str]) -> dict[str, Any]:
    """None stands for a fact that this run does not have, such as a kept run's before any is."""
    facts: dict[str, Any] = {}
    for name in names:
        try:
            with np.errstate(all="ignore"):
                if name in SPECS:
                    value = getattr(scene.frame.model.settings, name)
                else:
                    value = _FACTS[name](scene)
        except (LookupError, TypeError, ValueError, AssertionError, RnnvizError):
            value = None
        facts[name] = value.item() if isinstance(value, np.generic) else value
    return facts


def _largest(values: Iterable[float]) -> float:
    """NaN if there are none, as for a cell without W."""
    return max(values, default=np.nan)
