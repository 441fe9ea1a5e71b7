"""Groups, padding and each device's heightfield, on seeded layouts, against the sources and plain loops."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from cooker import open_package
from cooker.package.kinds import Kind
from cooker.pipeline import write
from tests import reference
from tests.support import blob, cli, cooked, hills, layers_text, near_groups, sets, write_project

SEEDS = range(8)


@dataclass
class Level:
    project: Path
    platform: str
    settings: list[str]
    heights: np.ndarray  # of the heightmap itself
    holes: np.ndarray

    def cook(self, folder="cooked"):
        return cooked(self.project, self.platform, *self.settings, output=self.project.parent / folder)


def seeded_level(folder, seed):
    """The seed's low bits choose the platform and the features, so that few seeds cover them."""
    rng = np.random.default_rng(seed)
    platform = ("pc", "android", "gles2", "ios")[seed % 4]
    quads, sections = int(rng.choice([7, 8, 15, 16])), int(rng.choice([1, 2]))
    components = [int(rng.integers(5, 8)), int(rng.integers(1, 4))][:: rng.choice([1, -1])]
    side = quads * sections
    width, depth = (count * side + 1 - int(rng.integers(0, side)) for count in components)
    holes = np.zeros((depth - 1, width - 1), bool)
    for z, x in rng.integers(0, holes.shape, (2, 2)):
        holes[z : z + 2 * quads, x : x + 2 * quads] = True
    holes[-quads:, -3:] = True
    if seed % 3 == 2:  # whole groups, and whole regions, are then padding
        components = [count + 5 for count in components]
    text = (
        '[heightmap]\nfile = "height.png"\nholes = "holes.png"\n'
        "height_range = [0, 300]\ncell_size = [2.0, 1.5]\n"
        f"[layout]\nsection_quads = {quads}\nsections = {sections}\ncomponents = {components}\n"
        "[lighting]\nsun_azimuth = 110.0\nsun_elevation = 12.0\nocclusion_cells = 4\n"
    ) + layers_text("grass", "rock")
    heights = hills(width, depth, seed)
    images = {
        "height": heights,
        "holes": holes.astype(np.uint8) * 255,
        "rock": blob(width, depth, width / 2, depth / 2, width / 3),
        "normals": rng.integers((90, 90, 230), (170, 170, 256), (depth, width, 3), np.uint8),
    }
    settings = [*near_groups(platform), f"platforms.{platform}.color_format=plain"]
    if seed % 8 >= 4:
        settings += ["material.normal_map=normals.png", "material.normal_map_axes=opengl"]
    if seed % 3:
        settings += [f"platforms.{platform}.lod_bias={seed % 3}", f"platforms.{platform}.texture_lod_bias=1"]
    return Level(write_project(folder, text, **images), platform, settings, heights, holes)


def fitted(package, image, short=0):
    """A source's vertices, or with `short` 1 its cells, repeated over the padding."""
    missing = np.subtract(package.layout.size[::-1], short) - image.shape
    return np.pad(image, [(0, count) for count in missing], "edge")


def mosaic(package, ring, image_of):
    """A ring's images side by side, as far as the terrain's last section."""
    units = np.reshape(ring.units, ring.counts[::-1]).tolist()
    whole = np.vstack([np.hstack([image_of(unit) for unit in row]) for row in units])
    side, (across, down) = len(whole) // len(units) // ring.span, package.component_counts
    return whole[: down * side, : across * side]


