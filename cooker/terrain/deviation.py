"""How far a LOD's triangles lie from the full-resolution ground."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from cooker.terrain.arrays import Array, Heights

_BATCH_VALUES = 1 << 17  # what a processor's second-level cache holds with room to spare


def sections_last(shared: Heights, quads: int) -> Array:
    """Sections as float32 [quads + 1, quads + 1, count], so that one product serves all of them."""
    windows = np.lib.stride_tricks.sliding_window_view(shared, (quads + 1, quads + 1))[::quads, ::quads]
    stacked = np.ascontiguousarray(windows.transpose(2, 3, 0, 1)).astype(np.float32)
    return stacked.reshape(quads + 1, quads + 1, -1)


def deviations(ground: Array, mips: list[Array]) -> Array:
    """The largest vertical distance from `ground` to each mip's triangles: float64 [mips, sections].

    All come from `sections_last`, and distances are in height steps, at full-resolution vertices.
    `ground` is the full resolution, or a coarser mesh through `surface`, times `section_quads`.
    """
    section_quads = ground.shape[0] - 1
    worst = np.zeros((len(mips), ground.shape[2]), np.float32)
    for mip, highest in zip(mips, worst, strict=True):
        for rows, heights in _surface_rows(mip, section_quads):
            heights -= ground[rows]
            np.abs(heights, out=heights)
            by_column = heights.max(axis=0)
            np.maximum(highest, by_column.max(axis=0), out=highest)
    return np.asarray(worst.astype(np.float64) / section_quads)


def surface(mip: Array, section_quads: int) -> Array:
    """A mip's triangles at each full-resolution vertex, times `section_quads`, sections last."""
    if mip.shape[0] == section_quads + 1:
        return mip * np.float32(section_quads)
    return np.concatenate([heights for _, heights in _surface_rows(mip, section_quads)])


def _surface_rows(mip: Array, section_quads: int) -> Iterator[tuple[slice, Array]]:
    """Every sum here is a whole number under 2**24, so float32 is exact in any order of adding."""
    vertices, count = mip.shape[0], mip.shape[2]
    cells, weights = _triangle_weights(section_quads, vertices - 1)
    flat = mip.reshape(vertices * vertices, count)
    row_pairs = np.lib.stride_tricks.sliding_window_view(flat, 2 * vertices, axis=0)[::vertices].swapaxes(
        1, 2
    )
    step = max(1, _BATCH_VALUES // ((section_quads + 1) * count))
    for start in range(0, section_quads + 1, step):
        rows = slice(start, start + step)
        yield rows, weights[rows] @ row_pairs[cells[rows]]


@cache
def _triangle_weights(section_quads: int, quads: int) -> tuple[Array, Array]:
    """For each full-resolution row: its row of quads, and its weights on the two rows of vertices."""
    fine = np.arange(section_quads + 1)
    cells = np.minimum(fine * quads // section_quads, quads - 1)
    along = fine * quads - cells * section_quads
    z, x = fine[:, None], fine[None, :]
    nearer, further = np.minimum(along[z], along[x]), np.maximum(along[z], along[x])
    weights = np.zeros((section_quads + 1, section_quads + 1, 2, quads + 1), np.float32)
    weights[z, x, 0, cells[x]] = section_quads - further
    weights[z, x, 0, cells[x] + 1] = along[x] - nearer
    weights[z, x, 1, cells[x]] = along[z] - nearer
    weights[z, x, 1, cells[x] + 1] = nearer
    return cells, weights.reshape(section_quads + 1, section_quads + 1, -1)
