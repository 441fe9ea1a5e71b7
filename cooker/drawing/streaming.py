"""Which chunks a camera holds. Each has a rectangle of ground, and a reach within which it is needed."""

from dataclasses import dataclass

import numpy as np

from cooker.package.contents import Contents
from cooker.package.format import WHOLE_TERRAIN
from cooker.package.grounds import section_rectangles
from cooker.package.kinds import Kind
from cooker.package.levels import Device
from cooker.package.rings import ring_ends
from cooker.terrain.arrays import Array, Flags
from cooker.terrain.distances import section_edges, sharp_distance

# Of a chunk's demand: its distance squared, over its reach squared.
NEEDED, FETCHED, KEPT = 1.0, 1.21, 1.33
NEARBY_CELLS = 32  # collision, shade and the finest heights are held this far around the camera, on the level
_LEVELS = 18  # more than any record can end at


@dataclass(frozen=True)
class Reaches:
    """For each record. A reach of 0 is never met, and one of infinity always."""

    rectangles: Array  # [records, 4]: x0, z0, x1, z1 in the world
    metres: Array
    level_metres: Array  # another reach, to which the camera's altitude does not count

    def demands(self, x: float, z: float, altitude: float) -> Array:
        """Fetch in rising order those under FETCHED, and drop those from KEPT on."""
        dx, dz = (
            np.maximum(0, np.maximum(self.rectangles[:, axis] - at, at - self.rectangles[:, axis + 2]))
            for axis, at in enumerate((x, z))
        )
        level = dx * dx + dz * dz
        return np.minimum(_share(level + altitude * altitude, self.metres), _share(level, self.level_metres))


def _share(squares: Array, reaches: Array) -> Array:
    return np.asarray(
        np.divide(squares, reaches * reaches, out=np.full(len(squares), np.inf), where=reaches > 0)
    )


def chunk_reaches(contents: Contents, device: Device) -> Reaches:
    records, rings, far = (
        contents.records,
        contents.ring_numbers(contents.records),
        float(contents.terrain["far_distance"]),
    )
    starts, ends = np.array([ring.start for ring in contents.rings]), np.array(ring_ends(contents.rings))
    rectangles, of_unit = section_rectangles(contents, rings), records["component"] != WHOLE_TERRAIN
    metres, level_metres = np.full(len(records), np.inf), np.zeros(len(records))
    nearby = NEARBY_CELLS * max(contents.space.cell_size)
    for kind in Kind:
        span, traits = contents.span(kind), kind.traits
        own, ring = of_unit[span], rings[span]
        if traits.use == "samples":
            metres[span], level_metres[span] = 0, nearby
            if kind == Kind.MAP:
                distances = contents.table(Kind.MAPS)["distance"].astype(np.float64)
                metres[span] = np.minimum(distances[records["index"][span]], ends[0])
        elif traits.owner != "terrain" or kind == Kind.ALPHA_ATLAS:
            next_levels = records["first_lod"][span] + records["lod_count"][span]
            reach = _takeovers(contents, device, kind)[ring, next_levels]
            if traits.group == "paint" and far:
                reach = np.minimum(reach, far)
            if traits.owner != "terrain":
                reach = np.where(own, np.minimum(reach, ends[ring]), np.inf)
            metres[span] = np.where(reach > starts[ring], reach, 0)
        if traits.levels == "lods":
            level_metres[span] = np.where(ring == 0, nearby, 0)
    has_ground = (rectangles[:, :2] < contents.layout.sections_under(contents.ground_size)).all(axis=1)
    used = contents.used_by(device) & has_ground
    x, z = section_edges(contents.layout, contents.space)
    corners = np.empty(rectangles.shape)
    for side, along in enumerate((x, z, x, z)):
        corners[:, side] = along[rectangles[:, side]]
    return Reaches(corners, np.where(used, metres, 0), np.where(used, level_metres, 0))


def _takeovers(contents: Contents, device: Device, kind: Kind) -> Array:
    """[ring, level]: the distance from which that level, and none finer, is needed."""
    grid, distances = contents.grid, np.full((len(contents.rings), _LEVELS), np.inf)
    section_x, section_z = (grid.section_quads * cell for cell in contents.space.cell_size)

    def sharp(steps: int) -> float:
        return sharp_distance((section_x, section_z), steps, device.screen_height) or np.inf

    if kind.traits.bias == "first_lod":
        for lod, end in enumerate(contents.table(Kind.LODS)["morph_end"][:-1].tolist(), 1):
            holds_normals = kind == Kind.HEIGHT_TEXTURE and not contents.texels.normal_texels
            distances[:, lod] = max(end, sharp(grid.quads(lod))) if holds_normals else end
    elif kind.traits.texels or kind == Kind.ALPHA_ATLAS:
        for ring in contents.rings:
            texels = ring.texels.of(Kind.WEIGHTS if kind == Kind.ALPHA_ATLAS else kind)
            for mip in range(texels.bit_length() - 1):
                distances[ring.number, mip] = sharp((texels >> mip) - 1)
    return distances


def makes_gpu_object(contents: Contents) -> Flags:
    """One record for each buffer or texture: a chain's last, which is held longest; and each of indices."""
    kinds = contents.records["kind"]
    ends_chain = np.append(np.diff(contents.keys >> 8) != 0, True)
    chained = [kind for kind in Kind if kind.traits.use in ("vertex buffer", "texture")]
    return np.asarray((ends_chain & np.isin(kinds, chained)) | (kinds == Kind.INDICES))
