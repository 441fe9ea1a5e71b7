import shutil
import tomllib

import numpy as np
import pytest
import tifffile

from cooker import open_package
from tests.support import SAMPLES, blob, cli, cooked, hills, save_png, sets, swatch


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
        {"section_quads": 32, "sections": 4},
    )
    assert "took" not in cli("validate", path).err
    sun = (f"lighting.{key}={value}" for key, value in project["lighting"].items())
    assert (
        cooked(path, "pc", "layers=[]").read_bytes()
        == cooked(tmp_path / "dem.tif", "pc", *sun, output=tmp_path / "bare").read_bytes()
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


def relief(kind):
    z, x = np.mgrid[:64, :64]
    dome = np.maximum(0, 1 - np.hypot(x - 32, z - 32) / 26)
    shapes = {"flat": 0 * dome, "island": dome * (0.5 + hills(64, relief=30000) / 65535) / 2}
    return (shapes[kind] * 65535).astype(np.uint16) if kind in shapes else hills(64, seed=2, relief=30000)


@pytest.mark.parametrize(
    ("kind", "width", "height", "names"),
    [
        ("flat", 500, 100, ["grass", "heath"]),
        ("plains", 2000, 20, ["grass", "heath"]),
        ("hills", 200, 150, ["grass", "heath", "scree", "rock"]),
        ("mountains", 3000, 3000, ["grass", "scree", "rock", "snow"]),
        ("island", 400, 150, ["grass", "scree", "sand", "rock"]),
    ],
)
def test_with_no_masks_it_writes_rules_that_suit_the_relief(tmp_path, kind, width, height, names):
    source = save_png(tmp_path / "h.png", relief(kind))
    path, project = started(source, "--world-size", width, "--height-range", height)
    assert [layer["name"] for layer in project["layers"]] == names
    with open_package(cooked(path, "android")) as package:
        assert min(package.manifest.paint.layer_shares.values()) > 0.005


def test_a_guessed_scale_is_lowered_to_natural_slopes_and_a_stated_one_is_kept(tmp_path):
    samples = relief("hills")
    source = save_png(tmp_path / "h.png", samples)
    assert "height_range is a guess" in cli("init", source, "--json").finding("steep-default-scale")
    project = started(source, "--force")[1]
    metres = samples * np.ptp(project["heightmap"]["height_range"]) / 65535
    assert np.degrees(np.arctan(np.median(np.hypot(*np.gradient(metres))))) == pytest.approx(22, abs=1)
    assert "sun_elevation" in project["lighting"]
    assert started(source, "--force", "--height-range", 512)[1]["heightmap"]["height_range"] == [0, 512]


def test_rules_take_the_textures_whose_names_suit_them(tmp_path):
    for name in ("ground037_alb_ht", "rock023_alb_ht", "brick_albedo"):
        save_png(tmp_path / f"{name}.png", swatch((90, 90, 90)))
    source = save_png(tmp_path / "h.png", relief("hills"))
    layers = started(source, "--world-size", 200, "--height-range", 150)[1]["layers"]
    textures = {layer["name"]: layer["texture"] for layer in layers}
    assert (textures["grass"], textures["rock"]) == ("ground037_alb_ht.png", "rock023_alb_ht.png")
    assert [layer["name"] for layer in layers if "projection" in layer] == ["rock"]
    assert "brick_albedo.png" not in textures.values()


@pytest.mark.parametrize(("ground", "turns_greener"), [((155, 150, 90), True), ((190, 110, 70), False)])
def test_a_bright_scan_is_graded_and_washed_and_only_a_green_one_changes_hue(tmp_path, ground, turns_greener):
    save_png(tmp_path / "ground_albedo.png", swatch(ground))
    source = save_png(tmp_path / "h.png", relief("hills"))
    grass, heath, _ = started(source, "--world-size", 200, "--height-range", 150)[1]["layers"]
    red, green, _ = grass["multiply"]
    assert green < 0.9 and (green > red) == turns_greener
    assert any(len(set(wash["multiply"])) > 1 for wash in grass["washes"]) == turns_greener
    assert heath["texture_size"] == 512 and heath["multiply"] != grass["multiply"]


def test_a_small_level_with_textures_is_kept_sharp_from_the_air(tmp_path):
    arguments = save_png(tmp_path / "h.png", hills(65)), "--world-size", 128, "--height-range", 99, "--force"
    assert started(*arguments)[1]["material"] == {"mask_blend": "weight"}
    save_png(tmp_path / "ground_albedo.png", swatch((90, 120, 60)))
    project = started(*arguments)[1]
    assert project["material"]["far_distance"] == 720 * 2
    assert project["material"]["color_map_size"] >= 2 * project["layout"]["section_quads"]


@pytest.mark.parametrize(("lone", "layer_count"), [("alphamap", 6), ("alpha", 9), ("roads_splat", 9)])
def test_a_splat_map_beside_a_numbered_set_of_another_name_is_left_out(tmp_path, lone, layer_count):
    for row, name in enumerate(("alpha1", "alpha2", lone)):
        save_png(tmp_path / f"{name}.png", np.dstack([blob(64, 64, 20 * k, 20 * row, 15) for k in range(3)]))
    layers = started(save_png(tmp_path / "h.png", hills(64)))[1]["layers"]
    assert sum("mask" in layer for layer in layers) == layer_count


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
        {"mask_blend": "weight"},
        "holes.png",
    )
    assert project["platforms"] == {"android": {"max_layers": 5}, "ios": {"max_layers": 5}}
    assert cli("cook", path, "-o", tmp_path).code == 0


