"""The right picture, on every platform and in every material mode."""

import functools
import itertools
import json
from pathlib import Path

import imagecodecs
import numpy as np
import pytest

from cooker import open_package
from cooker.viewer.site import page_files
from tests.support import PLATFORMS, SAMPLES, cooked, full_project, hills, save_png, swatch, write_project
from tests.viewer.pages import previewing
from tests.viewer.scenes import (
    assert_counts_agree,
    from_above,
    many_layers_project,
    rugged_project,
    seeded_cameras,
)

pytestmark = pytest.mark.tools
MATERIALS = ("weights", "monochrome", "splats")
DEFAULT_MATERIALS = dict.fromkeys(PLATFORMS, "weights") | {"gles2": "splats"}
RELEASED_PROGRAM = Path(__file__).with_name("released_program.js").read_text("utf-8")


def difference(one, other):
    return np.abs(one.rgb - other.rgb).mean()


@pytest.fixture(scope="module")
def island(browser, sample):
    """The island from straight above: `near` enough for its layers, and `whole`, which is all far field."""

    @functools.cache
    def frames(platform, material):
        default = material == DEFAULT_MATERIALS[platform]
        path = sample("island", platform, *([] if default else [f"platforms.{platform}.material={material}"]))
        near = {"camera": (1000, 330, 1400), "target": (1000, 0, 1400)}
        with open_package(path) as package, previewing(browser, path, size=(224, 126), **near) as preview:
            assert package.material.name.lower() == material
            found = {"near": preview.show(**near)}
            assert_counts_agree(package, found["near"], None, *near.values())
            if platform == "android" and default:
                found["plain"] = preview.show(device="low")
                preview.show(device="high")
            if default:
                found["whole"] = preview.show(camera=(1008, 3024, 1008), target=(1008, 0, 1008), fov=36.87)
        return found

    return frames


@pytest.mark.parametrize(("platform", "material"), list(itertools.product(PLATFORMS, MATERIALS)))
def test_the_island_is_the_same_picture_everywhere(island, platform, material):
    frames, reference = island(platform, material), island("pc", "weights")
    if material != "weights" or platform == "gles2":  # plain shading has no highlight and no tint
        reference = reference | {"near": island("android", "weights")["plain"]}
    assert frames["near"].background.mean() < 0.02 and frames["near"].rgb.std(axis=(0, 1)).min() > 20
    assert frames["near"].counts["components"] > 2 * frames["near"].counts["farComponents"]
    for name in frames.keys() - {"plain"}:
        assert difference(frames[name], reference[name]) < 4


def test_plain_shading_keeps_the_colours_of_the_islands_land(island):
    frames = island("android", "weights")
    full, plain = frames["near"].rgb, frames["plain"].rgb
    land = plain[..., 2] < plain[..., 1]
    assert land.mean() > 0.2 and np.abs(full[land].mean(axis=0) - plain[land].mean(axis=0)).max() < 4


@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_island_is_the_right_way_round(island, platform):
    rgb = island(platform, DEFAULT_MATERIALS[platform])["whole"].rgb[:, 49:175]
    sea = rgb[..., 2] > rgb[..., 0] + 40
    mask = imagecodecs.png_decode((SAMPLES["island"].parent / "seabed.png").read_bytes())
    picks = ((np.arange(126) + 0.5) * len(mask) / 126).astype(int)
    mask = mask[np.ix_(picks, picks)] > 127
    turns = [np.rot90(one, count) for one in (mask, mask.T) for count in range(4)]
    right, *wrong = [(sea == turn).mean() for turn in turns]
    assert right > 0.95 and max(wrong) < 0.9


@pytest.mark.parametrize("platform", ["pc", "android", "gles2"])
def test_a_layer_repeats_from_the_origin_with_its_first_row_north(browser, tmp_path, platform):
    corners = np.array([[(200, 40, 40), (40, 200, 40)], [(40, 40, 200), (200, 40, 200)]], np.uint8)
    text = """
        origin = [1003.0, 0.0, -77.0]
        heightmap = { file = "height.png" }
        layout = { section_quads = 16, sections = 1 }
        layers = [{ name = "quarters", texture = "quarters.png", uv_scale = 0.0625 }]
    """
    quarters = np.kron(corners, np.ones((32, 32, 1), np.uint8))
    path = cooked(
        write_project(tmp_path, text, height=np.full((33, 33), 32768, np.uint16), quarters=quarters), platform
    )
    with previewing(browser, path, size=(64, 64)) as preview:
        frame = preview.show(camera=(1019, 16, -61), target=(1019, 0, -61), fov=90)
    assert np.array_equal(frame.rgb[8::16, 8::16] > 120, np.tile(corners > 120, (2, 2, 1)))


