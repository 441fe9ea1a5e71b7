"""The add-on draws, holds and answers what the Python rules do."""

import base64
import shutil
from contextlib import suppress

import numpy as np
import pytest

from cooker import open_package
from cooker.drawing.frame import FAR, Frame
from cooker.drawing.missing import NOT_READY
from cooker.drawing.streaming import FETCHED, KEPT, chunk_reaches
from cooker.drawing.views import Camera, Viewer
from cooker.findings import CookError
from cooker.package.format import WHOLE_TERRAIN
from cooker.package.kinds import Kind
from cooker.package.parts import parts_folder
from tests.drawing.parts import drawn_skirts, without_parts
from tests.godot.engine import in_floats
from tests.runtime.levels import seeded_cameras
from tests.support import cooked, hills, save_png
from tests.viewer.scenes import box

pytestmark = pytest.mark.tools
CASES = [("mips", "high"), ("sheets", "high"), ("sheets", "low"), ("bare", "high"), ("seven layers", "high")]
DRIFT = 1.05  # the add-on weighs a unit again only when its squared distance has changed by 2%


def everything(frame):
    """Godot culls whole units itself, so the add-on plans for all directions."""
    return frame.draws(np.ones(frame.lods.shape, bool))


def python_sections(draws):
    rows = np.column_stack([draws.sections, draws.lods, draws.units, draws.batches == FAR])
    return sorted(map(tuple, rows[draws.triangles > 0].tolist()))


def godot_sections(package, draws):
    found = []
    for draw in draws:
        ring = package.ring_of(draw["unit"])
        corner = np.array(divmod(draw["unit"] - ring.first_unit, ring.counts[0])) * ring.grid.sections
        for lod, first, end in np.reshape(draw["runs"], (-1, 3)).tolist():
            z, x = np.divmod(np.arange(first, end), ring.grid.sections) + corner[:, None]
            solid = package.grid_table(Kind.SECTIONS, lod)["index_count"][z, x] > 0
            sections = (z * package.layout.section_counts[0] + x)[solid]
            found += [(section, lod, draw["unit"], draw["far"]) for section in sections.tolist()]
    return sorted(found)


def stored_indices(package, draws, unit):
    """Those of a unit's sections, found by the section that each triangle's first vertex is in."""
    ring, found, dtype = package.ring_of(unit), [], f"<u{package.terrain['index_bytes']}"
    owner = (unit, 0) if len(package.records_of(Kind.INDICES, unit)) else (WHOLE_TERRAIN, ring.number)
    for lod in np.unique(draws.lods[draws.units == unit]).tolist():
        triangles = np.frombuffer(package.cached_image(Kind.INDICES, *owner, lod).data, dtype).reshape(-1, 3)
        grid = package.cached_image(Kind.GRID, WHOLE_TERRAIN, ring.number, lod).elements().reshape(-1, 4)
        places = grid[triangles[:, 0] - ring.grid.first_vertex(lod), 2:] @ np.array([1, 256])
        own = draws.sections[(draws.units == unit) & (draws.lods == lod)]
        z, x = np.mod(np.divmod(own, package.layout.section_counts[0]), ring.grid.sections)
        found += triangles[np.isin(places, x + 256 * z)].tolist()
    return found


def assert_shows_the_frame(engine, viewer, camera):
    """Gives Python's draws."""
    engine.look(camera)
    package, shown, draws = viewer.package, engine.shown(), everything(viewer.frame(camera.position))
    assert godot_sections(package, shown["draws"]) == python_sections(draws)
    skirts = drawn_skirts(package, draws)
    for draw in shown["draws"]:
        indices = np.frombuffer(base64.b64decode(draw["indices"]), f"<u{package.terrain['index_bytes']}")
        expected = stored_indices(package, draws, draw["unit"])
        for unit, own in skirts:
            if unit == draw["unit"]:
                expected += np.reshape(own, (-1, 3)).tolist()
        assert sorted(indices[::-1].reshape(-1, 3).tolist()) == sorted(expected)
    assert_holds_what_is_demanded(viewer, camera, shown["held"])
    return draws


