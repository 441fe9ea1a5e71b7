"""Full shading in rendered frames. Each package's device `low` has plain shading, to compare with."""

import numpy as np
import pytest

from cooker.surface import color
from tests.support import blob, cooked, hills, layout_text, smooth_noise, write_project
from tests.viewer.pages import previewing
from tests.viewer.test_pictures import RELEASED_PROGRAM, difference

pytestmark = pytest.mark.tools
BOTH_PATHS = ["pc", "android"]
FLAT = np.full((33, 33), 32768, np.uint16)
HEIGHTS = 'file = "height.png"\nheight_range = [-256.0, 255.9921875]\nfit = "pad"'  # 128 steps a metre


def cook(folder, platform, layers, *settings, layout=(8, 2), **images):
    text = "origin = [1003.0, 0.0, -77.0]\n" + f"layers = [{layers}]\n" + layout_text(*layout, HEIGHTS)
    low = (f"platforms.{platform}.devices.low.{one}" for one in ("shading=plain", "lod_bias=0"))
    project = write_project(folder, text, **{"height": FLAT} | images)
    return cooked(project, platform, "material.far_distance=3000", *low, *settings)


def facing(target, direction=(0, 1, 0), metres=32, distance=400):
    """A view of a square around a place that is given from the origin, with hardly any perspective."""
    target = np.add(target, (1003, 0, -77))
    camera = target + distance * np.array(direction)
    return {"camera": camera, "target": target, "fov": 2 * np.degrees(np.arctan(metres / 2 / distance))}


def likeness(one, other):
    return np.corrcoef(one.ravel(), other.ravel())[0, 1]


@pytest.mark.parametrize("platform", BOTH_PATHS)
def test_detile_hides_the_repeats_wherever_the_camera_is(browser, tmp_path, platform):
    layer = '{ name = "moss", texture = "moss.png", detile = true, uv_scale = 0.25 }'
    path = cook(tmp_path, platform, layer, moss=smooth_noise(32, 6))
    with previewing(browser, path, size=(96, 96), **facing((16, 0, 16))) as preview:
        full, moved = (preview.show(**facing((x, 0, z))).rgb[..., 1] for x, z in ((16, 16), (23, 11)))
        plain = preview.show(**facing((16, 0, 16)), device="low").rgb[..., 1]
    for turn in (np.asarray, np.transpose):  # a repeat is 12 pixels
        assert likeness(turn(plain)[12:], turn(plain)[:-12]) > 0.9
        assert likeness(turn(full)[12:], turn(full)[:-12]) < 0.3
    assert full.std() > 0.8 * plain.std() and abs(full.mean() - plain.mean()) < 3
    assert np.abs(full[:-15, 21:] - moved[15:, :-21]).max() <= 6


def stretch(frame):
    """Of a checker: its edges along the frame's rows over those along its columns, or the inverse."""
    light = frame.rgb[..., 1] > frame.rgb[..., 1].mean()
    edges = [np.count_nonzero(np.diff(light, axis=axis)) for axis in (0, 1)]
    return max(edges) / max(1, min(edges))


@pytest.mark.parametrize(("platform", "heading"), [("pc", 180), ("android", 90), ("android", 30)])
def test_triplanar_does_not_stretch_a_checker_on_a_cliff(browser, tmp_path, platform, heading):
    east, south, steep = np.cos(np.radians(heading)), np.sin(np.radians(heading)), np.radians(80)
    z, x = np.mgrid[-16:17, -16:17]
    cliff = np.rint(32768 - 128 * np.tan(steep) * (east * x + south * z)).astype(np.uint16)
    checker = np.kron([[40, 220], [220, 40]], np.ones((16, 16))).astype(np.uint8)
    layer = '{ name = "rock", texture = "checker.png", projection = "triplanar", uv_scale = 0.25 }'
    path = cook(tmp_path, platform, layer, height=cliff, checker=checker)
    outward = east * np.sin(steep), np.cos(steep), south * np.sin(steep)
    with previewing(browser, path, size=(96, 96), **facing((16, 0, 16), outward, 24, 60)) as preview:
        full, plain = preview.show(), preview.show(device="low")
    assert not full.background.any()
    assert stretch(full) < 1.5 and stretch(plain) > 3


