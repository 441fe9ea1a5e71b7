"""A worker that is a copy of this process, and so is ready at once. For Linux alone.

Jobs and results lie in trays: files in memory, which take a third of a pipe's time and never make it wait.
"""

import os
import pickle
import queue
import select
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
    return hasattr(os, "memfd_create") and len(list(Path("/proc/self/task").glob("*"))) == 1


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
    def __init__(self) -> None:
        assert sys.platform == "linux"
        self._trays: queue.SimpleQueue[_Tray] = queue.SimpleQueue()
        with ExitStack() as own, ExitStack() as others:
            their_trays = []
            for _ in range(_TRAYS):
                own.callback(os.close, file := os.memfd_create("jobs"))
                to_worker, to_cook = _pipe(others, own), _pipe(own, others)
                self._trays.put(_Tray(file, to_cook[0], to_worker[1]))
                their_trays.append(_Tray(file, to_worker[0], to_cook[1]))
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
    # The cook's files, locks and pipes must close when the cook closes them, and its output stay its own.
    nowhere, own = os.open(os.devnull, os.O_RDWR), {one for tray in trays for one in tray.descriptors}
    for descriptor in {int(path.name) for path in Path("/proc/self/fd").iterdir()} - {nowhere, *own}:
        os.dup2(nowhere, descriptor)
    become_worker()
    while True:
        for tray in select.select(trays, (), ())[0]:
            tray.put(list(map(run_timed, tray.take())))
