"""What a cook prints, and the page that it writes however it ends."""

import statistics
from contextlib import closing

import numpy as np
import pytest

from cooker import Finding, open_package
from cooker.package.kinds import Kind
from cooker.pipeline.running.session import Session
from cooker.reports.shared_findings import said_once
from cooker.reports.text import size_text
from tests.support import cli, cooked, hills, layers_text, layout_text, sets, write_project


@pytest.fixture
def level(tmp_path):
    return write_project(tmp_path / "levels", layout_text(8, 2), height=hills(33))


def test_a_line_a_platform_gives_its_figures_against_its_limits(level, tmp_path):
    budgets = 'platforms.ios.budget={triangles=100,resident="9 MiB"}', 'platforms.pc.budget.package="1 MiB"'
    arguments = "cook", level, "-o", tmp_path / "out", *sets(budgets)
    run, document = cli(*arguments), cli(*arguments, "--json").json
    lines = {line.split()[0]: line for line in run.out.splitlines() if line}
    assert run.code == 1 and len(lines) <= 8
    for report in (*document["packages"], *document["refused"]):
        line, high = lines[report["platform"]], report["devices"]["high"]
        sizes = size_text(report["package_bytes"]), size_text(high["working_set_bytes"])
        assert all(f" {one} " in line for one in (*sizes, f"{high['worst_view']['triangles']:,}"))
        assert (report["path"] in line) == (report["platform"] != "ios")
    assert " of 1.00 MiB " in lines["pc"] and " of 600,000* " in lines["android"]
    assert all(words in lines["ios"] for words in (" OVER 100 ", " of 9.00 MiB ", "over budget in triangles"))
    assert [one["platform"] for one in document["refused"]] == ["ios"]


def test_lod_errors_are_typical_and_worst_with_the_worsts_place(tmp_path):
    heights = hills(41, 25, relief=300)  # its padding must not count
    heights[19, 27] += 500
    project = write_project(tmp_path, layout_text(8, 2), height=heights)
    settings = "heightmap.fit=pad", "layout.components=[6,6]", "heightmap.cell_size=2"
    with open_package(path := cooked(project, "ios", *settings)) as package:
        errors = package.grid_table(Kind.SECTIONS, 1)["error"][:3, :5].ravel().tolist()
    exact, lod = cli("report", path, "--json").json["packages"][0]["lods"][:2]
    assert (exact["typical_error_metres"], exact["worst_place"]) == (0, None)
    assert lod["typical_error_metres"] == statistics.median(errors) < lod["max_error_metres"] / 10
    assert lod["worst_place"] == {"component": [1, 1], "metres": [56, 40], "pixel": [28, 20]}
    worst = f"{max(errors):.3f} m", "in component 1,1, around x = 56.0 m, z = 40.0 m (heightmap pixel 28,20)"
    for run in (cli("cook", project, "-p", "ios", "-o", path.parent, *sets(settings)), cli("report", path)):
        assert all(words in run.out for words in (f"{statistics.median(errors):.3f} m", *worst))


def test_a_finding_is_said_once_for_the_platforms_that_share_it(tmp_path):
    text = layout_text(8, 2) + layers_text("grass", "rock")
    project = write_project(tmp_path, text, height=hills(33, 17), rock=np.full((17, 33), 100, np.uint8))
    arguments = "validate", project, *sets(f"platforms.{name}.max_layers=1" for name in ("android", "ios"))
    run = cli(*arguments)
    assert run.err.count("[layer-overflow]: On android and ios, component") == run.err.count("error [") == 2
    assert run.err.count("fix:") == run.err.count("Likewise for ios.") == 1
    assert "2 errors" in run.out
    platforms = [one["platform"] for one in cli(*arguments, "--json").json["findings"]]
    assert platforms == ["android", "android", "ios", "ios"]


