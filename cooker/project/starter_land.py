"""The slopes, altitudes and curvatures of a heightmap, sampled for a starter project's rules."""

import math

import numpy as np

from cooker.surface.relief import Relief
from cooker.terrain.arrays import Array, Heights
from cooker.terrain.layout import Space

_PROBE_ROWS = 96


class Land:
    """Its samples are of the ground above the sea."""

    def __init__(self, heights: Heights, space: Space) -> None:
        depth, width = heights.shape
        self._relief = Relief(heights, (0, 0), (depth, width), space)
        rows = np.unique(np.linspace(0, depth - 1, _PROBE_ROWS).astype(int)).tolist()
        self._spans = [(slice(row, row + 1), slice(0, width)) for row in rows]
        self._curvatures: dict[int, Array] = {}
        altitudes = np.concatenate([self._relief.altitude(one) for one in self._spans])
        self.sea_level = _sea_level(altitudes)
        self._dry = altitudes > (-math.inf if self.sea_level is None else self.sea_level)
        self.altitudes = altitudes[self._dry]
        self.slopes = np.concatenate([self._relief.slope(one) for one in self._spans])[self._dry]
        self.span = float(np.ptp(self.altitudes))
        self.cell = min(space.cell_size)  # metres
        # The size in metres of patches that suit the terrain.
        self.feature = float(np.clip(max(depth, width) / 16, 8, 96)) * max(space.cell_size)

    def curvatures(self, cells: int) -> Array:
        if cells not in self._curvatures:
            rows = [self._relief.curvature(one, cells * self.cell) for one in self._spans]
            self._curvatures[cells] = np.concatenate(rows)[self._dry]
        return self._curvatures[cells]


def _sea_level(altitudes: Array) -> float | None:
    """A level floor along much of the rim is the sea. Failing that, so is 0 m if the rim lies below it."""
    rim = np.concatenate([altitudes[0], altitudes[-1], altitudes[:, 0], altitudes[:, -1]])
    floor = float(altitudes.min() + np.ptp(altitudes) / 1000)
    if (rim < 0).mean() > 0.9 and (altitudes > 0).mean() > 0.1:
        return 0.0
    return floor if (rim <= floor).mean() > 0.3 and 0.1 < (altitudes <= floor).mean() < 0.95 else None


def rounded(value: float) -> float:
    """To three digits, as an artist would write it."""
    return float(f"{value:.3g}")
