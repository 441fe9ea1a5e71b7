from collections import deque

import numpy as np
import pytest

from cooker import open_package
from cooker.package.kinds import Kind
from cooker.terrain.distances import choose_lods, section_edges, squared_distances
from cooker.terrain.normals import compute_normals
from tests import reference
from tests.support import cli, cooked, hills, joined, layout_text, tiled, write_project


def seeded_terrain(folder, seed):
    """Noise over the whole 16-bit range, in a random layout: even seeds of Unreal's family, odd of the
    other.
    """
    rng = np.random.default_rng(seed)
    quads = int(rng.choice([[7, 15, 31, 63], [8, 16, 32, 64]][seed % 2]))
    sections = int(rng.choice([count for count in (1, 2, 4) if count * quads <= 64]))
    across, down = rng.integers(1, 128 // (quads * sections) + 2, 2).clip(max=3)
    shape = down * sections * quads + 1, across * sections * quads + 1
    heights = rng.integers(0, 65536, shape).astype(np.uint16)
    cells = rng.uniform(0.3, 9, 2).round(3).tolist()
    keys = f'file = "height.png"\ncell_size = {cells}\nheight_range = [-3.0, {rng.uniform(1, 30):.3f}]'
    text = layout_text(quads, sections, keys) + f"lod_distance = {rng.choice([1, 1, 1.37])}\n"
    return write_project(folder, text, height=heights), heights


@pytest.mark.parametrize("seed", range(10))
def test_mips_normals_bounds_and_errors_equal_the_plain_reference(tmp_path, small_regions, seed):
    project, heights = seeded_terrain(tmp_path, seed)
    with open_package(cooked(project, "pc")) as pc, open_package(cooked(project, "android")) as mobile:
        full, space = pc.grid.section_quads, pc.space
        chain = reference.quads_by_lod(full)
        mips = [reference.mip(heights, full, quads) for quads in chain]
        assert list(pc.lods) == list(range(len(chain)))
        for lod, quads in enumerate(chain):
            normals = reference.normals(
                mips[lod], np.array(space.cell_size) * full / quads, space.height_scale
            )
            misses = np.abs(reference.surface(mips[lod], heights.shape) - heights) * space.height_scale
            coarser = min(lod + 1, len(chain) - 1)
            for package in (pc, mobile):
                assert np.array_equal(
                    joined(tiled(package, lambda p, n=lod: p.heights(n)), quads + 1), mips[lod]
                )
                assert np.array_equal(package.heights(lod), mips[lod])
                stored = tiled(package, lambda part, n=lod: part.normals(n))
                stored = joined(stored, len(stored) // package.layout.section_counts[1])
                if package is pc or full % 2:
                    assert np.array_equal(stored, normals)
                sections = package.grid_table(Kind.SECTIONS, lod)
                assert np.allclose(sections["error"], reference.per_section(misses, full, np.max), 1e-6, 1e-9)
                for field, pick in (("low", np.min), ("high", np.max)):
                    both = [reference.per_section(mips[one], chain[one], pick) for one in (lod, coarser)]
                    assert np.array_equal(sections[field], pick(both, axis=0))


def test_normals_near_a_half_step_round_as_in_float64():
    """A million normals hold dozens that float32 alone rounds the other way."""
    heights = np.random.default_rng(0).integers(0, 900, (1000, 1000)).astype(np.uint16)
    slopes = -np.array(np.gradient(heights.astype(np.float64))[::-1]) * 0.0123
    exact = 128 + np.rint(127 * slopes / np.sqrt(1 + (slopes * slopes).sum(axis=0)))
    assert np.array_equal(compute_normals(heights, (1, 1), 0.0123), exact)


def test_mobile_normals_of_the_other_family_follow_the_vertices(tmp_path):
    project = write_project(tmp_path, layout_text(16, 2), height=hills(33))
    with open_package(cooked(project, "pc")) as pc, open_package(cooked(project, "android")) as mobile:
        vertices = joined(pc.component(0, 0).normals(0), 17).astype(float)
        z, x = np.meshgrid(*[np.linspace(0, 32, 31)] * 2, indexing="ij")
        expected = np.dstack([reference.bilinear(vertices[..., c], z, x) for c in range(2)])
        assert np.abs(joined(mobile.component(0, 0).normals(0), 16) - expected).max() <= 0.501


def upward_areas(points, triangles):
    a, b, c = (points[triangles[:, corner]] for corner in range(3))
    return np.cross(b - a, c - a)[:, 1]


@pytest.mark.parametrize("platform", ["pc", "android"])
@pytest.mark.parametrize("seed", range(4))
def test_a_fully_morphed_mesh_is_the_next_one_and_faces_up(tmp_path, seed, platform):
    with open_package(cooked(seeded_terrain(tmp_path, seed)[0], platform)) as package:
        part = package.components()[-1]
        for lod in package.lods:
            mesh, following = part.mesh(lod), part.mesh(min(lod + 1, package.lods[-1]))
            assert upward_areas(mesh.positions, mesh.triangles).min() > 0
            areas = upward_areas(mesh.morph_targets, mesh.triangles)
            assert areas.min() >= 0
            morphed = mesh.morph_targets[mesh.triangles[areas > 0]].reshape(-1, 9)
            expected = following.positions[following.triangles].reshape(-1, 9)
            assert sorted(morphed.tolist()) == sorted(expected.tolist())


def widest_crack(package, meshes, camera, finest, morph=True):
    """The greatest height between the borders of neighbouring sections, as they are drawn."""
    lod_table, grid = package.table(Kind.LODS), package.grid
    edges = section_edges(package.layout, package.space)
    lods = choose_lods(squared_distances(edges, *camera), lod_table["morph_end"], finest)

    def drawn(z, x):
        lod = lods[z, x]
        mesh, side = meshes[x // grid.sections, z // grid.sections, lod], grid.quads(lod) + 1
        cells = np.ix_(*(at % grid.sections * side + np.arange(side) for at in (z, x)))
        at, to = (
            points.reshape(grid.side(lod), -1, 3)[cells] for points in (mesh.positions, mesh.morph_targets)
        )
        distance = np.sqrt((at[..., 0] - camera[0]) ** 2 + (at[..., 2] - camera[1]) ** 2 + camera[2] ** 2)
        start, end = float(lod_table["morph_start"][lod]), float(lod_table["morph_end"][lod])
        return at + (to - at) * np.clip((distance - start) / (end - start), 0, 1)[..., None] * morph

    sections = {place: drawn(*place) for place in np.ndindex(lods.shape)}
    pairs = [
        (sections[z, x][:, -1], sections[z, x + 1][:, 0], 2) for z, x in sections if (z, x + 1) in sections
    ]
    pairs += [(sections[z, x][-1], sections[z + 1, x][0], 0) for z, x in sections if (z + 1, x) in sections]
    return max(
        np.abs(np.interp(one[:, along], other[:, along], other[:, 1]) - one[:, 1]).max()
        for first, second, along in pairs
        for one, other in ((first, second), (second, first))
    )


@pytest.mark.parametrize("quads", [15, 16])
def test_morphed_borders_coincide_for_any_camera_and_bias(tmp_path, quads):
    rng = np.random.default_rng(quads)
    heights = rng.integers(0, 65536, (4 * quads + 1, 16 * quads + 1)).astype(np.uint16)
    keys = 'file = "height.png"\ncell_size = [1.1, 0.7]\nheight_range = [0, 10]'
    project = write_project(tmp_path, layout_text(quads, 2, keys), height=heights)
    with open_package(cooked(project, "android")) as package:
        meshes = {
            (part.x, part.z, lod): part.mesh(lod) for part in package.components() for lod in package.lods
        }
        cameras = rng.uniform((-40, -40, 0), (300, 80, 45), (30, 3))
        for camera in cameras:
            assert widest_crack(package, meshes, camera, int(rng.integers(0, 3))) < 1e-9
        assert widest_crack(package, meshes, (5, 5, 2), 0, morph=False) > 0.1


def test_1009_has_the_stated_counts_and_a_cache_friendly_order(tmp_path):
    project = write_project(tmp_path, layout_text(63, 2), height=hills(1009))
    run = cli("cook", project, "-p", "pc", "-p", "android", "--mobile-lod-bias", 1, "-o", tmp_path, "--json")
    pc, android = run.json["packages"]
    assert (pc["component_count"], pc["lod_bias"], pc["lods"][0]["triangles"]) == (64, 0, 2_032_128)
    assert [android["lods"][0][key] for key in ("lod", "section_quads", "triangles")] == [1, 31, 492_032]
    high, low = android["devices"]["high"], android["devices"]["low"]
    assert low["resident_bytes"] < high["resident_bytes"] < high["peak_bytes"] == low["peak_bytes"]
    with open_package(pc["path"]) as whole, open_package(android["path"]) as biased:
        assert biased.lods == range(1, 6)
        assert np.array_equal(biased.heights(1), whole.heights(1))
        assert biased.component(3, 4).normals(0).shape == (64, 64, 2)
        triangles = whole.component(0, 0).mesh(0).triangles
    cache, misses = deque(maxlen=16), 0
    for index in triangles.ravel().tolist():
        if index not in cache:
            cache.append(index)
            misses += 1
    assert misses / len(triangles) <= 0.60


def test_normals_can_stay_at_full_resolution_under_a_bias(tmp_path):
    project = write_project(tmp_path, layout_text(15, 2), height=hills(31))
    kept = cooked(project, "ios", "mobile_lod_bias=2", "platforms.ios.full_resolution_normals=true")
    with open_package(kept) as package, open_package(cooked(project, "pc")) as pc:
        assert package.lods == range(2, 4)
        assert np.array_equal(package.component(0, 0).normals(0), pc.component(0, 0).normals(0))
        assert package.devices["low"].normal_mip == 0


def test_a_bias_stops_at_the_last_lod(tmp_path):
    project = write_project(tmp_path, layout_text(8, 1), height=hills(17))
    with open_package(cooked(project, "android", "mobile_lod_bias=9")) as package:
        assert package.lods == range(3, 4)
        assert [device.first_lod for device in package.devices.values()] == [3, 3]
        assert np.array_equal(package.heights(3), hills(17)[::8, ::8])


@pytest.mark.parametrize("command", ["validate", "cook"])
def test_the_16_bit_rule(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    project = write_project(tmp_path, layout_text(127, 2), height=hills(255))
    run = cli(command, project, "-p", "android", "--json")
    assert run.code == 1
    assert "87,376" in run.finding("index-overflow")
    assert "mobile_lod_bias = 1" in run.finding("index-overflow")
    assert not list(tmp_path.glob("cooked/*"))
    assert cli(command, project, "-p", "pc").code == 0
    assert cli(command, project, "-p", "android", "--mobile-lod-bias", 1).code == 0


def test_indices_stay_inside_the_prefix_that_a_device_loads(tmp_path):
    project = write_project(tmp_path, layout_text(64, 2), height=hills(129))
    with open_package(cooked(project, "gles2")) as package:
        for lod in package.lods:
            indices = package.component(0, 0).indices(lod)
            assert indices.dtype == np.uint16
            assert indices.max() == package.grid.vertex_count(lod) - 1 < 65535
    run = cli("validate", project, "-p", "gles2", "--set", "platforms.gles2.max_component_side=128", "--json")
    assert "130 vertices a side" in run.finding("component-too-large")


def test_65536_vertices_are_one_too_many_for_16_bits(tmp_path):
    project = write_project(tmp_path, layout_text(127, 2) + "lod_count = 1\n", height=hills(255))
    run = cli("validate", project, "-p", "android", "--json")
    assert "65,536 vertices" in run.finding("index-overflow")