def test_no_fix_and_no_terrain_is_lost_by_saying_things_once():
    def over(platform, fix, source="a.toml"):
        return Finding("budget-exceeded", "error", f"On {platform}, too much.", fix, None, platform, source)

    findings = [over("pc", "Cut."), over("ios", "Trim."), over("ios", "Trim.", "b.toml"), over("web", "Cut.")]
    assert [(one.message, one.fix) for one in said_once(findings)] == [
        ("On pc, ios and web, too much.", "On pc and web: Cut. On ios: Trim."),
        ("On ios, too much.", "Trim."),
    ]


@pytest.mark.parametrize("fault", ["typo", "no project", "interrupted"])
def test_a_cook_that_fails_early_replaces_the_page_of_one_that_did_not(level, tmp_path, monkeypatch, fault):
    def interrupt(*_):
        raise KeyboardInterrupt

    arguments = "cook", level.parent, "-p", "pc", "-o", tmp_path / "out", "--html", tmp_path / "new/page.html"
    assert cli(*arguments).code == 0
    assert "The cook succeeded" in (tmp_path / "new/page.html").read_text()
    if fault == "typo":
        level.write_text("[heightmap")
    elif fault == "no project":
        level.unlink()
    else:
        monkeypatch.setattr("cooker.pipeline.cook.load_sources", interrupt)
    run, page = cli(*arguments, "--json"), (tmp_path / "new/page.html").read_text()
    assert run.code == 1 and "The cook failed" in page and run.codes("error")[0] in page
    assert "<article" not in page and str(tmp_path) not in page


def test_a_cook_whose_depfile_cannot_be_written_fails_on_its_page_too(level, tmp_path):
    (depfile := tmp_path / "Makefile").write_text("mine")
    page = tmp_path / "page.html"
    run = cli("cook", level, "-p", "pc", "-o", tmp_path / "out", "--html", page, "--depfile", depfile)
    assert (run.code, run.err.count("Wrote ")) == (1, 1)
    assert "The cook failed" in page.read_text() and "is not a depfile" in page.read_text()


def test_a_refused_package_in_parts_is_shown_and_not_written(level, tmp_path):
    settings = "platforms.pc.part_size=4096", "platforms.pc.budget.triangles=10"
    run = cli(
        "cook", level, "-p", "pc", "-o", tmp_path / "out", "--html", tmp_path / "p.html", *sets(settings)
    )
    page = (tmp_path / "p.html").read_text()
    assert run.err.count("error [") == 1 and list((tmp_path / "out").iterdir()) == []
    assert "pc (refused)" in page and "and a root of" in page and "missing" not in page


def test_a_page_never_replaces_another_file_and_the_packages_are_still_cooked(level, tmp_path):
    (page := tmp_path / "mine.html").write_text("mine")
    arguments = "cook", level, "-p", "pc", "-o", tmp_path / "out", "--json", "--html"
    run = cli(*arguments, page)
    assert (run.code, run.codes(), len(run.json["packages"])) == (1, ["output-exists"], 1)
    assert page.read_text() == "mine"
    assert cli(*arguments, page, "--force").code == 0
    assert cli(*arguments, level).code == 2


def test_each_cook_under_watch_writes_the_page(level, tmp_path, monkeypatch):
    page, seen = tmp_path / "page.html", []

    def watch(_sources, _platforms, _settings, once, _idle):
        with closing(Session()) as session:
            for budget in (10**6, 10, 10, 10**6):
                level.write_text(f"{layout_text(8, 2)}[platforms.pc.budget]\ntriangles = {budget}\n")
                once(session)
                seen.append([words in page.read_text() for words in ("The cook failed", "pc (refused)")])

    monkeypatch.setattr("cooker.pipeline.running.watch.watch", watch)
    cli("cook", level, "-p", "pc", "-o", tmp_path / "out", "--watch", "--html", page)
    assert seen == [[False, False], [True, True], [True, True], [False, False]]


def test_an_old_page_does_not_outlive_its_packages(level, tmp_path):
    path = cooked(level, "pc")
    arguments = "report", path, "--html", tmp_path / "page.html"
    assert cli(*arguments).code == 0
    path.unlink()
    assert cli(*arguments).code == 1
    page = (tmp_path / "page.html").read_text()
    assert "could not be read" in page and "<article" not in page
