"""The camera, the address, the readout and the panel, at a desktop's size and a phone's."""

import re
from itertools import combinations

import numpy as np
import pytest

from cooker import open_package
from cooker.package.kinds import Kind
from tests.support import cli, cooked, hills, joined, layer_planes, write_project
from tests.viewer.in_node import plain_server
from tests.viewer.pages import DESKTOP, PHONE, PHONE_ON_ITS_SIDE, at_both_sizes, opened, previewing
from tests.viewer.scenes import box, crowded_project

pytestmark = pytest.mark.tools


@pytest.fixture(scope="module")
def valley(tmp_path_factory):
    """Three times as wide as deep. Its sides are 20 m above its floor."""
    sides = np.abs(np.linspace(-1, 1, 29))[:, None] * 20000
    heights = (hills(85, 29, relief=300) - 30000 + sides).astype(np.uint16)
    text = "[heightmap]\nfile = 'height.png'\ncell_size = 2.0\nheight_range = [0, 65]\n"
    text += "[layout]\nsection_quads = 7\nsections = 2\n"
    return cooked(write_project(tmp_path_factory.mktemp("valley"), text, height=heights), "android")


@pytest.fixture(scope="module")
def painted(tmp_path_factory):
    project = crowded_project(tmp_path_factory.mktemp("painted"), "[platforms.android]\nmax_layers = 8\n")
    return {platform: cooked(project, platform) for platform in ("android", "gles2")}


def altitude(preview):
    return preview.counts()["altitude"]


@pytest.mark.parametrize("size", [DESKTOP, PHONE, PHONE_ON_ITS_SIDE], ids=str)
def test_the_opening_view_shows_all_the_terrain_and_the_panel_hides_none(browser, valley, size):
    with previewing(browser, valley, size=size) as preview:
        for _ in ("as it starts", "toggled"):
            ground = ~preview.show().background
            assert not (ground[[0, -1]].any() or ground[:, [0, -1]].any())
            assert ground.any(axis=0).mean() > 0.75
            canvas, panel = (preview.page.locator(name).bounding_box() for name in ("#canvas", "#panel"))
            rows, columns = np.nonzero(ground)
            x, y = columns + canvas["x"] - panel["x"], rows + canvas["y"] - panel["y"]
            assert not ((x >= 0) & (x < panel["width"]) & (y >= 0) & (y < panel["height"])).any()
            preview.page.tap("#name")


@at_both_sizes
def test_no_drag_or_zoom_goes_under_the_ground_and_a_zoom_reaches_it(browser, valley, size):
    with open_package(valley) as package, previewing(browser, valley, size=size) as preview:
        preview.counts()
        x, y = preview.on_screen(0.5, 0.6)
        preview.swipe(*([(x, y - up)] for up in (0, 100, 200, 300)))
        assert preview.place[0][1] >= box(package)[1][1]

        preview.counts(camera=None, target=None)
        if size == DESKTOP:
            preview.page.mouse.move(*preview.on_screen())
            for _ in range(10):
                preview.page.mouse.wheel(0, -500)
        else:
            x, y = preview.on_screen()
            for _ in range(3):
                preview.swipe(*([(x - half, y), (x + half, y)] for half in (20, 40, 80, 160)))
        preview.until(lambda: altitude(preview) < 3)
        assert altitude(preview) > 0.4


@at_both_sizes
def test_the_keys_work_straight_after_a_choice_and_a_walk_keeps_to_the_ground(browser, valley, size):
    with previewing(browser, valley, size=size) as preview:
        page = preview.page
        preview.open_panel()
        for mode in ("fly", "walk"):
            page.focus("#controls")
            page.keyboard.press("ArrowDown")
            preview.counts()
            start = preview.place[0]
            page.keyboard.down("w")
            preview.until(lambda start=start: preview.place[0][2] < start[2] - 1)
            page.keyboard.up("w")
            assert preview.settings["controls"] == mode
        assert altitude(preview) == pytest.approx(1.8)
        preview.counts(device="low")
        assert altitude(preview) == pytest.approx(1.8)

        page.fill("#component", "6,0")
        page.press("#component", "Enter")
        assert "0,0 to 5,1" in page.evaluate("component.validationMessage")
        page.fill("#component", "4, 1")
        page.press("#component", "Enter")
        assert preview.landed()[1][::2] == pytest.approx([126, 42]) and altitude(preview) > 10


@at_both_sizes
def test_the_page_says_what_it_ignores_of_its_address_and_can_hide_the_panel(browser, valley, size):
    wrong = {
        "camera": "10,90,",
        "device": "Low",
        "view": "<b>",
        "layer": 9,
        "fov": 0,
        "__proto__": 1,
        "haze": 2,
    }
    with previewing(browser, valley, size=size, **wrong) as preview:
        page = preview.page
        assert not preview.show().background.all()
        kept = [preview.settings[name] for name in ("device", "view", "layer", "fov", "haze")]
        assert kept == ["high", "shaded", 0, 60, True]
        said = page.inner_text("#ignored")
        assert re.findall("Ignored “(\\w+)", said) == ["haze", *list(wrong)[:-1]]
        assert "“device=Low” in the address: it takes high or low." in said

        page.evaluate("location.hash = 'device=low&panel=0&smooth=0'")
        page.wait_for_selector("#panel", state="hidden")
        assert page.is_hidden("#ignored") and preview.show().rgb.shape[1::-1] == size


