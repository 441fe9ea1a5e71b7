"""The report's pages as Chromium shows them, with a mouse at a desk and with a finger on a phone."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.support import cli, cooked, full_project, layers_text, layout_text, write_project

pytestmark = pytest.mark.tools

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 900}},
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True},
}
# The text of each cell that reaches past its edge or the screen, or splits a figure over two lines.
CUT_CELLS = """() => [...document.querySelectorAll("tbody td")].filter(cell => {
    const box = cell.getBoundingClientRect(), range = document.createRange();
    const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        if (texts.currentNode.parentElement.closest("code")) continue;
        for (const figure of texts.currentNode.data.matchAll(/\\d[\\d.,]*\\d/g)) {
            range.setStart(texts.currentNode, figure.index);
            range.setEnd(texts.currentNode, figure.index + figure[0].length);
            if (range.getClientRects().length > 1) return true;
        }
    }
    range.selectNodeContents(cell);
    const edge = Math.min(box.right + 1, document.documentElement.clientWidth);
    return range.getBoundingClientRect().right > edge;
}).map(cell => cell.innerText)"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pages")


@pytest.fixture(scope="module")
def broken_budget(folder):
    """A good cook, then one that is over android's budget: the pages of that run and of the packages."""
    arguments = "cook", full_project(folder / "full"), "-o", folder / "cooked", "--json"
    assert cli(*arguments).code == 0
    run = cli(*arguments, "--set", "platforms.android.budget.triangles=1000", "--html", folder / "run.html")
    packages = sorted((folder / "cooked").glob("*.terrain"))
    assert cli("report", *packages, folder / "lost.terrain", "--html", folder / "packages.html").code == 1
    return run.json


@pytest.fixture(scope="module")
def wide(folder):
    """441 level components in splats. Two tie with three layers, of which no tile has more than two."""
    heights, rock, sand = np.full((295, 295), 9000, np.uint16), *np.zeros((2, 295, 295), np.uint8)
    for x, z in ((17, 3), (4, 12)):
        rock[14 * z + 3, 14 * x + 3] = sand[14 * z + 10, 14 * x + 10] = 255
    heights[14 * 19 + 3, 14 * 9 + 3] += 100
    text = layout_text(7, 2) + layers_text("grass", "rock", "sand")
    project = write_project(folder / "wide", text, height=heights, rock=rock, sand=sand)
    assert cli("report", cooked(project, "gles2"), "--html", folder / "wide.html").code == 0


class Screen:
    def __init__(self, context, folder, touch):
        self.tab, self.folder, self.touch = context.new_page(), folder, touch

    def open(self, name):
        self.tab.goto((self.folder / f"{name}.html").as_uri())
        return self.tab

    def measure(self, title):
        return self.tab.locator(".measure", has=self.tab.locator("h3", has_text=title))

    def readout(self, picture, across, down):
        """What shows, wholly on the screen, after pointing at those shares of a map."""
        picture.evaluate("element => element.scrollIntoView({block: 'center'})")
        box = picture.bounding_box()
        point = box["x"] + across * box["width"], box["y"] + down * box["height"]
        (self.tab.touchscreen.tap if self.touch else self.tab.mouse.move)(*point)
        shown = picture.locator(".tips b:visible")
        tip = shown.bounding_box()
        assert min(tip["x"], tip["y"]) >= 0 and tip["x"] + tip["width"] <= self.tab.viewport_size["width"]
        return shown.inner_text()


@pytest.fixture(scope="module", params=SCREENS)
def screen(browser, folder, request):
    with browser.new_context(**SCREENS[request.param]) as context:
        yield Screen(context, folder, request.param == "phone")


