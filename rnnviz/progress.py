"""How a long job reports its progress and is cancelled."""

from collections.abc import Callable

# Called often with the share done, 0 to 1. It raises CancelledError to stop the job.
Progress = Callable[[float], None]


def no_progress(share: float) -> None:
    """The default for callers that neither watch nor cancel."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Reports one stage of a job as the stretch from `start` to `end` of the whole."""
    return lambda share: progress(min(end, start + (end - start) * share))
