import shutil
import tomllib

import numpy as np
import pytest
import tifffile

from cooker import open_package
from tests.support import SAMPLES, blob, cli, cooked, hills, save_png, swatch


def started(heightmap, *options):
    run = cli("init", heightmap, "--json", *options)
    assert run.code == 0, run.err
    with open(run.json["path"], "rb") as file:  # noqa: PTH123
        return run.json["path"], tomllib.load(file)


def test_every_guess_is_pinned_so_that_an_edit_shifts_nothing(tmp_path):
    metres = (hills(100, 60) / 64).astype(np.float32)
    tifffile.imwrite(tmp_path / "dem.tif", metres)
    path, project = started(tmp_path / "dem.tif")
    assert (project["name"], project["heightmap"]["fit"], project["layout"]) == (
        "dem",
        "pad",
        {"section_quads": 63, "sections": 2},
    )
    assert "took" not in cli("validate", path).err
    assert (
        cooked(path, "pc").read_bytes()
        == cooked(tmp_path / "dem.tif", "pc", output=tmp_path / "bare").read_bytes()
    )
    with open_package(cooked(path, "pc")) as before:
        tifffile.imwrite(tmp_path / "dem.tif", np.minimum(metres, np.percentile(metres, 90)))
        with open_package(cooked(path, "pc", output=tmp_path / "after")) as after:
            assert after.space == before.space


@pytest.mark.parametrize("words", [("-20,300",), ("-20", "300"), ("-20..300",)])
def test_scale_as_artists_know_it(tmp_path, words):
    source = save_png(tmp_path / "h.png", hills(127))
    path, _ = started(source, "--world-size", 504, "--height-range", *words, "-o", tmp_path / "sub/p.toml")
    with open_package(cooked(path, "ios")) as package:
        assert (package.space.cell_size, package.space.height_offset, package.space.height_scale) == (
            (4, 4),
            -20,
            320 / 65535,
        )


def test_images_beside_it_become_layers_and_overflow_is_settled(tmp_path):
    source = save_png(tmp_path / "Height.png", hills(127))
    splat = np.dstack(
        [blob(127, 127, 30 * k, 60, 25) for k in range(3)] + [np.full((127, 127), 255, np.uint8)]
    )
    images = {
        "splatmap": splat,
        "Rock_Mask": blob(127, 127, 9, 9, 9),
        "T_Rock_D": swatch((9, 9, 9)),
        "T_Rock_N": swatch((128, 128, 255)),
    }
    for name, image in {
        **images,
        "grass": swatch((0, 99, 0)),
        "holes": blob(126, 126, 99, 99, 9),
        "ao": blob(127, 127, 1, 1, 99),
    }.items():
        save_png(tmp_path / f"{name}.png", image)
    path, project = started(source)
    assert [layer["name"] for layer in project["layers"]] == [
        "grass",
        "rock",
        "splatmap_r",
        "splatmap_g",
        "splatmap_b",
    ]
    assert [project["layers"][1][key] for key in ("texture", "normal", "mask")] == [
        "T_Rock_D.png",
        "T_Rock_N.png",
        "Rock_Mask.png",
    ]
    assert (project["material"], project["heightmap"]["holes"]) == (
        {"mask_blend": "weight", "overflow": "reduce"},
        "holes.png",
    )
    assert cli("cook", path, "-o", tmp_path).code == 0


def test_real_folders_give_projects_that_pass(tmp_path, corpus):
    for heightmap in (
        corpus / "jme3/mountains512.png",
        corpus / "terrabrush/heightmap.exr",
        corpus / "lumix/hm.raw",
    ):
        path, project = started(heightmap, "-o", tmp_path / f"{heightmap.stem}.toml")
        assert cli("validate", path).code == 0
        assert ("layers" in project) == (heightmap.suffix != ".raw")


def test_it_overwrites_nothing(tmp_path):
    folder = shutil.copytree(SAMPLES["valley"].parent, tmp_path / "valley")
    run = cli("init", folder / "height.png", "-o", folder / "valley.toml", "--json")
    assert (run.code, run.codes()) == (1, ["output-exists"])
    assert (folder / "valley.toml").read_bytes() == SAMPLES["valley"].read_bytes()
