"""One worker's process: starting it, and what it does. Jobs and results go through pipes."""

import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np

from cooker.pipeline.job import run_timed
from cooker.pipeline.running.fingerprint import JOB_CODE, code_digest

_LARGEST_KEPT_BLOCK = 16 << 20
_PIPE_BYTES = 1 << 20


def keep_freed_memory() -> None:
    """Spares jobs the page faults for each new array, which take a tenth of a cook.

    glibc keeps freed memory for reuse only up to twice the largest block, of under 32 MiB, that was freed.
    """
    np.empty(_LARGEST_KEPT_BLOCK, np.uint8)


def can_fork() -> bool:
    """Forking is safe only while a process has one thread, and only Linux tells of those outside Python."""
    return sys.platform == "linux" and len(list(Path("/proc/self/task").glob("*"))) == 1


class FreshProcess:
    """A new interpreter, which takes about 0.3 s to be ready."""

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
        self.pid, self.jobs, self.results = self._process.pid, self._process.stdin, self._process.stdout

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:
            self.kill()


class ForkedProcess:
    """A copy of this process, which is ready almost at once."""

    def __init__(self) -> None:
        assert sys.platform == "linux"
        import fcntl

        (jobs_in, jobs_out), (results_in, results_out) = os.pipe(), os.pipe()
        self.jobs, self.results = os.fdopen(jobs_out, "wb"), os.fdopen(results_in, "rb")
        with os.fdopen(jobs_in, "rb") as jobs, os.fdopen(results_out, "wb") as results:
            with suppress(OSError):  # a user's pipes have a limit, and small ones are only slower
                for pipe in (jobs, results):
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            self.pid = os.fork()
            if self.pid == 0:
                try:
                    _keep_only(jobs_in, results_out)
                    _serve(jobs, results)
                finally:
                    os._exit(0)  # what the cook has left to do or to flush is not this copy's

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)

    def close(self) -> None:
        with suppress(OSError), self.jobs, self.results:
            self.kill()
            os.waitpid(self.pid, 0)


def _keep_only(*descriptors: int) -> None:
    """The cook's files, locks and pipes must close when the cook closes them, and its output stay its own."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in {int(path.name) for path in Path("/proc/self/fd").iterdir()} - {nowhere, *descriptors}:
        os.dup2(nowhere, descriptor)


def _serve(jobs: IO[bytes], results: IO[bytes]) -> None:
    """Until the cook closes the pipe, or ends. Any error ends this process, and the cook takes the job."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    import cooker.pipeline.products

    cooker.pipeline.products.product_types(has_color=False)  # while the cook loads its sources
    keep_freed_memory()
    results.write(code_digest(JOB_CODE))
    results.flush()
    while True:
        pickle.dump(list(map(run_timed, pickle.load(jobs))), results, 5)
        results.flush()


if __name__ == "__main__":
    to_the_cook = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints must not reach the cook
    _serve(sys.stdin.buffer, to_the_cook)
