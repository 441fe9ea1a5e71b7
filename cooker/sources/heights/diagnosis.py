"""Warnings about a heightmap that loads, but is probably not what its maker meant."""

from pathlib import Path

import numpy as np

from cooker.findings import Finding, warning
from cooker.sources.heights.defect_warnings import Locate, defect_warnings
from cooker.sources.heights.heightmap import Heightmap
from cooker.sources.heights.scaling import TOP
from cooker.sources.raster import Samples
from cooker.sources.settings import RAW_TYPES

_PROBES_A_SIDE = 192
_SLIVER = 0.02  # of the range
_CLIPPED = 0.0005  # of the area
_SLOPE_CELLS = 4  # over one cell, every step of 8-bit data would count as a cliff


def diagnose(
    heightmap: Heightmap, cell_size: tuple[float, float], path: Path, locate: Locate | None = None
) -> list[Finding]:
    """All but defects are judged from a grid of probes, so that their time does not grow with the map."""
    if heightmap.low == heightmap.high:
        metres = heightmap.height_offset + heightmap.height_scale * heightmap.low
        fix = "If it should have relief, check the export, and set channel if the heights are in alpha."
        return [
            warning(
                "flat",
                f"{path.name} is flat: every height is {metres:.6g} m.",
                fix,
                path,
                key="heightmap.channel",
            )
        ]
    probes = _probes(heightmap.values, 1)
    terrace = _terrace(heightmap, probes, min(cell_size))
    findings = (
        _terraced(heightmap, terrace, path),
        _narrow(heightmap, cell_size, path),
        _clipped(heightmap, probes, terrace, path),
        _steep(heightmap, terrace, cell_size, path),
    )
    # Neither a few terraces nor a slope under 45° is a defect.
    least_defect = max(3 * (terrace or 1), min(cell_size) / heightmap.height_scale)
    return [*filter(None, findings), *defect_warnings(heightmap, probes, least_defect, path, locate)]


def _probes(values: Samples, reach: int) -> Samples:
    """int32 [3, n]: values all over the map, those `reach` further along x, and those along z."""
    height, width = values.shape
    step_z, step_x = height // _PROBES_A_SIDE | 1, width // _PROBES_A_SIDE | 1
    return np.array(
        [
            values[z : height - reach + z : step_z, x : width - reach + x : step_x].ravel()
            for z, x in ((0, 0), (0, reach), (reach, 0))
        ],
        np.int32,
    )