def test_real_folders_give_projects_that_pass(tmp_path, corpus):
    for heightmap in (
        corpus / "jme3/mountains512.png",
        corpus / "terrabrush/heightmap.exr",
        corpus / "lumix/hm.raw",
    ):
        path, project = started(heightmap, "-o", tmp_path / f"{heightmap.stem}.toml")
        assert cli("validate", path).code == 0
        assert any("rule" in layer for layer in project["layers"]) == (heightmap.suffix == ".raw")


@pytest.mark.slow
def test_channels_beside_a_full_red_are_painted_over_it_and_reduce_keeps_them(tmp_path, corpus):
    path, project = started(corpus / "jme3/mountains512.png", "-o", tmp_path / "level.toml")
    bottom, *masked = project["layers"]
    assert (project["material"], bottom["name"]) == ({"mask_blend": "alpha"}, "dirt")
    assert len({tuple(layer["tint"]) for layer in masked}) == len(masked) == 6
    reducing = sets(["material.overflow=reduce", "platforms.android.max_layers=4"])
    [report] = cli("cook", path, "-p", "android", "-o", tmp_path, "--json", *reducing).json["packages"]
    kept = report["material"]["layers_kept"]
    assert len(kept) == 7 and 0.8 < min(kept.values()) < 1


def test_it_overwrites_nothing(tmp_path):
    folder = shutil.copytree(SAMPLES["valley"].parent, tmp_path / "valley")
    run = cli("init", folder / "height.png", "-o", folder / "valley.toml", "--json")
    assert (run.code, run.codes()) == (1, ["output-exists"])
    assert (folder / "valley.toml").read_bytes() == SAMPLES["valley"].read_bytes()


# A texture, its normal map, and the pack's other files.
PACKS = {
    "ambientCG": [
        f"Rock023_1K-PNG/Rock023{end}"
        for end in ("_1K-PNG_Color", "_1K-PNG_NormalGL", "_1K-PNG_NormalDX", "_1K-PNG_AmbientOcclusion", "")
    ],
    "Poly Haven": [
        f"textures/rough_rock_4k/textures/rough_rock_{end}_4k"
        for end in ("diff", "nor_gl", "nor_dx", "arm", "disp")
    ],
    "Quixel": [f"Rock_Cliff_vd4_2K_{end}" for end in ("Albedo", "Normal", "Cavity", "Gloss", "Specular")],
    "Quixel for Unreal": [f"T_Rock_vd4_2K_{end}" for end in ("D", "N", "ORDp")],
    "Substance": [f"rock_{end}" for end in ("Base_Color", "Normal_OpenGL", "Normal_DirectX", "Metallic")],
    "Terrain3D": ["textures/rock023_alb_ht", "textures/rock023_nrm_rgh"],
    "Unity": ["Rock_BaseMap", "Rock_Normal", "Rock_MaskMap", "Rock_MetallicSmoothness"],
    "Unreal": ["T_Rock_BC", "T_Rock_N", "T_Rock_ORM", "T_Rock_R"],
    "Ogre": ["dirt_rock_diffspec", "dirt_rock_normalheight"],
}


