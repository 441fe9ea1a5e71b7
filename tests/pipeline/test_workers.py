"""Worker processes give the bytes that threads give, and a cook survives their loss."""

import json
import os
import pickle
import signal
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
from tests.support import ROOT, full_project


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


_STOPPED_COOK = """
import os, signal, time
from cooker.cli.main import main
os.environ["OPENBLAS_NUM_THREADS"] = "1"
from cooker import atomic
from cooker.pipeline.running import workers
workers.LEAST_WORK_TO_FORK, atomic.rename = 0, lambda *_: (os.killpg(0, signal.SIGTERM), time.sleep(1))
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks.")
def test_a_cook_that_is_told_to_stop_clears_up_and_ends_by_that_signal(tmp_path):
    arguments = "cook", full_project(tmp_path), "-p", "android", "-o", tmp_path / "out", "-j2", "--no-cache"
    command = [sys.executable, "-c", _STOPPED_COOK, *map(str, arguments)]
    run = subprocess.run(command, capture_output=True, start_new_session=True)
    assert (run.returncode, run.stderr) == (-signal.SIGTERM, b"")
    assert list((tmp_path / "out").iterdir()) == []


_HOST = """
import gc, os, resource, signal
os.environ["OPENBLAS_NUM_THREADS"] = "1"
from cooker.pipeline.running.workers import Workers
from cooker.pipeline.job import JobResult

class ProcessNumberJob:
    def run(self, sizes_only):
        gc.collect()
        return JobResult(facts={"process": os.getpid()})

class Garbage:
    def __del__(self):
        os.mkdir(f"{FOLDER}/finalized in {os.getpid() == HOST}")

FOLDER, HOST = os.environ["FOLDER"], os.getpid()
gc.disable()
garbage = Garbage()
garbage.cycle, garbage = garbage, None
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGTERM, lambda *_: os.mkdir(f"{FOLDER}/handled"))
resource.setrlimit(resource.RLIMIT_NOFILE, (1140, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
held = [os.dup(0) for _ in range(1100)]
pool = Workers(30).forked()
held += [os.dup(0) for _ in range(15)]
worker, job = pool._workers[0], ProcessNumberJob()
os.kill(worker.process.pid, signal.SIGTERM)
assert worker.run([job])[0][0].facts["process"] == worker.process.pid
os.kill(worker.process.pid, signal.SIGKILL)
os.waitid(os.P_PID, worker.process.pid, os.WEXITED | os.WNOWAIT)
assert worker.run([job])[0][0].facts["process"] == HOST
pool.close()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks.")
def test_forking_leaves_a_program_its_open_files_signals_and_garbage(tmp_path):
    environment = os.environ | {"FOLDER": str(tmp_path)}
    run = subprocess.run(
        [sys.executable, "-c", _HOST], capture_output=True, cwd=ROOT, env=environment, input=b""
    )
    assert run.returncode == 0, run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["finalized in True"]


def test_running_jobs_changes_nothing_that_is_sent_to_a_worker(tmp_path, monkeypatch):
    """Jobs share windows, so one may run here while another is being pickled."""
    sizes = []

    def run_and_compare(job, sizes_only):
        before, result = len(pickle.dumps(job)), job.run(sizes_only)
        sizes.append((type(job).__name__, len(pickle.dumps(job)) - before))
        return result, 0

    monkeypatch.setattr("cooker.pipeline.running.runner.run_timed", run_and_compare)
    cooker.cook(full_project(tmp_path), output=tmp_path, threads=1, cache=False)
    assert len(sizes) > 20 and not [name for name, growth in sizes if growth]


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
