"""What is declared about a setting, and how a value for it is checked."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message


@dataclass(frozen=True)
class Spec:
    group: str  # text, model or training
    label: str
    help: str
    kind: type = int
    low: float = 0
    high: float = math.inf
    options: Mapping[str, str] = field(default_factory=dict)  # value → label
    optional: bool = False  # None means off, or automatic
    live: bool = False  # may change in mid-run
    advanced: bool = False
    path: bool = False
    formerly: Any = None  # the value for run files that were saved before this setting existed


def parsed(spec: Spec, value: Any) -> Any:
    label = Message(spec.label)
    off_words = ("",) if spec.kind is str else ("", "off", "none")
    if spec.optional and (value is None or str(value).strip().lower() in off_words):
        return None
    if spec.kind is bool:
        if str(value).lower() not in ("true", "false"):
            raise RnnvizError(
                "{label} must be true or false, not {value}.", label=label, value=value
            )
        return str(value).lower() == "true"
    if spec.kind is str:
        if spec.options and str(value) not in spec.options:
            raise RnnvizError(
                "{label} must be one of {options}, not {value}.",
                label=label,
                options=", ".join(spec.options),
                value=value,
            )
        return str(value)
    return _number(spec, value)


def _number(spec: Spec, value: Any) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if spec.low <= number <= spec.high and (spec.kind is float or number.is_integer()):
        return number if spec.kind is float else int(number)
    details = {"label": Message(spec.label), "value": value, "low": spec.low, "high": spec.high}
    if spec.kind is int:
        raise RnnvizError(
            "{label} must be a whole number from {low:,} to {high:,}, not {value}.", **details
        )
    raise RnnvizError("{label} must be a number from {low:g} to {high:g}, not {value}.", **details)
