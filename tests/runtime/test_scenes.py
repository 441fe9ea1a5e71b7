"""A scene, with no GPU: its hooks, its look-ups, and what it gives to Vulkan, Metal and Direct3D."""

import functools
import json
import re
from pathlib import Path

import numpy as np
import pytest

from cooker import open_package
from cooker.package.format import Format
from tests.runtime.c_programs import SANITIZERS, build, run
from tests.runtime.levels import CASES, cook_case
from tests.runtime.test_spirv import compiled
from tests.support import ROOT, TWO_MAPS, cooked, full_project

pytestmark = pytest.mark.tools

OPENGL, OPENGL_ES2, VULKAN, METAL, DIRECT3D = range(5)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(
        tmp_path_factory, "tests/runtime/scene.c", "-Wno-unused-parameter", *SANITIZERS, libraries=["z"]
    )


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    return functools.cache(lambda name: cook_case(name, tmp_path_factory.mktemp("case")))


def answers(program, *arguments, stdin=b""):
    return [json.loads(line) for line in run(program, *arguments, stdin=stdin).stdout.splitlines()]


def test_a_body_has_its_ground_shade_maps_and_collision_until_it_leaves(program, tmp_path):
    path = cooked(full_project(tmp_path, 8, (9, 2)), "android", TWO_MAPS)
    near, gone = answers(program, path, OPENGL)
    x, y, z = near["body"]
    with open_package(path) as package:
        assert near["height"] == pytest.approx(package.ground_height(x, z, 0), abs=1e-9)
        assert near["sun"] == pytest.approx(package.sun_visibility(x, y, z), abs=1e-5)
        assert near["map"] == pytest.approx(package.map_value("near", x, z), abs=1e-6)
        assert gone["height"] == pytest.approx(package.ground_height(x, z, package.lods[-1]), abs=1e-9)
    assert (gone["sun"], gone["map"]) == (-1, -1)
    assert near["heightfield_bytes"] == 2 * gone["heightfield_bytes"] > 0
    assert near["draws"] == gone["draws"]


def test_the_hook_serves_zstd_and_deflate_and_without_it_deflate_is_an_error(program, tmp_path):
    project = full_project(tmp_path)
    zstd, deflate = (
        cooked(project, "android", f"platforms.android.compression={name}", output=tmp_path / name)
        for name in ("zstd", "deflate")
    )
    expected = answers(program, zstd, OPENGL)[0]
    for codec, path in enumerate([zstd, deflate]):
        found = answers(program, path, OPENGL, "hook")[0]
        assert found["hook_calls"][codec] > 10 and found["hook_calls"][1 - codec] == 0
        assert found | {"hook_calls": [0, 0]} == expected
    assert b"set the option decompress" in run(program, deflate, OPENGL, code=1).stderr


def test_any_allocation_or_creation_may_fail_and_be_tried_again(program, tmp_path):
    path = cooked(full_project(tmp_path, 7, (1, 1)), "pc")
    assert int(re.search(rb"(\d+) failures", run(program, path, OPENGL, "starve").stderr)[1]) > 50


@pytest.mark.parametrize(("name", "api"), [("pc", OPENGL_ES2), ("android", DIRECT3D)])
def test_textures_that_the_api_lacks_are_an_error_on_opening(program, paths, name, api):
    assert b"cook it for another platform" in run(program, paths(name), api, code=1).stderr


def test_uniforms_and_textures_lie_where_spirv_has_them(program, paths, tmp_path):
    names = ["pc", "android", "biased monochrome", "format 1 android", "format 1 gles2"]
    assert set(names) <= set(CASES)
    slots = {
        draw["preamble"]: draw["slots"]
        for name in names
        for draw in answers(program, paths(name), VULKAN)[0]["draws"]
    }
    assert all(text.startswith("#version 310 es;#define TERRAIN_SPIRV;") for text in slots)
    flag_lists = [tuple(re.findall(r"TERRAIN_(\w+)", text)[1:]) for text in slots]
    for bound, stages in zip(slots.values(), compiled(tmp_path, flag_lists).values(), strict=True):
        assert bound == {
            f"{name}[{element}]" if "array" in one else name: one["binding"] + element
            for stage in stages
            for name, one in stage.named("textures").items()
            for element in range(one.get("array", [1])[0])
        }
    block = stages[0].block
    members = {one["name"]: one for one in block["type"]["members"]}
    tables = answers(program, paths("pc"), VULKAN, "tables", stdin=" ".join(members).encode())[0]
    components = {"float": 1, "int": 1, "mat4": 16}
    assert tables["block_bytes"] == block["block_size"]
    assert tables["uniforms"] == {
        name: [one["offset"], components.get(one["type"]) or int(one["type"][-1]), one.get("array", [1])[0]]
        for name, one in members.items()
    }


def test_the_formats_are_the_manuals_by_the_apis_own_headers(program, paths):
    headers = ["GLES3/gl3.h", "GLES2/gl2ext.h", "vulkan/vulkan_core.h", "directx/dxgiformat.h"]
    text = "".join(Path("/usr/include", name).read_text("utf-8") for name in headers)
    constants = dict(re.findall(r"\b((?:GL|VK_FORMAT|DXGI_FORMAT)_\w+)[ \t=]+(0x[\dA-Fa-f]+|\d+)\b", text))
    formats = np.reshape(answers(program, paths("pc"), OPENGL, "tables")[0]["formats"], (-1, 5, 2))
    manual = (ROOT / "docs/integrating.md").read_text("utf-8").split("## Texture formats")[1].split("##")[0]
    rows = [line.split("|")[1:-1] for line in manual.splitlines() if line.startswith("| `")]
    prefixes = {OPENGL: "GL_", OPENGL_ES2: "GL_", VULKAN: "VK_FORMAT_", DIRECT3D: "DXGI_FORMAT_"}
    for name, *cells in rows:
        for api, prefix in prefixes.items():
            numbers = [int(constants[prefix + one], 0) for one in re.findall(r"`(\w+)`", cells[api])] or [0]
            assert formats[Format[name.strip(" `").upper()], api].tolist() == [numbers[0], numbers[-1]], name
    assert len(rows) == formats.any(axis=(1, 2)).sum()
