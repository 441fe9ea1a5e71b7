"""three.js draws what `stat` counts and what the previewer shows, and holds what the report allows."""

import numpy as np
import pytest

from cooker import open_package
from cooker.drawing.views import Camera, view_stats
from tests.drawing.parts import without_parts
from tests.support import cli, cooked, full_project, hills, write_project
from tests.viewer.pages import previewing
from tests.viewer.scenes import box, many_layers_project, must_be_ground, seeded_cameras
from tests.viewer.three.stage import SHAPE, difference

pytestmark = pytest.mark.tools
OWN_TEXELS_BYTES = 16  # four textures of one texel stand for weights


def assert_counts_agree(package, picture, position, target, device=None):
    stats = view_stats(package, package.device(device), Camera(tuple(position), tuple(target)))
    info = picture.info
    assert (picture.calls, picture.triangles) == (stats.draw_calls, stats.triangles)
    assert (info["drawCalls"], info["triangles"]) == (stats.draw_calls, stats.triangles)
    assert info["groups"] == stats.groups
    assert info["sectionsPerLod"][package.lods.start :] == list(stats.sections_per_lod.values())
    return stats


@pytest.mark.parametrize(
    ("name", "device"), [("pc", "high"), ("pc sheets", "low"), ("android", "high"), ("gles2", "low")]
)
def test_lods_groups_and_draw_calls_are_stats_with_no_crack(stage, world, deflated, name, device):
    path = deflated(world(name))
    stage.open(path, device=device)
    with open_package(path) as package:
        corners, mixed, checked = box(package), 0, []
        for position, target in seeded_cameras(package, 6, 1):
            picture = stage.show(position, target)
            stats = assert_counts_agree(package, picture, position, target, device)
            checked.append(must_be_ground(corners, position, target, SHAPE))
            assert not picture.background[checked[-1]].any()
            mixed += stats.groups > 0 and stats.components > stats.far_components
    assert mixed and np.mean(checked) > 0.5


def test_missing_parts_are_drawn_as_stat_says(stage, web_level, tmp_path):
    whole = web_level("platforms.web.part_size=9000")
    stage.open(path := without_parts(whole, tmp_path, 0.5))
    with open_package(whole) as original, open_package(path) as package:
        low, high = box(original)
        position, target = np.array([low[0] + 60, high[1] + 10, low[2] + 5]), (low + high) / 2
        assert assert_counts_agree(package, stage.show(position, target), position, target).coarsened_sections
    stage.preview.complaints[:] = [one for one in stage.preview.complaints if "404" not in one]


def test_a_flight_over_the_island_has_no_crack_and_looks_as_in_the_previewer(stage, browser, sample):
    path = sample("island", "web")
    stage.open(path)
    # Each leg is drawn at once, while its chunks are late, and again when they have come.
    leg = "stage.terrain.update(aim(position, target)); return [picture(), await settled()];"
    with open_package(path) as package, previewing(browser, path) as preview:
        corners = box(package)
        for step, (x, z) in enumerate(np.linspace((330, 1560), (1500, 1250), 6)):
            position = np.array([x, package.ground_height(x, z, 0) + (4, 40, 160, 6, 40, 25)[step], z])
            target = position + np.array([1, -0.3, 0.35 - 0.2 * step])
            late, whole = stage.run(leg, position=position, target=target)
            assert_counts_agree(package, whole, position, target)
            ground = must_be_ground(corners, position, target, SHAPE)
            ground &= np.roll(
                ground, 1, axis=0
            )  # the rim lies at the lowest level, so its pixels are in doubt
            assert ground.mean() > 0.4 and not whole.background[ground].any()
            assert step == 0 or (late.triangles < whole.triangles and not late.background[ground].any())
            if step % 2 == 0:
                shown = preview.show(camera=position, target=target)
                assert np.abs(whole.rgb - shown.rgb)[~shown.background].mean() < 1


MODES = {
    "monochrome": ("android", "platforms.android.material=monochrome"),
    "splats": ("gles2",),
    "arrays of blocks": ("pc",),
    "arrays of bytes": ("pc", "platforms.pc.color_format=plain"),
    "plain arrays": ("pc", "platforms.pc.color_format=plain", "platforms.pc.devices.high.shading=plain"),
    "astc": ("ios",),
}