def drawn_quads(package, ring, lod):
    """Which of the whole terrain's quads [z, x] a ring's indices hold, in the sections that have any."""
    quads, side = package.grid.quads(lod), ring.grid.side(lod)

    def of_unit(unit):
        record = package.find(Kind.INDICES, unit, lod=lod)
        record = package.find(Kind.INDICES, index=ring.number, lod=lod) if record is None else record
        indices = np.frombuffer(package.read(record), f"<u{package.terrain['index_bytes']}")
        z, x = np.divmod(indices[1::6].astype(int) - ring.grid.first_vertex(lod), side)
        drawn = np.zeros((ring.grid.sections * quads,) * 2, bool)
        drawn[z - z // (quads + 1), x - x // (quads + 1)] = True
        return drawn

    counted = package.grid_table(Kind.SECTIONS, lod)["index_count"] > 0
    return mosaic(package, ring, of_unit) & np.kron(counted, np.ones((quads, quads), bool))


def plain_holes(package, holes, lod):
    """A LOD's quads [z, x] that have only hole under them, and each quad's least cell (z, x)."""
    full, quads, holes = package.grid.section_quads, package.grid.quads(lod), fitted(package, holes, 1)
    down, across = (side // full * quads for side in holes.shape)
    spans = [slice(i * full // quads, -(-(i + 1) * full // quads)) for i in range(max(down, across))]
    coarse = np.array([[holes[spans[z], spans[x]].all() for x in range(across)] for z in range(down)])
    return coarse, np.mgrid[:down, :across] * full / quads


@pytest.fixture(scope="module", params=SEEDS)
def level_and_package(request, tmp_path_factory):
    level = seeded_level(tmp_path_factory.mktemp("level"), request.param)
    with open_package(level.cook()) as package:
        assert len(package.rings) > 1
        yield level, package


def test_every_ring_has_the_heightmaps_mesh_and_no_padding(level_and_package):
    level, package = level_and_package
    full, ground_cells = package.grid.section_quads, np.reshape(level.holes.shape, (2, 1, 1))
    assert package.ground_size == level.heights.shape[::-1]
    for ring, lod in itertools.product(package.rings, package.lods):
        if lod < ring.finest.first_lod:
            continue
        holes, corners = plain_holes(package, level.holes, lod)
        has_ground = (corners // full * full < ground_cells).all(axis=0)
        assert np.array_equal(drawn_quads(package, ring, lod), has_ground & ~holes)
        if ring.number:
            stored = mosaic(
                package, ring, lambda unit, lod=lod: package.image(Kind.VERTICES, unit, lod=lod).elements()
            )
            own = mosaic(
                package, package.rings[0], lambda unit, lod=lod: package.components()[unit].vertices(lod)
            )
            assert np.array_equal(stored.view("<u2"), own)


def test_groups_have_their_components_maps(level_and_package):
    _, package = level_and_package
    kinds = [Kind.LIGHT, Kind.FAR_COLOR, *([Kind.NORMALS] if package.texels.normal_texels else [])]
    for ring, kind in itertools.product(package.rings[1:], kinds):
        assert package.seamless_mips(kind, ring.number)
        for mip in package.seamless_mips(kind, ring.number):
            own, grouped = (
                mosaic(package, one, lambda unit, k=kind, m=mip: package.image(k, unit, lod=m).elements())
                for one in (package.rings[0], ring)
            )
            assert np.array_equal(own, grouped)


def test_each_device_collides_with_the_mesh_that_it_draws(level_and_package):
    level, package = level_and_package
    full, ground_cells = package.grid.section_quads, np.reshape(level.holes.shape, (2, 1, 1))
    report = cli("report", package.path, "--json").json["packages"][0]
    for name, device in package.devices.items():
        quads = package.grid.quads(device.first_lod)
        heights = reference.mip(fitted(package, level.heights), full, quads)
        samples = mosaic(
            package,
            package.rings[0],
            lambda unit, n=name: package.components()[unit].collision(n).T[:-1, :-1],
        )
        holes, corners = plain_holes(package, level.holes, device.first_lod)
        assert np.array_equal(package.heights(device.first_lod), heights)
        assert np.array_equal(samples["height"].astype(int) + 32768, heights[:-1, :-1])
        assert np.array_equal(samples["material1"] == 127, holes | (corners >= ground_cells).any(axis=0))
        figures = report["devices"][name]
        assert (figures["collision_lod"], figures["collision_gap_metres"]) == (device.first_lod, 0)


def test_ground_height_is_that_of_the_clamped_mesh(level_and_package):
    _, package = level_and_package
    lod, rng = package.lods[-2], np.random.default_rng(0)
    meshes = [part.mesh(lod) for part in package.components_with_ground()]
    corners = np.concatenate([mesh.positions[mesh.triangles] for mesh in meshes])
    edge = np.subtract(package.ground_size, 1) * package.space.cell_size
    at_rim = corners[np.isclose(corners[..., ::2], edge).any(axis=(1, 2))]
    for triangle in rng.permutation(at_rim)[:20]:
        x, y, z = rng.dirichlet([1, 1, 1]) @ triangle
        assert package.ground_height(x, z, lod) == pytest.approx(y)
    assert package.ground_height(1e6, 3, lod) == package.ground_height(edge[0], 3, lod)


def test_it_is_sound_and_validate_knows_its_sizes(level_and_package, monkeypatch):
    level, package = level_and_package
    assert {"group-maps", "costs"} <= set(cli("verify", package.path, "--json").json["packages"][0]["proved"])
    seen = []
    monkeypatch.setattr(write, "budget_rows", lambda contents, _: seen.append(contents) or [])
    budget = f"platforms.{level.platform}.budget.resident=1GiB"
    assert cli("validate", level.project, "-p", level.platform, *sets([*level.settings, budget])).code == 0
    fields = ["kind", "component", "index", "first_lod", "lod_count", "width", "height", "decoded_bytes"]
    assert seen[0].records[fields].tolist() == package.records[fields].tolist()
    assert seen[0].manifest.costs == package.manifest.costs


@pytest.mark.parametrize("seed", [0, 6])
def test_no_chunk_depends_on_regions_threads_or_the_cache(tmp_path, monkeypatch, seed):
    level = seeded_level(tmp_path, seed)

    def chunks(folder, *options):
        run = cli("cook", level.project, "-p", level.platform, "-o", tmp_path / folder, "--json", *options)
        with open_package(run.json["packages"][0]["path"]) as package:
            stored = [package.stored(record) for record in package.records]
            return (package.manifest, package.keys.tolist(), stored), run.json["cache"]["hits"]

    whole, _ = chunks("whole", "--no-cache", "-j", 1, *sets(level.settings))
    monkeypatch.setattr("cooker.terrain.layout.REGION_VERTICES", 2000)
    assert chunks("cold", "-j", 2, *sets(level.settings))[0] == whole
    cached, hits = chunks("warm", *sets(level.settings))
    assert cached == whole
    assert hits > 20
