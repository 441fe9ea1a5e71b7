"""Shade for things that move: the height below which a point is in shadow."""

import numpy as np

from cooker.terrain.arrays import Array, Bytes, Heights


def shade_softness(drop_metres: float, spacing_cells: float) -> float:
    """Half the height over which shade turns to sun: at most a metre, and little enough that flat
    ground is lit.
    """
    return min(1.0, drop_metres * spacing_cells / 2)


def probe_heights(heights: Heights, shade: Array, sun: Bytes, drop: float, spacing_cells: float) -> Array:
    """Shadow heights for a grid that is `spacing_cells` apart, in height steps.

    Over lit ground the true value lies just under the surface, so between probes it would rise out of every
    hollow. Its depth is scaled up to the probes' spacing, and is no less than on flat ground
    where the `sun` visibility is full.
    """
    clearance = np.minimum(heights - shade, 2 * drop)
    depth = np.maximum(clearance, (sun / 127.5 - 1) * drop) * max(1.0, spacing_cells)
    return np.asarray(heights - np.where(clearance > 0, depth, clearance))