@pytest.mark.parametrize("platform", BOTH_PATHS)
def test_the_far_colour_has_the_pattern_of_detile_and_triplanar(browser, tmp_path, platform):
    layer = (
        '{ name = "rock", texture = "rock.png", projection = "triplanar", detile = true, uv_scale = 0.07 }'
    )
    z, x = np.mgrid[-16:17, -16:17]
    ridges = np.rint(32768 + 128 * 7 * (np.sin(x / 6) + np.sin(z / 7))).astype(np.uint16)
    shared = "material.color_map_size=32", "layout.lod_distance=100"
    frames = []
    for far in (3000, 100):
        settings = *shared, f"material.far_distance={far}", f"platforms.{platform}.groups=false"
        path = cook(tmp_path, platform, layer, *settings, height=ridges, rock=smooth_noise(32, 4))
        with previewing(browser, path, size=(64, 64), **facing((16, 0, 16), metres=30)) as preview:
            frames.append(preview.show())
            frames.append(preview.show(device="low"))
    near, plain, far, _ = frames
    assert (near.counts["farComponents"], far.counts["farComponents"]) == (0, 4)
    assert difference(near, far) < 6 and difference(plain, far) > 25
    assert abs(near.rgb.mean() - far.rgb.mean()) < 2


@pytest.mark.parametrize(
    ("platform", "uv_scale", "sand_height"),
    [("pc", 0.25, ""), ("android", 0.25, ', height = "dunes.png"'), ("android", 1.3, ""), ("android", 9, "")],
)
def test_sand_lies_between_the_stones_and_covers_what_was_painted(
    browser, tmp_path, platform, uv_scale, sand_height
):
    layers = f"""
        {{ name = "stones", tint = [0.7, 0, 0], height = "stones.png", uv_scale = {uv_scale} }},
        {{ name = "sand", tint = [0, 0, 0.7], mask = "sand.png", uv_scale = {uv_scale * 0.8}{sand_height} }}
    """
    painted = np.array([0, 0.1, 0.25, 0.4, 0.5, 0.75, 0.9, 1])
    mask = np.tile(np.rint(255 * painted).astype(np.uint8).repeat(8)[np.minimum(np.arange(65), 63)], (65, 1))
    stones = (smooth_noise(32, 6) / 255) ** 3  # far from evenly spread
    images = {
        "stones": (stones * 65535).astype(np.uint16),
        "dunes": smooth_noise(32, 6, seed=1),
        "sand": mask,
    }
    path = cook(
        tmp_path, platform, layers, height=np.full((65, 65), 32768, np.uint16), layout=(15, 2), **images
    )
    with previewing(browser, path, size=(128, 128), **facing((32, 0, 32), metres=64)) as preview:
        linear = color.to_linear(preview.show().rgb.astype(np.uint8)).astype(float)
    red, blue = (
        linear[..., channel] / np.median(linear[:, at, channel]) for channel, at in ((0, 4), (2, -4))
    )
    bands = (blue / (red + blue)).reshape(128, 8, 16)[:, :, 3:11]
    assert np.abs(bands.mean(axis=(0, 2)) - painted).max() < 0.08
    if uv_scale < 1:  # a repeat is 8 pixels, and a band starts 3 pixels into one
        half = bands[:, 4]
        heights = np.tile(np.roll(stones.reshape(8, 4, 8, 4).mean(axis=(1, 3)), -3, axis=1), (16, 1))
        assert half.std() > 0.3 and likeness(half, heights) < -0.4


