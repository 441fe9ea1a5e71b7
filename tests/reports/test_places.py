"""Findings' places, against marks whose pixels in the artist's files are known."""

import numpy as np
import pytest

import cooker
from cooker.package.kinds import Kind
from tests.support import (
    ROOT,
    cli,
    cooked,
    full_project,
    hills,
    layers_text,
    layout_text,
    sets,
    write_project,
)
from tests.tamper import Tampered

SPACE = "heightmap.cell_size=[2.0,0.5]", "origin=[1000,0,-50]"
FITS = {"pad": [4, 3], "crop": [2, 1], "resample": [5, 3]}


def only_place(run, code):
    finding = next(one for one in run.json["findings"] if one["code"] == code)
    [place] = finding["places"]
    assert (
        "x = {} m, z = {} m (heightmap pixel {},{})".format(*place["metres"], *place["pixel"])
        in finding["message"]
    )
    return place


@pytest.mark.parametrize("flip", ["flip_x", "flip_z"])
@pytest.mark.parametrize("fit", FITS)
def test_a_places_pixel_holds_the_height_that_the_package_has_at_its_metres(tmp_path, fit, flip):
    """Each pixel's value tells its column and row, so the cooked ground says where it came from."""
    rows, columns = np.mgrid[:30, :45]
    settings = *SPACE, f"heightmap.fit={fit}", f"layout.components={FITS[fit]}", f"heightmap.{flip}=true"
    for axis, ramp in enumerate((columns, rows)):
        project = write_project(tmp_path, layout_text(8, 2), height=(1000 * ramp).astype(np.uint16))
        with cooker.open_package(cooked(project, "pc", *settings)) as package:
            for part in package.components_with_ground():
                place = package.locator.component(part.x, part.z)
                x, z = np.subtract(place.metres, (1000, -50)) / package.space.cell_size % 16
                heights = np.delete(np.delete(part.heights(0), 8, 0), 8, 1)
                corners = heights[int(z) : int(z) + 2, int(x) : int(x) + 2] / 1000
                assert place.component == (part.x, part.z)
                assert corners.min() - 0.5 <= place.pixel[axis] <= corners.max() + 0.5
            assert (package.locator.component(3, 2).pixel is None) == (fit != "resample")


def test_holes_and_overfull_components_have_places(tmp_path):
    holes, spot = np.zeros((32, 64), np.uint8), np.zeros((33, 65), np.uint8)
    holes[21, 7], spot[4:12, 52:60] = 255, 100
    text = layout_text(8, 2, 'file = "height.png"\nholes = "holes.png"') + layers_text("grass", "rock")
    project = write_project(tmp_path, text, height=hills(65, 33), holes=holes, rock=spot)
    settings = *SPACE, "heightmap.flip_x=true", "collision.lod=1", "platforms.ios.max_layers=1"
    run = cli("validate", project, "-p", "ios", "--json", *sets(settings))
    hole = {"component": [0, 1], "metres": [1014, -39.5], "pixel": [57, 21]}
    assert only_place(run, "hole-closed-collision") == only_place(run, "hole-closed-device") == hole
    assert only_place(run, "layer-overflow") == {"component": [3, 0], "metres": [1112, -46], "pixel": [8, 8]}


def test_a_refused_package_has_its_report_and_its_findings_have_places(tmp_path):
    heights = np.full((33, 65), 1000, np.uint16)
    heights[27, 11] = 1100
    project = write_project(tmp_path, layout_text(8, 2), height=heights)
    settings = {"heightmap.flip_z": True, "platforms.ios.budget": {"error_metres": 0.001, "triangles": 10}}
    outcome = cooker.cook(
        project,
        ["ios", "pc"],
        tmp_path / "out",
        settings=settings,
        check=False,
        refused_output=tmp_path / "scratch",
    )
    view, error = (one for one in outcome.findings if one.code == "budget-exceeded")
    assert error.places == (cooker.Place((0, 0), (12, 4), (12, 28)),)
    [camera] = view.places
    assert str(camera) in view.message
    assert camera.pixel == pytest.approx((camera.metres[0], 32 - camera.metres[1]), abs=0.6)
    [refused] = outcome.refused
    assert (refused.platform, [one.platform for one in outcome.packages]) == ("ios", ["pc"])
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["level.pc.terrain"]
    assert (tmp_path / "scratch/level.ios.terrain").stat().st_size == refused.package_bytes


def test_verify_gives_places_and_no_pixel_that_a_package_does_not_know(tmp_path):
    path = cooked(full_project(tmp_path), "pc", "heightmap.flip_x=true")
    expected = {"component": [2, 1], "metres": [150, 67.5], "pixel": [15, 45]}
    tampered = Tampered(path)
    tampered.table(Kind.SECTIONS, 0)["high"].reshape(4, 6)[3, 5] += 1
    run = cli("verify", tampered.write(tmp_path / "unsound.terrain"), "--json")
    assert only_place(run, "package-unsound") == expected
    with cooker.open_package(path) as package:
        offset = int(package.find(Kind.COLLISION, 5)["offset"])
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)
    assert only_place(cli("verify", path, "--json"), "package-damaged") == expected
    with cooker.open_package(ROOT / "tests/fixtures/v1/level.pc.terrain") as old:
        assert old.locator.component(0, 0).pixel is None


@pytest.mark.parametrize(("fit", "metres"), [("pad", [48, 20]), ("resample", [48, 20]), ("crop", None)])
def test_a_spike_has_a_place_unless_it_is_cropped_away(tmp_path, fit, metres):
    heights = hills(60, 40, relief=100)
    heights[20, 11] = 60000
    settings = "heightmap.flip_x=true", f"heightmap.fit={fit}", f"layout.components={FITS[fit]}"
    project = write_project(tmp_path, layout_text(8, 2), height=heights)
    run = cli("validate", project, "-p", "pc", "--json", *sets(settings))
    [spike] = (one for one in run.json["findings"] if one["code"] == "spikes")
    expected = [([11, 20], metres)] if metres else []
    assert [(place["pixel"], place["metres"]) for place in spike["places"]] == expected


@pytest.mark.parametrize(
    ("code", "pixel"), [("voids-filled", [11, 5]), ("dead-lines", [7, 19]), ("tile-seam", [30, 30])]
)
def test_voids_dead_lines_and_seams_have_places_in_a_flipped_tile_set(tmp_path, code, pixel):
    heights = hills(60, 40, relief=100)
    if code == "voids-filled":
        heights[5:8, 11:14] = 1
    elif code == "dead-lines":
        heights[:, 7] = 0
    else:
        heights[20:, 30:] += 3000
        heights[20:, :30] -= 1000
    tiles = {f"h{x}_{y}": heights[20 * y :, 30 * x :][:20, :30] for x in (0, 1) for y in (0, 1)}
    keys = 'file = "h{x}_{y}.png"\nnodata = 1\ntile_overlap = 0\nflip_tile_rows = false\nfit = "pad"'
    project = write_project(tmp_path, layout_text(8, 2, f"{keys}\nflip_x = true\nflip_z = true"), **tiles)
    place = only_place(cli("validate", project, "-p", "pc", "--json"), code)
    assert (place["pixel"], place["metres"]) == (pixel, [59 - pixel[0], 39 - pixel[1]])
