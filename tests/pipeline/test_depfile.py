"""`cook --depfile`, with the very snippets of docs/ci.md under real make, ninja and CMake."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

import pytest

from cooker.pipeline import cook as pipeline
from cooker.pipeline.builds.depfile_names import target_word
from tests.support import ROOT, blob, cli, hills, save_png, swatch, write_project

ESCAPED = ["a b#1$x é山.png", "b (old) [2].png"]
LINKED = ["at 12:30.png", "Bob's & co.png", "k=v; 100%|*.png"]
ISLAND = """extends = "../shared/studio.toml"
[heightmap]
file = "../tiles/row{y}/h{x}.png"
fit = "pad"
[[layers]]
name = "rock"
mask = "../masks/rock.png"
tint = [1, 1, 1]
"""
STUDIO = """targets = ["android.toml"]
[layout]
section_quads = 7
sections = 1
[platforms.android]
color_format = "plain"
part_size = 1
"""
AUXILIARY = "<PAMDataset></PAMDataset>"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for name in ("MAKEFLAGS", "MAKELEVEL"):  # of the make that runs the tests
        monkeypatch.delenv(name, raising=False)


def game(textures):
    """A level with every kind of input, all of them an hour old. Returns those."""
    layers = "".join(f'[[layers]]\nname = "{n}"\ntexture = "{one}"\n' for n, one in enumerate(textures))
    write_project(Path("levels"), ISLAND, "island")
    write_project(Path("shared"), STUDIO + layers, "studio")
    write_project(Path("shared"), 'extends = "android"', "android")
    write_project(Path("masks"), "", rock=blob(15, 15, 7, 7, 5)).unlink()
    Path("masks/rock.png.aux.xml").write_text(AUXILIARY)
    for name in textures:
        save_png(Path("shared", name), swatch((9, 99, 9), 16))
    add_tiles(0)
    age(*Path().rglob("*"))
    return sorted(path for path in Path().rglob("*") if path.is_file())


def add_tiles(row):
    Path(f"tiles/row{row}").mkdir(parents=True)
    for x in (0, 1):
        save_png(Path(f"tiles/row{row}/h{x}.png"), hills(15)[7 * row : 7 * row + 8, 7 * x : 7 * x + 8])


def age(*paths):
    for path in paths:
        os.utime(path, (time.time() - 3600,) * 2)


@contextmanager
def saved(path):
    """As if it were saved now, and then never had been."""
    before = path.stat()
    os.utime(path, (time.time() + 60,) * 2)
    yield
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@contextmanager
def deleted(path):
    with saved(path.parent):
        age(path.parent)
        path.rename("aside")
        age(path.parent)
        yield
        Path("aside").rename(path)


def snippet(language):
    [text] = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/ci.md").read_text("utf-8"), re.DOTALL)
    return text


def run(*arguments):
    done = subprocess.run(arguments, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def assert_due_after_each_change_alone(is_due, inputs):
    [package], [parts] = Path().rglob("*.terrain"), Path().rglob("*.parts")
    assert not is_due()
    for path in inputs:
        with saved(path):
            assert is_due(), path
    for path in [
        *inputs[1:],
        package,
        parts,
    ]:  # the first is the project, without which ninja's step cannot run
        with deleted(path):
            assert is_due(), path
    for folder in ("tiles", "tiles/row0", "masks", parts):  # as when a file is added or deleted
        with saved(Path(folder)):
            assert is_due(), folder
    Path("notes.txt").write_text("no input")
    assert not is_due()


@pytest.mark.tools
def test_ninja():
    inputs = game(ESCAPED + LINKED)
    copy = "rule copy\n  command = cp $in $out\nbuild shipped: copy cooked/island.android.terrain\n"
    Path("build.ninja").write_text(snippet("ninja") + copy)
    run("ninja")
    assert_due_after_each_change_alone(lambda: "no work to do" not in run("ninja", "-n"), inputs)

    first = Path("shipped").read_bytes()
    Path("levels/island.toml").touch()
    said = run("ninja")
    assert "cooker cook" in said and "cp " not in said and "no work to do" in run("ninja")
    add_tiles(1)
    run("ninja")
    assert Path("shipped").read_bytes() != first and "no work to do" in run("ninja")


@pytest.mark.tools
def test_make():
    def is_due():
        done = subprocess.run(["make", "-q"], capture_output=True)
        assert b"***" not in done.stderr
        return done.returncode == 1

    inputs = game(ESCAPED + LINKED)
    Path("Makefile").write_text(snippet("make"))
    run("make")
    assert_due_after_each_change_alone(is_due, inputs)

    Path("levels/island.toml").rename("levels/isle.toml")
    Path("masks/rock.png").rename("rock.png")
    assert subprocess.run(["make"], capture_output=True).returncode == 2 and is_due()
    Path("rock.png").rename("masks/rock.png")
    run("make")
    assert [path.name for path in Path("cooked").glob("*.terrain")] == ["isle.android.terrain"]
    assert not is_due()


@pytest.mark.tools
@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake(generator):
    def cooks():
        return "1 package" in run("cmake", "--build", "build")

    game(ESCAPED[1:] + LINKED)
    Path("CMakeLists.txt").write_text(snippet("cmake"))
    run("cmake", "-G", generator, "-B", "build")
    assert cooks() and not cooks()
    if generator == "Ninja":
        save_png(Path("shared", LINKED[0]), swatch((99, 9, 9), 16))
    else:
        Path("masks/rock.png.aux.xml").unlink()
    assert cooks() and not cooks()


@pytest.mark.tools
def test_packages_as_targets_of_make_and_of_a_ninja_that_keeps_the_depfile():
    project = write_project(Path(), '[heightmap]\nfile = "height.png"', "a $1 #2", height=hills(16))
    Path("Makefile").write_text("-include out.d\n%.terrain:\n\tfalse\n")
    Path("build.ninja").write_text(
        "rule cook\n  command = cooker cook $in -p pc -p ios --depfile out.d\n  depfile = out.d\n"
        "build cooked/a$ $$1$ #2.pc.terrain cooked/a$ $$1$ #2.ios.terrain: cook a$ $$1$ #2.toml\n"
    )
    run("ninja")
    Path("unrelated.png").touch()
    question = ["make", "-q", f"cooked/{project.stem}.ios.terrain"]
    assert "no work to do" in run("ninja") and subprocess.run(question).returncode == 0
    with saved(Path("height.png")):
        assert "cooker cook" in run("ninja", "-n") and subprocess.run(question).returncode == 1


@pytest.mark.parametrize("command", ["cook", "validate"])
def test_the_json_lists_the_inputs(command):
    inputs = game(ESCAPED)
    assert sorted(map(Path, cli(command, "levels", "--json").json["inputs"])) == inputs


def cook(*arguments):
    return cli("cook", "levels/island.toml", "--json", *arguments)


def test_a_source_saved_in_mid_cook_stays_newer_than_the_package(monkeypatch):
    game(["grass.png"])
    load, texture = pipeline.load_sources, Path("shared/grass.png")

    def load_and_save(*arguments):
        sources = load(*arguments)
        os.utime(texture, ns=(time.time_ns(),) * 2)
        return sources

    monkeypatch.setattr(pipeline, "load_sources", load_and_save)
    package = Path(cook("--depfile", "out.d").json["packages"][0]["path"])
    assert package.stat().st_mtime_ns < texture.stat().st_mtime_ns


@pytest.mark.parametrize("option", ["--depfile", "--stamp"])
def test_no_file_of_the_users_is_replaced(option):
    game(["grass.png"])
    Path("Makefile").write_text("all: game\n")
    for name, *force in (["Makefile"], ["shared/studio.toml", "--force"]):
        before = Path(name).read_bytes()
        assert cook("--depfile", "out.d", option, name, *force).codes("error") == ["output-exists"]
        assert Path(name).read_bytes() == before
    assert cook("--stamp", "done").code == 2


def test_a_target_that_make_would_take_for_a_command_is_refused():
    game(["grass.png"])
    assert cook("--set", "name=a;b", "--depfile", "out.d").codes("error") == ["depfile-name"]
    assert cook("--set", "name=a;b", "--depfile", "out.d", "--stamp", "done").code == 0
    assert ";" not in Path("out.d").read_text("utf-8")


def test_where_no_link_can_be_made_the_depfile_names_a_missing_file(monkeypatch):
    def refuse(*_, **__):
        raise OSError(22, "A required privilege is not held by the client")

    game(LINKED[:1])
    monkeypatch.setattr(Path, "symlink_to", refuse)
    assert "depfile-name" in cook("--depfile", "out.d").codes("warning")
    assert not Path(re.search(r"\.out\.d\.links/\w+", Path("out.d").read_text("utf-8"))[0]).exists()


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_a_path_that_climbs_out_of_a_linked_folder_is_named_where_it_leads(tmp_path):
    game(["grass.png"])
    Path("elsewhere").mkdir()
    Path("elsewhere/levels").symlink_to(tmp_path / "levels")
    shutil.copytree("shared", "elsewhere/shared")
    inputs = cli("validate", "elsewhere/levels", "--json").json["inputs"]
    assert str(tmp_path / "shared/grass.png") in inputs


def test_a_windows_path_has_forward_slashes_and_a_bare_drive():
    assert target_word(PureWindowsPath(r"C:\My Game\#1\a.terrain")) == r"C:/My\ Game/\#1/a.terrain"
    assert target_word(PureWindowsPath(r"\\server\art$\a.terrain")) == "//server/art$$/a.terrain"
