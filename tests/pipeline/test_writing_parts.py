"""Whatever happens to a cook, a package in parts stays whole, and only the cooker's own files are deleted."""

import errno
import itertools
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

import pytest

from cooker import atomic, cook, open_package
from cooker.package import parts_folder
from cooker.pipeline import write
from cooker.pipeline.running.session import Session
from tests.support import blob, cli, hills, layers_text, layout_text, save_png, sets, write_project

PART_SIZE = "platforms.android.part_size"
ROOT_NAME, FOLDER_NAME = "level.android.terrain", "level.android.parts"

# Cooks, and dies with no clean-up before its nth operation on a file of the output. One process is forked
# for each line of input, since the imports take longer than the cook.
DYING = """
import os, sys
import cooker, cooker.pipeline.cook, cooker.pipeline.write
OPERATIONS = "open", "os.rename", "os.remove", "os.mkdir", "os.rmdir"
project, output, cache, size = sys.argv[1:]
def cook(output):
    cooker.cook(project, "android", output, settings={"platforms.android.part_size": size}, cache=cache)
cook(output + "-warm")
for line in sys.stdin:
    if os.fork() == 0:
        left = [int(line)]
        def count(event, arguments):
            if event in OPERATIONS and output in str(arguments[0]):
                left[0] -= 1
                if left[0] < 0:
                    os._exit(9)
        sys.addaudithook(count)
        cook(output)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def files_in(folder):
    """Each file's bytes, and None for each folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


class World:
    """Two versions of one level, a stroke apart, and the files of each one's cold cook."""

    def __init__(self, folder):
        self.folder, self.projects, self.versions = folder, [], []
        heights = hills(113, 57)
        for number in range(2):
            self.projects.append(write_project(folder / str(number), layout_text(7, 2), height=heights))
            self.cook(number, folder / f"cold{number}", cache=False)
            self.versions.append(files_in(folder / f"cold{number}"))
            heights[20:26, 25:31] += 300

    def cook(self, number, output, size=12_000, **options):
        settings = {PART_SIZE: size} if size else {}
        options.setdefault("cache", self.folder / "cache")
        return cook(self.projects[number], "android", output, settings=settings, threads=1, **options)

    def reset(self, output):
        shutil.rmtree(output, ignore_errors=True)
        return shutil.copytree(self.folder / "cold0", output)

    def version_in(self, output):
        """Which of the two is there, whole."""
        found = files_in(output).items()
        [number] = [number for number, files in enumerate(self.versions) if files.items() <= found]
        return number


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"))


@pytest.fixture
def output(world, tmp_path):
    return world.reset(tmp_path / "out")


def test_a_stroke_rewrites_only_the_root_and_the_parts_under_it(world, output):
    def stamps():
        return {(path, path.stat().st_ino, path.stat().st_mtime_ns) for path in output.rglob("*.chunks")}

    world.cook(0, output, size=4000)
    before = stamps()
    world.cook(1, output, size=4000)
    world.cook(1, output.with_name("cold"), size=4000, cache=False)
    assert files_in(output) == files_in(output.with_name("cold"))
    with open_package(output / ROOT_NAME) as package:
        touched = {part.path for part in package.parts_at(28, 23, radius=14)}
        assert {path for path, *_ in stamps() - before} <= touched
        assert 0 < len(stamps() - before) < len(package.parts) / 2


def test_a_part_that_grows_too_large_is_halved_and_no_other_changes(tmp_path):
    heights = hills(113, 57)
    project, names = write_project(tmp_path, layout_text(7, 2), height=heights), []
    size = 12_000
    for _ in range(2):
        [report] = cook(project, "android", tmp_path / "out", settings={PART_SIZE: size}).packages
        names.append({part.path for part in report.parts})
        size = max(part.file_bytes for part in report.parts) - 1
    assert len(names[0] - names[1]) == 1 and len(names[1] - names[0]) >= 2


def test_a_new_alpha_page_renames_no_distant_part(tmp_path):
    text, found = layout_text(7, 2) + layers_text("grass", "rock"), []
    mask = blob(337, 57, 290, 28, 25)
    project = write_project(tmp_path, text, height=hills(337, 57), rock=mask)
    for _ in range(2):
        settings = {"platforms.gles2.part_size": 20_000, "material.far_distance": 40}
        [report] = cook(project, "gles2", tmp_path / "out", settings=settings).packages
        distant = {part.path for part in report.parts if part.rectangle_metres[0] >= 224}
        found.append((report.material.splats.alpha_atlas_pages, distant))
        save_png(tmp_path / "rock.png", mask | blob(337, 57, 20, 20, 6))
    assert found[0][0] < found[1][0] and found[0][1] == found[1][1] != set()


def test_a_watching_cook_reads_only_parts_that_changed_on_disk_and_mends_them(world, output, monkeypatch):
    compared, holds = [], parts_folder._holds
    monkeypatch.setattr(
        parts_folder, "_holds", lambda path, *rest: compared.append(path) or holds(path, *rest)
    )
    project = shutil.copytree(world.projects[0].parent, output.with_name("level")) / "level.toml"
    cut = output / min(name for name in world.versions[0].keys() & world.versions[1].keys() if "/" in name)
    with closing(Session()) as session:

        def cook_again():
            compared.clear()
            cook(project, "android", output, settings={PART_SIZE: 12_000}, cache=False, session=session)
            return compared, files_in(output)

        assert sorted(cook_again()[0]) == sorted(output.rglob("*.chunks"))
        shutil.copy(world.projects[1].with_name("height.png"), project.parent)
        assert cook_again() == ([], world.versions[1])
        cut.write_bytes(cut.read_bytes()[:-1])
        assert cook_again() == ([cut], world.versions[1])


