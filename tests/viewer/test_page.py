"""The page as a person uses it: the panel, the controls, reloading and the static export."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from cooker import open_package
from cooker.package.kinds import Kind
from cooker.viewer.server import PreviewServer
from tests.support import cli, cooked, full_project
from tests.viewer.in_node import plain_server
from tests.viewer.pages import opened, previewing, running
from tests.viewer.scenes import from_above

pytestmark = pytest.mark.tools
MARKUP = "<script>window.ran=1</script><img src=x>"
CAMERA = {"camera": (90, 260, 200), "target": (90, 150, 45)}


@pytest.fixture(scope="module")
def level(tmp_path_factory):
    project = full_project(tmp_path_factory.mktemp("level"))
    project.write_text(project.read_text().replace('"rock"', f'"{MARKUP}"').replace('"soil"', f'"{MARKUP}!"'))
    return cooked(project, "android")


def test_the_panel_switches_views_and_shows_names_as_text(browser, level):
    with previewing(browser, level, size=(700, 500)) as preview:
        page = preview.page
        page.select_option("#view", "layer")
        page.select_option("#layer", label=MARKUP)
        page.select_option("#view", "collision")
        page.select_option("#device", "low")
        page.check("#wireframe")
        page.check("#bounds")
        preview.show()
        chosen = {"view": "collision", "layer": 1, "device": "low", "wireframe": True, "bounds": True}
        assert chosen.items() <= preview.settings.items()
        assert f"{MARKUP}!" in page.locator("#legend li").all_text_contents()
        assert page.evaluate("[window.ran, document.scripts.length, document.images.length]") == [None, 1, 0]

        counts = preview.show(view="lod").counts
        shown = [page.text_content(name) for name in ("#triangles", "#draw-calls")]
        assert shown == [f"{counts['triangles']:,}", f"{counts['drawCalls']:,}"]
        stat = cli("stat", level, *page.text_content("#stat").split(), "--device", "low", "--json").json
        assert (stat["triangles"], stat["draw_calls"]) == (counts["triangles"], counts["drawCalls"])


def test_light_and_collision_views_show_the_stored_data(browser, level):
    with open_package(level) as package, previewing(browser, level, size=(360, 180), fov=5) as preview:
        light = preview.show(**from_above(package), view="light").rgb
        collision = preview.show(view="collision").rgb
        sun = np.block([[package.component(x, z).light(0)[..., 0] for x in range(3)] for z in range(2)])
        samples = np.block(
            [[package.component(x, z).collision()[:-1, :-1].T for x in range(3)] for z in range(2)]
        )
    shown = light[
        np.ix_(*(((np.arange(n) + 0.5) * side / n).astype(int) for n, side in ((64, 180), (96, 360))))
    ]
    solid = (shown != (255, 0, 255)).any(axis=2)
    assert np.corrcoef(shown[..., 0][solid], sun[solid])[0, 1] > 0.8

    # A quad is 4 by 3 pixels, and this one lies in the triangle that holds its corner (x + 1, z).
    colors, materials = collision[0::3, 3::4], samples["material0"] & 127
    hues = colors / colors.sum(axis=2, keepdims=True)
    kinds = np.unique(materials)
    typical = np.array([np.median(hues[materials == kind], axis=0) for kind in kinds])
    guessed = kinds[np.abs(hues[..., None, :] - typical).sum(axis=3).argmin(axis=2)]
    assert len(kinds) >= 3 and (guessed == materials).mean() > 0.98


def test_the_collision_view_shows_the_devices_own_heightfields(browser, level):
    with open_package(level) as package, previewing(browser, level, view="collision") as preview:
        for name in ("high", "low", "high"):
            frame = preview.show(device=name, **from_above(package))
            quads = package.grid.sections * package.grid.quads(package.device(name).first_lod)
            assert frame.issued == [2 * quads * quads] * 6


def test_it_draws_the_coarse_levels_before_the_fine_ones_arrive(browser, level):
    held = []

    def hold_the_finest(page):
        with open_package(level) as package:
            finest = (package.records["kind"] == Kind.VERTICES) & (package.records["first_lod"] == 0)

        def hold(route):
            places = list(map(int, route.request.url.rpartition("=")[2].split(",")))
            held.append(route) if finest[places].any() else route.continue_()

        page.route("**/deflated.bin?*", hold)

    close = {"camera": (90, 190, 60), "target": (90, 150, 45)}
    with (
        running(PreviewServer(level)) as server,
        opened(browser, server.url, prepare=hold_the_finest, **close) as preview,
    ):

        def counts():
            return preview.page.evaluate("async () => (await previewer).draw()")

        preview.until(lambda: held and counts()["sectionsPerLod"][1] > 0)
        assert counts()["sectionsPerLod"][0] == 0
        assert preview.page.locator("#progress").is_visible()
        preview.page.unroute_all()
        assert preview.show().counts["sectionsPerLod"][0] > 0


def test_it_reloads_a_new_cook_and_keeps_the_camera(browser, level, tmp_path):
    path = Path(shutil.copy(level, tmp_path))
    recooked = cooked(full_project(tmp_path / "again", seed=1), "pc")
    with running(PreviewServer(path)) as server, opened(browser, server.url) as preview:
        before = preview.show(**CAMERA, view="lod")
        path.write_bytes(b"half a copy")
        preview.page.locator("#problem", has_text="not a terrain package").wait_for()
        assert np.array_equal(preview.show().rgb, before.rgb)

        with preview.page.expect_event("load"):
            recooked.replace(path)
        after = preview.show()
        assert [preview.settings[name] for name in ("camera", "target", "view")] == [
            *map(list, CAMERA.values()),
            "lod",
        ]
        assert preview.page.text_content("#platform") == "pc" and not np.array_equal(after.rgb, before.rgb)
        assert not preview.page.locator("#problem").is_visible()


def test_mouse_and_keys_orbit_and_fly(browser, level):
    with previewing(browser, level, size=(200, 240), **CAMERA) as preview:
        mouse, start = preview.page.mouse, preview.place
        preview.show()

        def drag(**button):
            mouse.move(100, 40)
            mouse.down(**button)
            mouse.move(130, 40)
            mouse.up(**button)
            return preview.place

        camera, target = drag()
        assert camera[0] < start[0][0] - 10 and np.array_equal(target, start[1])
        assert np.linalg.norm(camera - target) == pytest.approx(np.linalg.norm(start[0] - start[1]))

        preview.show(**CAMERA)
        assert (drag(button="right")[1] - start[1])[0] < -10

        preview.show(**CAMERA)
        mouse.dblclick(100, 120)
        (x, y, z), camera = preview.place[1], preview.place[0]
        with open_package(level) as package:
            assert y == pytest.approx(package.ground_height(x, z, 0), abs=0.5)
        assert camera == pytest.approx((start[0] + (x, y, z)) / 2)

        preview.show(**CAMERA, controls="fly")
        camera, target = drag()
        assert np.array_equal(camera, start[0]) and target[0] > start[1][0] + 10

        preview.show(**CAMERA)
        preview.page.keyboard.down("w")
        preview.until(lambda: preview.place[0][2] != start[0][2])
        preview.page.keyboard.up("w")
        assert preview.place[0][2] < start[0][2]


def hit_distance(preview):
    return preview.page.evaluate("async () => (await previewer).groundUnder([0, 0]).distance")


def test_the_export_works_from_a_plain_server_with_fingers(browser, level, tmp_path):
    assert cli("export", level, "--as", "web", "-o", tmp_path / "any/where").code == 0
    with previewing(browser, level, size=(200, 300)) as preview:
        served = preview.show(**CAMERA)

    with (
        plain_server(tmp_path) as root,
        opened(browser, url := f"{root}any/where/", size=(200, 300)) as preview,
    ):
        assert np.array_equal(preview.show(**CAMERA).rgb, served.rgb)
        assert not preview.page.locator("#device").is_visible()
        preview.page.tap("#draw-calls")
        preview.page.locator("#device").wait_for()
        x, y = preview.on_screen()
        reach = hit_distance(preview)
        preview.swipe(*([(x - half, y), (x + half, y)] for half in (25, 50)))
        assert hit_distance(preview) == pytest.approx(reach / 2, rel=0.1)
        before = preview.place[0]
        preview.swipe([(60, 60)], [(120, 60)])
        assert preview.place[0][0] < before[0] - 10
        asked = preview.page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
        assert [worker.url for worker in preview.page.workers] == [f"{url}runtime/reading/worker.js"]
        assert preview.complaints == [] and asked and all(one.startswith(url) for one in asked)


def test_without_a_worker_it_still_draws_and_tells_of_a_damaged_chunk(browser, level, tmp_path):
    assert cli("export", level, "--as", "web", "-o", tmp_path).code == 0
    (tmp_path / "runtime/reading/worker.js").unlink()
    with open_package(tmp_path / "package.terrain") as package:
        start = int(package.find(Kind.GRID)["offset"])
    with plain_server(tmp_path) as url:
        with opened(browser, url, **CAMERA) as preview:
            assert not preview.show().background.all()
        data = bytearray((tmp_path / "package.terrain").read_bytes())
        data[start] ^= 1
        (tmp_path / "package.terrain").write_bytes(data)
        with opened(browser, url, **CAMERA) as preview:
            preview.page.locator(
                "#problem", has_text="grid chunk at level 0 has the wrong checksum"
            ).wait_for()
