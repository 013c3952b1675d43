"""What a lesson can know about the live run. Worked out off the GUI thread, only when named."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.gui.lessons.facts import (
    answers,
    causes,
    dynamics,
    gradients,
    memory,
    numbers,
    run,
    text,
)
from rnnviz.gui.lessons.facts.state import WindowState
from rnnviz.training.settings import SPECS

_SUBJECTS = (run, text, gradients, causes, answers, numbers, dynamics, memory)
_FACTS = {name: fact for subject in _SUBJECTS for name, fact in subject.FACTS.items()}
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
