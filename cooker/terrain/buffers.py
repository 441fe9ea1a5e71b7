"""The grid coordinates and index buffers that all components share."""

from functools import cache

import numpy as np

from cooker.terrain.arrays import Array, Bytes, Flags
from cooker.terrain.layout import Grid

STRIP_QUADS = 7  # two rows of 8 vertices fill a 16-entry vertex cache


def grid_coordinates(grid: Grid, lod: int) -> Bytes:
    """(i, j, section x, section z) of each vertex of a component image: uint8 [4, n, n]."""
    section, within = np.divmod(np.arange(grid.side(lod)), grid.quads(lod) + 1)
    across = np.stack([within, section]).astype(np.uint8)[:, None, :]
    i, section_x = np.broadcast_to(across, (2, len(within), len(within)))
    return np.stack([i, i.T, section_x, section_x.T])


def grid_lods(grid: Grid, lod: int) -> Bytes:
    """(LOD, quads, next LOD's quads, 0) of each vertex, for draws that mix LODs: uint8 [4, n, n]."""
    values = np.array([lod, grid.quads(lod), grid.quads(min(lod + 1, grid.lod_count - 1)), 0], np.uint8)
    return np.broadcast_to(values[:, None, None], (4, grid.side(lod), grid.side(lod)))


@cache
def _strip_order(quads: int) -> tuple[Array, Array]:
    z, x = np.divmod(np.arange(quads * quads, dtype=np.int32), quads)
    order = np.argsort(x // STRIP_QUADS, kind="stable")
    return z[order], x[order]


def quad_indices(grid: Grid, lod: int, holes: Flags | None = None) -> Array:
    """A component's indices at a LOD, section by section: int32 [quads, 6].

    They count from the start of the component's buffer. `holes` [z, x] marks quads to leave out.
    """
    quads, side = grid.quads(lod), grid.side(lod)
    z, x = _strip_order(quads)
    section_z, section_x = np.divmod(np.arange(grid.sections**2, dtype=np.int32)[:, None], grid.sections)
    corners = (section_z * side + section_x) * (quads + 1) + (z * side + x) + grid.first_vertex(lod)
    if holes is not None:
        corners = corners[~holes[section_z * quads + z, section_x * quads + x]]
    indices: Array = corners.reshape(-1, 1) + np.array([1, 0, side + 1, 0, side, side + 1], np.int32)
    return indices
