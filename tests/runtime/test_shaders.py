import re
import subprocess

import pytest

from tests.runtime.shader_variants import MATERIALS, SOURCES, SWITCHES, bases, variants
from tests.support import ROOT, cli


def write_variant(folder, version, flags):
    head = f"#version {version}\n" + "".join(f"#define TERRAIN_{flag}\n" for flag in flags)
    paths = [folder / f"{'-'.join([version[:3], *flags])}.{stage}" for stage in ("vert", "frag")]
    for path in paths:
        path.write_text(head + SOURCES[f"terrain{path.suffix}"])
    return [path.name for path in paths]


def glslang(folder, *arguments):
    return subprocess.run(["glslangValidator", *arguments], cwd=folder, capture_output=True, text=True)


@pytest.mark.tools
def test_glslang_accepts_every_variant(tmp_path):
    files = [name for variant in variants() for name in write_variant(tmp_path, *variant)]
    for first in range(0, len(files), 200):  # Windows limits a command's length
        result = glslang(tmp_path, *files[first : first + 200])
        assert result.returncode == 0 and "WARNING" not in result.stdout, result.stdout


@pytest.mark.tools
def test_glslang_refuses_what_es_2_lacks(tmp_path):
    assert glslang(tmp_path, *write_variant(tmp_path, "100", ["HEIGHT_MIPS"])).returncode != 0


@pytest.mark.tools
def test_the_two_stages_link(tmp_path):
    for version, flags in bases():
        result = glslang(tmp_path, "-l", *write_variant(tmp_path, version, flags + SWITCHES))
        assert result.returncode == 0, result.stdout


def declared(text, qualifier):
    """(type, array length) of each declaration."""
    found = re.findall(
        rf"^\s*{qualifier}\s+(?:\w+p\s+)?(\w+)\s+\w+\s*(?:\[\s*(\d+)\s*\])?\s*;", text, re.MULTILINE
    )
    return [(kind, int(length or 1)) for kind, length in found]


@pytest.mark.tools
@pytest.mark.parametrize("material", MATERIALS, ids="-".join)
def test_es_2_variants_stay_within_its_guarantees(tmp_path, material):
    names = write_variant(tmp_path, "100", material + SWITCHES)
    vertex, fragment = (glslang(tmp_path, "-E", name).stdout for name in names)

    def vectors(text, qualifier, samplers=False):
        rows = declared(text, qualifier)
        return sum(
            n * (4 if kind == "mat4" else 1) for kind, n in rows if kind.startswith("sampler") == samplers
        )

    assert vectors(vertex, "attribute") == 3
    assert 5 <= vectors(vertex, "varying") <= 8
    assert 16 <= vectors(vertex, "uniform") <= 128
    assert 4 <= vectors(fragment, "uniform") <= 16
    assert vectors(vertex, "uniform", samplers=True) == 0
    assert 3 <= vectors(fragment, "uniform", samplers=True) <= 8
    assert "discard" not in fragment
    assert not re.search(r"\[\s*[^\d\s]", fragment), "only constants may index in a fragment shader"


def test_every_define_is_tested_and_every_input_documented():
    text = SOURCES["terrain.vert"] + SOURCES["terrain.frag"]
    defines = set(re.findall(r"\bTERRAIN_[A-Z_]+", text))
    assert defines == {f"TERRAIN_{flag}" for _, flags in variants() for flag in [*flags, "NO_MAIN", "SPIRV"]}
    manual = (ROOT / "docs/shaders.md").read_text(encoding="utf-8")
    assert set(re.findall(r"\b(?:[au]_[a-z_]+|TERRAIN_[A-Z_]+)", manual)) == defines | set(
        re.findall(r"\b[au]_[a-z_]+", text)
    )


def test_runtime_hands_out_the_shaders_and_the_c_files(tmp_path):
    run = cli("runtime", "-o", tmp_path / "engine/terrain", "--json")
    written = {path.name: path.read_bytes() for path in (tmp_path / "engine/terrain").iterdir()}
    assert run.code == 0 and len(run.json["written"]) == len(written)
    assert set(written) == {"terrain.vert", "terrain.frag", "cooker_terrain.h", "example.c"}
    for name in SOURCES:
        assert written[name].decode() == SOURCES[name] and b"#include" not in written[name]
    for part in (ROOT / "cooker/runtime/shaders").glob("*.glsl"):
        last_piece = re.split(rb"#include .*", part.read_bytes())[-1]
        assert last_piece in written["terrain.vert"] + written["terrain.frag"], part.name
    assert written["example.c"] == (ROOT / "cooker/runtime/c/example.c").read_bytes()
    assert b'#include "' not in written["cooker_terrain.h"]


def test_runtime_keeps_an_edited_copy_unless_forced(tmp_path):
    assert cli("runtime", "-o", tmp_path).code == 0
    assert cli("runtime", "-o", tmp_path, "--json").json["written"] == []
    (tmp_path / "terrain.frag").write_text("// mine")
    (tmp_path / "terrain.vert").unlink()

    refused = cli("runtime", "-o", tmp_path, "--json")
    assert refused.code == 1
    assert "terrain.frag" in refused.finding("output-exists") and "--force" in refused.finding(
        "output-exists"
    )
    assert (tmp_path / "terrain.frag").read_text() == "// mine"
    assert not (tmp_path / "terrain.vert").exists()

    assert cli("runtime", "-o", tmp_path, "--force").code == 0
    assert {name: (tmp_path / name).read_text() for name in SOURCES} == SOURCES


def test_runtime_explains_a_folder_that_is_a_file(tmp_path):
    (tmp_path / "taken").write_text("notes")
    run = cli("runtime", "-o", tmp_path / "taken", "--json")
    assert (run.code, run.codes()) == (1, ["output-unwritable"])
    assert (tmp_path / "taken").read_text() == "notes"