@pytest.mark.parametrize(("size", "platform"), [(DESKTOP, "android"), (PHONE, "gles2")])
def test_the_readout_gives_the_component_the_place_and_the_layers(browser, painted, size, platform):
    with (
        open_package(painted[platform]) as package,
        previewing(browser, painted[platform], size=size) as preview,
    ):
        page, blended = preview.page, 0
        for column, row in ((35, 21), (33, 20), (9, 12), (30, 10)):
            place = package.locator.at(column, row)
            x, z = place.metres
            preview.counts(camera=[x, 900, z], target=[x, 0, z], fov=5)
            (page.mouse.click if size == DESKTOP else page.touchscreen.tap)(*preview.on_screen())
            preview.until(lambda: "%" in page.inner_text("#readout-layers"))
            assert "Component {},{} ".format(*place.component) in page.inner_text("#readout")
            assert "x {:.1f} m, z {:.1f} m · pixel {},{}".format(x, z, *place.pixel) in page.inner_text(
                "#readout"
            )
            shown = dict(re.findall(r"(\S+) (\d+)%", page.inner_text("#readout-layers")))
            with open_package(painted["android"]) as weights:
                for name, plane in layer_planes(weights, 0).items():
                    assert int(shown.get(name, 0)) == pytest.approx(
                        joined(plane, 8)[row, column] / 2.55, abs=2
                    )
            blended += len(shown) > 1
        assert blended >= 2


@at_both_sizes
def test_the_panel_counts_collision_tells_its_materials_apart_and_says_what_low_loses(browser, painted, size):
    with previewing(browser, painted["android"], size=size, view="collision") as preview:
        page, frame = preview.page, preview.show()
        preview.open_panel()
        assert page.inner_text("#triangles") == f"{sum(frame.issued):,.0f}" == "2,352"
        colors = page.eval_on_selector_all("#legend i", "(all) => all.map((one) => one.style.background)")
        colors = np.array([re.findall(r"\d+", color) for color in colors], float)
        hues = colors / colors.max(axis=1, keepdims=True)  # since slopes darken them
        assert len(hues) == 5 and min(np.abs(a - b).max() for a, b in combinations(hues, 2)) > 0.5

        assert page.is_hidden("#losses")
        page.select_option("#device", "low")
        preview.counts()
        with open_package(painted["android"]) as package:
            error = package.table(Kind.LODS)["max_error"][1]
        losses = f"a vertex every 4.67 m in place of 2 m, so heights are up to {error:.3g} m off"
        assert losses in page.inner_text("#losses") and "coarser collision" in page.inner_text("#losses")


@pytest.mark.parametrize("size", [PHONE, PHONE_ON_ITS_SIDE], ids=str)
def test_on_a_phone_the_panel_scrolls_under_its_close_control_and_a_pinch_zooms_no_page(
    browser, valley, size
):
    with previewing(browser, valley, size=size) as preview:
        page = preview.page
        preview.open_panel()
        panel = page.locator("#panel").bounding_box()
        x, y = panel["x"] + panel["width"] / 2, panel["y"] + panel["height"] - 20
        preview.swipe(*([(x - half, y - 90), (x + half, y - 90)] for half in (10, 30, 60, 90, 120)))
        preview.swipe(*([(20, y - up)] for up in (0, 30, 60, 120, 180)))
        preview.until(lambda: page.evaluate("panel.scrollTop") > 100)
        assert page.evaluate("visualViewport.scale") == 1
        assert page.locator("summary").bounding_box()["y"] == pytest.approx(panel["y"], abs=1)


@pytest.mark.parametrize(("size", "has_parts"), [(DESKTOP, True), (PHONE, False)])
def test_an_open_export_takes_up_a_new_one(browser, valley, painted, tmp_path, size, has_parts):
    """One that misses a part finds out at once. One that has all it needs has to ask."""
    first = valley
    if has_parts:
        project = valley.parents[1] / "level.toml"
        first = cooked(project, "android", "platforms.android.part_size=3000", output=tmp_path)
    assert cli("export", first, "--as", "web", "-o", tmp_path / "site").code == 0
    far = {"camera": (80, 900, 3000), "target": (80, 0, 0)}
    with plain_server(tmp_path / "site") as url, opened(browser, url, size=size, **far) as preview:
        preview.counts()
        if has_parts:
            stale = (tmp_path / "site/terrain.json").read_bytes()
            preview.page.route("**/terrain.json", lambda route: route.fulfill(body=stale))
        with preview.page.expect_event("load"):
            assert cli("export", painted["gles2"], "--as", "web", "-o", tmp_path / "site").code == 0
            if has_parts:
                preview.page.evaluate("previewer.then((viewer) => viewer.set({ camera: [80, 40, 30] }))")
        preview.counts()
        assert preview.page.evaluate("async () => (await previewer).terrain.manifest.platform") == "gles2"
        assert preview.page.is_hidden("#problem")