def _terrace(heightmap: Heightmap, probes: Samples, cell_metres: float) -> float | None:
    """The values from one level to the next, if the map has only the levels of 8-bit data."""
    if heightmap.source_levels and not heightmap.in_metres:
        return TOP / (heightmap.source_levels - 1)
    levels, counts = np.unique(probes[0], return_counts=True)
    if len(levels) < 8:
        return None
    if not heightmap.in_metres:
        relief = counts.copy()
        relief[counts.argmax()] = 0  # a sea floor at 0 is a multiple of anything
        for step in (257, 256):
            if relief[levels % step == 0].sum() >= 0.98 * relief.sum():
                return step
    # 8-bit data that was stretched later has evenly spaced levels, with treads that a plain ramp lacks.
    gaps = np.diff(levels)
    gap = float(np.sort(gaps)[len(gaps) // 2])  # np.median imports numpy.ma, which takes 10 ms
    even = len(levels) <= 256 and gap >= 8 and np.mean(np.abs(gaps - gap) <= 1.5) > 0.8
    treads = min(np.mean(probes[0] == probes[1]), np.mean(probes[0] == probes[2])) > 0.02
    # Whole metres are how wide-spaced elevation data comes, and do not show.
    shows = not heightmap.in_metres or gap * heightmap.height_scale > cell_metres / 5
    return gap if even and treads and shows else None


def _terraced(heightmap: Heightmap, terrace: float | None, path: Path) -> Finding | None:
    if terrace is None:
        return None
    what = "is 8-bit" if heightmap.source_levels else "has only the levels of 8-bit data"
    message = (
        f"{path.name} {what}, so slopes will show terraces {terrace * heightmap.height_scale:.3g} m high."
    )
    fix = "Export 16 bits or floats from the tool that made the terrain; converting this file will not help."
    return warning("terraced", message, fix, path)


def _narrow(heightmap: Heightmap, cell_size: tuple[float, float], path: Path) -> Finding | None:
    steps = heightmap.high - heightmap.low
    metres = steps * heightmap.height_scale
    if steps < (256 if heightmap.in_metres else _SLIVER * TOP):
        message = (
            f"{path.name} uses only values {heightmap.low} to {heightmap.high}, "
            f"{steps / TOP:.2%} of its range, "
            f"so the terrain is {metres:.3g} m from lowest to highest."
        )
        fix = 'Export it normalised to the full range, or set units = "metres" if the samples are metres.'
        if heightmap.in_metres:
            fix = "Narrow height_range or lower height_scale, for finer steps."
        elif path.suffix.lower() in RAW_TYPES:
            fix += " Check byte_order and sample_type too."
        key = "heightmap.height_range" if heightmap.in_metres else "heightmap.units"
        return warning("narrow-range", message, fix, path, key=key)
    width_metres = (heightmap.values.shape[1] - 1) * cell_size[0]
    if heightmap.guesses.get("units") == "metres" and metres < min(2.5, width_metres / 50):
        message = f"{path.name} is nearly flat: read as metres, its heights span {metres:.3g} m."
        fix = 'Set units = "normalized" if they are shares of a range, or else "metres".'
        return warning("flat", message, fix, path, key="heightmap.units")
    return None


def _clipped(heightmap: Heightmap, probes: Samples, terrace: float | None, path: Path) -> Finding | None:
    # A file in metres has no ceiling of its own, and 8-bit data times 256 has its ceiling at 65280.
    if heightmap.in_metres or heightmap.high < (TOP - 255 if terrace == 256 else TOP):
        return None
    at_top = probes == heightmap.high
    plateau = int(at_top.all(axis=0).sum())
    # A rounded summit has about as much ground just under its top level as on it.
    just_under = int(((probes[0] >= heightmap.high - (terrace or 16)) & ~at_top[0]).sum())
    if plateau < max(4, _CLIPPED * probes.shape[1], 2 * just_under):
        return None
    metres = heightmap.height_offset + heightmap.height_scale * heightmap.high
    message = (
        f"About {at_top[0].mean():.1%} of {path.name} is cut off flat at the top of its range, "
        f"{metres:.6g} m."
    )
    fix = "Export it with a higher maximum height, and raise height_range to match."
    return warning("clipped-peaks", message, fix, path, key="heightmap.height_range")


def _steep(
    heightmap: Heightmap, terrace: float | None, cell_size: tuple[float, float], path: Path
) -> Finding | None:
    if not heightmap.scale_is_default:
        return None
    reach = min(_SLOPE_CELLS if terrace else 1, min(heightmap.values.shape) - 1)
    here, along_x, along_z = _probes(heightmap.values, reach)
    slopes = np.hypot((along_x - here) / cell_size[0], (along_z - here) / cell_size[1])
    slopes = slopes[slopes > 0] * heightmap.height_scale / reach  # a sea floor is not a slope
    if len(slopes) < 0.05 * len(here) or (share := np.mean(slopes > 1)) <= 0.5:
        return None
    metres = (heightmap.high - heightmap.low) * heightmap.height_scale
    width_metres = (heightmap.values.shape[1] - 1) * cell_size[0]
    message = (
        f"With the default scale, {path.name} is {metres:,.0f} m tall and {width_metres:,.6g} m wide, "
        f"and {share:.0%} of its slopes are steeper than 45°."
    )
    fix = "Set height_range, and cell_size or world_size, to those of the tool that made it."
    return warning("steep-default-scale", message, fix, path, key="heightmap.height_range")
