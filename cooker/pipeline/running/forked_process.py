"""A worker that is a copy of this process, and so is ready at once. For Linux alone.

Jobs and results lie in trays: files in memory, which take a third of a pipe's time and never make it wait.
"""

import gc
import os
import pickle
import queue
import selectors
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from cooker.pipeline.job import Job, TimedResult, run_timed
from cooker.pipeline.running.fresh_process import become_worker

_TRAYS = 2  # one for the jobs that run, and one for the next


def can_fork() -> bool:
    """Forking is safe only while a process has one thread, and only Linux tells of those outside Python."""
    has_trays = sys.platform == "linux" and hasattr(os, "memfd_create")
    return has_trays and len(list(Path("/proc/self/task").glob("*"))) == 1


class _Tray:
    """One process's side of it. The two take turns, and ring through pipes when the other's turn has come."""

    def __init__(self, file: int, own_bell: int, others_bell: int) -> None:
        self.descriptors = self._file, self._own_bell, self._others_bell = file, own_bell, others_bell

    def fileno(self) -> int:
        return self._own_bell

    def put(self, value: object) -> None:
        with open(self._file, "wb", closefd=False) as file:
            file.seek(0)
            pickle.dump(value, file, 5)
        os.write(self._others_bell, b"!")

    def take(self) -> Any:
        if not os.read(self._own_bell, 1):
            raise EOFError("The other process has ended.")
        with open(self._file, "rb", closefd=False) as file:
            file.seek(0)
            return pickle.load(file)


class ForkedProcess:
    OPEN_FILES = 4 * _TRAYS  # in the cook

    def __init__(self) -> None:
        assert sys.platform == "linux"
        self._trays: queue.SimpleQueue[_Tray] = queue.SimpleQueue()
        with ExitStack() as own, ExitStack() as others:
            their_trays = []
            for _ in range(_TRAYS):
                own.callback(os.close, file := os.memfd_create("jobs"))
                # With a reader left here, ringing for a worker that has died raises no SIGPIPE.
                to_worker, to_cook = _pipe(own, own), _pipe(own, others)
                self._trays.put(_Tray(file, to_cook[0], to_worker[1]))
                their_trays.append(_Tray(file, to_worker[0], to_cook[1]))
            # The copy must take no signal while it still has the cook's handlers.
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, ())
            others.callback(signal.pthread_sigmask, signal.SIG_SETMASK, blocked)
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            self.pid, self.is_ready = os.fork(), True
            if self.pid == 0:
                try:
                    _serve(their_trays)
                finally:
                    os._exit(0)  # what the cook has left to do or to flush is not this copy's
            self._open_files = own.pop_all()

    def run(self, jobs: Sequence[Job]) -> list[TimedResult]:
        tray = self._trays.get()
        try:
            tray.put(jobs)
            results: list[TimedResult] = tray.take()
            return results
        finally:
            self._trays.put(tray)

    def kill(self) -> None:
        self.is_ready = False
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)

    def close(self) -> None:
        with suppress(OSError), self._open_files:
            self.kill()
            os.waitpid(self.pid, 0)


def _pipe(reader: ExitStack, writer: ExitStack) -> tuple[int, int]:
    """Each end is closed with its stack."""
    ends = os.pipe()
    reader.callback(os.close, ends[0])
    writer.callback(os.close, ends[1])
    return ends


def _serve(trays: list[_Tray]) -> None:
    """Until the cook ends. Any error ends this process, and the cook takes the jobs."""
    assert sys.platform == "linux"
    gc.freeze()  # the cook's garbage may have finalizers, which are for the cook to run
    # The cook's files, locks and pipes must close when the cook closes them, and its output stay its own.
    nowhere, own = os.open(os.devnull, os.O_RDWR), {one for tray in trays for one in tray.descriptors}
    for descriptor in {int(path.name) for path in Path("/proc/self/fd").iterdir()} - {nowhere, *own}:
        os.dup2(nowhere, descriptor)
    # A signal that the cook handles is the cook's to answer, and this process ends when that does.
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    become_worker()
    bells = selectors.PollSelector()  # `select` takes no descriptor past 1023
    for tray in trays:
        bells.register(tray, selectors.EVENT_READ, tray)
    while True:
        for bell, _ in bells.select():
            bell.data.put(list(map(run_timed, bell.data.take())))
