"""Warnings about broken data, which name the place in the file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from cooker.findings import Finding, Place, warning
from cooker.sources.heights import defects
from cooker.sources.heights.heightmap import Heightmap
from cooker.sources.raster import Samples

_MOST_NAMED = 4  # of the dead lines
_X, _Z = 0, 1

Locate = Callable[[int, int], Place | None]  # a sample's x and z in `Heightmap.values`


def defect_warnings(
    heightmap: Heightmap, probes: Samples, least_values: float, path: Path, locate: Locate | None
) -> list[Finding]:
    """`probes` are as for `usual_step`. No step of under `least_values` is a defect."""
    usual = defects.usual_step(probes)
    least = max(defects.least_jump(usual, heightmap.high - heightmap.low), int(least_values))
    jumps = defects.find_jumps(heightmap.values, least)
    if wrap := defects.find_wrap(heightmap.values, jumps, usual):
        message = (
            f"The heights of {path.name} wrap around, as at {_place(heightmap, *wrap)}: "
            "ground that passes one end of their range carries on from the other."
        )
        fix = "Export it again with a range that holds every height, or as floats."
        return [_placed(warning("wrapped-heights", message, fix, path), locate, *wrap)]
    findings = (
        _dead_lines(heightmap, least, path, locate),
        _spikes(heightmap, defects.find_spikes(heightmap.values, jumps, least), path, locate),
    )
    return [finding for finding in findings if finding]


def placed_findings(heightmap: Heightmap, locate: Locate) -> list[Finding]:
    """Those of its loading, with a place for each that is about a pixel."""
    placed = {
        finding: _placed(finding, locate, _flipped(heightmap, _X, column), _flipped(heightmap, _Z, row))
        for finding, (column, row) in heightmap.pixels.items()
    }
    return [placed.get(finding, finding) for finding in heightmap.findings]


def _dead_lines(heightmap: Heightmap, least: int, path: Path, locate: Locate | None) -> Finding | None:
    names, middles, jump = [], [], 0
    for word, axis, values in (("row", _Z, heightmap.values), ("column", _X, heightmap.values.T)):
        for lines in defects.find_dead_rows(values, least, heightmap.low, heightmap.high):
            first, last = sorted(_flipped(heightmap, axis, index) for index in (lines.first, lines.last))
            names.append(f"{word} {first}" if first == last else f"{word}s {first} to {last}")
            along, across = values.shape[1] // 2, (lines.first + lines.last) // 2
            middles.append((along, across) if axis == _Z else (across, along))
            jump = max(jump, lines.jump)
    if not names:
        return None
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    message = (
        f"{path.name} has lines that lie up to {jump * heightmap.height_scale:,.4g} m from the ground "
        f"beside them: {', '.join(names[:_MOST_NAMED])}{more}."
    )
    fix = "If their value marks missing data, set nodata to it. Otherwise repair or crop the file."
    finding = warning("dead-lines", message, fix, path, key="heightmap.nodata")
    x, z = middles[0]
    return _placed(finding, locate, x, z, subject="The first has its middle")


def _spikes(
    heightmap: Heightmap, spikes: defects.Spikes | None, path: Path, locate: Locate | None
) -> Finding | None:
    if spikes is None:
        return None
    which = "a spike or pit" if spikes.count == 1 else f"{spikes.count:,} samples in spikes or pits"
    message = (
        f"{path.name} has {which}. The sample at {_place(heightmap, spikes.x, spikes.z)} lies "
        f"{abs(spikes.rise) * heightmap.height_scale:,.4g} m {'above' if spikes.rise > 0 else 'below'} "
        "the ground around it."
    )
    fix = "If its value marks missing data, set nodata to it. Otherwise repair the file."
    return _placed(warning("spikes", message, fix, path, key="heightmap.nodata"), locate, spikes.x, spikes.z)


def _placed(finding: Finding, locate: Locate | None, x: int, z: int, subject: str = "That is") -> Finding:
    if locate is None or (place := locate(x, z)) is None:
        return finding
    return replace(finding, message=f"{finding.message} {subject} {place.in_component}.").at(place)


def _place(heightmap: Heightmap, x: int, z: int) -> str:
    return f"column {_flipped(heightmap, _X, x)}, row {_flipped(heightmap, _Z, z)}"


def _flipped(heightmap: Heightmap, axis: int, index: int) -> int:
    """From an index of `Heightmap.values` to the file's, or back."""
    side = heightmap.values.shape[::-1][axis]
    return side - 1 - index if heightmap.flips[axis] else index
