"""Worker processes give the bytes that threads give, and a cook survives their loss."""

import json
import os
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest

import cooker
from cooker.pipeline.job import JobResult
from cooker.pipeline.running import workers
from tests.support import full_project


@dataclass(frozen=True)
class ProcessNumberJob:
    fatal_outside: int | None = None  # of this process

    def run(self, sizes_only):
        print("a library's chatter")
        if self.fatal_outside not in (None, os.getpid()):
            os._exit(9)
        return JobResult(facts={"process": np.array(os.getpid())})


@pytest.fixture
def started(monkeypatch):
    """The workers whose processes have started. Each is ready before the next job."""
    found, start = [], workers.Workers._start

    def start_and_wait(pool, kind):
        start(pool, kind)
        for worker in pool._away:
            worker.process.greeting.join()
            assert worker.is_ready
            found.append(worker)

    monkeypatch.setattr(workers.Workers, "_start", start_and_wait)
    monkeypatch.setattr(workers, "START_AFTER_SECONDS", 0)
    return found


def test_a_large_cook_on_processes_equals_one_on_a_thread(tmp_path, monkeypatch, small_regions, started):
    project = full_project(tmp_path)

    def packages(threads):
        outcome = cooker.cook(project, output=tmp_path / str(threads), threads=threads, cache=False)
        return [Path(one.path).read_bytes() for one in outcome.packages]

    on_threads = packages(2)
    assert not started
    monkeypatch.setattr(workers, "LEAST_WORK", 0)
    assert packages(1) == packages(3) == on_threads
    assert len(started) == 2
    assert all(not psutil.pid_exists(worker.process.pid) for worker in started)


_FORKED_COOK = """
import itertools, os
from cooker.cli.main import main
os.environ["OPENBLAS_NUM_THREADS"] = "1"
from cooker.pipeline.running import workers
from cooker.terrain import layout
workers.LEAST_WORK_TO_FORK, layout.REGION_VERTICES = 0, 1
run, runs = workers.ForkedProcess.run, itertools.count()

def tell(process, jobs):
    if next(runs) == int(os.environ["KILL_AT"]):
        os.kill(process.pid, 9)
    results = run(process, jobs)
    os.write(2, b"ran in a ForkedProcess")
    return results

workers.ForkedProcess.run = tell
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks.")
@pytest.mark.parametrize(("count", "kill_at"), [(2, -1), (2, 6), (5, 9)])
def test_a_cook_on_forked_processes_equals_one_on_a_thread(tmp_path, small_regions, count, kill_at):
    """Also if one of them is killed. It runs in a new process, since the tests' own has threads."""
    project, forked = full_project(tmp_path), tmp_path / "forked"
    arguments = "cook", project, "-o", forked, "-j", count, "--no-cache", "--json"
    command = [sys.executable, "-c", _FORKED_COOK, *map(str, arguments)]
    run = subprocess.run(command, capture_output=True, env=os.environ | {"KILL_AT": str(kill_at)})
    assert run.returncode == 0 and b"ran in a ForkedProcess" in run.stderr, run.stderr
    assert len(json.loads(run.stdout)["packages"]) == 4
    for one in cooker.cook(project, output=tmp_path / "alone", threads=1, cache=False).packages:
        assert Path(one.path).read_bytes() == (forked / Path(one.path).name).read_bytes()


def test_a_job_whose_process_dies_runs_in_the_cook(tmp_path, monkeypatch, started):
    (tmp_path / "numpy.py").write_text("raise SystemExit('The current folder must not be imported from.')")
    monkeypatch.chdir(tmp_path)
    with closing(workers.Workers(2)) as pool:

        def processes(job):
            return {int(result.facts["process"]) for _ in range(4) for result, _ in pool.run([job, job])}

        assert processes(ProcessNumberJob()) == {os.getpid(), started[0].process.pid}
        assert processes(ProcessNumberJob(os.getpid())) == processes(ProcessNumberJob()) == {os.getpid()}


def test_a_program_that_embeds_python_is_not_started_again(monkeypatch, started):
    monkeypatch.setattr(sys, "executable", "/opt/editor/editor")
    with closing(workers.Workers(2)) as pool:
        assert [result.facts["process"] for result, _ in pool.run([ProcessNumberJob()])] == [os.getpid()]
    assert not started
