"""Progress bars on standard error."""

import contextlib
import shutil
import sys
from collections.abc import Callable, Iterator
from typing import Any

from rnnviz.i18n import tr
from rnnviz.progress import Progress
from rnnviz.streams import write_status

_KNOWN_END = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}  {desc}"
_OPEN_END = "{elapsed}  {desc}"
_LOG_INTERVAL = 5.0  # seconds between lines when nobody is watching


class _Status:
    """Standard error, except that a closed one does not stop the work."""

    write = staticmethod(write_status)

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)

    def flush(self) -> None:
        """Every write is flushed."""


def is_watched() -> bool:
    """Whether standard error goes to a terminal or a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextlib.contextmanager
def progress_bar(
    describe: Callable[[], str], known_end: bool = True, delay: float = 0
) -> Iterator[Progress]:
    """`describe` is asked only when the bar is drawn, which is first after `delay` seconds."""
    from tqdm import tqdm

    class ProgressBar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0

        def __str__(self) -> str:
            self.desc = describe()
            return super().__str__()

    watched = is_watched()
    with ProgressBar(
        total=1.0,
        file=_Status(),
        bar_format=_KNOWN_END if known_end else _OPEN_END,
        mininterval=0.2 if watched else _LOG_INTERVAL,
        miniters=0,
        smoothing=0,
        delay=delay,
        leave=not delay,
        ncols=shutil.get_terminal_size().columns - 1 if watched else None,
    ) as bar:

        def report(share: float) -> None:
            bar.n = min(1.0, share)
            bar.update(0)

        yield report


def reading_bar() -> contextlib.AbstractContextManager[Progress]:
    return progress_bar(lambda: tr("reading"), delay=1)
