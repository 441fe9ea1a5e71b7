"""The island's heights, and its cave mouth."""

import numpy as np

from .erosion import mountains, rain, slump
from .fields import Field, Flags, blur, grid, noise, path_distance, ramp, slope

SHAPE = (1009, 1009)
CELL_SIZE = 2.0
PEAK_METRES = 270.0

# Lines of (x, z) across the unit square, each with its reach to either side.
LAND = [
    ([(0.40, 0.38), (0.58, 0.44)], 0.275),
    ([(0.36, 0.45), (0.27, 0.66), (0.20, 0.78)], 0.115),
    ([(0.62, 0.50), (0.74, 0.66), (0.70, 0.80)], 0.125),
    ([(0.60, 0.35), (0.80, 0.22)], 0.085),
    ([(0.45, 0.865), (0.49, 0.85)], 0.032),
    ([(0.125, 0.15), (0.14, 0.13)], 0.030),
]
RIDGES = [
    ([(0.33, 0.42), (0.42, 0.35), (0.53, 0.40), (0.61, 0.46)], 0.12, 1.0),
    ([(0.62, 0.50), (0.74, 0.65), (0.72, 0.76)], 0.06, 0.3),
    ([(0.30, 0.55), (0.20, 0.77)], 0.06, 0.22),
    ([(0.66, 0.30), (0.82, 0.21)], 0.05, 0.3),
    ([(0.45, 0.865), (0.49, 0.85)], 0.04, 0.3),
    ([(0.125, 0.15), (0.14, 0.13)], 0.04, 0.4),
]


def island_heights() -> Field:
    """Metres above the sea, [1009, 1009]."""
    z, x = grid(SHAPE, 1 / (SHAPE[0] - 1))
    z, x = z + 0.014 * noise(1, SHAPE, 260, 60), x + 0.014 * noise(2, SHAPE, 260, 60)
    inland = np.max([reach - path_distance(z, x, line) for line, reach in LAND], axis=0)
    inland = blur(inland, 4) + 0.012 * noise(3, SHAPE, 150, 16)
    ridges = np.max(
        [lift * np.exp(-((path_distance(z, x, line) / reach) ** 2)) for line, reach, lift in RIDGES], axis=0
    )
    uplift = (1.1 * ramp(inland, 0, 0.06) + 9.5 * ridges) * np.exp(0.2 * noise(4, SHAPE, 160, 30))
    heights = mountains(uplift * ramp(inland, 0, 0.015), CELL_SIZE, seed=10)
    heights *= PEAK_METRES / heights.max()

    crags = 1 - np.abs(noise(5, SHAPE, 50, 5))
    heights += 3.2 * crags * ramp(blur(slope(heights, CELL_SIZE), 4), 0.55, 1.1)
    heights = rain(slump(heights, 1.3 * CELL_SIZE, 6), CELL_SIZE, showers=30, seed=11)
    heights *= PEAK_METRES / heights.max()

    # Sinking the land a little floods the river mouths into bays; the surf then smooths the beaches.
    heights += 4 * ramp(inland, -0.05, 0.02) - 8
    calm = blur(heights, 4)
    heights += (calm - heights) * ramp(calm, 7, 1)
    # Nothing draws water, so the floor stays shallow and level enough to pass for its surface.
    return np.where(heights < 0, 2.5 * np.tanh(heights / 2.5), heights)


def cave_mouth() -> Flags:
    """The hole quads, [1008, 1008]: a rounded patch on a steep bare face that looks south-west."""
    row, column = 459, 458
    z, x = grid((SHAPE[0] - 1, SHAPE[1] - 1))
    return np.asarray(np.hypot((z + 0.5 - row) / 5.2, (x + 0.5 - column) / 6.4) < 1)
