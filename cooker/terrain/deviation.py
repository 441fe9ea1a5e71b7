"""How far a LOD's triangles lie from the full-resolution ground."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from cooker.terrain.arrays import Array, Heights

_BATCH_VALUES = 1 << 18  # smaller batches suit the processor's cache, and make threads queue for the GIL
_RUN_QUADS = 8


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
    side, count = section_quads + 1, mip.shape[2]
    vertices, weights = _triangle_weights(section_quads, mip.shape[0] - 1)
    flat = mip.reshape(-1, count)
    step = max(1, _BATCH_VALUES // (side * count))
    for start in range(0, side, step):
        rows = slice(start, start + step)
        heights = weights[rows] @ flat.take(vertices[rows], axis=0)
        yield rows, heights.reshape(len(heights), -1, count)[:, :side]


@cache
def _triangle_weights(section_quads: int, quads: int) -> tuple[Array, Array]:
    """For each run of a full-resolution row: the mip's vertices under it, and each vertex's weights on them.

    The shapes are [rows, runs, k] and [rows, runs, run length, k]. Short runs keep the matrices dense.
    """
    fine = np.arange(section_quads + 1)
    cells = np.minimum(fine * quads // section_quads, quads - 1)
    along = fine * quads - cells * section_quads
    runs = max(1, (quads + 1) // _RUN_QUADS)
    length = -(-len(fine) // runs)
    run, place = np.divmod(fine, length)
    firsts = cells[::length]
    column = cells - firsts[run]
    z, x = fine[:, None], fine[None, :]
    nearer, further = np.minimum(along[z], along[x]), np.maximum(along[z], along[x])
    weights = np.zeros((len(fine), len(firsts), length, 2, column.max() + 2), np.float32)
    weights[z, run, place, 0, column] = section_quads - further
    weights[z, run, place, 0, column + 1] = along[x] - nearer
    weights[z, run, place, 1, column] = along[z] - nearer
    weights[z, run, place, 1, column + 1] = nearer
    columns = np.minimum(firsts[:, None, None] + np.arange(weights.shape[-1]), quads)
    vertices = (cells[:, None, None, None] + np.arange(2)[:, None]) * (quads + 1) + columns
    return vertices.reshape(len(fine), len(firsts), -1), weights.reshape(*weights.shape[:3], -1)