def assert_like_the_previewer(stage, browser, path):
    stage.open(path)
    with open_package(path) as package, previewing(browser, path) as preview:
        low, high = box(package)
        position, target = np.array([low[0], high[1] + 12, low[2]]), (2 * low + high) / 3
        picture, shown = stage.show(position, target), preview.show(camera=position, target=target)
        assert picture.background.mean() < 0.8 and picture.rgb[~picture.background].std(axis=0).min() > 5
        assert difference(picture, shown) < 1
        return assert_counts_agree(package, picture, position, target)


@pytest.mark.parametrize("mode", MODES)
def test_each_material_mode_looks_as_in_the_previewer(stage, browser, tmp_path, mode):
    platform, *settings = MODES[mode]
    settings += [f"platforms.{platform}.compression=deflate"]
    assert_like_the_previewer(stage, browser, cooked(full_project(tmp_path), platform, *settings))


@pytest.mark.parametrize("settings", ["max_layers=8", "material=splats"])
def test_several_passes_add_up_as_in_the_previewer(stage, browser, tmp_path, settings):
    path = cooked(many_layers_project(tmp_path, 7)[0], "web", f"platforms.web.{settings}")
    assert assert_like_the_previewer(stage, browser, path).draw_calls > 1


def test_a_gpu_without_the_block_format_shows_the_same(stage, web_level):
    script = """
      await open(address);
      const usual = await settled(aim([20, 170, 0], [60, 140, 30]));
      const has = renderer.extensions.has;
      const without = async (lacking) => {
        renderer.extensions.has = (name) => !lacking.test(name) && has(name);
        await open(address).finally(() => (renderer.extensions.has = has));
        return settled();
      };
      return [usual, await without(/compress/), await without(/etc|astc/)];"""
    usual, decoded, as_bc = stage.run(script, address=web_level())
    assert difference(usual, as_bc) < 1 and usual.uploaded == as_bc.uploaded < decoded.uploaded
    assert usual.info["decodedFormats"] == [] and "etc2_rgb" in decoded.info["decodedFormats"]
    assert usual.background.mean() < 0.8 and difference(usual, decoded) < 0.5


def test_on_4033_it_downloads_and_holds_at_most_half_more_than_stat_and_the_report_say(stage, tmp_path):
    height = np.pad(hills(505, relief=9000), (0, 4033 - 505), mode="reflect")
    path = cooked(write_project(tmp_path, '[heightmap]\nfile = "height.png"\n', height=height), "web")
    most = cli("report", path, "--json").json["packages"][0]["devices"]["high"]["working_set_bytes"]
    tools = stage.preview.page.context.new_cdp_session(stage.preview.page)

    def array_bytes():
        tools.send("HeapProfiler.collectGarbage")
        return tools.send("Runtime.getHeapUsage")["backingStorageSize"]

    stage.run("close();")
    before, held, stage.site.answers = array_bytes(), [], []
    stage.open(path)
    stage.run("stage.terrain.castShadow = true;")
    with open_package(path) as package:
        for step, (x, z) in enumerate(np.linspace((1900, 2200), (2500, 1400), 4)):
            position = np.array([x, package.ground_height(x, z, 0) + 1.8, z])
            target = position + np.array([np.sin(step), 0, np.cos(step)])
            picture = stage.show(position, target)
            stats = assert_counts_agree(package, picture, position, target)
            if step == 0:
                assert stats.streamed_bytes <= sum(stage.site.answers) <= 1.5 * stats.streamed_bytes
                assert picture.info["chunkBytes"] == stats.streamed_memory_bytes
                assert 3 * sum(stage.site.answers) < package.package_bytes
                chunks = stage.run("return [...stage.terrain.loading.store.places].length;")
                assert len(stage.site.answers) < chunks / 2
            assert stats.gpu_bytes < picture.info["gpuBytes"] == picture.uploaded - OWN_TEXELS_BYTES
            held.append([picture.uploaded, array_bytes() - before])
    assert most / 10 < np.min(held) and np.sum(held, axis=1).max() <= 1.5 * most
