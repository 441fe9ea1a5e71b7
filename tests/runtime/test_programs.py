"""The C that users copy: the guide's code as it is and as it was released, and the benchmark."""

import functools
import re
from dataclasses import replace

import numpy as np
import pytest

from cooker import open_package
from cooker.drawing.streaming import FETCHED, KEPT, chunk_reaches
from cooker.drawing.views import Camera, Viewer
from cooker.package.kinds import KINDS, Kind
from tests.drawing.parts import without_parts
from tests.runtime.c_programs import build, build_guide, camera_bytes, run
from tests.runtime.levels import CASES, DEVICES, cook_case, cook_in_parts

pytestmark = pytest.mark.tools

LIT = [(name, device) for name, device in DEVICES if CASES[name].is_lit]


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    return functools.cache(lambda name: cook_case(name, tmp_path_factory.mktemp("case")))


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return build_guide(tmp_path_factory, "-O1")


@pytest.fixture(scope="module")
def released_engine(tmp_path_factory):
    return build(tmp_path_factory, "tests/runtime/released_engine.c")


def test_the_benchmark_ends_with_its_figure(tmp_path_factory, paths):
    printed = run(build(tmp_path_factory, "benchmarks/decode.c"), paths("android")).stdout.decode()
    assert re.fullmatch(r"[1-9]\d* MB/s", printed.splitlines()[-1])


def guide_frames(engine, path, device, cameras):
    printed = run(engine, path, device, stdin=camera_bytes(cameras)).stdout.splitlines()
    return np.array([line.split() for line in printed], float)


@pytest.mark.parametrize(("name", "device"), LIT)
def test_the_guide_streams_a_flight_and_ends_with_what_stat_draws(engine, paths, name, device):
    with open_package(paths(name)) as package:
        viewer, cameras = Viewer(package, package.device(device)), []
        for x, z in np.linspace(package.space.origin, viewer.scene.ground_end, 30).tolist():
            y = package.ground_height(x, z, viewer.device.first_lod) + 9
            cameras.append(Camera((x, y, z), (x - 3, y - 1, z - 2)))
        cameras += cameras[-1:] * 60
        frames, stats = guide_frames(engine, package.path, device, cameras), viewer.stats(cameras[-1])
        ground, sun, calls, triangles, created, held_bytes = frames[-1]
        assert (ground, sun) == pytest.approx((y - 9, package.sun_visibility(x, y, z)), abs=1e-5)
        demands = chunk_reaches(package, viewer.device).demands(x, z, y - ground)
    assert (calls, triangles, created) == (stats.draw_calls, stats.triangles, 0)
    uploaded = [kind for kind in Kind if kind.traits.use in ("vertex buffer", "texture")]
    sizes = np.where(np.isin(package.records["kind"], uploaded), package.records["decoded_bytes"], 0)
    # A device may do without the first levels of a chunk, and the scene adds textures of one texel.
    finest = [viewer.device.of(KINDS[kind]) for kind in package.records["kind"]]
    whole = package.records["first_lod"] >= finest
    assert 0.98 * sizes[whole & (demands < FETCHED)].sum() <= held_bytes <= sizes[demands < KEPT].sum() + 20
    assert frames[0, 5] < held_bytes or not CASES[name].project, "chunks were late"


def test_the_guide_flies_over_missing_parts_and_the_released_one_refuses_parts(
    engine, released_engine, tmp_path
):
    root = cook_in_parts("android", tmp_path)
    assert b"the package is in parts" in run(released_engine, root, "high", 0, 0, 0, code=1).stderr
    with open_package(without_parts(root, tmp_path / "copy", 0.4)) as package:
        viewer, cameras = Viewer(package, package.device("high")), []
        for x, z in np.linspace(package.space.origin, viewer.scene.ground_end, 14).tolist():
            y = viewer.ground(x, z) + 9
            cameras.append(Camera((x, y, z), (x - 3, y - 1, z - 2)))
        stats = [viewer.stats(camera) for camera in cameras]
    frames = guide_frames(engine, package.path, "high", [one for one in cameras for _ in range(40)])
    ground, sun, calls, triangles = frames[39::40, :4].T
    assert ground == pytest.approx([camera.position[1] - 9 for camera in cameras], abs=1e-5)
    assert list(zip(calls, triangles, strict=True)) == [(one.draw_calls, one.triangles) for one in stats]
    assert sun.min() == -1 < sun.max() and any(one.coarsened_sections for one in stats)
    part = next(one for one in package.parts if one.present)
    part.path.write_bytes(part.path.read_bytes()[:-1])
    assert b"copy it again" in run(engine, package.path, "high", code=1).stderr


@pytest.mark.parametrize(("name", "device_name"), LIT)
def test_the_released_guide_still_uploads_draws_and_collides(released_engine, paths, name, device_name):
    with open_package(paths(name)) as package:
        device, parts, side = package.device(device_name), package.components(), package.grid.sections
        viewer = Viewer(package, device)
        x, z = np.add(package.space.origin, (20.0, 12.0)).tolist()
        y = package.ground_height(x, z, device.first_lod) + 6
        printed = run(released_engine, package.path, device_name, x, y, z).stdout.decode()
        uploaded, ground, sun = map(float, printed.splitlines()[0].split())
        assert (ground, sun) == pytest.approx((y - 6, package.sun_visibility(x, y, z)), abs=1e-5)
        # It never asks for full shading.
        as_drawn = replace(device, plain_shading=True) if package.shades_fully(device) else device
        assert uploaded == sum(
            len(image.data)
            for record in package.records[package.loaded_by(as_drawn)]
            if KINDS[record["kind"]].traits.use not in ("table", "samples")
            for level, image in package.images(record).items()
            if level >= device.of(KINDS[record["kind"]])
        )
        draws, fields = (
            np.array([line.split() for line in re.findall(f"^{word} (.*)", printed, re.M)], int)
            for word in ("draw", "heightfield")
        )
        samples = [part.collision(device_name) for part in parts]
        assert fields.tolist() == [[len(one), sum(one.tobytes())] for one in samples]

        # Each section with ground is drawn once, whole and at its LOD.
        drawn, lods = np.zeros(viewer.scene.solid.shape, int), viewer.frame((x, y, z)).lods
        for component, _, _, lod, first, count in draws.tolist():
            part = parts[component]
            corners = part.indices(lod).ravel()[first : first + count : 3] - package.grid.first_vertex(lod)
            assert 3 * len(corners) == count
            columns, rows = package.image(Kind.GRID, lod=lod).elements().reshape(-1, 4)[corners, 2:].T
            cells = rows + part.z * side, columns + part.x * side
            assert (lods[cells] == lod).all()
            np.add.at(drawn, cells, 1)
    expected = np.take_along_axis(viewer.scene.triangles, lods[None] - device.first_lod, 0)[0]
    assert (drawn == expected)[viewer.scene.solid].all()
