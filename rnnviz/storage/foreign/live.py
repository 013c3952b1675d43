"""Checks that a live nn.Module computes what rnnviz has made of its weights.

A scaled embedding, an activation or a norm without parameters leaves no trace in the weights,
so the module's own forward pass is run on a few tokens.
"""

import copy
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import torch

from rnnviz.analysis.model import Model
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.weights import Weights

_LENGTHS = (3, 48)  # a short text has little rounding, and a long one reaches more states
_SMALLEST_PROBABILITY = 1e-12  # below it, rounding says more than the model does
_TOLERANCE = 1e-4  # on ln p, besides what rounding explains
_ROUNDING = 2**-23  # of float32
_GPU_ROUNDING = 2**-13  # a GPU may multiply float32 numbers with far fewer bits
_HARMLESS = (torch.nn.Dropout, torch.nn.Identity, torch.nn.Softmax, torch.nn.LogSoftmax)


def check_forward_pass(module: Any, model: Model) -> None:
    """Refuses the module unless some usual way of calling it gives the model's probabilities."""
    if type(module).forward is torch.nn.Module.forward:  # a container, such as a ModuleDict
        _check_parts(module)
        return
    if next(module.parameters()).element_size() < 4:  # its rounding would hide a difference
        module = copy.deepcopy(module).float()
    rng = np.random.default_rng(0)
    for length in _LENGTHS:
        tokens = rng.integers(len(model.vocabulary), size=length - 1)
        _compare(module, model, np.r_[model.vocabulary.boundary, tokens])


def _compare(module: Any, model: Model, ids: Ints) -> None:
    ours = _predictions(model, ids)
    # Large weights amplify rounding from step to step, so measure how much these do.
    rounding = _ROUNDING if next(module.parameters()).is_cpu else _GPU_ROUNDING
    drift = np.abs(_predictions(_jittered(model, rounding), ids) - ours).max(axis=1, keepdims=True)
    tolerance = _TOLERANCE + 100 * np.maximum.accumulate(drift)
    failures: list[Exception] = []
    answered = False
    # A text that is taken for a batch gives other numbers, so every way has to be tried.
    with _evaluating(module):
        for call, inputs, state in _ways_to_call(module, model, ids):
            try:
                # The copy is shallow, and takes any state that the module keeps between calls.
                scores = call(copy.copy(module), inputs, state).reshape(-1, ours.shape[1])
            except Exception as error:  # the user's code, called in a way that it may not expect
                failures.append(error)
                continue
            answered = True
            theirs = _log_probabilities(scores.double().cpu().numpy())
            steps = len(theirs)  # some give the last step alone
            if (
                steps in (1, len(ids))
                and (np.abs(theirs - ours[-steps:]) < tolerance[-steps:]).all()
            ):
                return
    if answered:
        raise RnnvizError(
            "The forward pass of {name} gives other probabilities than its weights alone do. It "
            "does something that rnnviz has no place for, such as scaling the embedding, or "
            "applying an activation or a norm.",
            name=type(module).__name__,
        )
    raise RnnvizError(
        "The forward pass of {name} could not be run on token ids, so it could not be checked "
        "({cause}). If it is only an embedding, a recurrent layer and a linear output, import "
        "model.state_dict() instead.",
        name=type(module).__name__,
        cause=str(failures[0]).partition("\n")[0],
    ) from failures[0]


def _check_parts(container: Any) -> None:
    """With no forward pass to run, a layer without weights is the only sign of something more."""
    for name, part in container.named_modules():
        if not ([*part.parameters()] or [*part.children()] or isinstance(part, _HARMLESS)):
            raise RnnvizError(
                "rnnviz has no place for the layer {name} ({kind}), which would change the "
                "probabilities.",
                name=name,
                kind=type(part).__name__,
            )


def _predictions(model: Model, ids: Ints) -> Floats:
    """ln p after each of the ids, of which the first is the boundary."""
    generator = model.generator([])
    logits = [generator.z[0]]
    for token in ids[1:]:
        generator.advance(np.array([0]), np.array([token]))
        logits.append(generator.z[0])
    return _log_probabilities(np.array(logits))


def _jittered(model: Model, share: float) -> Model:
    """A copy with each weight changed at random by about that share of itself."""
    rng = np.random.default_rng(0)
    weights = Weights.zeros(model.architecture, np.float64)
    for name, values in model.stored.named.items():
        weights.named[name][:] = values * rng.normal(1, share, values.shape)
    return replace(model, stored=weights)


def _log_probabilities(scores: Floats) -> Floats:
    """Of each row, whether it holds logits, log-probabilities or probabilities."""
    with np.errstate(all="ignore"):
        if not (scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1)):
            scores = np.exp(scores - scores.max(axis=1, keepdims=True))
        probabilities = scores / scores.sum(axis=1, keepdims=True)
        logs: Floats = np.log(np.maximum(probabilities, _SMALLEST_PROBABILITY))
    return logs


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    """Turns dropout off, and leaves each part in the mode that it was in."""
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for part, training in modes:
            part.training = training


def _ways_to_call(module: Any, model: Model, ids: Ints) -> Iterator[tuple[Any, Any, Any]]:
    """A function that calls the module, its input, and the arguments that follow the input."""
    weight = next(module.parameters())
    settings = model.settings
    tokens = torch.as_tensor(ids, device=weight.device)
    encodings = [tokens]
    if settings.embedding is None:
        encodings.append(torch.nn.functional.one_hot(tokens, len(model.vocabulary)).to(weight))
    zeros = weight.new_zeros(settings.layers, 1, settings.hidden)
    states = [None, zeros, (zeros, zeros), zeros[0], (zeros[0], zeros[0])]
    arguments = [(), *((state,) for state in states)]
    names = list(inspect.signature(module.forward).parameters)
    if len(names) > 1 and "len" in names[1]:
        arguments.insert(0, (torch.tensor([len(ids)]),))  # forward(x, lengths)
    for x, rest in product(encodings, arguments):
        yield _whole_text, x[:, None], rest  # (T, 1)
        yield _whole_text, x[None], rest  # (1, T)
        yield _whole_text, x, rest  # (T,)
        yield _step_by_step, x[:, None], rest  # (1,) at each step
        yield _step_by_step, x[:, None, None], rest  # (1, 1) at each step


def _whole_text(module: Any, inputs: Any, rest: tuple[Any, ...]) -> Any:
    output = module(inputs, *rest)
    if isinstance(output, Mapping):
        return output["logits"]
    return output[0] if isinstance(output, tuple | list) else output


def _step_by_step(module: Any, inputs: Any, state: Any) -> Any:
    steps = []
    for x in inputs:
        scores, *state = module(x, *state)
        steps.append(scores)
    return torch.stack(steps)
