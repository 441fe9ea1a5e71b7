"""Running jobs: on threads, on a farm, or not at all when the cache has their results."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import groupby
from typing import Protocol, Self

from cooker.package.spool import Spool
from cooker.pipeline.job import Job, JobResult, TimedResult, run_timed
from cooker.pipeline.running.cache import Cache
from cooker.pipeline.running.fingerprint import digest, job_inputs
from cooker.pipeline.running.results import SpooledResult
from cooker.pipeline.running.session import KeptWork
from cooker.pipeline.tracked import recording
from cooker.terrain.layout import Region

Progress = Callable[[str, int, int], None]  # what is being done, how much of it is, and of how much
# A region's jobs share windows and paint, so they run together if each slot gets this many regions.
_LEAST_BUNDLES_A_SLOT = 4


class Executor(Protocol):
    """Somewhere other than this process to run jobs."""

    slots: int  # how many jobs to keep on their way

    def run(self, jobs: Sequence[Job], *, among_last: bool) -> Iterable[TimedResult]:
        """The results, in the jobs' order. The last jobs should wait for whichever worker is free first."""

    def stop(self) -> None:
        """Give up waiting for the jobs that are out."""


@dataclass(frozen=True)
class Task:
    """A job that is made only when its turn comes, so that few windows are in memory at once.

    Its `question` holds all that decides the job but the plan, the sources and the tracked arrays. In a
    session, a task that has one is not made again until something that `make` has read changes.
    """

    label: str
    make: Callable[[], Job]
    region: Region | None = None  # by which --explain tells it from the last cook's others of that label
    question: Hashable = None
    stand_in: object = None  # a dataclass that decides the job and gives its key, so that a hit makes no job


@dataclass
class RunStats:
    """Counts and seconds over a whole run."""

    hits: int = 0
    misses: int = 0
    jobs_made: int = 0  # the misses, and the hits whose inputs had to be cut and hashed
    samples_read: int = 0  # from tracked arrays, to make those
    stage_seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    job_seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # over all threads

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.stage_seconds[name] += time.perf_counter() - start


@dataclass
class _Turn:
    """A task, from when it is started until it has its result."""

    task: Task
    name: str  # its key in `Runner.inputs`
    results: dict[str, SpooledResult]  # where its result goes, under that name
    key: bytes = b""


