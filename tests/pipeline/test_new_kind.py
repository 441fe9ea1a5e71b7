"""The kind that docs/architecture.md adds, by one row and one file, works throughout a copy of the cooker."""

import json
import re
import textwrap

import imagecodecs
import numpy as np
import pytest

from tests.runtime.c_programs import SOME_CAMERA, build_guide, run
from tests.support import ROOT, CookerCopy, cli, cooked, hills, joined, layout_text, save_png, write_project

HEIGHTS = hills(29, 15)


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    row, product = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text("utf-8"), re.S
    )
    copy = CookerCopy(tmp_path_factory.mktemp("extended"))
    copy.replace("package/kinds.py", "    # fmt: on\n", textwrap.indent(f"{row}# fmt: on\n", "    "))
    (copy.package / "pipeline/products/altitude.py").write_text(product, "utf-8")
    return copy


@pytest.fixture(scope="module")
def level(extended, tmp_path_factory):
    """The project, and the report of its package."""
    project = write_project(tmp_path_factory.mktemp("level"), layout_text(7, 2), height=HEIGHTS)
    return project, extended.json("cook", project, "-p", "pc", "-o", project.parent)["packages"][0]


def test_it_is_cooked_reported_and_exported(extended, level, tmp_path):
    path, mip_bytes = level[1]["path"], 16 * 16 + 8 * 8 + 4 * 4 + 2 * 2 + 1
    assert level[1]["kinds"]["altitude"]["memory_bytes"] == 2 * mip_bytes
    assert level[1]["devices"]["high"]["resident_by_kind"]["altitude"] == 2 * mip_bytes
    extended.json("report", path, "--html", tmp_path / "page.html")
    assert 'title="altitude: 682 B"' in (tmp_path / "page.html").read_text()
    assert extended.json("verify", path)["findings"] == []
    extended.json("export", path, "--as", "textures", "-o", tmp_path / "out")
    pictures = [imagecodecs.png_decode((tmp_path / f"out/altitude/x{x}_z0.png").read_bytes()) for x in (0, 1)]
    assert np.array_equal(joined(np.hstack(pictures), 8), HEIGHTS >> 8)
    index = json.loads((tmp_path / "out/textures.json").read_text())
    assert [one["format"] for one in index["textures"] if one["kind"] == "altitude"] == ["r8", "r8"]


def test_it_is_cached_and_compared(extended, level, tmp_path):
    project, report = level
    assert extended.json("cook", project, "-p", "pc", "-o", tmp_path / "again")["cache"]["misses"] == 0
    raised = HEIGHTS.copy()
    raised[5, 20] += 1000
    setting = f"heightmap.file='{save_png(tmp_path / 'raised.png', raised)}'"
    cook = extended.json("cook", project, "-p", "pc", "-o", tmp_path, "--set", setting, "--explain")
    assert "level: 1 altitude job missed the cache: heights changed." in [n["message"] for n in cook["notes"]]
    [change] = extended.json("diff", report["path"], cook["packages"][0]["path"])["components"]
    assert change["component"] == [1, 0] and "altitude" in change["changes"]


def test_a_cooker_without_it_skips_it_and_counts_no_memory_for_it(level):
    theirs, mine = level[1], cli("report", level[1]["path"], "--json").json["packages"][0]
    assert mine["kinds"]["kind_100"] == theirs["kinds"]["altitude"]
    for figure in ("resident_bytes", "peak_bytes"):
        assert mine["devices"]["high"][figure] == theirs["devices"]["high"][figure] - 682
    assert cli("verify", theirs["path"]).code == 0


@pytest.mark.tools
def test_the_c_loader_skips_it(level, tmp_path_factory):
    engine = build_guide(tmp_path_factory)
    without = cooked(level[0], "pc", output=tmp_path_factory.mktemp("without"))
    theirs, mine = (run(engine, path, "high", stdin=SOME_CAMERA) for path in (level[1]["path"], without))
    assert theirs.stdout == mine.stdout
