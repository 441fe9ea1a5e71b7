"""Being told to stop, as by a closed terminal, an editor's stop button or a cancelled CI job."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stopping_as_on_ctrl_c() -> Iterator[list[int]]:
    """SIGTERM and SIGHUP interrupt the block, so that it clears up. Yields those that have come."""
    came: list[int] = []

    def interrupt(number: int, _: object) -> None:
        came.append(number)
        if len(came) == 1:  # a second must not cut the clearing up short
            raise KeyboardInterrupt

    names = {"SIGTERM", "SIGHUP"} if threading.current_thread() is threading.main_thread() else set()
    numbers = [one for one in signal.Signals if one.name in names and signal.getsignal(one) == signal.SIG_DFL]
    try:
        for number in numbers:
            signal.signal(number, interrupt)
        yield came
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def clearing_up_before_dying() -> Iterator[None]:
    """The same, and the process then ends by that signal, as its sender expects."""
    came: list[int] = []
    try:
        with stopping_as_on_ctrl_c() as came:
            yield
    finally:
        if came:
            signal.raise_signal(came[0])