def test_the_page_of_a_cook_opens_with_its_failure_and_the_excess(screen, broken_budget):
    tab, [refused] = screen.open("run"), broken_budget["refused"]
    excess = refused["devices"]["high"]["worst_view"]["triangles"] - 1000
    first = tab.locator(".failure .excess").first
    assert tab.locator("h1, h2").first.inner_text() == "The cook failed"
    assert first.inner_text().startswith(f"by {excess:,} (")
    assert first.bounding_box()["y"] < tab.viewport_size["height"] / 2
    assert "level.android.terrain on disk is not from this cook" in tab.locator(".failure").inner_text()
    assert tab.locator("header .lead").inner_text() == "android (refused), pc, ios, gles2"


def test_a_page_from_packages_claims_no_more_than_it_knows(screen, broken_budget):
    tab = screen.open("packages")
    assert tab.locator("h1, h2").first.inner_text() == "Some packages could not be read"
    text = tab.inner_text("body")
    assert "lost.terrain" in text and "a platform whose last cook failed is missing" in text
    assert "Everything fits" not in text


@pytest.mark.parametrize("name", ["run", "packages"])
def test_no_tooltip_or_text_holds_an_absolute_path(screen, broken_budget, name):
    assert Path(broken_budget["packages"][0]["path"]).is_relative_to(screen.folder)
    source = screen.open(name).content()
    assert "level.pc.terrain" in source and str(screen.folder) not in source


def test_no_table_cuts_a_figure(screen, broken_budget):
    tab = screen.open("run")
    size = tab.viewport_size
    tab.get_by_text("Every kind of chunk").click()
    for width in (size["width"], 320) if screen.touch else (size["width"], 1010, 970, 700):
        tab.set_viewport_size({**size, "width": width})
        assert tab.evaluate(CUT_CELLS) == []
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
    tab.set_viewport_size(size)
    label = tab.locator("td").first.evaluate("cell => getComputedStyle(cell, '::before').content")
    assert label == ('"android (refused)"' if screen.touch else "none")


def test_every_map_gives_the_place_under_a_pointer_or_a_finger(screen, broken_budget):
    tab, place = screen.open("run"), "2,1, around x = 150.0 m, z = 67.5 m (heightmap pixel 75,45)"
    for picture in (tab.locator(".shaded"), screen.measure("Bytes on disk").locator(".heat").last):
        assert place in screen.readout(picture, 0.9, 0.7)
        assert "omponent 0,0" in screen.readout(picture, 0.1, 0.1)


def test_past_400_components_a_heat_map_still_names_the_costly_one(screen, wide):
    tab = screen.open("wide")
    readout = screen.readout(screen.measure("Height error").locator(".heat"), 9 / 21, 19 / 21)
    assert re.match(r"up to 0\.\d+ m in component 9,19, around x = 129\.5 m, z = 269\.5 m", readout)
    assert "Components 20,0 to 20,1" in screen.readout(tab.locator(".shaded"), 0.98, 0.05)


def test_a_tie_is_named_and_a_splat_packages_layers_are_those_of_the_table(screen, wide):
    tab = screen.open("wide")
    layers = screen.measure("Layers")
    caption = layers.locator("figcaption").inner_text()
    assert "in component 17,3, around x = 245.0 m" in caption and "also in 4,12" in caption
    assert layers.locator(".worst rect").count() == 2
    assert "at most 3" in caption and tab.get_by_text("up to 3 in a component").is_visible()


def test_a_cost_that_is_equal_everywhere_gets_a_sentence_and_no_empty_square(screen, tmp_path):
    text, rock = layout_text(8, 2) + layers_text("grass", "rock"), np.full((33, 33), 99, np.uint8)
    project = write_project(tmp_path, text, height=np.full((33, 33), 9000, np.uint16), rock=rock)
    arguments = "-p", "pc", "-o", tmp_path, "--html", screen.folder / "uniform.html"
    assert cli("cook", project, *arguments).code == 0
    tab = screen.open("uniform")
    for title, words in (("Height error", "pc: 0.000 m everywhere"), ("Layers", "pc: 2 everywhere")):
        assert words in screen.measure(title).inner_text()
        assert screen.measure(title).locator(".heat").count() == 0
    assert tab.get_by_text("The ground is flat").is_visible()