@pytest.mark.parametrize("number", [0, 1])
def test_the_next_cook_mends_or_deletes_damaged_parts(world, output, number):
    world.cook(0, output)
    changes = [lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda data: b"x" + data[1:], lambda data: b""]
    for path, change in zip(sorted(output.rglob("*.chunks")), itertools.cycle(changes), strict=False):
        path.write_bytes(change(path.read_bytes()))
    world.cook(number, output)
    assert files_in(output) == world.versions[number]


def test_a_cook_deletes_nothing_that_it_did_not_write(world, output):
    part = next(output.rglob("*.chunks")).read_bytes()
    mine = {
        "notes.txt": b"mine",
        f"{'a' * 32}.chunks": b"mine",
        f"{'b' * 32}.chunks": part,
        "copy.chunks": part,
    }
    for name, data in mine.items():
        (output / FOLDER_NAME / name).write_bytes(data)
    mine = {f"{FOLDER_NAME}/{name}": data for name, data in mine.items()}
    world.cook(1, output)
    assert files_in(output) == world.versions[1] | mine
    world.cook(1, output, size=None)
    assert files_in(output).keys() == {ROOT_NAME, FOLDER_NAME, *mine}


def test_going_back_to_one_file_removes_the_parts(world, output):
    world.cook(0, output, size=None)
    assert list(files_in(output)) == [ROOT_NAME]


def test_a_failed_budget_keeps_the_last_good_package(world, output):
    settings = sets([f"{PART_SIZE}=12000", "platforms.android.budget.package=100"])
    assert cli("cook", world.projects[1], "-p", "android", "-o", output, *settings).code == 1
    assert files_in(output) == world.versions[0]


def test_a_component_that_is_larger_than_a_part_is_noted(world, tmp_path):
    for size, noted in ((12_000, False), (500, True)):
        found = [one for one in world.cook(0, tmp_path, size).findings if one.code == "part-oversize"]
        assert [one.places[0].in_component in one.message for one in found] == [True] * noted


@pytest.mark.skipif(sys.platform == "win32", reason="a symbolic link needs a privilege")
def test_a_linked_folder_is_followed_only_by_force(world, output):
    elsewhere = (output / FOLDER_NAME).rename(output.parent / "elsewhere")
    (output / FOLDER_NAME).symlink_to(elsewhere)
    before = files_in(elsewhere)
    assert "output-exists" in [one.code for one in world.cook(1, output, check=False).findings]
    world.cook(1, output, size=None)
    assert files_in(elsewhere) == before
    world.cook(1, output, force=True)
    assert files_in(elsewhere) == files_in(world.folder / "cold1" / FOLDER_NAME)


def test_a_file_in_the_folders_place_stays(world, tmp_path):
    (tmp_path / FOLDER_NAME).write_bytes(b"mine")
    assert "output-unwritable" in [
        one.code for one in world.cook(0, tmp_path, check=False, force=True).findings
    ]
    assert files_in(tmp_path) == {FOLDER_NAME: b"mine"}


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
@pytest.mark.slow
def test_killed_before_each_file_operation(world, output):
    arguments = world.projects[1], output, world.folder / "kills", 12_000
    pipes, seen = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}, []
    with subprocess.Popen([sys.executable, "-c", DYING, *map(str, arguments)], text=True, **pipes) as process:
        for moment in itertools.count():
            world.reset(output)
            print(moment, file=process.stdin, flush=True)
            if (code := int(process.stdout.readline())) != 9:
                break
            seen.append(world.version_in(output))
            world.cook(moment % 2, output)
            assert files_in(output) == world.versions[moment % 2]
    assert code == 0 and seen == sorted(seen) and set(seen) == {0, 1}


@pytest.mark.parametrize("problem", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_stopped_at_each_flush_and_rename(world, output, monkeypatch, problem):
    left = [0]

    def failing(real):
        def operation(*arguments):
            left[0] -= 1
            if left[0] == -1:
                raise problem
            return real(*arguments)

        return operation

    world.cook(1, output.with_name("warm"))
    monkeypatch.setattr(os, "fsync", failing(os.fsync))
    monkeypatch.setattr(Path, "replace", failing(Path.replace))
    for moment in itertools.count():
        world.reset(output)
        left[0] = moment
        try:
            errors = [
                one.code for one in world.cook(1, output, check=False).findings if one.severity == "error"
            ]
            assert errors == ["output-unwritable"] * (1 - world.version_in(output))
        except KeyboardInterrupt:
            pass
        assert files_in(output) in world.versions
        if left[0] >= 0:
            break
    assert moment > 4


def test_a_second_cook_waits_until_the_first_has_named_its_parts(world, output, monkeypatch):
    """The first stops with its new parts written. The second would delete them if it went ahead."""
    written, second_came = threading.Event(), threading.Event()
    summarize, locked = write.summarize, atomic.locked

    def pausing(package):
        if not written.is_set():
            written.set()
            assert second_came.wait(60)
            wait([second], timeout=0.3)
        return summarize(package)

    def arriving(path):
        if written.is_set():
            second_came.set()
        return locked(path)

    def later():
        assert written.wait(60)
        world.cook(0, output, cache=False)

    monkeypatch.setattr(write, "summarize", pausing)
    monkeypatch.setattr(atomic, "locked", arriving)
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(later)
        world.cook(1, output, cache=False)
        second.result()
    assert files_in(output) == world.versions[0]


def test_the_lock_admits_one_writer_at_a_time_through_sweeps(tmp_path):
    def work(_):
        for _ in range(40):
            atomic.sweep(tmp_path)
            with atomic.locked(tmp_path / "file"):
                (tmp_path / "inside").mkdir()
                (tmp_path / "inside").rmdir()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert not list(tmp_path.iterdir())
