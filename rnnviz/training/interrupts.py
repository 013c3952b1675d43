"""Delays Ctrl-C until the current update has finished."""

import signal
import sys
import threading
import time
from types import FrameType
from typing import Any, Self

from rnnviz.errors import CancelledError

_INSISTING_SECONDS = 1.0  # one key press can arrive twice, by way of a parent process


def stop_signals() -> list[signal.Signals]:
    """Ctrl-C, `kill`, and a closed terminal, unless `nohup` has said to outlive that."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signals.append(signal.SIGHUP)
    return signals


class Interrupts:
    """Records the signals inside a `with` block. Another Ctrl-C, a second later, stops at once."""

    def __init__(self, *signals: signal.Signals) -> None:
        self.received: int | None = None
        self.received_at = 0.0
        on_main_thread = threading.current_thread() is threading.main_thread()
        self._signals = signals if on_main_thread else ()
        self._earlier: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Self:
        self._earlier = {number: signal.signal(number, self._note) for number in self._signals}
        return self

    def __exit__(self, *details: object) -> None:
        for number, handler in self._earlier.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def check(self, share: float = 0) -> None:
        """A progress callback that cancels its job once a signal has come."""
        if self.received is not None:
            raise CancelledError

    def _note(self, number: int, frame: FrameType | None) -> None:
        if self.received is None:
            self.received = number
            self.received_at = time.monotonic()
        elif number == signal.SIGINT and time.monotonic() > self.received_at + _INSISTING_SECONDS:
            raise KeyboardInterrupt
