"""A worker in a new interpreter, which takes about 0.3 s to be ready. Jobs and results go through pipes."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from cooker.pipeline.job import Job, TimedResult, run_timed
from cooker.pipeline.running.fingerprint import JOB_CODE, code_digest

_LARGEST_KEPT_BLOCK = 16 << 20
_PIPE_BYTES = 1 << 20


def keep_freed_memory() -> None:
    """Spares jobs the page faults for each new array, which take a tenth of a cook.

    glibc keeps freed memory for reuse only up to twice the largest block, of under 32 MiB, that was freed.
    """
    np.empty(_LARGEST_KEPT_BLOCK, np.uint8)


def become_worker() -> None:
    """In the worker's process, while the cook is still busy with other things."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from cooker.pipeline.products import product_types

    product_types(has_color=False)
    keep_freed_memory()


class FreshProcess:
    OPEN_FILES = 2  # in the cook

    def __init__(self) -> None:
        settings = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],  # -P keeps the current folder's files from being imported
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | settings,
            pipesize=_PIPE_BYTES,
        )
        assert self._process.stdin and self._process.stdout
        self.pid, self._jobs, self._results = self._process.pid, self._process.stdin, self._process.stdout
        self._sending, self._receiving = threading.Lock(), threading.Lock()
        self.is_ready = False
        self.greeting = threading.Thread(target=self._await_greeting, daemon=True)
        self.greeting.start()

    def _await_greeting(self) -> None:
        """A process that found other code on disk, after an upgrade, would give other bytes."""
        with suppress(OSError, ValueError):
            greeting = code_digest(JOB_CODE)
            self.is_ready = self._results.read(len(greeting)) == greeting

    def run(self, jobs: Sequence[Job]) -> list[TimedResult]:
        """The next caller sends its jobs while these run, and results come back in the order of sending."""
        with self._sending:
            pickle.dump(jobs, self._jobs, 5)
            self._jobs.flush()
            self._receiving.acquire()
        try:
            results: list[TimedResult] = pickle.load(self._results)
            return results
        finally:
            self._receiving.release()

    def kill(self) -> None:
        self.is_ready = False
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:
            self.kill()


def _serve() -> None:
    """Until the cook closes the pipe, or ends. Any error ends this process, and the cook takes the jobs."""
    results = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints must not reach the cook
    become_worker()
    results.write(code_digest(JOB_CODE))
    while True:
        results.flush()
        pickle.dump(list(map(run_timed, pickle.load(sys.stdin.buffer))), results, 5)


if __name__ == "__main__":
    _serve()
