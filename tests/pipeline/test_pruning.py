"""`cook --prune` deletes the packages of levels that are gone, and nothing else."""

import errno
import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import cli, hills, layout_text, write_project

pytestmark = pytest.mark.slow

LEVEL = 'targets = ["pc"]\n' + layout_text(7, 1)
LEDGER = ".packages.cooker"
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")


def level(folder, name, top="", text=LEVEL):
    return write_project(Path(folder), f"{top}\n{text}", name, height=hills(15))


def cook(*arguments):
    return cli("cook", *arguments, "-o", "out", "-j", "1", "--json")


def files():
    return {path.relative_to("out").as_posix() for path in Path("out").rglob("[!.]*") if not path.is_dir()}


def lost_to(*arguments, code=0):
    """The files that a pruning cook deletes."""
    before, run = files(), cook(*arguments, "--prune")
    assert run.code == code, run.err
    lost = before - files()
    assert {Path("out", name) for name in lost if name.endswith(".terrain")} == {
        *map(Path, run.json["pruned"])
    }
    return lost


@pytest.fixture(autouse=True)
def studio(tmp_path, monkeypatch):
    """The levels a and b are cooked, by a cook that does not prune."""
    monkeypatch.chdir(tmp_path)
    level("levels", "a")
    level("levels", "b")
    assert cook("levels").code == 0


def test_a_level_that_is_gone_loses_every_platform_and_the_others_lose_none():
    cook("levels", "-p", "ios")
    assert lost_to("levels") == set()
    Path("levels/b.toml").unlink()
    assert cook("levels").code == 0 and len(files()) == 4
    assert lost_to("levels", "-p", "pc") == {"b.pc.terrain", "b.ios.terrain"}
    assert list(json.loads(Path("out", LEDGER).read_bytes())) == ["a.ios.terrain", "a.pc.terrain"]


def test_parts_and_emptied_folders_go_too_but_no_file_of_the_users():
    for name in ("north", "south"):
        level(f"levels/{name}/deep", "c", text=f"{LEVEL}[platforms.pc]\npart_size = 1")
    cook("levels")
    Path("out/south/deep/c.pc.parts/notes.txt").write_text("mine")
    assert any(name.endswith(".chunks") for name in files())
    shutil.rmtree("levels/north")
    shutil.rmtree("levels/south")
    lost_to("levels")
    assert files() == {"a.pc.terrain", "b.pc.terrain", "south/deep/c.pc.parts/notes.txt"}
    assert not Path("out/north").exists()


def test_other_runs_that_share_the_folder_keep_their_packages():
    level("expansion", "c")
    level("levels2", "d")
    cook("expansion", "--prune")
    cook("levels2/d.toml")
    cook("levels/height.png", "-p", "pc")
    cook("levels/a.toml", "--set", "name=a_night")
    shutil.rmtree("levels2")
    Path("levels/b.toml").unlink()
    assert lost_to("expansion") == lost_to("levels/a.toml", "--set", "name=a_dawn") == set()
    assert lost_to("levels") == {"b.pc.terrain"}


def test_another_output_and_a_copy_that_lie_inside_this_one_keep_their_packages():
    shutil.copytree("out", "copy")
    Path("copy").rename("out/backup")  # its ledger now leads to projects that never were
    assert cli("cook", "levels", "-o", "out/release-1", "-j", "1").code == 0
    Path("levels/b.toml").unlink()
    assert lost_to("levels") == {"b.pc.terrain"}
    assert lost_to(".") == set()


def test_a_level_that_moved_out_and_is_cooked_from_there_is_not_gone():
    level("expansion", "b")
    Path("levels/b.toml").unlink()
    cook("expansion/b.toml")
    assert lost_to("levels") == set()


def test_a_new_name_prunes_the_old_but_a_new_file_name_alone_does_not():
    cook("levels", "-p", "ios")
    level("levels", "a", 'name = "alps"')
    level("levels", "b", 'name = "b"').rename("levels/beach.toml")
    assert lost_to("levels") == {"a.pc.terrain", "a.ios.terrain"}


@pytest.mark.parametrize("text", ["[heightmap", LEVEL.replace("height.png", "gone.png"), 'extends = "a.tom"'])
def test_a_level_with_a_typo_keeps_its_package_even_if_it_was_renamed(text):
    level("levels", "b", text=text).rename("levels/beach.toml")
    assert lost_to("levels", code=1) == set()


def test_a_level_that_is_skipped_and_a_folder_that_is_empty_lose_nothing():
    level("levels", "b", text="")
    assert lost_to("levels") == set()
    shutil.rmtree("levels")
    assert lost_to("levels", code=1) == set()
    Path("levels").mkdir()
    assert lost_to("levels", code=1) == set()


def test_files_that_only_look_like_its_packages_stay():
    shutil.copy("out/b.pc.terrain", "out/b_backup.pc.terrain")
    shutil.copy("out/a.pc.terrain", "out/b.pc.terrain")
    Path("out/notes.pc.terrain").write_text("mine")
    Path("levels/b.toml").unlink()
    assert lost_to("levels") == set()
    kept = {
        Path(one["file"]).name
        for one in cook("levels", "--prune").json["notes"]
        if one["code"] == "prune-kept"
    }
    assert kept == files() - {"a.pc.terrain"}


@pytest.mark.parametrize("name", ["../b.pc.terrain", "b.bin", None])
def test_a_ledger_that_is_damaged_deletes_nothing(name):
    entry = json.loads(Path("out", LEDGER).read_bytes())["b.pc.terrain"]
    Path("out", LEDGER).write_text(json.dumps({name: entry}) if name else "{")
    copy = Path(shutil.copy("out/b.pc.terrain", Path("out", name or "copy")))
    Path("levels/b.toml").unlink()
    assert lost_to("levels") == set() and copy.exists()


@needs_links
def test_a_level_behind_a_link_that_leads_nowhere_is_not_gone(tmp_path):
    level("drive", "c")
    Path("levels/far").symlink_to(tmp_path / "drive")
    cook("levels")
    Path("drive").rename("away")
    assert lost_to("levels") == set()
    Path("levels/far").unlink()
    assert lost_to("levels") == {"far/c.pc.terrain"}


@needs_links
def test_two_checkouts_may_link_to_one_output(tmp_path, monkeypatch):
    level("other/levels", "c")
    Path("other/out").symlink_to(tmp_path / "out")
    monkeypatch.chdir("other")
    assert lost_to("levels") == set()


def test_a_package_that_is_held_is_an_error_and_is_pruned_later(monkeypatch):
    unlink = Path.unlink

    def held(path, **options):
        if path.name == "b.pc.terrain":
            raise PermissionError(errno.EACCES, "In use")
        unlink(path, **options)

    Path("levels/b.toml").unlink()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", held)
        patch.setattr("time.sleep", lambda _: None)
        assert lost_to("levels", code=1) == set()
    assert lost_to("levels") == {"b.pc.terrain"}
