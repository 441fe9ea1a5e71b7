"""The page of `report --html`, and names that try to be more than text."""

import base64
import os
import subprocess
import sys
from html.parser import HTMLParser

import imagecodecs
import msgspec
import numpy as np
import pytest

from cooker import open_package
from cooker.package.kinds import Kind
from cooker.reports.html import relief
from cooker.reports.html.page import report_page
from cooker.reports.text import size_text
from tests.support import PLATFORMS, cli, cooked, full_project, hills, near_groups, write_project
from tests.tamper import Tampered

NAME = "<b>&\"'</title>\n../x\x1b[2J雪"
SHOWN = "<b>&\"'</title>\\n../x\\x1b[2J雪"


class Page(HTMLParser):
    def __init__(self, *paths):
        super().__init__()
        self.elements, self.words = [], []
        packages = [open_package(path) for path in paths]
        try:
            self.source = report_page(packages)
        finally:
            for package in packages:
                package.close()
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.words.append(data)

    def having(self, name):
        return [attributes for _, attributes in self.elements if name in attributes.get("class", "").split()]

    def pictures(self, alt):
        found = [one["src"] for tag, one in self.elements if tag == "img" and alt in one["alt"]]
        return [
            imagecodecs.imread(base64.b64decode(source.partition(",")[2])).astype(int) for source in found
        ]


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    project = full_project(tmp_path_factory.mktemp("full"))
    settings = {"ios": ["platforms.ios.material=monochrome"], "pc": ['platforms.pc.budget.package="3 MiB"']}
    return {platform: cooked(project, platform, *settings.get(platform, ())) for platform in PLATFORMS}


@pytest.fixture(scope="module")
def page(packages):
    return Page(*packages.values())


def test_the_page_needs_no_other_file(page):
    addresses = [one[key] for _, one in page.elements for key in ("src", "href") if key in one]
    assert len(addresses) > 12 and all(address.startswith(("data:", "#")) for address in addresses)
    assert page.source.count("url(") == page.source.count("url(data:")
    assert "script" not in {tag for tag, _ in page.elements}


def test_the_page_gives_the_reports_figures(page, packages):
    for report in cli("report", *packages.values(), "--json").json["packages"]:
        sizes = [
            report["package_bytes"],
            *(device["resident_bytes"] for device in report["devices"].values()),
        ]
        assert {report["platform"], *map(size_text, sizes)} <= set(page.words)
        assert {f"{lod['triangles']:,}" for lod in report["lods"]} <= set(page.words)
    assert {"grass", "rock", "sand", " of 3.00 MiB"} <= set(page.words)
    assert len(page.having("heat")) == 3 * len(PLATFORMS)
    assert [len(page.pictures(title)) for title in ("Colour atlas", "Alpha atlas", "Four greys")] == [1, 1, 1]


def test_a_figure_over_its_limit_stands_out(page, packages, tmp_path):
    tampered = Tampered(packages["pc"])
    tampered.manifest = msgspec.structs.replace(
        tampered.manifest, budget={"package": 9}, advisory={"resident": 9}
    )
    tight = Page(tampered.write(tmp_path / "tight.terrain"))
    assert [len(one.having(state)) for one in (page, tight) for state in ("over", "advised")] == [0, 0, 1, 1]


def test_heat_maps_are_brightest_where_the_cost_is(packages):
    with open_package(packages["pc"]) as package:
        stored = [package.records["stored_bytes"][package.records["component"] == n].sum() for n in range(6)]
        errors = package.grid_table(Kind.SECTIONS, 1)["error"]
        layers = [len(part.weights(0)) for part in package.components()]
    maps = [picture.sum(axis=-1) for picture in Page(packages["pc"]).pictures("Heat map")]
    assert [one.shape for one in maps] == [(2, 3), (4, 6), (2, 3)]
    for brightness, values in zip(maps, (stored, errors, layers), strict=True):
        assert (brightness.argmin(), brightness.argmax()) == (np.argmin(values), np.argmax(values))


@pytest.mark.parametrize("platform", ["pc", "ios", "gles2"])
@pytest.mark.parametrize("far_field", ["true", "false"])
def test_the_map_shows_paint_and_holes_where_they_are(tmp_path, platform, far_field):
    settings = (
        f"material.far_field={far_field}",
        "platforms.ios.material=monochrome",
        "lighting.sun_elevation=80",
    )
    with open_package(cooked(full_project(tmp_path), platform, *settings)) as package:
        picture = relief.draw_relief(package).picture.astype(int)
    assert picture.shape == (512, 1024, 3), "the ground is 180 by 90 m"

    def at(x, z):
        return picture[int(z / 60 * 512), int(x / 90 * 1024)]

    grass, sand, hole = at(85, 8), at(55, 48), at(14, 8)
    assert grass[1] > 1.5 * max(grass[0], grass[2])
    assert sand[0] > sand[1] > sand[2] > 80
    assert not hole.any()


def test_a_terrain_past_the_bounds_is_drawn_from_its_tables(packages, monkeypatch):
    for path in packages.values():
        with open_package(path) as package:
            exact = relief.draw_relief(package).picture
            with monkeypatch.context() as patch:
                patch.setattr(relief, "_MOST_COMPONENTS", 5)
                read, owners = package.read, set()
                patch.setattr(
                    package, "read", lambda record, r=read, o=owners: o.add(record["component"]) or r(record)
                )
                rough = relief.draw_relief(package).picture
        assert rough.shape == exact.shape and rough.std() > 5
        assert owners <= {0xFFFFFFFF}