@dataclass
class Runner:
    """For one terrain."""

    spool: Spool
    threads: int
    stats: RunStats
    cache: Cache | None = None
    executor: Executor | None = None
    sizes_only: bool = False
    progress: Progress | None = None
    kept: KeptWork | None = None  # whose spool is `spool`
    inputs: dict[str, dict[str, str]] = field(default_factory=dict)  # short digests, by task and input
    missed: list[tuple[str, str]] = field(default_factory=list)  # the label, and the task's key in `inputs`
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _seen: Counter[str] = field(default_factory=Counter)
    _unstarted: int = 0  # bundles

    def show_progress(self, doing: str, done: int, total: int) -> None:
        if self.progress is not None:
            self.progress(doing, done, total)

    @cached_property
    def _slots(self) -> int:
        return max(self.threads, self.executor.slots if self.executor else 0)

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._slots)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, problem: BaseException | None, traceback: object) -> None:
        if isinstance(problem, KeyboardInterrupt) and self.executor is not None:
            self.executor.stop()
        self._pool.shutdown(cancel_futures=True)

    def run(self, doing: str, tasks: Iterable[Task]) -> list[SpooledResult]:
        """The results, in the tasks' order."""
        return self.start(doing, tasks)()

    def start(self, doing: str, tasks: Iterable[Task]) -> Callable[[], list[SpooledResult]]:
        """Like `run`, but it returns at once. Call what it returns to wait for the results."""
        results: dict[str, SpooledResult] = {}
        turns = [_Turn(task, self._name(task), results) for task in tasks]
        names = [turn.name for turn in turns]
        bundles = self._bundles(turns)
        with self._lock:
            self._unstarted += len(bundles)
        futures = [self._pool.submit(self._run, one) for one in bundles]

        def finish() -> list[SpooledResult]:
            try:
                for future in futures:
                    self.show_progress(doing, len(results), len(names))
                    future.result()
            except Exception:
                wait([future for future in futures if not future.cancel()])
                raise
            return [results[name] for name in names]

        return finish

    def _bundles(self, turns: list[_Turn]) -> list[list[_Turn]]:
        """Those whose results are not kept, as the lists that one thread each takes."""
        waiting = [turn for turn in turns if not self._reuse(turn)]
        bundles = [list(own) for _, own in groupby(waiting, lambda turn: turn.task.region or turn.name)]
        if len(bundles) >= _LEAST_BUNDLES_A_SLOT * self._slots:
            return bundles
        return [[turn] for turn in waiting]

    def _name(self, task: Task) -> str:
        name = f"{task.label} {task.region}"
        self._seen[name] += 1
        return f"{name} {self._seen[name]}"

    def _reuse(self, turn: _Turn) -> bool:
        """Whether the session has the result, with no need to make the job."""
        if (
            self.kept is None
            or (answer := self.kept.answers.get((turn.task.label, turn.task.question))) is None
        ):
            return False
        key, inputs = answer
        if (result := self.kept.results.get(key)) is None:
            return False
        with self._lock:
            self.inputs[turn.name], turn.results[turn.name] = inputs, result
            self.stats.hits += 1
        return True

    def _run(self, turns: list[_Turn]) -> None:
        with self._lock:
            self._unstarted -= 1
        missed: list[_Turn] = []
        jobs: list[Job] = []
        for turn in turns:
            start = time.perf_counter()
            if (job := self._job_unless_found(turn)) is not None:
                missed.append(turn)
                jobs.append(job)
            self._add_time(turn, time.perf_counter() - start)
        if not jobs:
            return
        results: Iterable[TimedResult] = (run_timed(job, self.sizes_only) for job in jobs)
        if self.executor is not None:
            results = self.executor.run(jobs, among_last=self._unstarted < self.threads)
        for turn, (result, seconds) in zip(missed, results, strict=True):
            start = time.perf_counter()
            self._keep(turn, result, is_cached=self.cache is not None and self.cache.put(turn.key, result))
            self._add_time(turn, seconds + time.perf_counter() - start)
            with self._lock:
                self.stats.misses += 1
                self.missed.append((turn.task.label, turn.name))

    def _add_time(self, turn: _Turn, seconds: float) -> None:
        with self._lock:
            self.stats.job_seconds[turn.task.label] += seconds

    def _job_unless_found(self, turn: _Turn) -> Job | None:
        """It gives the turn its key, and its result if the session or the cache has that."""
        task = turn.task
        with recording() as reads:
            make = cache(task.make)
            # A session makes few jobs, and many of those turn out equal though their stand-ins differ.
            keyed = task.stand_in if task.stand_in and self.kept is None else make()
            inputs = job_inputs(keyed) if self.cache or self.kept else {}
        turn.key = digest(inputs) if inputs else b""
        short_inputs = {part: value[:6].hex() for part, value in inputs.items()}
        if self.kept is not None and task.question is not None:
            self.kept.answers.put((task.label, task.question), (turn.key, short_inputs), reads)
        if self.kept is not None and (spooled := self.kept.results.get(turn.key)) is not None:
            turn.results[turn.name] = spooled
        elif self.cache is not None and (result := self.cache.get(turn.key)) is not None:
            self._keep(turn, result, is_cached=True)
        is_found = turn.name in turn.results
        with self._lock:
            self.inputs[turn.name] = short_inputs
            self.stats.hits += is_found
            self.stats.jobs_made += 1
            self.stats.samples_read += sum(len(read.rows) * len(read.columns) for read in reads)
        return None if is_found else make()

    def _keep(self, turn: _Turn, result: JobResult, *, is_cached: bool) -> None:
        # A session's spool lasts for hours, and must not hold on to the cache's files so long.
        entry = self.cache.path(turn.key) if self.cache and is_cached and self.kept is None else None
        turn.results[turn.name] = spooled = SpooledResult.of(result, turn.key, self.spool, entry)
        if self.kept is not None:
            self.kept.results.put(spooled)
