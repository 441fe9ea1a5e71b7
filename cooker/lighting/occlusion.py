"""Ambient light: the mean cos² of the horizon's angle."""

import math

import numpy as np

from cooker.terrain.arrays import Bytes, Heights

_HALF = math.sqrt(0.5)
_DIRECTIONS = (
    (1, 0),
    (_HALF, _HALF),
    (0, 1),
    (-_HALF, _HALF),
    (-1, 0),
    (-_HALF, -_HALF),
    (0, -1),
    (_HALF, -_HALF),
)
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
    ground = heights.astype(np.float32)
    rows, columns = ground.shape[0] - 2 * reach, ground.shape[1] - 2 * reach
    light = np.empty((rows, columns), np.uint8)
    rays = _rays(reach, cell_size)
    step = max(1, _BAND_VALUES // columns)
    for top in range(reach, reach + rows, step):
        bottom = min(top + step, reach + rows)
        here = ground[top:bottom, reach : reach + columns].copy()
        total, slope = np.zeros_like(here), np.empty_like(here)
        for ray in rays:
            steepest = np.zeros_like(here)
            for dx, dz, metres in ray:
                np.subtract(
                    ground[top + dz : bottom + dz, reach + dx : reach + dx + columns], here, out=slope
                )
                slope *= np.float32(height_scale / metres)
                np.maximum(steepest, slope, out=steepest)
            total += 1 / (1 + steepest * steepest)
        light[top - reach : bottom - reach] = total * np.float32(255 / len(rays)) + np.float32(0.5)
    return light
