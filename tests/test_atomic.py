"""Files that other programs hold, and flushing beside the writing."""

import errno
import os
import stat
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from cooker import atomic
from tests.support import cli, command, cooked, hills, layout_text, write_project


@pytest.fixture
def scanner(monkeypatch):
    """scanner("replace", 3) refuses that operation three times on each file, as Windows does. None waits."""
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)

    def hold(operation, times):
        real, tries = getattr(Path, operation), Counter()

        def held(path, *arguments, **options):
            tries[path] += 1
            if tries[path] <= times:
                raise PermissionError(errno.EACCES, "The file is being used by another process")
            return real(path, *arguments, **options)

        monkeypatch.setattr(Path, operation, held)
        return pauses

    return hold


@pytest.fixture
def project(tmp_path):
    return write_project(tmp_path, layout_text(15, 1), "höhe 山", height=hills(31))


def test_a_cook_and_its_exports_outwait_a_scanner(tmp_path, project, scanner):
    pauses = scanner("replace", 3)
    package = cooked(project, "pc")
    for kind in ("heights", "textures"):
        assert cli("export", package, "--as", kind, "-o", tmp_path / kind).code == 0
    assert pauses and not [*tmp_path.rglob("*.tmp"), *tmp_path.rglob("*staging")]


def test_a_file_that_is_never_let_go_is_an_error_and_stays_as_it_was(project, scanner):
    package = cooked(project, "pc")
    before, pauses = package.read_bytes(), scanner("replace", 1000)
    run = cli("cook", project, "-p", "pc", "-o", package.parent, "--no-cache", "--json")
    assert "another process" in run.finding("output-unwritable") and 2 < sum(pauses) < 10
    assert [path.read_bytes() for path in package.parent.iterdir()] == [before]


def test_other_faults_of_a_rename_are_not_waited_for(tmp_path, scanner):
    pauses = scanner("replace", 0)
    with pytest.raises(FileNotFoundError):
        atomic.rename(tmp_path / "absent", tmp_path / "target")
    assert pauses == []


@pytest.mark.parametrize(("times", "staying"), [(2, 0), (1000, 50)])
def test_held_files_are_deleted_with_one_wait_for_all(tmp_path, scanner, times, staying):
    paths = [tmp_path / str(number) for number in range(50)]
    for path in paths:
        path.touch()
    pauses = scanner("unlink", times)
    assert len(atomic.delete(iter(paths))) == len(list(tmp_path.iterdir())) == staying
    assert 0 < sum(pauses) < 1


def test_an_export_is_staged_in_an_ordinary_folder_over_what_a_killed_one_left(
    tmp_path, project, monkeypatch
):
    package, output, modes, rename = cooked(project, "pc"), tmp_path / "textures", set(), atomic.rename
    (output / ".textures.cooker-staging").mkdir(parents=True)
    (output / ".textures.cooker-staging/999").touch()

    def spy(source, target):
        modes.add(stat.S_IMODE(source.parent.stat().st_mode))
        rename(source, target)

    monkeypatch.setattr(atomic, "rename", spy)
    assert cli("export", package, "--as", "textures", "-o", output).code == 0
    assert modes == {stat.S_IMODE(output.stat().st_mode)}
    assert [path.name for path in output.glob(".*")] == [".textures.cooker"]


@pytest.mark.slow
def test_redirected_output_is_utf_8_whatever_the_code_page(project):
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    arguments = command("validate", project, "--set", "nmae=1", "--format", "github")
    done = subprocess.run(arguments, env=environment, capture_output=True)
    assert project.name in done.stdout.decode() and project.name in done.stderr.decode()


def test_checks_run_beside_the_last_flush_and_the_rename_follows_it(tmp_path, monkeypatch):
    checked, seen, target = threading.Event(), [], tmp_path / "file"

    def fsync(descriptor):
        seen.append((checked.wait(60), os.fstat(descriptor).st_size, target.exists()))

    monkeypatch.setattr(os, "fsync", fsync)
    with atomic.replacing(target, [b"abc", b"def"]) as draft:
        assert draft.read_bytes() == b"abcdef"
        checked.set()
    assert seen == [(True, 6, False)] and target.read_bytes() == b"abcdef"


def test_a_flush_that_fails_during_the_writing_is_raised_though_later_ones_succeed(tmp_path, monkeypatch):
    problems, failed = [OSError(errno.EIO, "Input/output error")], threading.Event()

    def fsync(descriptor):
        if problems:
            failed.set()
            raise problems.pop()

    def pieces():
        yield b"first"
        assert failed.wait(60)
        yield b"second"

    monkeypatch.setattr(os, "fsync", fsync)
    monkeypatch.setattr(atomic, "_FLUSH_BYTES", 4)
    with pytest.raises(OSError, match="Input/output"), atomic.replacing(tmp_path / "file", pieces()):
        pass
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="Its locks need no claim.")
def test_ctrl_c_before_a_lock_is_held_leaves_no_file_and_spares_anothers_lock(tmp_path, monkeypatch):
    def interrupt(file):
        raise KeyboardInterrupt

    def files_left():
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(atomic, "_claim", interrupt)
            atomic.locked(tmp_path / "package").__enter__()
        return len(list(tmp_path.iterdir()))

    assert files_left() == 0
    with atomic.locked(tmp_path / "package"):
        assert files_left() == 1