@pytest.mark.parametrize(
    ("platform", "count", "settings"),
    [
        ("pc", 16, []),
        ("android", 10, ["platforms.android.max_layers=12", "platforms.android.index_bits=32"]),
        ("ios", 7, ["platforms.ios.max_layers=7"]),
        ("gles2", 16, []),
    ],
)
def test_many_layers_show_their_own_weights_and_colours(browser, tmp_path, platform, count, settings):
    project, colors = many_layers_project(tmp_path, count)
    path = cooked(project, platform, *settings)
    # A pixel's centre lies on each texel.
    camera = {"camera": (15.5, 16, 15.5), "target": (15.5, 0, 15.5), "fov": 90}
    with open_package(path) as package, previewing(browser, path, size=(32, 32)) as preview:
        weights = np.stack(list(package.component(0, 0).weights(0).values()))[:, 1:-1, 1:-1].astype(int)
        shaded = preview.show(**camera)
        passes = {"pc": 1, "android": 3, "ios": 2, "gles2": 4}[platform]
        assert len(weights) == count and shaded.counts["drawCalls"] == passes
        assert np.abs(shaded.rgb[1:-1, 1:-1] - np.tensordot(weights / 255, colors, (0, 0))).mean() < 6
        for layer in range(count):
            shown = preview.show(view="layer", layer=layer).rgb[1:-1, 1:-1, 0]
            assert np.abs(shown - weights[layer]).max() <= 4


@pytest.mark.parametrize(
    ("platform", "settings"),
    [("pc", []), ("android", ["material.paint_size=64"]), ("gles2", ["material.paint_size=64"])],
)
def test_a_road_thinner_than_a_cell_is_drawn_where_it_was_painted(browser, tmp_path, platform, settings):
    text = """
        heightmap = { file = "height.png" }
        layout = { section_quads = 15, sections = 2 }
        layers = [{ name = "sea", tint = [0, 0, 1] }, { name = "road", tint = [1, 0, 0], mask = "road.png" }]
    """
    road = np.zeros((127, 127), np.uint8)
    road[:, 40:42] = road[100:102] = 255
    project = write_project(tmp_path, text, height=np.full((31, 31), 32768, np.uint16), road=road)
    # A pixel's centre lies on each of the mask's.
    camera = {"camera": (15, 15 * 127 / 126, 15), "target": (15, 0, 15), "fov": 90}
    with previewing(browser, cooked(project, platform, *settings), size=(127, 127)) as preview:
        rgb = preview.show(**camera).rgb[1:-1, 1:-1]
    assert np.array_equal(rgb[..., 0] > rgb[..., 2], road[1:-1, 1:-1] > 0)


@pytest.mark.parametrize(("platform", "quads"), [("pc", 15), ("pc", 16), ("gles2", 15)])
def test_slopes_that_face_the_sun_are_brighter_with_no_layers_or_light(browser, tmp_path, platform, quads):
    text = f"heightmap = {{ file = 'height.png' }}\nlayout = {{ section_quads = {quads}, sections = 2 }}"
    heights = hills(4 * quads + 1, relief=1500, seed=2)
    path = cooked(write_project(tmp_path, text, height=heights), platform)
    with open_package(path) as package, previewing(browser, path, size=(4 * quads,) * 2) as preview:
        frame = preview.show(**from_above(package), view="lod")
        assert not preview.show(view="shaded").background[2:-2, 2:-2].any()
        down, across = np.gradient(heights[1:, 1:] / 128)
    facing = (0.45 * across + 0.77 - 0.45 * down) / np.sqrt(1 + across**2 + down**2)
    assert np.corrcoef(frame.rgb.sum(axis=2)[2:-2, 2:-2].ravel(), facing[2:-2, 2:-2].ravel())[0, 1] > 0.9


def test_a_detail_normal_tilts_toward_east_and_north(browser, tmp_path):
    text = """
        heightmap = { file = "height.png" }
        layout = { section_quads = 16, sections = 1 }
        layers = [{ name = "rock", texture = "rock.png", normal = "tilts.png", uv_scale = 0.0625 }]
        lighting = { sun_azimuth = 20.0, sun_elevation = 30.0 }
    """
    # Tilted north, east, west and south, which is also their order from the sun's side.
    tilts = np.array([[(128, 192, 238), (192, 128, 238)], [(64, 128, 238), (128, 64, 238)]], np.uint8)
    images = {"rock": swatch((120, 120, 120)), "tilts": np.kron(tilts, np.ones((16, 16, 1), np.uint8))}
    path = cooked(write_project(tmp_path, text, height=np.full((17, 17), 32768, np.uint16), **images), "pc")
    with previewing(browser, path, size=(8, 8)) as preview:
        rgb = preview.show(camera=(8, 8, 8), target=(8, 0, 8), fov=90).rgb
    assert (np.diff(rgb[2::4, 2::4, 0].ravel()) < -10).all()


@pytest.mark.parametrize(
    ("platform", "settings"),
    [
        ("pc", ["platforms.pc.color_format=bc7"]),
        ("pc", ["platforms.pc.color_format=etc1"]),
        ("ios", []),
    ],
)
def test_a_browser_without_the_format_shows_the_same(browser, tmp_path, platform, settings):
    path = cooked(full_project(tmp_path), platform, *settings)
    frames = []
    for compressed in (1, 0):
        with previewing(browser, path, compressed=compressed) as preview:
            frames.append(preview.show())
            assert ("decoded" in preview.page.text_content("#notes")) != compressed
    assert difference(*frames) < 0.5
    assert frames[0].counts["memoryBytes"] < frames[1].counts["memoryBytes"]


