"""A package in parts in the previewer, with all of them there or with some missing."""

import functools
import shutil
from collections import Counter

import numpy as np
import pytest

from cooker import open_package
from cooker.drawing.missing import SIDES, best_lods
from cooker.drawing.views import Viewer
from cooker.package.parts import parts_folder
from cooker.viewer.server import PreviewServer
from cooker.viewer.site import site_files
from tests.drawing.parts import drawn_skirts, without_parts
from tests.support import cooked
from tests.viewer.in_node import plain_server
from tests.viewer.pages import opened, previewing, running
from tests.viewer.scenes import (
    assert_counts_agree,
    box,
    cook_world,
    must_be_ground,
    rugged_project,
    seeded_cameras,
)
from tests.viewer.test_rules import planned_in_page, seeded_views

pytestmark = pytest.mark.tools

PLAN = """async (text) => {
  const [name, views] = JSON.parse(text);
  const modules = ["scene", "frame", "calls", "readiness", "skirts"].map((one) => `runtime/${one}`);
  const { Scene, Frame, Calls, Readiness, Camera, skirtIndices } = Object.assign(
    {}, ...(await Promise.all([...modules, "camera"].map((module) => import(`./${module}.js`)))));
  const { terrain } = await previewer;
  const scene = new Scene(terrain, terrain.devices.find((device) => device.name === name));
  const [calls, readiness] = [new Calls(terrain), new Readiness(terrain, terrain.parts)];
  const best = (...unit) => readiness.finestLod(...unit);
  return JSON.stringify(views.map(({ position, target, fov, altitude, ready }) => {
    const frame = new Frame(scene, position, altitude, (ring, unit) => ready[unit] ?? Infinity, best);
    const units = frame.units(new Camera(position, target, fov, 16 / 9).planes);
    const drawn = units.flatMap((unit) => calls.of(unit).map(({ ranges }) => [unit.number, ranges]));
    return {
      morphs: [frame.morphStarts, frame.morphEnds],
      calls: drawn.length,
      ranges: drawn.flatMap(([unit, ranges]) => ranges.map(({ lod, count }) => [unit, lod, count / 3])),
      skirts: drawn.flatMap(([unit, ranges]) =>
        ranges.filter(({ skirt }) => skirt).map((range) => [unit, skirtIndices(terrain, range)])),
      parts: terrain.parts.at(position[0], position[2], 30).map((number) => terrain.parts.all[number].name),
    };
  }));
}"""


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    return functools.cache(lambda name: cook_world(tmp_path_factory.mktemp("world"), name, part_size=30_000))


def totals(rows):
    found = Counter()
    for unit, lod, triangles in rows:
        found[unit, lod] += triangles
    return found


@pytest.mark.parametrize("name", ["pc sheets", "android holes", "gles2", "gles2 tiles"])
def test_draws_and_skirts_are_the_references_also_when_chunks_are_late(browser, roots, tmp_path, name):
    path, skirts = without_parts(roots(name), tmp_path, 0.4), 0
    with (
        open_package(roots(name)) as whole,
        open_package(path) as package,
        previewing(browser, path) as preview,
    ):
        for device in package.devices.values():
            viewer = Viewer(package, device)
            best = best_lods(package, device, viewer.missing)[0]
            views = [(camera, np.maximum(ready, best)) for camera, ready in seeded_views(whole, device, 32)]
            answers = planned_in_page(preview, PLAN, viewer, views)
            for (camera, ready), answer in zip(views, answers, strict=True):
                frame = viewer.frame(camera.position, ready)
                draws = viewer.draws(frame, camera)
                assert answer["morphs"] == [frame.morph_starts.tolist(), frame.morph_ends.tolist()]
                assert answer["calls"] == draws.call_count
                rows = np.column_stack([draws.units, draws.lods, draws.triangles]).tolist()
                assert totals(answer["ranges"]) == totals(rows)
                assert sorted(map(tuple, answer["skirts"])) == drawn_skirts(package, draws)
                near = package.parts_at(*camera.position[::2], 30)
                assert answer["parts"] == [part.path.name for part in near]
                skirts += len(answer["skirts"])
    assert skirts > 20