def test_a_terrain_with_no_coarse_lod_is_thinned(tmp_path, monkeypatch):
    text = '[heightmap]\nfile = "height.png"\n[layout]\nsection_quads = 15\nsections = 2\nlod_count = 1\n'
    heights = hills(91, 121)
    monkeypatch.setattr(relief, "_MOST_SAMPLES", 15)
    with open_package(cooked(write_project(tmp_path, text, height=heights), "pc")) as package:
        assert np.array_equal(relief._heights(package), heights[::4, ::3])


def test_each_terrain_gets_its_own_part(packages, tmp_path):
    namesake = cooked(write_project(tmp_path, '[heightmap]\nfile = "height.png"\n', height=hills(64)), "pc")
    page = Page(packages["pc"], namesake, packages["android"], packages["pc"])
    assert len(page.pictures("from above")) == 2
    assert {"pc (1), android, pc (2)", "pc"} <= set(page.words)


@pytest.fixture(scope="module")
def named(packages, tmp_path_factory):
    """NAME stands for every name, and its device's record is unsound so that `verify` speaks of it."""
    tampered = Tampered(packages["gles2"])
    tampered.manifest = msgspec.structs.replace(tampered.manifest, name=NAME, platform=NAME, cooker=NAME)
    for kind in (Kind.LAYERS, Kind.DEVICES, Kind.PHYSICAL_MATERIALS):
        tampered.table(kind)["name"][0] = NAME.encode()
    tampered.table(Kind.DEVICES)["lod_bias"][0] = 1
    return tampered.write(tmp_path_factory.mktemp("named") / "a&b 雪.terrain")


def test_names_stay_text_in_the_page(named, packages):
    plain, page = Page(packages["gles2"]), Page(named)
    assert [tag for tag, _ in page.elements] == [tag for tag, _ in plain.elements]
    assert [list(attributes) for _, attributes in page.elements] == [list(one) for _, one in plain.elements]
    assert page.words.count(SHOWN) > 5 and f"{SHOWN}: terrain report" in page.words
    assert page.source.isascii()


@pytest.mark.parametrize("command", ["verify", "diff"])
def test_names_stay_text_in_a_pipe_with_a_windows_code_page(named, packages, command):
    arguments = [command, *([packages["gles2"]] * (command == "diff")), named]
    environment = os.environ | {"PYTHONIOENCODING": "cp437"}
    run = subprocess.run([sys.executable, "-m", "cooker", *arguments], capture_output=True, env=environment)
    text = (run.stdout + run.stderr).decode()
    assert run.returncode == (command == "verify")
    assert SHOWN in text
    assert "\x1b" not in text and "\n../x" not in text and "Traceback" not in text
    assert NAME in all_strings(cli(*arguments, "--json").json)


def all_strings(document):
    """All the strings of a JSON document, joined."""
    if isinstance(document, dict):
        document = list(document.values())
    return " ".join(map(all_strings, document)) if isinstance(document, list) else str(document)


@pytest.mark.tools
def test_chromium_shows_the_page(browser, packages, named, tmp_path):
    assert cli("report", *packages.values(), named, "--html", tmp_path / "report.html").code == 0
    tab = browser.new_page(viewport={"width": 1280, "height": 900})
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.goto((tmp_path / "report.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [(tmp_path / "report.html").as_uri()]
    assert not complaints
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0 && image.width > 0)")
    assert tab.locator("h1").all_text_contents() == ["level", SHOWN]

    sections = tab.locator("svg.sections").first
    assert not sections.is_visible()
    tab.get_by_label("sections").first.check()
    assert sections.is_visible()
    for width in (1280, 420):
        tab.set_viewport_size({"width": width, "height": 900})
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
    tab.close()


@pytest.mark.parametrize("far_field", ["true", "false"])
def test_more_padding_changes_no_map(tmp_path, monkeypatch, far_field):
    monkeypatch.setattr(relief, "_SIDE", 128)
    project = full_project(tmp_path, 7, (7, 3), padding=(10, 3))
    settings = *near_groups("gles2"), f"material.far_field={far_field}", "platforms.gles2.color_format=plain"
    paths = [
        cooked(project, "gles2", *settings, f"layout.components={counts}", output=tmp_path / str(counts[0]))
        for counts in ([7, 3], [12, 9])
    ]
    with open_package(paths[0]) as least, open_package(paths[1]) as more:
        pictures = [relief.draw_relief(package).picture for package in (least, more)]
        assert least.manifest.paint.layer_shares == more.manifest.paint.layer_shares
    assert pictures[0].shape == (43, 128, 3)  # 176 m by 58.5 m
    assert np.array_equal(*pictures)
    assert pictures[0][-5:, -10:].max() == 0 < pictures[0][-5:, -30:-25].min()  # the hole in the corner
    page = Page(paths[1])
    assert {one["viewbox"] for one in page.having("components")} == {f"0 0 {88 / 14:g} {39 / 14:g}"}
    assert {"89 × 40", "Rings", "gles2, ring 1", "Working set", "GPU objects in it"} <= set(page.words)
    assert "payloads" in page.source
