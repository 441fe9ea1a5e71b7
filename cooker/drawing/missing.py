"""What can still be drawn when parts of a package are missing."""

import numpy as np

from cooker.package.contents import Contents
from cooker.package.format import WHOLE_TERRAIN
from cooker.package.kinds import Kind
from cooker.package.levels import Device
from cooker.terrain.arrays import Array, Flags

NOT_READY = 255  # as a unit's finest LOD
# The step (x, z) to the neighbour on each side of a section, clockwise as seen from above.
SIDES = ((0, -1), (1, 0), (0, 1), (-1, 0))


def best_lods(contents: Contents, device: Device, missing: Flags) -> Array:
    """[near or far, unit]: the finest LOD at which it is ready with all but the `missing` records' chunks."""
    records, kinds, units = contents.records, contents.records["kind"], contents.records["component"]
    lods = np.concatenate(
        [np.full(len(ring.units), max(ring.finest.first_lod, device.first_lod)) for ring in contents.rings]
    )
    meshes = missing & np.isin(kinds, (Kind.VERTICES, Kind.HEIGHT_TEXTURE, Kind.INDICES))
    np.maximum.at(lods, units[meshes], (records["first_lod"] + records["lod_count"])[meshes])
    lods[lods >= contents.lods.stop] = NOT_READY
    lacks_every_mip = missing & np.append(np.diff(contents.keys >> 8) != 0, True)
    lods[units[lacks_every_mip & np.isin(kinds, (Kind.NORMALS, Kind.LIGHT, Kind.FAR_COLOR))]] = NOT_READY
    near = lods.copy()
    near[units[lacks_every_mip & (kinds == Kind.WEIGHTS)]] = NOT_READY
    if len(pages := records["index"][lacks_every_mip & (units == WHOLE_TERRAIN)]):
        near[_units_that_read(contents, pages)] = NOT_READY
    return np.stack([near, lods])


def _units_that_read(contents: Contents, alpha_pages: Array) -> Array:
    tiles = contents.grid_table(Kind.TILES)
    tile_of_splat = np.repeat(np.arange(tiles.size), tiles["splat_count"].ravel())
    z, x = np.divmod(tile_of_splat[np.isin(contents.table(Kind.SPLATS)["page"], alpha_pages)], tiles.shape[1])
    return np.concatenate(
        [
            ring.first_unit + z // ring.grid.sections * ring.counts[0] + x // ring.grid.sections
            for ring in contents.rings
        ]
    )


def skirt_lods(lods: Array, coarsened: Flags) -> Array:
    """[z, x, side]: the LOD to which a section's skirt leads, or 0 where it has none.

    `coarsened` are the sections that are drawn at a coarser LOD than their distance gives.
    """
    depth, width = lods.shape
    around = np.pad(np.where(coarsened, lods, 0), 1)
    beside = np.stack([around[1 + z :, 1 + x :][:depth, :width] for x, z in SIDES], axis=-1)
    return np.where(beside > lods[..., None], beside, 0)