def assert_holds_what_is_demanded(viewer, camera, chains):
    package, (x, _, z) = viewer.package, camera.position
    records, held = package.records, np.zeros(len(package.records), bool)
    for kind, unit, index, level in chains:
        span = package.span(Kind(kind), unit, index)
        held[span] = records["first_lod"][span] >= level
    demands = chunk_reaches(package, viewer.device).demands(x, z, viewer.altitude(camera.position))
    drawn = np.isin(records["kind"], [kind for kind in Kind if kind.traits.use != "samples"])
    # A chunk is of no use without the coarser ones of its chain.
    usable = ~viewer.missing
    for place in reversed(np.flatnonzero(np.diff(package.keys >> 8) == 0)):
        usable[place] &= usable[place + 1]
    assert held[(demands < FETCHED / DRIFT) & drawn & usable & (records["component"] != WHOLE_TERRAIN)].all()
    assert (demands[held] < KEPT * DRIFT).all()


@pytest.mark.parametrize(("name", "device"), CASES)
def test_it_draws_and_holds_what_stat_does(headless, world, name, device):
    with open_package(world(name)) as package:
        assert headless.open(package.path, device=f'"{device}"') == ""
        viewer, rings = Viewer(package, package.device(device)), set()
        for camera in map(in_floats, seeded_cameras(package, 8)):
            units = assert_shows_the_frame(headless, viewer, camera).units
            rings |= {package.ring_of(unit).number for unit in np.unique(units)}
        assert len(rings) == len(package.rings) > 1


def test_it_keeps_up_with_small_steps(headless, world):
    with open_package(world("mips")) as package:
        headless.open(package.path)
        viewer, (low, high) = Viewer(package, package.device(None)), box(package)
        for step in range(12):
            place = (low + high) / 2 + np.array([0.9, 0.5, 0.4]) * step
            camera = in_floats(Camera(tuple(place), (0, 0, 0)))
            assert_shows_the_frame(headless, viewer, camera)


@pytest.mark.parametrize(("name", "device"), CASES[:3])
def test_late_units_shorten_lods_and_find_stand_ins_as_in_python(headless, world, name, device):
    with open_package(world(name)) as package:
        headless.open(package.path, device=f'"{device}"')
        viewer, random, seen = Viewer(package, package.device(device)), np.random.default_rng(2), set()
        finest = np.concatenate(
            [
                [max(ring.finest.first_lod, viewer.device.first_lod)] * len(ring.units)
                for ring in package.rings
            ]
        )
        for camera in seeded_cameras(package, 16):
            late, absent = random.random((2, len(finest))) < random.choice([0.02, 0.2, 0.7], (2, 1))
            ready = np.where(late, random.integers(finest, package.lods.stop), finest)
            ready[absent] = NOT_READY
            x, altitude, z = np.float32(
                [camera.position[0], viewer.altitude(camera.position), camera.position[2]]
            ).tolist()
            frame, answer = (
                Frame(viewer.scene, x, z, altitude, ready),
                headless.plan_with([x, altitude, z], ready),
            )
            assert (answer["starts"], answer["ends"]) == (
                frame.morph_starts.tolist(),
                frame.morph_ends.tolist(),
            )
            assert godot_sections(package, answer["draws"]) == python_sections(everything(frame))
            seen.add(str(answer["ends"]))
        assert len(seen) > 1


@pytest.mark.parametrize(("name", "share"), [("parts", 0.3), ("parts", 1), ("no groups", 0.5)])
def test_missing_parts_give_coarse_ground_and_skirts_until_they_come(headless, world, tmp_path, name, share):
    copy, skirts = without_parts(world(name), tmp_path, share), 0
    with open_package(copy) as package:
        headless.open(copy)
        viewer, cameras = (
            Viewer(package, package.device(None)),
            list(map(in_floats, seeded_cameras(package, 8))),
        )
        for camera in cameras:
            skirts += np.count_nonzero(assert_shows_the_frame(headless, viewer, camera).skirts)
        assert skirts > 0 or share == 1
    shutil.copytree(parts_folder(world(name)), parts_folder(copy), dirs_exist_ok=True)
    with open_package(copy) as package:
        headless.pass_frames(len(package.parts))
        for camera in cameras[:-4:-1]:
            assert not assert_shows_the_frame(
                headless, Viewer(package, package.device(None)), camera
            ).skirts.any()


def test_parts_that_go_while_it_runs_are_missing_and_no_error(headless, world, tmp_path):
    copy = without_parts(world("parts"), tmp_path, 0)
    headless.open(copy)
    shutil.rmtree(parts_folder(copy))
    with open_package(copy) as package:
        camera = in_floats(Camera((150, 150, 10), (0, 0, 0)))
        assert_shows_the_frame(headless, Viewer(package, package.device(None)), camera)


def places_over(package, count, margin=0.1):
    (x, z), size = package.space.origin, np.subtract(package.ground_size, 1) * package.space.cell_size
    spots = (x, z) + size * np.random.default_rng(3).uniform(-margin, 1 + margin, (count, 2))
    return np.float32(spots).tolist()


