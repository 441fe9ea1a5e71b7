"""Running jobs on a Dask cluster. A job carries its own inputs, so workers need no shared disk."""

import logging
import pickle
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np

import cooker
from cooker.findings import CookError, failure
from cooker.pipeline.job import Job, TimedResult, run_timed
from cooker.pipeline.running.fingerprint import JOB_CODE, code_digest, job_encoder

_CONNECT_SECONDS = 4
_WORKERLESS_SECONDS = 20  # long enough for a nanny to restart a worker that was killed
_ANSWER_SECONDS = 10
_POLL_SECONDS = 1


def build_name() -> str:
    return f"cooker {cooker.__version__} (code {code_digest(JOB_CODE)[:6].hex()}, NumPy {np.__version__})"


def run_on_worker(build: str, encoder: str, packed_job: bytes) -> TimedResult | str | None:
    """The result; this worker's build, if it is another; or None, if its encoder would give other bytes."""
    if build_name() != build:
        return build_name()
    job: Job = pickle.loads(packed_job)  # only now: another build could misread it
    return run_timed(job) if job_encoder(job) == encoder else None


class Farm:
    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self._stopping = threading.Event()
        self._first_problem: Exception | None = None
        self._last_had_workers = time.monotonic()
        while not (threads := self._worker_threads()):
            time.sleep(0.1)
        self.slots = min(2 * threads, 256)  # one running and one on its way, for each
        for worker, build in client.run(
            build_name, on_error="return", callback_timeout=_WORKERLESS_SECONDS
        ).items():
            if build != build_name():
                raise self._other_build(
                    f"The worker {worker}", build if isinstance(build, str) else f"no usable cooker ({build})"
                )

    def _other_build(self, who: str, build: str) -> CookError:
        fix = "Install the same cooker, NumPy and zstandard on every worker, and restart them."
        return failure("farm-version", f"{who} has {build}, and this machine has {build_name()}.", fix)

    def _worker_threads(self) -> int:
        threads = sum(self.client.nthreads(callback_timeout=_ANSWER_SECONDS).values())
        if threads:
            self._last_had_workers = time.monotonic()
        elif time.monotonic() - self._last_had_workers > _WORKERLESS_SECONDS:
            message = f"The scheduler at {self.address} has had no worker for {_WORKERLESS_SECONDS} s."
            raise failure("farm-unavailable", message, f"Start some with `dask worker {self.address}`.")
        return int(threads)

    def stop(self) -> None:
        self._stopping.set()

    def run(self, jobs: Sequence[Job], *, among_last: bool) -> Iterator[TimedResult]:
        return map(self._run, jobs)

    def _run(self, job: Job) -> TimedResult:
        try:
            future = self.client.submit(
                run_on_worker, build_name(), job_encoder(job), pickle.dumps(job, 5), pure=False
            )
            result = self._wait(future)
        except CookError:
            raise
        except (ImportError, AttributeError) as problem:
            raise self._other_build("A worker that joined late", f"no usable cooker ({problem})") from None
        except Exception as problem:
            self._first_problem = self._first_problem or problem
            self.stop()
            raise _unavailable(self.address, problem) from None
        if isinstance(result, str):
            raise self._other_build("A worker that joined late", result)
        return run_timed(job) if result is None else result

    def _wait(self, future: Any) -> TimedResult | str | None:
        while not self._stopping.is_set():
            try:
                result: TimedResult | str | None = future.result(timeout=_POLL_SECONDS)
            except TimeoutError:
                self._worker_threads()
            else:
                self._last_had_workers = time.monotonic()
                return result
        raise _unavailable(self.address, self._first_problem or TimeoutError("it stopped answering"))


def _unavailable(address: str, problem: Exception) -> CookError:
    reason = (
        str(problem).strip().splitlines()[0].rstrip(".") if str(problem).strip() else type(problem).__name__
    )
    fix = (
        "Check that `dask scheduler` runs there, with an address such as tcp://HOST:8786; "
        "or leave --scheduler out."
    )
    return failure("farm-unavailable", f"The Dask scheduler at {address} cannot be used: {reason}.", fix)


def _close(client: Any) -> None:
    with suppress(Exception):  # a scheduler that has gone silent has been reported already
        client.close(timeout=_POLL_SECONDS)


@contextmanager
def connect(address: str, workers: int) -> Iterator[Farm]:
    """`address` "local" starts a cluster of `workers` processes, on loopback only."""
    try:
        import dask
        import distributed
    except ImportError:
        fix = 'Install the extra: pip install ".[farm]" in the cooker\'s folder.'
        raise failure("farm-unavailable", "--scheduler needs Dask, which is not installed.", fix) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # what goes wrong becomes a finding
    limits = {"admin.large-graph-warning-threshold": "4GB", "comm.timeouts.connect": f"{_CONNECT_SECONDS}s"}
    # Dask makes glibc hand memory back at once, and each job then pays to fault its arrays in again.
    settings = {**limits, "nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}
    with ExitStack() as stack:
        stack.enter_context(dask.config.set({f"distributed.{key}": value for key, value in settings.items()}))
        try:
            place = address
            if address != "local":
                distributed.comm.get_address_host_port(address)  # a client would fail late, and noisily
            if address == "local":
                cluster = distributed.LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address="127.0.0.1:0",
                    worker_dashboard_address="127.0.0.1:0",
                    scheduler_kwargs={"dashboard": False},
                    silence_logs=logging.CRITICAL,
                )
                place = stack.enter_context(cluster)
            client = distributed.Client(place, timeout=_CONNECT_SECONDS, set_as_default=False)
            stack.callback(_close, client)
            farm = Farm(client, address)
        except CookError:
            raise
        except Exception as problem:
            raise _unavailable(address, problem) from None
        yield farm