def cameras_at_edges(viewer, top, count):
    """In pairs that look down at a border of missing ground: from the loaded side, and from the other."""
    rng, edges, found = np.random.default_rng(4), viewer.scene.edges, 0
    size = np.array([along[1] - along[0] for along in edges])
    while found < count:
        place = rng.uniform([along[0] for along in edges], viewer.scene.ground_end)
        frame = viewer.frame((place[0], viewer.ground(*place) + 10, place[1]))
        z, x = ((place - [along[0] for along in edges]) // size).astype(int)[::-1]
        if not frame.skirts[z, x].any():
            continue
        found += 1
        outward = np.array(SIDES[frame.skirts[z, x].argmax()])
        middle = np.array([edges[0][x], edges[1][z]]) + size * (1 + outward) / 2
        for away in (-1, 1):
            left, front = middle + away * outward * size * 0.9 + rng.normal(0, 1, 2)
            position = np.array([left, top(left, front) + 9, front])
            yield position, np.array([middle[0], min(top(*middle), position[1] - 5), middle[1]])


@pytest.mark.parametrize("name", ["pc", "pc sheets", "android", "gles2"])
def test_no_background_shows_from_either_side_unless_skirts_are_off(browser, roots, tmp_path, name):
    path = without_parts(roots(name), tmp_path, 0.4)
    with (
        open_package(roots(name)) as whole,
        open_package(path) as package,
        previewing(browser, path) as preview,
    ):
        viewer, corners = Viewer(package, package.device("high")), box(whole)

        def top(x, z):
            """Of whichever LOD draws that place."""
            return max(whole.ground_height(x, z, lod) for lod in whole.lods)

        def gaps(position, target, skirts):
            frame = preview.show(camera=position, target=target, skirts=skirts)
            if skirts:
                stats = assert_counts_agree(package, frame, "high", position, target)
                assert frame.counts["altitude"] == pytest.approx(stats.altitude_metres, abs=1e-9)
            ground = must_be_ground(corners, position, target, frame.background.shape)
            return int((frame.background & ground).sum())

        cameras = list(cameras_at_edges(viewer, top, 6))
        assert [gaps(*camera, True) for camera in cameras] == [0] * 12
        for one_side in (cameras[::2], cameras[1::2]):
            assert any(gaps(*camera, False) for camera in one_side)

        # Chunks that are late as well open nothing.
        in_parts = np.flatnonzero(package.part_numbers(package.records) >= 0)
        preview.withhold(np.random.default_rng(1).choice(in_parts, len(in_parts) // 12))
        for position, target in cameras[:4]:
            frame = preview.show(camera=position, target=target, skirts=True)
            assert not (
                frame.background & must_be_ground(corners, position, target, frame.background.shape)
            ).any()


def test_altitude_is_the_references_over_and_beside_loaded_and_missing_ground(browser, roots, tmp_path):
    path = without_parts(roots("pc sheets"), tmp_path, 0.5)
    with open_package(roots("pc sheets")) as whole, open_package(path) as package:
        viewer, (low, high) = Viewer(package, package.device("low")), box(whole)
        with previewing(browser, path, size=(32, 18), device="low") as preview:
            for x in np.linspace(low[0] - 9, high[0] + 9, 3):
                for z in np.linspace(low[2] - 9, high[2] + 9, 3):
                    position = x, high[1], z
                    frame = preview.show(camera=position, target=(x + 1, high[1] + 9, z))
                    assert frame.counts["altitude"] == pytest.approx(viewer.altitude(position), abs=1e-9)


def test_a_static_site_draws_what_is_left(browser, roots, tmp_path):
    with (
        open_package(roots("gles2")) as whole,
        open_package(without_parts(roots("gles2"), tmp_path, 0.5)) as package,
    ):
        files = dict(site_files(package))
        position, target = next(seeded_cameras(whole, 1))
        for name, data in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data)
        with plain_server(tmp_path) as url, opened(browser, url) as preview:
            frame = preview.show(camera=position, target=target)
            assert assert_counts_agree(package, frame, "high", position, target).coarsened_sections
            assert preview.page.is_visible("#missing") and preview.complaints == []


def test_the_page_says_that_parts_are_missing_and_reloads_when_they_come(browser, roots, tmp_path):
    root = roots("gles2")
    path = without_parts(root, tmp_path, 1)
    with open_package(root) as whole, previewing(browser, path) as preview:
        position, target = next(seeded_cameras(whole, 1))
        coarse, count = preview.show(camera=position, target=target), len(whole.parts)
        assert f"Parts missing: {count} of {count}." in preview.page.inner_text("#missing")
        assert preview.show(view="collision").counts["triangles"] == coarse.counts["triangles"]
        preview.show(view="shaded")
        fetched = shutil.copytree(parts_folder(root), tmp_path / "fetched")
        with preview.page.expect_event("load"):
            parts_folder(path).rmdir()
            fetched.rename(parts_folder(path))
        frame = preview.show()
        assert preview.page.is_hidden("#missing")
        assert_counts_agree(whole, frame, "high", position, target)
        assert frame.counts["triangles"] > coarse.counts["triangles"]


def test_the_page_reloads_when_a_package_in_parts_is_cooked_again(browser, tmp_path):
    project, in_parts = rugged_project(tmp_path, 8, components=(6, 4)), "platforms.android.part_size=9000"
    root = cooked(project, "android", in_parts)
    with open_package(root) as package:
        position, target = next(seeded_cameras(package, 1))
    with running(PreviewServer(root)) as server, opened(browser, server.url) as preview:
        before = preview.show(camera=position, target=target)
        with preview.page.expect_event("load"):
            cooked(project, "android", in_parts, "lighting.sun_azimuth=300")
        assert not np.array_equal(preview.show().rgb, before.rgb)
        assert preview.page.is_hidden("#missing")
