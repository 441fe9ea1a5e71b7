"""`cooker runtime --for three`, its page, and what a game is told when a package is no good."""

import json
import shutil

import imagecodecs
import numpy as np
import pytest

from cooker import open_package
from cooker.package.format import HEADER, VERSION
from cooker.package.kinds import Kind
from cooker.runtime.files import shader_part
from tests.support import ROOT, cli, cooked, full_project
from tests.viewer.pages import Preview, running
from tests.viewer.three.stage import Site


def write(folder):
    run = cli("runtime", "--for", "three", "-o", folder)
    assert run.code == 0, run.err
    return {path.name for path in folder.iterdir()}


def test_it_writes_a_page_once_and_leaves_a_games_own_files(tmp_path):
    assert write(tmp_path / "new") == {"cooker_terrain", "index.html", "main.js", "package.json"}
    wanted = json.loads((tmp_path / "new/package.json").read_bytes())["dependencies"]["three"]
    assert wanted == json.loads((ROOT / "tests/package.json").read_bytes())["devDependencies"]["three"]
    assert shader_part("response.glsl") in (tmp_path / "new/cooker_terrain/three/glsl.js").read_bytes()
    for name, others in {"main.js": set(), "package.json": {"index.html", "main.js"}}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / name).write_text("mine")
        assert write(tmp_path / name) == {"cooker_terrain", name, *others}
        assert (tmp_path / name / name).read_text() == "mine"


@pytest.mark.tools
def test_the_page_shows_the_package_beside_it_from_a_server_without_ranges(browser, web_level, tmp_path):
    shutil.copy(web_level(), tmp_path / "hills & dales #1.web.terrain")
    write(tmp_path)
    with (
        running(Site(tmp_path, has_ranges=False)) as site,
        browser.new_page(viewport={"width": 192, "height": 108}) as page,
    ):
        preview = Preview(page)
        page.set_default_timeout(120_000)
        page.goto(site.url)
        page.wait_for_selector("canvas[aria-busy=false]")
        red, _, blue = imagecodecs.png_decode(page.screenshot())[..., :3].transpose(2, 0, 1).astype(int)
        assert 0.03 < (red > blue).mean() < 0.9 and page.is_hidden("form") and preview.complaints == []
        page.goto(f"{site.url}?package=<b>gone.terrain")
        page.wait_for_selector("[role=alert]:has-text('gone.terrain did not load')")


@pytest.mark.tools
def test_a_package_or_a_call_that_is_no_good_is_refused_with_the_fix(stage, web_level, tmp_path):
    whole = web_level().read_bytes()
    newer = bytearray(whole)
    np.frombuffer(newer, HEADER, 1)["version"] = VERSION + 1
    for name, data in {"cut": whole[: len(whole) // 2], "newer": newer, "page": b"<!doctype html>"}.items():
        (tmp_path / name).write_bytes(data)
    paths = [
        cooked(full_project(tmp_path, 7, (1, 1)), "android"),
        *(tmp_path / n for n in ("cut", "newer", "page")),
    ]
    script = """
      const tries = [
        ...paths.map((path) => () => open(path)),
        () => open(sound, { device: "huge" }),
        () => CookedTerrain.load(sound),
        () => open(sound).then(() => stage.terrain.update()),
      ];
      const errors = [];
      const note = ({ code, name, message }) => errors.push([code ?? name, message]);
      for (const one of tries) await one().catch(note);
      return errors;"""
    expected = [
        ("zstd", "-p web"),
        ("damaged", "Upload it again"),
        ("version", "Take the runtime from"),
        ("damaged", "not a terrain package"),
        ("RangeError", '"high", "low"'),
        ("TypeError", "WebGLRenderer"),
        ("TypeError", "need the camera"),
    ]
    for found, (code, fix) in zip(stage.run(script, paths=paths, sound=web_level()), expected, strict=True):
        assert found[0] == code and fix in found[1]


@pytest.mark.tools
def test_a_damaged_chunk_is_told_once_and_the_rest_is_drawn(stage, web_level, tmp_path):
    data = bytearray(web_level().read_bytes())
    with open_package(web_level()) as package:
        records = package.records
        for offset in records["offset"][(records["kind"] == Kind.VERTICES) & (records["first_lod"] == 0)]:
            data[offset] ^= 1
    (tmp_path / "flipped.terrain").write_bytes(data)
    script = """
      const told = [];
      await new Promise(async (resolve) => {
        const onChange = () => (stage.terrain.update(camera), stage.terrain.settled && resolve());
        await open(address, { onChange, onError: (error) => told.push(error.message) });
        stage.terrain.update(aim([10, 175, 0], [55, 135, 25]));
      });
      return [told, stage.terrain.error.code, picture(), await settled().catch((error) => error.code)];"""
    [message], code, picture, thrown = stage.run(script, address=tmp_path / "flipped.terrain")
    assert "flipped.terrain is damaged" in message and code == thrown == "damaged"
    assert picture.calls > 0
