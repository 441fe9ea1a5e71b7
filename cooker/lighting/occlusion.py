"""Ambient light: the mean cos² of the horizon's angle."""

import math

import numpy as np

from cooker.terrain.arrays import Array, Bytes, Heights

_HALF = math.sqrt(0.5)
_DIRECTIONS = ((1, 0), (_HALF, _HALF), (0, 1), (-_HALF, _HALF))  # and their opposites
_BAND_VALUES = 1 << 17


def _rays(reach: int, cell_size: tuple[float, float]) -> list[list[tuple[int, int, float]]]:
    """For each direction, the (dx, dz, metres) of its samples.

    A far horizon moves slowly, so they thin out.
    """
    distances = [float(reach)]
    while distances[-1] > 1:
        distances.append(distances[-1] * 0.7)
    rays = []
    for x, z in _DIRECTIONS:
        x, z = x / cell_size[0], z / cell_size[1]
        length = math.sqrt(x * x + z * z)
        offsets = {(round(x / length * max(1, far)), round(z / length * max(1, far))) for far in distances}
        sides = [(dx, dz, dx * cell_size[0], dz * cell_size[1]) for dx, dz in sorted(offsets)]
        rays.append([(dx, dz, math.sqrt(a * a + b * b)) for dx, dz, a, b in sides])
    return rays


def ambient_light(heights: Heights, reach: int, cell_size: tuple[float, float], height_scale: float) -> Bytes:
    """255 under an open sky. `heights` has a margin of `reach` all round, which is 0 beyond the terrain."""
    rows, width = heights.shape[0] - 2 * reach, heights.shape[1]
    # In one long row, a neighbour is a fixed distance away. What this gives in the margin is cut off.
    ground, light = heights.astype(np.float32).ravel(), np.empty((rows, width), np.uint8)
    rays = [
        [(abs(dz * width + dx), np.float32(height_scale / metres)) for dx, dz, metres in ray]
        for ray in _rays(reach, cell_size)
    ]
    first, count = reach * width + reach, rows * width - 2 * reach
    for start in range(0, count, _BAND_VALUES):
        band = slice(start, min(count, start + _BAND_VALUES))
        total = sum(_open_sky(ground, first + band.start, first + band.stop, ray) for ray in rays)
        light.ravel()[band] = total * np.float32(255 / (2 * len(rays))) + np.float32(0.5)
    return light[:, : width - 2 * reach]


def _open_sky(ground: Array, start: int, stop: int, ray: list[tuple[int, np.float32]]) -> Array:
    """The sum of cos² along a ray and against it. One vertex's rise ahead is the other's fall behind."""
    count = stop - start
    horizons = np.zeros((2, count), np.float32)
    ahead, behind = horizons
    room = np.empty(count + max(offset for offset, _ in ray), np.float32)
    for offset, to_slope in ray:
        slopes = np.subtract(
            ground[start : stop + offset], ground[start - offset : stop], out=room[: count + offset]
        )
        slopes *= to_slope
        np.maximum(ahead, slopes[offset:], out=ahead)
        np.minimum(behind, slopes[:count], out=behind)
    horizons *= horizons
    horizons += 1
    np.reciprocal(horizons, out=horizons)
    return np.asarray(ahead + behind)
