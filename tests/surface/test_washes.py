"""A layer's `multiply`, `washes` and `texture_size`, and rules by strata."""

import numpy as np
import pytest

from cooker import open_package
from cooker.package.format import WHOLE_TERRAIN
from cooker.package.kinds import Kind
from cooker.surface.color import to_linear
from cooker.surface.noise import Noise
from tests.support import cli, cooked, hills, joined, sets, write_project

PROJECT = """
heightmap = { file = "height.png", height_range = [0.0, 65.535] }
layout = { section_quads = 15, sections = 2 }
platforms.pc.color_format = "plain"
[[layers]]
name = "grass"
texture = "grey.png"
multiply = [0.5, 1, 0.25]
washes = [
  { name = "dry", multiply = [2, 1, 1], rule = { altitude = [30, inf], softness = 0 } },
  { name = "beds", multiply = [0.5, 0.5, 3], rule = { strata = { size = 6, seed = 2 }, softness = 0 } },
]
[[layers]]
name = "road"
texture = "grey.png"
texture_size = 16
mask = "road.png"
"""
GREY = int(to_linear(np.array(128, np.uint8)))
HEIGHTS = np.linspace(10_000, 50_000, 91).astype(np.uint16) + hills(91, 31) // 8
ROAD = np.where(np.arange(31)[:, None] > 25, 255, np.zeros((31, 91))).astype(np.uint8)


@pytest.fixture
def project(tmp_path):
    return write_project(tmp_path, PROJECT, height=HEIGHTS, road=ROAD, grey=np.full((64, 64), 128, np.uint8))


def test_washes_multiply_their_own_layer_in_the_far_colour_which_then_tints(project, small_regions):
    with open_package(cooked(project, "pc")) as package:
        maps = [package.component(x, 0).surface_map(Kind.FAR_COLOR, 0).elements() for x in range(3)]
        assert package.terrain["color_tint"] == 1
    metres = HEIGHTS[..., None] / 1000
    beds = Noise(6, 4).at(np.zeros(1), metres.ravel()).reshape(metres.shape)
    grass = np.where(metres >= 30, (2, 1, 1), 1) * np.where(beds >= 0, (0.5, 0.5, 3), 1) * (0.5, 1, 0.25)
    expected = GREY * np.where(ROAD[..., None], 1, grass)
    clear = (np.abs(beds) > 0.1)[..., 0] & (HEIGHTS != 30_000)
    found = to_linear(joined(np.hstack(maps), 16)[..., :3])
    assert len(np.unique(expected[clear], axis=0)) == 5
    assert found[clear] == pytest.approx(expected[clear], rel=0.04)


def test_multiply_and_texture_size_change_the_stored_texture(project):
    with open_package(cooked(project, "android", "platforms.android.color_format=plain")) as package:
        grass, road = (package.image(Kind.LAYER_COLOR, WHOLE_TERRAIN, n, 0).elements() for n in range(2))
    assert (len(grass), len(road)) == (64, 16) and (road[..., :3] == 128).all()
    assert to_linear(grass[0, 0, :3]) / GREY == pytest.approx([0.5, 1, 0.25], rel=0.02)


def test_strata_are_the_same_whatever_else_is_asked_at_once():
    metres, strata = np.linspace(-3, 3, 4000, dtype=np.float32), Noise(2, 1)
    with_outlier = strata.along(np.append(metres, np.float32(1e6)))[:-1]
    assert np.array_equal(strata.along(metres), with_outlier) and with_outlier.std() > 0.3


@pytest.mark.parametrize(
    ("setting", "code", "words"),
    [
        ("material.color_map=grey.png", "setting-conflict", "a color_map replaces"),
        ("material.far_field=false", "setting-conflict", "far_field = false"),
        ("layers.grass.washes.dry.rule.slope=[50, 10]", "bad-value", 'wash "dry" of layer "grass"'),
        ("layers.grass.multiply=[1, -1, 1]", "bad-value", "multiply"),
    ],
)
def test_faults_are_named(project, monkeypatch, setting, code, words):
    monkeypatch.chdir(project.parent)
    run = cli("validate", project, "--json", *sets([setting]))
    assert run.code != 0 and words in run.finding(code)


def test_a_platform_without_the_tint_says_so(project):
    notes = cli("validate", project, "-p", "gles2", "--json").json["notes"]
    assert any("washes on the near ground" in one["message"] for one in notes)
