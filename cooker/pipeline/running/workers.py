"""Worker processes on this machine. Threads alone stop scaling at a few cores, since they share the GIL."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from cooker.pipeline.job import Job, JobResult
from cooker.pipeline.running.fingerprint import JOB_CODE, code_digest
from cooker.project.plan import Plan

# A process takes about 0.3 s to start, which pays only for a large cook whose jobs miss the cache.
LEAST_WORK = 40_000_000  # vertices, times the platforms, times:
_WORK_OF_PAINT_OR_LIGHT = 4
START_AFTER_SECONDS = 0.3  # of jobs
_WATCHED_START_AFTER_SECONDS = 2.0  # more than a stroke takes, which a starting process would only slow
_MOST_WITH_OWN_JOBS = 4  # with more workers, this process has enough to do in feeding them
_LARGEST_KEPT_BLOCK = 16 << 20
_PIPE_BYTES = 1 << 20
_BROKEN = (OSError, EOFError, ValueError, pickle.UnpicklingError)


def is_worth_workers(plan: Plan) -> bool:
    weight = _WORK_OF_PAINT_OR_LIGHT if plan.project.layers or plan.project.lighting else 1
    return plan.layout.size[0] * plan.layout.size[1] * len(plan.targets) * weight >= LEAST_WORK


def keep_freed_memory() -> None:
    """Spares jobs the page faults for each new array, which take a tenth of a cook.

    glibc keeps freed memory for reuse only up to twice the largest block, of under 32 MiB, that was freed.
    """
    np.empty(_LARGEST_KEPT_BLOCK, np.uint8)


class _Worker:
    """It runs jobs on the caller's thread until its process is ready, and again if that fails."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self.greeting = threading.Thread(target=self._await_greeting, daemon=True)
        self.is_ready = False

    def start(self) -> None:
        """`-P` keeps the current folder's files from being imported."""
        settings = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        with suppress(OSError):
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | settings,
                pipesize=_PIPE_BYTES,
            )
            self.greeting.start()

    def _await_greeting(self) -> None:
        """A process that found other code on disk, after an upgrade, would give other bytes."""
        assert self.process is not None and self.process.stdout is not None
        with suppress(*_BROKEN):
            greeting = code_digest(JOB_CODE)
            self.is_ready = self.process.stdout.read(len(greeting)) == greeting

    def run(self, jobs: Sequence[Job]) -> Iterator[JobResult]:
        done = 0
        if self.is_ready:
            assert self.process is not None and self.process.stdin and self.process.stdout
            self.is_ready = False  # until its pipe is empty again
            with suppress(*_BROKEN):  # if a job is at fault, running it here will say how
                pickle.dump(jobs, self.process.stdin, 5)
                self.process.stdin.flush()
                while done < len(jobs):
                    result: JobResult = pickle.load(self.process.stdout)
                    done += 1
                    self.is_ready = done == len(jobs)
                    yield result
        for job in jobs[done:]:
            yield job.run(False)

    def close(self) -> None:
        if self.process is not None:
            with suppress(OSError), self.process:
                self.process.kill()


class Workers:
    """An `Executor` that runs `count` jobs at a time."""

    def __init__(self, count: int, *, watched: bool = False) -> None:
        self._start_after = _WATCHED_START_AFTER_SECONDS if watched else START_AFTER_SECONDS
        self.slots = count + 1 + count // 4  # the spare threads have the next jobs ready
        self._workers = [_Worker() for _ in range(count)]
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._lock, self._job_seconds = threading.Lock(), 0.0
        # In a program that embeds Python, the executable is that program.
        self._may_start = Path(sys.executable).name.lower().startswith("python")

    def run(self, jobs: Sequence[Job]) -> Generator[JobResult, None, None]:
        worker, start = self._idle.get(), time.perf_counter()
        try:
            yield from worker.run(jobs)
        finally:
            self._idle.put(worker)
            self._start_when_due(time.perf_counter() - start)

    def _start_when_due(self, seconds: float) -> None:
        with self._lock:
            self._job_seconds += seconds
            if self._may_start and self._job_seconds >= self._start_after:
                self._may_start = False
                few = len(self._workers) <= _MOST_WITH_OWN_JOBS
                for worker in self._workers[1:] if few else self._workers:
                    worker.start()

    def stop(self) -> None:
        """Jobs are short, so those that are out may finish."""

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


def _serve() -> None:
    """Until the cook closes the pipe, or ends. Any error ends this process, and the cook takes the job."""
    import cooker.pipeline.products

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cooker.pipeline.products.product_types()
    keep_freed_memory()
    results = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints must not reach the cook
    results.write(code_digest(JOB_CODE))
    results.flush()
    while True:
        for job in pickle.load(sys.stdin.buffer):
            pickle.dump(job.run(False), results, 5)
            results.flush()


if __name__ == "__main__":
    _serve()
