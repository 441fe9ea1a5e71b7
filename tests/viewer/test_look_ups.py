"""The web runtime's look-ups and rays, against Python's reader and against every triangle of the mesh."""

import numpy as np
import pytest

from cooker import open_package
from tests.viewer.scenes import box

pytestmark = pytest.mark.tools
# The camera is far away, so all that is fine is held for the followed positions alone.
ASK = """
  const loading = new Loading(await opened(path));
  const ground = new LookUps(loading);
  const numbersAt = ([x, y, z]) => [ground.heightAt(x, z), ground.sunAt(x, y, z), ground.mapAt("near", x, z)];
  const materialAt = ([x, , z]) => [ground.materialAt(x, z), ground.isHoleAt(x, z)];
  const before = [...numbersAt(places[0]).slice(1), ...materialAt(places[0])];
  await loading.settle([-1e6, 0, 0], { followed: places });
  return {
    knewNothing: before.every((answer) => answer === undefined),
    numbers: places.map(numbersAt),
    materials: places.map(materialAt),
    hits: rays.map((ray) => ground.raycast(...ray)),
  };"""
CASES = {
    "buffers": (),
    "textures at LOD 1": ("platforms.web.geometry=textures", "platforms.web.lod_bias=1"),
}


def triangles(package, lod):
    """[n, 3, 3] in the world: the stored indices, with the vertices clamped to the ground."""
    (low, high), grid, found = box(package), package.grid, []
    quads, side = grid.quads(lod), grid.side(lod)
    for part in package.components_with_ground():
        row, column = np.divmod(part.indices(lod).astype(int).ravel() - grid.first_vertex(lod), side)
        x, z = (
            package.space.origin[axis]
            + (place * grid.sections + at // (quads + 1) + at % (quads + 1) / quads)
            * (grid.section_quads * package.space.cell_size[axis])
            for axis, (place, at) in enumerate([(part.x, column), (part.z, row)])
        )
        y = package.space.metres(part.heights(lod)[row, column])
        found.append(np.column_stack([np.minimum(x, high[0]), y, np.minimum(z, high[2])]).reshape(-1, 3, 3))
    assert np.concatenate(found)[..., 0].min() == low[0]
    return np.concatenate(found)


def first_hit(corners, origin, direction, most):
    """The distance to the nearest triangle that faces the ray, and its normal."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facing = normals @ direction < -1e-12
    corners, normals = corners[facing], normals[facing]
    distances = ((corners[:, 0] - origin) * normals).sum(axis=1) / (normals @ direction)
    points = origin + distances[:, None] * direction
    sides = np.cross(np.roll(corners, -1, axis=1) - corners, points[:, None] - corners)[..., 1]
    hits = np.flatnonzero((sides >= -1e-9).all(axis=1) & (distances >= 0) & (distances <= most))
    if not len(hits):
        return None
    nearest = hits[distances[hits].argmin()]
    return distances[nearest], normals[nearest] / np.linalg.norm(normals[nearest])


def stored_material(package, x, z):
    lod = package.collision_lod
    cells = package.grid.sections * package.grid.quads(lod)
    at = (np.array([x, z]) - package.space.origin) / package.space.cell_size * package.grid.quads(lod)
    quad, (u, v) = np.divmod(at / package.grid.section_quads, 1)
    component, (i, j) = np.divmod(quad.astype(int), cells)
    material = package.component(*component.tolist()).collision()[i, j][f"material{int(u < v)}"] & 127
    return None if material == 127 else package.physical_materials[material]


@pytest.mark.parametrize("case", CASES)
def test_look_ups_and_rays_agree_with_the_package(node, web_level, case):
    path, rng = web_level(*CASES[case]), np.random.default_rng(3)
    with open_package(path) as package:
        (low, high), lod = box(package), package.lods.start
        places = rng.uniform(low, high, (200, 3))
        heights = [package.ground_height(x, z, lod) for x, _, z in places]
        places[:, 1] = heights + rng.normal(0, 1, len(places))
        origins = rng.uniform(low - 20, high + 20, places.shape)
        origins[::4] = places[::4] + np.array([0, 30, 0])  # straight down
        origins[1::8, 2] = places[1::8, 2]  # along an axis
        directions = (places - origins) / np.linalg.norm(places - origins, axis=1, keepdims=True)
        rays = list(zip(origins, directions, rng.choice([50.0, 1e9], len(places), p=[0.2, 0.8]), strict=True))
        found = node(ASK, path=path, places=places, rays=rays)

        assert found["knewNothing"]
        suns = [package.sun_visibility(*place) for place in places]
        maps = [package.map_value("near", x, z) for x, _, z in places]
        np.testing.assert_allclose(found["numbers"], np.column_stack([heights, suns, maps]), atol=1e-6)
        materials = [stored_material(package, x, z) for x, _, z in places]
        assert found["materials"] == [[name, name is None] for name in materials]
        assert len(set(materials)) >= 3 and None in materials

        corners = triangles(package, lod)
        expected = [first_hit(corners, *ray) for ray in rays]
        assert [hit is None for hit in found["hits"]] == [hit is None for hit in expected]
        assert 20 < expected.count(None) < 120
        for hit, plain in zip(found["hits"], expected, strict=True):
            if plain is not None:
                np.testing.assert_allclose(
                    [hit["distance"], *hit["normal"]], [plain[0], *plain[1]], atol=1e-6
                )
                assert hit["material"] == stored_material(package, *hit["point"][::2])
