"""The warning that joined heights jump where tiles meet."""

from itertools import pairwise

import numpy as np

from cooker.findings import Finding, warning
from cooker.sources.raster import Raster, Samples

JUMP = 6  # times the step between neighbouring samples


def seam_findings(values: Samples, raster: Raster, height_scale: float) -> dict[Finding, tuple[int, int]]:
    """A warning if the joined heights, uint16 [z, x], jump where one tile meets the next.

    It comes with the x and z of the middle of the worst border.
    """
    jumps = []
    for axis, lines, starts, cuts in (
        ("column", values.T, *raster.seams),
        ("row", values, *raster.seams[::-1]),
    ):
        for start in (start for start in starts if 2 <= start < len(lines) - 1):
            steps = np.abs(np.diff(lines[start - 2 : start + 2].astype(np.int32), axis=0))
            for first, end in pairwise((0, *cuts, steps.shape[1])):
                before, across, after = steps[:, first:end].mean(axis=1)
                if across > JUMP * max(before, after) + 257:  # more than a step of 8-bit data
                    jumps.append((across, axis, start, (first + end) // 2))
    if not jumps:
        return {}
    across, axis, start, middle = max(jumps)
    message = (
        f"Heights jump at {len(jumps)} of the borders between tiles, "
        f"by {across * height_scale:.3g} m on average at {axis} {start}."
    )
    fix = (
        "Export all tiles with one height range. If they are not georeferenced, "
        "change flip_tile_rows or tile_overlap, or swap {x} and {y} in the pattern."
    )
    finding = warning("tile-seam", message, fix, raster.path, key="heightmap.flip_tile_rows")
    return {finding: (start, middle) if axis == "column" else (middle, start)}
