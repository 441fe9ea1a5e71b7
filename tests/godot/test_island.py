"""The sample island in Godot: its pictures on each renderer, and its collision in each physics engine."""

import numpy as np
import pytest

from cooker import open_package
from cooker.drawing.views import Camera, view_stats
from tests.godot.engine import in_floats, started
from tests.godot.pictures import SIZE, assert_looks_like, cracks, is_background, light_as, previewed
from tests.runtime.levels import seeded_cameras
from tests.viewer.scenes import box

pytestmark = pytest.mark.tools
HOLE = 127


@pytest.fixture(scope="module")
def island(sample):
    with open_package(sample("island", "godot")) as package:
        yield package


def over(island, x, z, altitude, target):
    return Camera((x, island.ground_height(x, z, 0) + altitude, z), target)


@pytest.fixture(scope="module")
def views(browser, island):
    cameras = [over(island, 700, 1300, 1.8, (800, 0, 1150)), over(island, 900, 1250, 150, (1100, 0, 1000))]
    return cameras, *previewed(browser, island.path, cameras)


def test_it_looks_as_in_the_previewer_and_has_no_crack_along_a_flight(engine, island, views):
    cameras, pictures, light = views
    engine.open(island.path)
    light_as(engine, light)
    for camera, picture in zip(cameras, pictures, strict=True):
        assert_looks_like(engine, island, camera, picture)
    # Away from the cave, through which the background shows. Chunks are late, since it does not wait.
    for step in range(6):
        x, z = 300 + 230 * step, 1250 + 30 * step
        camera = over(island, x, z, 25, (x + 100, 0, z + 250))
        engine.move(camera)
        engine.pass_frames(3)
        found, checked = cracks(box(island), camera, engine.frame(SIZE)[0])
        assert found == 0 and checked > 0.4


def test_the_background_shows_through_the_cave(engine, island, materials):
    x, z = cave_of(island, materials)
    engine.open(island.path)
    engine.look(over(island, x, z, 60, (x + 1, 0, z)))
    seen_through = is_background(engine.frame(SIZE)[0])
    assert seen_through[SIZE[1] // 2, SIZE[0] // 2] and seen_through.mean() < 0.3


@pytest.mark.parametrize("platform", ["godot", "godot-mobile"])
def test_godot_counts_at_most_twice_the_draw_calls_of_stat(drawn, sample, platform):
    with open_package(sample("island", platform)) as package:
        drawn.open(package.path)
        for camera in map(in_floats, seeded_cameras(package, 16)):
            drawn.look(camera)
            counted = view_stats(package, package.device(None), camera).draw_calls
            # Godot culls whole units, so it may draw a few whose sections all lie just outside the view.
            assert counted <= drawn.frame((32, 18))[1] <= max(2 * counted, counted + 2)


@pytest.fixture(scope="module", params=["GodotPhysics3D", "Jolt Physics"])
def physics(request, tmp_path_factory):
    with started(tmp_path_factory.mktemp("physics"), physics=request.param) as engine:
        yield engine


@pytest.fixture(scope="module")
def materials(island):
    """[x, z, triangle] of each quad."""
    across, down = island.component_counts
    samples = np.block(
        [[island.component(x, z).collision()[:-1, :-1] for z in range(down)] for x in range(across)]
    )
    return np.stack([samples["material0"], samples["material1"]], axis=-1) & HOLE


def material_under(island, materials, x, z):
    (column, across), (row, down) = (divmod(at / island.space.cell_size[0], 1) for at in (x, z))
    return materials[int(column), int(row), int(across < down)]


def cave_of(island, materials):
    return np.argwhere(materials[..., 0] == HOLE).mean(axis=0) * island.space.cell_size


def test_rays_meet_the_drawn_ground_name_its_material_and_pass_through_the_cave(physics, island, materials):
    random, cave = np.random.default_rng(1), cave_of(island, materials)
    physics.open(island.path, collision_distance="600")
    physics.look(Camera((cave[0], 300, cave[1]), (0, 0, 0)))
    places = cave + np.vstack([random.uniform(-400, 400, (1200, 2)), random.uniform(-25, 25, (600, 2))])
    places[:100, 0] = np.rint(places[:100, 0] / 252) * 252  # on the borders between components
    places = np.float32(places).tolist()
    names, passed, gaps = set(), 0, []
    for (x, z), hit in zip(
        places, physics.cast([[[x, 400, z], [x, -50, z]] for x, z in places]), strict=True
    ):
        material = material_under(island, materials, x, z)
        if material == HOLE:
            assert hit is None
            passed += 1
        else:
            gaps.append(abs(hit["at"][1] - island.ground_height(x, z, 0)))
            assert hit["material"] == island.physical_materials[material]
            names.add(hit["material"])
    print(f"Rays meet the ground within {1000 * max(gaps):.1f} mm")
    assert max(gaps) < 0.03 and passed > 10 and len(names) >= 3


def test_slanted_rays_meet_it_too(physics, island):
    random = np.random.default_rng(2)
    physics.open(island.path, collision_distance="200")
    physics.look(Camera((756, 300, 1260), (0, 0, 0)))
    ends = np.array([756, -20, 1260]) + random.uniform(-80, 80, (1500, 3)) * [1, 0, 1]
    starts = ends + random.uniform(-80, 80, (1500, 3)) * [1, 0, 1] + [0, 300, 0]
    for hit in physics.cast(np.stack([starts, ends], axis=1)):
        x, y, z = hit["at"]
        assert y == pytest.approx(island.ground_height(x, z, 0), abs=0.03)


def test_a_physical_material_gets_its_own_friction(physics, island, materials):
    cave = cave_of(island, materials)
    physics.open(island.path, collision_distance="100")
    physics.set_friction("rock", 0.25)
    physics.look(Camera((cave[0], 300, cave[1]), (0, 0, 0)))
    places = np.float32(cave + np.random.default_rng(3).uniform(-70, 70, (500, 2))).tolist()
    hits = physics.cast([[[x, 400, z], [x, -50, z]] for x, z in places])
    assert [hit is None for hit in hits] == [
        material_under(island, materials, *one) == HOLE for one in places
    ]
    assert {(hit["material"] == "rock", hit["friction"]) for hit in hits if hit} == {(True, 0.25), (False, 1)}


def test_followed_bodies_cross_borders_far_from_the_camera_without_falling_through(physics, island):
    physics.open(island.path)
    physics.move(Camera((0, 300, 0), (1, 0, 1)))
    # Across the corner at which four components meet.
    x, z = 756 - 20, 1260 - 20.3
    tracks = physics.walk([x, island.ground_height(x, z, 0) + 1.2, z], [20, 0, 20], 150)
    assert np.greater(tracks["walker"][-1][::2], (760, 1264)).all()
    for track in tracks.values():
        clearances = [y - island.ground_height(x, z, 0) for x, y, z in track]
        assert min(clearances) > 0.3 and clearances[-1] < 2