@pytest.mark.parametrize("platform", ["pc", "android", "gles2"])
def test_a_program_for_the_released_shaders_draws_the_same(browser, tmp_path, platform):
    with_groups = "material.far_distance=110", f"platforms.{platform}.devices.high.screen_height=108"
    path = cooked(rugged_project(tmp_path, 15, components=(8, 6)), platform, *with_groups)
    with open_package(path) as package, previewing(browser, path, groups=0) as preview:
        assert len(package.rings) > 1
        for position, target in seeded_cameras(package, 4):
            ours = preview.show(camera=position, target=target)
            theirs = preview.show(afterwards=RELEASED_PROGRAM)
            assert len(theirs.issued) > len(ours.issued) and np.array_equal(
                theirs.background, ours.background
            )
            # One splat a pass blends encoded values, so the middle of a soft edge is darker than in a batch.
            assert difference(theirs, ours) < (5 if platform == "gles2" else 0.01)


@pytest.mark.parametrize(
    "settings", [[], ["platforms.gles2.max_texture_size=512"]], ids=["two pages", "five pages"]
)
def test_batched_tiles_show_what_one_splat_a_pass_does(browser, sample, settings):
    with previewing(browser, sample("tiles", "gles2", *settings), groups=0) as preview:
        view = {"camera": (700, 60, 800), "target": (760, 0, 700)}
        theirs = preview.show(**view, afterwards=RELEASED_PROGRAM)
        ours = preview.show(groups=1)
    assert len(theirs.issued) > 10 * len(ours.issued) and difference(theirs, ours) < 2


def without_texture_lod(page):
    hiding = b"""
        const getExtension = WebGLRenderingContext.prototype.getExtension;
        WebGLRenderingContext.prototype.getExtension = function (name) {
          return name === "EXT_shader_texture_lod" ? null : getExtension.call(this, name);
        };
    """
    script = hiding + page_files()["main.js"]
    page.route("**/main.js", lambda route: route.fulfill(body=script, content_type="text/javascript"))


def as_mediump(page):
    """Round every varying and texture coordinate to the 11 bits of a half float, as a phone may."""
    shaders = json.loads(page_files()["shaders.json"])
    rounding = """
        highp vec4 rounded(highp vec4 v) {
            highp vec4 unit = exp2(floor(log2(max(abs(v), 0.00006))) - 10.0);
            return floor(v / unit + 0.5) * unit;
        }
        highp vec2 rounded(highp vec2 v) { return rounded(v.xyxy).xy; }
        #undef SAMPLE
        #undef SAMPLE_MIP
        #define SAMPLE(map, uv) texture2D(map, rounded(uv))
        #define SAMPLE_MIP(map, uv, mip) texture2DLodEXT(map, rounded(uv), mip)
        #define v_section rounded(v_section)
        #define v_layers_01 rounded(v_layers_01)
    """
    assert "struct Ground" in shaders["terrain.frag"]
    shaders["terrain.frag"] = shaders["terrain.frag"].replace("struct Ground", f"{rounding}\nstruct Ground")
    page.route("**/shaders.json", lambda route: route.fulfill(json=shaders))


@pytest.mark.parametrize(
    ("platform", "weaknesses"), [("android", [as_mediump]), ("gles2", [as_mediump, without_texture_lod])]
)
def test_a_weak_phone_shows_the_same_ground_close_up(browser, tmp_path, platform, weaknesses):
    project = rugged_project(tmp_path, 63, components=(2, 1), roughness=1)
    # Sharp grain shows a coordinate that is off by a fraction of a texel.
    save_png(tmp_path / "grass.png", np.random.default_rng(0).integers(40, 220, (128, 128), np.uint8))
    path = cooked(project, platform)
    with open_package(path) as package:
        x, z = np.add(package.space.origin, (163.8, 56.7))
        ground = np.array([x, package.ground_height(x, z, 0), z])
    frames = []
    for weakness in (None, *weaknesses):
        with previewing(browser, path, prepare=weakness) as preview:
            frames.append(preview.show(camera=ground + np.array([1, 4, 1]), target=ground, fov=30))
            assert ("without mips" in preview.page.text_content("#notes")) == (
                weakness is without_texture_lod
            )
    assert frames[0].rgb.std(axis=(0, 1)).min() > 15
    assert all(difference(frames[0], frame) < 2 for frame in frames[1:])


def test_a_flat_colour_brings_no_note_about_decoding(browser, tmp_path):
    save_png(tmp_path / "height.png", hills(64))
    project = tmp_path / "flat.toml"
    project.write_text('heightmap.file = "height.png"\nlayers = [{ name = "grass", tint = [0.3, 0.5, 0.2] }]')
    with previewing(browser, cooked(project, "pc")) as preview:
        preview.show()
        assert "decoded" not in preview.page.text_content("#notes")