@pytest.mark.parametrize("pack", PACKS)
def test_texture_packs_are_known_by_their_names(tmp_path, pack):
    save_png(tmp_path / "rock_mask.png", blob(32, 32, 9, 9, 9))
    for name in PACKS[pack]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        image = swatch((128, 128, 240))
        save_png(tmp_path / f"{name}.png", image[..., 0] if name.endswith("_R") else image)
    _, project = started(save_png(tmp_path / "height.png", hills(32)))
    bottom, rock = project["layers"]
    assert "texture" not in bottom
    assert [rock["texture"], rock["normal"]] == [f"{name}.png" for name in PACKS[pack][:2]]
    assert rock["normal_axes"] == "opengl"


@pytest.mark.parametrize("name", ["splat", "biomes", "painting"])
def test_each_flat_colour_becomes_a_layer(tmp_path, name):
    regions = np.digitize(hills(64), np.percentile(hills(64), [40, 70, 90]))
    colors = np.uint8([(255, 0, 0), (0, 255, 0), (255, 255, 0), (40, 80, 160)])
    save_png(tmp_path / f"{name}.png", colors[regions])
    path, project = started(save_png(tmp_path / "height.png", hills(64)))
    assert [one["mask_color"] for one in project["layers"]] == ["#ff0000", "#00ff00", "#ffff00", "#2850a0"]
    with open_package(cooked(path, "pc")) as package:
        weights = package.component(0, 0).weights(0)
    for place, layer in enumerate(project["layers"]):
        assert np.array_equal(weights[layer["name"]], (regions == place) * 255)


def test_a_splat_maps_channels_may_be_hard_and_overlap(tmp_path):
    painted = np.dstack([blob(64, 64, 20 + 12 * k, 30, 20) > 99 for k in range(3)])
    save_png(tmp_path / "splat.png", painted * np.uint8(255))
    _, project = started(save_png(tmp_path / "height.png", hills(64)))
    assert [layer["channel"] for layer in project["layers"] if "mask" in layer] == ["r", "g", "b"]


def test_soft_overlapping_channels_are_no_flat_colours(tmp_path):
    splat = np.dstack([blob(255, 255, 60 + 10 * k, 60, 30) for k in range(3)])
    save_png(tmp_path / "splat.png", splat)
    _, project = started(save_png(tmp_path / "height.png", hills(64)))
    assert [layer.get("channel") for layer in project["layers"]] == [None, "r", "g", "b"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            ["rock_alb_ht", "rock_nrm_rgh"],
            {"height": ("rock_alb_ht", "a"), "roughness": ("rock_nrm_rgh", "a")},
        ),
        (
            ["Rock1_1K-PNG/Rock1_1K_Color", "Rock1_1K-PNG/Rock1_1K_Displacement", "Rock2_AmbientOcclusion"],
            {"height": "Rock1_1K-PNG/Rock1_1K_Displacement"},
        ),
        (
            ["rock_diff_1k", "rock_arm_1k", "rock_rough_1k"],
            {"roughness": "rock_rough_1k", "occlusion": ("rock_arm_1k", "r")},
        ),
        (
            ["Rock_BaseColor", "Rock_MaskMap"],
            {"occlusion": ("Rock_MaskMap", "g"), "roughness": ("Rock_MaskMap", "a", True)},
        ),
    ],
)
def test_a_materials_height_roughness_and_occlusion_are_found_by_name(tmp_path, files, expected):
    save_png(tmp_path / "land.png", hills(33))
    save_png(tmp_path / "rock_mask.png", blob(33, 33, 9, 9, 9))
    for name in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        image = np.dstack([swatch((128, 128, 240), 8), swatch((99, 99, 99), 8)[..., 0]])
        is_grey = any(word in name for word in ("Displacement", "Occlusion", "rough"))
        save_png(tmp_path / f"{name}.png", image[..., 0] if is_grey else image)
    path, project = started(tmp_path / "land.png")

    def stated(file, *more):
        return dict(zip(("file", "channel", "invert"), (f"{file}.png", *more), strict=False))

    rock = next(layer for layer in project["layers"] if layer["name"] == "rock")
    assert {key: rock[key] for key in ("height", "roughness", "occlusion") if key in rock} == {
        key: f"{one}.png" if isinstance(one, str) else stated(*one) for key, one in expected.items()
    }
    assert cli("validate", path, "-p", "pc").code == 0
