import sys

import pytest

from cooker import open_package
from tests.support import blob, cli, hills, swatch, write_project

STUDIO = """
targets = ["pc", "profiles/handheld.toml"]
[heightmap]
height_range = [0, 100]
[[layers]]
name = "grass"
texture = "grass.png"
[[layers]]
name = "rock"
texture = "grass.png"
uv_scale = 2
"""
LEVEL = (
    'extends = "../studio.toml"\n[heightmap]\nfile = "height.png"\n[[layers]]\nname '
    '= "rock"\nmask = "rock.png"\n'
)


def level(folder, name="level", text=LEVEL):
    return write_project(folder, text, name, height=hills(32), rock=blob(32, 32, 9, 9, 9))


@pytest.fixture
def studio(tmp_path):
    write_project(tmp_path / "art", STUDIO, "studio", grass=swatch((0, 99, 0)))
    write_project(tmp_path / "art/profiles", 'extends = "android"\ncolor_format = "plain"', "handheld")
    write_project(tmp_path / "art", '[tool.other]\nkey = "value"', "pyproject")
    level(tmp_path / "art/north")
    level(tmp_path / "art/south")
    return tmp_path / "art"


def outputs(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file())


def test_a_folder_is_mirrored_and_levels_share_settings(tmp_path, studio):
    assert cli("cook", studio, "-o", tmp_path / "out").code == 0
    assert outputs(tmp_path / "out") == [
        f"{a}/level.{b}.terrain" for a in ("north", "south") for b in ("handheld", "pc")
    ]
    with open_package(tmp_path / "out/south/level.handheld.terrain") as package:
        assert list(package.component(0, 0).weights(0)) == ["grass", "rock"]
        assert package.space.height_scale == 100 / 65535


@pytest.mark.parametrize(
    "text",
    [
        LEVEL.replace("heightmap", "heigthmap"),
        LEVEL.replace("file", "fiel"),
        "[heightmap",
        LEVEL.replace("studio", "gone"),
    ],
)
def test_one_broken_level_is_reported_and_stops_no_other(tmp_path, studio, text):
    broken = level(studio / "north", text=text)
    run = cli("cook", studio, "-p", "pc", "-o", tmp_path / "out", "--json")
    assert (run.code, outputs(tmp_path / "out")) == (1, ["south/level.pc.terrain"])
    assert {one["source"] for one in run.json["findings"] if one["severity"] == "error"} == {str(broken)}


def test_two_that_would_write_one_file_are_refused(tmp_path, studio):
    other = level(studio / "north", "other", f'name = "LEVEL"\n{LEVEL}')
    run = cli("cook", studio, "-p", "pc", "-o", tmp_path / "out", "--json")
    assert (run.code, run.codes("error")) == (1, ["output-clash"] * 2)
    assert str(other) in run.finding("output-clash")
    assert outputs(tmp_path / "out") == ["south/level.pc.terrain"]


@pytest.mark.parametrize(
    "name", ["../x", "..", "/etc/x", "C:\\x", '<b>&"', "two\nlines\x1b[2J", "NUL", "x" * 300]
)
def test_a_name_never_moves_an_output_or_steers_the_terminal(tmp_path, name):
    project = level(tmp_path / "art", text='[heightmap]\nfile = "height.png"')
    quoted = "".join(f"\\u{ord(letter):04x}" for letter in name)
    run = cli("cook", project, "-p", "pc", "-o", tmp_path / "deep/out", "--set", f'name="{quoted}"')
    [written] = tmp_path.rglob("*.terrain")
    assert (run.code, written.parent) == (0, tmp_path / "deep/out")
    assert not written.name.upper().startswith(("NUL.", "."))
    assert "\x1b" not in run.out + run.err
    assert "\nlines" not in run.out + run.err
    with open_package(written) as package:
        assert package.manifest.name == name


def test_strict_fails_warnings_save_the_allowed(tmp_path):
    project = level(tmp_path, text='[heightmap]\nfile = "height.png"\n[[layers]]\nname = "bare"')
    arguments = "cook", project, "-p", "pc", "--json", "-o", tmp_path / "out"
    run = cli(*arguments, "--strict")
    assert (run.code, run.codes("error"), run.json["packages"]) == (1, ["layer-untextured"], [])
    assert cli(*arguments).code == 0
    assert cli(*arguments, "--strict").code == 1
    run = cli(*arguments, "--strict", "--set", 'allow=["layer-untextured"]')
    assert (run.code, run.codes("warning")) == (0, ["layer-untextured"])


@pytest.mark.parametrize(
    "text", ['[heightmap]\nfilename = "height.png"', 'file = "height.png"', 'extend = "level.toml"']
)
def test_what_looks_like_a_project_is_never_skipped(studio, text):
    broken = level(studio / "north", "other", text)
    run = cli("validate", studio, "-p", "pc", "--json")
    assert (run.code, {one["source"] for one in run.json["findings"]}) == (1, {str(broken)})
    assert sum(one["code"] == "skipped" for one in run.json["notes"]) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_linked_folders_are_searched_once_and_a_dangling_link_is_an_error(tmp_path, studio):
    level(tmp_path / "elsewhere", text='[heightmap]\nfile = "height.png"')
    (studio / "linked").symlink_to(tmp_path / "elsewhere")
    (studio / "north/circle").symlink_to(studio)
    assert "3 terrains checked: 0 errors" in cli("validate", studio, "-p", "pc").out
    (studio / "gone.toml").symlink_to(tmp_path / "nothing.toml")
    assert cli("validate", studio, "-p", "pc", "--json").codes("error") == ["file-missing"]


@pytest.mark.parametrize("rest", ["", "[heightmap]\nheight_range = [0, 9]", '[[layers]]\nname = "rock"'])
def test_a_level_that_has_lost_its_heightmap_is_an_error(studio, rest):
    lost = level(studio / "north", text=f'extends = "../studio.toml"\n{rest}')
    run = cli("validate", studio, "-p", "pc", "--json")
    assert [(one["code"], one["source"]) for one in run.json["findings"]] == [("no-terrain", str(lost))]
    assert "no-terrain" in cli("validate", studio, "-p", "pc", "--format", "junit").out


def test_settings_between_the_studio_and_a_level_are_skipped(tmp_path, studio):
    write_project(studio, 'extends = "studio.toml"', "desert")
    dunes = level(tmp_path / "more", text=LEVEL.replace("../studio", "../art/desert"))
    assert cli("validate", studio, dunes, "-p", "pc").code == 0
    assert cli("validate", studio, "-p", "pc", "--json").codes() == ["no-terrain"]