def test_borders_of_components_and_passes_leave_no_seam(browser, tmp_path):
    """One component in one pass has no such border, and must give the same picture."""
    keys = 'detile = true, projection = "triplanar", normal = "bumps.png", normal_axes = "opengl"'
    layers = ",".join(
        f'{{ name = "l{n}", texture = "t{n}.png", mask = "m{n}.png", uv_scale = 0.{n + 1}1'
        + (f', height = "t{(n + 1) % 6}.png", {keys} }}' if n != 2 else " }")
        for n in range(6)
    )
    spots = [(16, 16, 60), (8, 8, 6), (8, 14, 7), (14, 8, 7), (15, 15, 9), (14, 18, 9)]
    images = {f"m{n}": blob(33, 33, *spot) // 2 for n, spot in enumerate(spots)}
    images |= {f"t{n}": smooth_noise(16, 4, seed=n) // 4 + 80 + 12 * n for n in range(6)}
    bumps = np.dstack([smooth_noise(16, 4, seed) // 4 + 96 for seed in (7, 8)] + [np.full((16, 16), 245)])
    images |= {"bumps": bumps.astype(np.uint8), "height": hills(33, relief=1500)}
    frames = []
    for platform, sections in (("android", 4), ("android", 1), ("pc", 1)):
        settings = f"platforms.{platform}.max_layers=8", f"platforms.{platform}.color_format=plain"
        settings += ("layout.lod_distance=100", "material.mask_blend=weight")
        path = cook(tmp_path, platform, layers, *settings, layout=(8, sections), **images)
        with previewing(browser, path, size=(64, 64), **facing((16, 0, 16), metres=28)) as preview:
            frames.append(preview.show())
    two_passes, mixed, one_pass = frames
    assert [frame.counts["drawCalls"] > frame.counts["components"] for frame in frames] == [True, True, False]
    assert np.abs(two_passes.rgb - mixed.rgb).max() <= 3
    assert difference(mixed, one_pass) < 2


def test_normals_roughness_occlusion_and_tint_show_on_a_phone(browser, tmp_path):
    layer = """{ name = "rock", tint = [0.4, 0.4, 0.4], uv_scale = 0.03125, normal = "tilts.png", \
        normal_axes = "opengl", roughness = "rough.png", occlusion = "open.png" }"""
    # Eight stripes from west to east: plain, tilted east, west, north and south, smooth, occluded, and plain.
    tilts = [(128, 128), (192, 128), (64, 128), (128, 192), (128, 64), *[(128, 128)] * 3]
    stripes = {
        "tilts": [(*tilt, 255 if tilt == (128, 128) else 238) for tilt in tilts],
        "rough": [255] * 5 + [90, 255, 255],
        "open": [255] * 6 + [30, 255],
    }
    images = {name: np.array([row], np.uint8).repeat(8, 1).repeat(64, 0) for name, row in stripes.items()}
    images["land"] = np.full((33, 33, 3), 102, np.uint8)
    images["land"][16:] = (150, 102, 60)
    tint = "material.color_map=land.png", "material.color_map_tint=1"
    path = cook(tmp_path, "android", layer, *tint, "lighting.sun_azimuth=60", **images)
    sun = np.array([0.75, 0.5, -0.433])
    with previewing(browser, path, size=(32, 32), **facing((16, 0, 16))) as preview:
        full, plain = preview.show().rgb, preview.show(device="low").rgb
        view = facing((22, 0, 8), sun * (-1, 1, -1), metres=1, distance=30)
        dull, gleaming = (preview.show(**view, device=name).rgb.mean() for name in ("low", "high"))
    level, east, west, north, south, _, occluded, _ = full[8, 2::4, 1]
    assert east > north + 3 > level + 8 and level > south + 8 > west + 16 and occluded < level - 12
    assert gleaming > dull + 30
    assert np.abs(full[8, 2] - plain[8, 2]).max() <= 3 and np.ptp(plain, axis=(0, 1)).max() <= 2
    assert full[24, 2] / full[8, 2] == pytest.approx(np.array([150, 102, 60]) / 102, abs=0.06)


def test_a_tint_keeps_the_colours_of_layers_that_heights_divide(browser, tmp_path):
    layers = """{ name = "dark", tint = [0.2, 0.2, 0.2], height = "bumps.png", uv_scale = 0.0625 },
        { name = "light", tint = [0.7, 0.7, 0.7], mask = "half.png" }"""
    half, land = np.full((33, 33), 128, np.uint8), np.full((33, 33, 3), 135, np.uint8)
    tint = "material.color_map=land.png", "material.color_map_tint=1"
    path = cook(tmp_path, "android", layers, *tint, bumps=smooth_noise(32, 6), half=half, land=land)
    with previewing(browser, path, size=(32, 32), **facing((16, 0, 16), metres=24)) as preview:
        dark, light = np.percentile(preview.show().rgb[..., 1], [10, 90])
    assert light > 2 * dark


def test_a_tints_compression_puts_no_cast_on_grey_ground_beside_green(browser, tmp_path):
    layers = """{ name = "grass", tint = [0.3, 0.45, 0.15], washes = [{ name = "none", multiply = [1, 1, 1], \
        rule = {} }] }, { name = "rock", tint = [0.4, 0.4, 0.4], mask = "rock.png", height = "bumps.png" }"""
    rock = np.clip(4 * (smooth_noise(33, 3).astype(int) - 96), 0, 255).astype(np.uint8)
    frames = []
    for tint in (0, 1):
        images = {"rock": rock, "bumps": smooth_noise(32, 6)}
        path = cook(tmp_path, "android", layers, f"material.color_map_tint={tint}", **images)
        with previewing(browser, path, size=(96, 96), **facing((16, 0, 16), metres=24)) as preview:
            frames.append(preview.show().rgb)
    greenness = [2 * rgb[..., 1] - rgb[..., 0] - rgb[..., 2] for rgb in frames]
    grey = greenness[0] < 4
    assert grey.mean() > 0.2 and np.percentile((greenness[1] - greenness[0])[grey], 1) > -8


@pytest.mark.parametrize("platform", BOTH_PATHS)
def test_a_program_for_the_released_shaders_draws_the_layers_plainly(browser, tmp_path, platform):
    layer = (
        '{ name = "moss", texture = "moss.png", height = "moss.png", roughness = "moss.png", detile = true }'
    )
    path = cook(tmp_path, platform, layer, layout=(15, 2), height=FLAT[:31, :31], moss=smooth_noise(32, 6))
    with previewing(browser, path, size=(32, 32), device="low", **facing((15, 0, 15), metres=9)) as preview:
        ours, theirs = preview.show(), preview.show(afterwards=RELEASED_PROGRAM)
    assert ours.rgb.std() > 20 and difference(ours, theirs) < 0.01
