"""The Enfusion sample: a wooded valley between two ranges."""

import numpy as np

from .erosion import mountains, rain, slump
from .fields import Bytes, Field, blur, grid, noise, ramp, slope
from .island_paint import stack

SHAPE = (257, 513)
CELL_SIZE = 2.0


def river_distance() -> Field:
    """Cells from the middle of the river."""
    z, x = grid(SHAPE)
    return np.asarray(np.abs(z - 135 - 26 * np.sin(x / 62) + 0.04 * x + 5 * noise(500, SHAPE, 120, 30)))


def valley_heights() -> Field:
    """Metres, [257, 513], with the floor near 20."""
    from_river = river_distance()
    uplift = 6 * ramp(from_river, 4, 110) * np.exp(0.25 * noise(501, SHAPE, 150, 40))
    # The rim drains nowhere and so never wears down: erode a wider map, and cut the valley out of it.
    heights = mountains(np.pad(np.pad(uplift, 56, mode="reflect"), 8), CELL_SIZE, seed=502)[64:-64, 64:-64]
    heights = rain(slump(heights, 1.2 * CELL_SIZE, 6), CELL_SIZE, showers=24, seed=503)
    return np.asarray(heights + 20 - 1.5 * ramp(from_river, 8, 2) + 0.012 * grid(SHAPE)[1])


def valley_weights(heights: Field) -> dict[str, Bytes]:
    """The weights of grass, river, forest and rock, [257, 513] each."""
    above_floor = heights - blur(np.broadcast_to(heights.min(axis=0), SHAPE), 12)
    hollow = np.tanh((blur(heights, 10) - heights) / 4)
    steep = blur(slope(heights, CELL_SIZE), 2.5)
    patches = noise(504, SHAPE, 90, 4, 0.6)
    return stack(
        {
            "forest": ramp(0.8 * patches + hollow + 0.6 - 2 * ramp(above_floor, 8, 1), 0, 1),
            "rock": ramp(steep + above_floor / 160 - 0.25 * hollow + 0.05 * patches, 1.15, 1.4),
            "river": ramp(river_distance(), 5, 3.5),
        }
    )