@pytest.mark.parametrize(("name", "device"), [("mips", "high"), ("parts", "low")])
def test_look_ups_answer_anywhere_without_waiting(headless, world, name, device):
    with open_package(world(name)) as package:
        headless.open(package.path, device=f'"{device}"')
        places, lod = places_over(package, 60), package.device(device).first_lod
        heights = [package.ground_height(x, z, lod) for x, z in places]
        assert headless.look_up("height_at", places) == pytest.approx(heights, abs=1e-9)
        for map_name in package.map_names:
            values = [package.map_value(map_name, x, z) for x, z in places]
            assert headless.look_up("map_at", [[map_name, *one] for one in places]) == pytest.approx(values)
        points = np.float32([[x, y + 0.3, z] for (x, z), y in zip(places, heights, strict=True)]).tolist()
        light = [package.sun_visibility(*point) for point in points]
        assert headless.look_up("sun_at", points) == pytest.approx(light) and np.ptp(light) > 0.5
        with headless.expecting_errors():
            assert headless.look_up("map_at", [["no such map", 0, 0]]) == [None]


def test_where_a_part_is_missing_heights_come_from_the_root(headless, world, tmp_path):
    with open_package(without_parts(world("parts"), tmp_path, 1)) as package:
        headless.open(package.path)
        places = places_over(package, 30, margin=0)
        heights = [package.known_ground_height(x, z, 0) for x, z in places]
        assert headless.look_up("height_at", places) == pytest.approx(heights, abs=1e-9)
        assert set(headless.look_up("material_at", places)) == {""}
        assert set(headless.look_up("map_at", [["near", *one] for one in places])) == {None}


def test_a_map_is_nan_just_where_its_part_is_missing_and_until_that_comes(headless, world, tmp_path):
    def value(package, *arguments):
        with suppress(CookError):
            return pytest.approx(package.map_value(*arguments))

    with open_package(without_parts(world("parts"), tmp_path, 0.5)) as package:
        headless.open(package.path)
        calls = [[name, *one] for name in package.map_names for one in places_over(package, 30)]
        found = headless.look_up("map_at", calls)
        assert found == [value(package, *one) for one in calls] and 0 < found.count(None) < len(calls)
        shutil.copytree(
            parts_folder(world("parts")), parts_folder(tmp_path / world("parts").name), dirs_exist_ok=True
        )
        headless.pass_frames(len(package.parts))
    with open_package(world("parts")) as whole:
        assert headless.look_up("map_at", calls) == pytest.approx([whole.map_value(*one) for one in calls])


def test_look_ups_and_collision_follow_the_node(headless, world):
    with open_package(world("mips")) as package:
        quarter_turn = "Transform3D(0, 0, 1, 0, 1, 0, -1, 0, 0, 500, 30, -70)"
        headless.open(package.path, transform=quarter_turn, collision_distance="1000")
        local = places_over(package, 20, margin=-0.25)
        places = [[500 + z, -70 - x] for x, z in local]
        heights = [30 + package.ground_height(x, z, 0) for x, z in local]
        assert headless.look_up("height_at", places) == pytest.approx(heights, abs=2e-3)
        headless.look(Camera((500, 300, -200), (0, 0, 0)))
        hits = headless.cast([[[x, 600, z], [x, -200, z]] for x, z in places])
        assert [hit["at"][1] for hit in hits] == pytest.approx(heights, abs=0.01)


def test_settled_is_sent_once_for_a_camera_and_to_whoever_waits(headless, world):
    headless.open(world("mips"))
    headless.look(Camera((120, 200, 0), (0, 0, 0)))
    assert headless.pass_frames(5) == 0
    assert headless.settle() == []
    headless.move(Camera((120, 200, 0), (300, 0, 0)))
    assert headless.pass_frames(5) == 1


def test_it_opens_the_package_again_when_that_is_cooked(headless, tmp_path):
    source = save_png(tmp_path / "height.png", hills(64))
    for top in (100, 700):
        with open_package(cooked(source, "godot", f"heightmap.height_range=[0,{top}]")) as package:
            if top == 100:
                headless.open(package.path)
                headless.look(Camera((20, 400, 20), (0, 0, 0)))
            headless.wait_for_height(20, 20, package.ground_height(20, 20, 0))
            [hit] = headless.cast([[[20.3, 900, 20.6], [20.3, 0, 20.6]]])
            assert hit["at"][1] == pytest.approx(package.ground_height(20.3, 20.6, 0), abs=0.01)
