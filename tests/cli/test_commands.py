import os
import struct
import subprocess
import sys

import numpy as np
import pytest

from cooker.sources.heights.heightmap import load_heightmap
from cooker.sources.settings import HeightmapSettings
from tests.support import cli, command, cooked, full_project, hills, save_png


@pytest.fixture
def source(tmp_path):
    return save_png(tmp_path / "h.png", hills(120))


def test_a_cook_ends_with_a_table(source, tmp_path):
    run = cli("cook", source, "-o", tmp_path, "--timings")
    assert all(words in run.out for words in ("working set", "h.android.terrain", " KiB", "android low"))
    assert "geometry jobs" in run.err


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (None, "file-missing"),
        (slice(0, 900), "file-unreadable"),
        (slice(0, 0), "file-unreadable"),
        (slice(99, 999), "file-unreadable"),
    ],
)
def test_a_bad_source_gives_one_message_and_keeps_the_package(source, content, code):
    package = cooked(source, "pc")
    before, data = package.read_bytes(), source.read_bytes()
    source.unlink() if content is None else source.write_bytes(data[content])
    run = cli("cook", source, "-o", package.parent, "--json")
    assert (run.code, run.codes(), run.json["packages"]) == (1, [code], [])
    assert [path.read_bytes() for path in package.parent.iterdir()] == [before]


def test_an_unwritable_output(source, tmp_path):
    run = cli("cook", source, "-o", source / "cooked", "--json")
    assert (run.code, run.codes()) == (1, ["output-unwritable"])
    (tmp_path / "out/h.ios.terrain").mkdir(parents=True)
    run = cli("cook", source, "-o", tmp_path / "out", "--json")
    assert (run.code, run.codes(), len(run.json["packages"])) == (1, ["output-unwritable"], 3)
    assert len(list((tmp_path / "out").iterdir())) == 4


def test_a_newer_package_is_told_from_a_damaged_one(source):
    path = cooked(source, "pc")
    data = path.read_bytes()
    for changed, code in (
        (data[:8] + struct.pack("<I", 3) + data[12:], "package-version"),
        (data[:-1] + b"?", "package-damaged"),
    ):
        path.write_bytes(changed)
        run = cli("report", path, "--json")
        assert (run.code, run.codes()) == (1, [code])


@pytest.mark.parametrize(
    "arguments",
    [
        ["cook"],
        ["cook", "h.png", "--set", "novalue"],
        ["cook", "h.png", "-j", "0"],
        ["cook", "h.png", "--cache-size", "big"],
        ["validate", "h.png", "--mobile-lod-bias", "-1"],
        ["cook", ""],
        ["cook", "h.png", "-o", "h.terrain"],
        ["init", "h.png", "--world-size", "2,016"],
        ["init", "h.png", "--height-range", "1,500"],
        ["sizes", "wide"],
        ["stat", "p", "--camera", "1,2"],
        ["stat", "p", "--camera", "1,2,3"],
        ["import", "h.png", "-o", "h.jpg"],
        ["init", "h.png", "--world-size", "1,5,3"],
    ],
)
def test_a_wrong_command_line_exits_2_with_one_json_document(arguments):
    run = cli(*arguments, "--json")
    assert (run.code, run.codes()) == (2, ["usage"])


def test_sizes_and_platforms():
    assert "1009×1009" in cli("sizes", 1000).out
    assert cli("sizes", "1025x513", "--json").json["sizes"][0]["size"] == [1025, 513]
    assert "4033×4033" in cli("sizes").out
    names = [one["name"] for one in cli("platforms", "--json").json["platforms"]]
    assert names == ["pc", "android", "ios", "gles2", "godot", "godot-mobile", "web"]
    assert "astc_6x6" in cli("platforms").out


@pytest.mark.parametrize("suffix", [".png", ".r16", ".TIF"])
def test_import_writes_the_fitted_heights(source, suffix):
    output = source.with_name(f"fitted{suffix}")
    run = cli("import", source, "-o", output, "--set", "heightmap.flip_z=true", "--json")
    assert run.json["size"] == [129, 129]
    assert np.array_equal(
        load_heightmap(output, HeightmapSettings()).values, np.pad(hills(120)[::-1], (0, 9), "edge")
    )
    assert cli("import", source, "-o", source, "--json").codes() == ["output-exists"]


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_output_survives_a_code_page(source, tmp_path, encoding):
    environment = {**os.environ, "PYTHONIOENCODING": encoding}
    arguments = command("cook", source, "-o", tmp_path, "--set", "name=山")
    run = subprocess.run(arguments, capture_output=True, env=environment)
    assert (run.returncode, run.stdout.count(b".terrain")) == (0, 4)


def test_output_survives_a_closed_pipe(source, tmp_path):
    arguments = command("cook", source, "-p", "pc", "-o", tmp_path)
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as closed:
        closed.stdout.close()
        assert b"Traceback" not in closed.stderr.read()


def test_help_imports_nothing_heavy():
    lines = subprocess.run(
        [sys.executable, "-X", "importtime", *command("--help")[1:]], capture_output=True, text=True
    )
    assert "validate" in lines.stdout
    assert not any(name in lines.stderr for name in ("numpy", "msgspec", "rich", "zstandard"))


def test_no_command_replaces_a_package_or_a_mask_by_a_slip(tmp_path):
    project = full_project(tmp_path)
    first, second = cooked(project, "pc"), cooked(project, "ios")
    before = first.read_bytes(), (tmp_path / "rock_mask.png").read_bytes()
    assert cli("report", "--html", first, second).code == 2
    assert cli("import", project, "-o", tmp_path / "rock_mask.png", "--json").codes() == ["output-exists"]
    assert (first.read_bytes(), (tmp_path / "rock_mask.png").read_bytes()) == before


def test_a_bare_heightmaps_fix_says_how_to_set_a_key(tmp_path):
    source = save_png(
        tmp_path / "h.png", np.random.default_rng(0).integers(0, 256, (9, 9, 3)).astype(np.uint8)
    )
    for name in ("validate", "init"):
        assert "--set heightmap.channel=" in cli(name, source, "--json").finding("channels-differ")


def test_a_failure_before_any_terrain_still_gives_the_document(source):
    run = cli("cook", source, "--scheduler", "nonsense://x", "--format", "junit")
    assert (run.code, run.out.count('<failure type="farm-unavailable"')) == (1, 1)
    assert cli("validate", source, "--format=json", "--bogus").codes() == ["usage"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_file_name_that_is_not_utf_8(tmp_path):
    source = save_png(tmp_path / os.fsdecode(b"caf\xe9.png"), hills(32) // 256 * 256)
    arguments = command("cook", source, "-p", "pc", "-o", tmp_path)
    assert [subprocess.run(arguments, capture_output=True).returncode for _ in range(2)] == [0, 0]
    assert subprocess.run(command("init", source), capture_output=True).returncode == 1
    assert not list(tmp_path.glob("*.toml"))
