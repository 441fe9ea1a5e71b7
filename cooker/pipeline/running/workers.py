"""Worker processes on this machine. Threads alone stop scaling at a few cores, since they share the GIL."""

import os
import pickle
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cooker.pipeline.job import Job, TimedResult, run_timed
from cooker.pipeline.running.forked_process import ForkedProcess, can_fork
from cooker.pipeline.running.fresh_process import FreshProcess
from cooker.project.plan import Plan

# Work is vertices, times the platforms, times this where there is paint or light.
_WORK_OF_PAINT_OR_LIGHT = 4
LEAST_WORK_TO_FORK = 4_000_000
# A fresh process pays only for a large cook whose jobs miss the cache.
LEAST_WORK = 40_000_000
START_AFTER_SECONDS = 0.3  # of jobs
_WATCHED_START_AFTER_SECONDS = 2.0  # more than a stroke takes, which a starting process would only slow
_MOST_WITH_OWN_JOBS = 4  # with more workers, this process has enough to do in feeding them
_BROKEN = (OSError, EOFError, ValueError, pickle.UnpicklingError)


def workers_for(plan: Plan, count: int, *, watched: bool) -> "Workers | None":
    """None if threads do as well."""
    weight = _WORK_OF_PAINT_OR_LIGHT if plan.project.layers or plan.project.lighting else 1
    work = plan.layout.size[0] * plan.layout.size[1] * len(plan.targets) * weight
    if count > 1 and work >= LEAST_WORK_TO_FORK and not watched and can_fork():
        return Workers(count).forked()
    return Workers(count, watched=watched) if count > 1 and work >= LEAST_WORK else None


def _spare_files() -> int:
    """Half of those that this process may still open, since the cook needs its own."""
    with suppress(AttributeError, OSError):  # Windows has no such limit
        if (limit := os.sysconf("SC_OPEN_MAX")) > 0:
            return max(0, limit - len(list(Path("/dev/fd").iterdir()))) // 2
    return sys.maxsize


class _Worker:
    """It runs jobs on the caller's thread until its process is ready, and again if that fails."""

    def __init__(self) -> None:
        self.process: FreshProcess | ForkedProcess | None = None
        self.callers = 0
        self._running_here = threading.Lock()

    @property
    def is_ready(self) -> bool:
        return self.process is not None and self.process.is_ready

    def run(self, jobs: Sequence[Job]) -> list[TimedResult]:
        if self.process is not None and self.process.is_ready:
            try:
                return self.process.run(jobs)
            except BaseException as problem:
                self.process.kill()  # it is out of step, so no other caller may wait for it
                if not isinstance(problem, _BROKEN):  # if a job is at fault, running it here will say how
                    raise
        with self._running_here:
            return list(map(run_timed, jobs))


class Workers:
    """An `Executor` that runs `count` jobs at a time."""

    def __init__(self, count: int, *, watched: bool = False) -> None:
        self._start_after = _WATCHED_START_AFTER_SECONDS if watched else START_AFTER_SECONDS
        self._workers = [_Worker() for _ in range(count)]
        self._away = self._workers[1:] if count <= _MOST_WITH_OWN_JOBS else self._workers
        self.slots = count + len(self._away)  # so that each process can have its next jobs waiting
        self._lock, self._job_seconds = threading.Condition(), 0.0
        # In a program that embeds Python, the executable is that program.
        self._may_start = Path(sys.executable or "").name.lower().startswith("python")

    def forked(self) -> "Workers":
        """Start the processes now."""
        try:
            if self._may_start:
                self._start(ForkedProcess)
        except BaseException:  # such as Ctrl-C, before the caller has anything to close
            self.close()
            raise
        return self

    def _start(self, kind: type[FreshProcess | ForkedProcess]) -> None:
        self._may_start = False
        for worker in self._away[: _spare_files() // kind.OPEN_FILES]:
            with suppress(OSError):
                worker.process = kind()

    def run(self, jobs: Sequence[Job], *, among_last: bool = False) -> list[TimedResult]:
        def choose() -> _Worker | None:
            worker = min(self._workers, key=lambda one: (one.callers, not one.is_ready))
            return worker if worker.callers < 1 + (worker.is_ready and not among_last) else None

        with self._lock:
            worker = self._lock.wait_for(choose)
            assert worker is not None
            worker.callers += 1
        results: list[TimedResult] = []
        try:
            results = worker.run(jobs)
            return results
        finally:
            with self._lock:
                worker.callers -= 1
                self._lock.notify_all()
                self._job_seconds += sum(seconds for _, seconds in results)
                if self._may_start and self._job_seconds >= self._start_after:
                    self._start(FreshProcess)

    def stop(self) -> None:
        """Jobs are short, so those that are out may finish."""

    def close(self) -> None:
        for worker in self._away:
            if worker.process is not None:
                worker.process.close()
