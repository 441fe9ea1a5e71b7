"""The boxes' figures, measured again from the boxes alone."""

import numpy as np
import pytest

from cooker import open_package
from cooker.export import shade_boxes
from cooker.terrain.layout import merge_sections
from tests.export.exported import export, read_json
from tests.support import cli, cooked, write_project

WALL = """
[heightmap]
file = "height.png"
height_range = [0.0, 20.0]
[layout]
section_quads = 15
sections = 2
[lighting]
sun_azimuth = 270.0
sun_elevation = 30.0
"""


def light_texels(package, mip):
    """Each texel of the light map once: its place on the ground [n, 3], and whether it is shaded [n]."""
    across, down = package.component_counts
    rows = []
    for z in range(down):
        maps = [merge_sections(package.component(x, z).light(mip)[..., 0], 2) for x in range(across)]
        rows.append(np.hstack([one[:, min(x, 1) :] for x, one in enumerate(maps)])[min(z, 1) :])
    sun = np.vstack(rows)
    extent = (np.array(package.layout.size) - 1) * package.space.cell_size
    axes = (np.linspace(0, extent[k], sun.shape[1 - k]) + package.space.origin[k] for k in (0, 1))
    ground = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    return ground, sun.ravel() < 128


@pytest.mark.parametrize(
    ("quads", "grid_side", "most", "mip"),
    [(15, 512, 64, 0), (16, 512, 5, 0), (15, 25, 64, 0), (15, 512, 9, 1)],
)
def test_the_figures_are_true(small, tmp_path, monkeypatch, quads, grid_side, most, mip):
    monkeypatch.setattr(shade_boxes, "GRID_SIDE", grid_side)
    monkeypatch.setattr(shade_boxes, "MOST_TEXELS", 90 * 60 - mip)
    path = small("android", "origin=[100,5,-40]", quads=quads)
    result = read_json(export(path, "shade-boxes", tmp_path / "b.json", "--max-boxes", most))
    assert 0 < result["box_count"] == len(result["boxes"]) <= most
    assert result["light_mip"] == mip
    with open_package(path) as package:
        ground, shaded = light_texels(package, mip)
        covered = np.zeros(len(ground), bool)
        for box in result["boxes"]:
            low, high = np.array(box["min"]), np.array(box["max"])
            assert (low < high).all()
            inside = ((ground >= low[::2] - 1e-9) & (ground <= high[::2] + 1e-9)).all(axis=1)
            covered |= inside
            for x, z in ground[inside][:: 1 + inside.sum() // 12]:
                assert low[1] - 1e-6 <= package.ground_height(x, z, 0) <= high[1] + 1e-6
                assert package.sun_visibility(x, high[1], z) > 0.499
    assert result["ground_shaded"] == pytest.approx(shaded.mean())
    assert result["shade_covered"] == pytest.approx(covered[shaded].mean())
    assert result["lit_covered"] == pytest.approx(covered[~shaded].mean())
    assert result["shade_covered"] > 0.8
    assert result["lit_covered"] < 0.2


def test_a_walls_shadow_is_one_box(tmp_path):
    heights = np.zeros((61, 91), np.uint16)
    heights[:, 20:24] = 65535
    package = cooked(write_project(tmp_path, WALL, height=heights), "pc")
    (box,) = read_json(export(package, "shade-boxes", tmp_path, "--max-boxes", 1))["boxes"]
    assert box["min"] == pytest.approx([23, 0, 0], abs=1.5)
    assert box["max"] == pytest.approx([23 + 20 / np.tan(np.radians(30)), 20, 60], abs=1.5)


def test_flat_ground_has_no_box(tmp_path):
    package = cooked(write_project(tmp_path, WALL, height=np.zeros((31, 31), np.uint16)), "pc")
    run = cli("export", package, "--as", "shade-boxes", "-o", tmp_path / "b.json")
    assert "0.0% of the ground is in shade" in run.out
    assert read_json(tmp_path / "b.json")["boxes"] == []
