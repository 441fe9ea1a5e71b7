"""The finding, its stable codes, and the exception that carries findings."""

from dataclasses import dataclass, replace
from os import PathLike
from typing import Literal

Severity = Literal["error", "warning", "note"]
FileName = str | PathLike[str] | None

CODES = {
    # Files
    "file-missing": "A file does not exist.",
    "file-case": "A path's letter case differs from the file's.",
    "file-unreadable": "A file cannot be opened, is cut short, or is not what its name says.",
    "file-format": "A file is of a type, or holds a kind of data, that cannot serve here.",
    "too-large": "An input is past a stated limit.",
    "output-unwritable": "An output cannot be written.",
    "output-exists": "An output would replace a file that must not be lost.",
    "output-clash": "Two terrains or platforms would write the same file.",
    "skipped": "A TOML file in a folder names no terrain.",
    "no-terrain": "A file in a folder extends another, names no terrain, and is extended by none.",
    "pruned": "--prune deleted the package of a level that is gone.",
    "prune-kept": "--prune left alone what it cannot be sure of.",
    "depfile-name": "A file's name cannot be written in a depfile.",
    # Settings
    "usage": "The command line is wrong.",
    "project-syntax": "A project file or profile is not valid TOML.",
    "unknown-key": "A key is misspelt or in the wrong table.",
    "bad-value": "A value is missing, of the wrong type or out of range.",
    "setting-conflict": "Two settings contradict each other, or one does not apply to this file.",
    "unknown-platform": "No profile has that name.",
    "unknown-device": "The package has no device of that name.",
    # Heightmaps
    "raw-size": "A raw file's length fits no size, or more than one.",
    "byte-order": "A raw file's byte order is in doubt.",
    "channels-differ": "An image's colour channels differ, and no channel or encoding is given.",
    "channel-missing": "An image lacks the channel that is asked for.",
    "height-out-of-range": "Heights lie outside the given range.",
    "all-void": "A heightmap holds no height at all.",
    "voids-filled": "Samples with no height were filled from their surroundings.",
    "cell-unit": "A file names no unit, and its cells may be metres or degrees.",
    "tile-missing": "A tile of a set is missing.",
    "tile-size": "A tile differs from the others in size, type or grid.",
    "tile-seam": "Heights jump at the borders between tiles.",
    "terraced": "The heights are 8-bit, so slopes will show steps.",
    "flat": "The heightmap is flat.",
    "narrow-range": "The heights use a sliver of their range.",
    "clipped-peaks": "Peaks are cut off at the top of the range.",
    "spikes": "Single samples lie far above or below the ground around them.",
    "dead-lines": "Whole rows, columns or borders have no part in the ground beside them.",
    "wrapped-heights": "Heights that pass one end of their range carry on from the other.",
    "range-widened": "Floats leave 0 to 1, and the height range was widened to hold them.",
    "steep-default-scale": "With the default scale, most slopes are steeper than 45°.",
    "guess": "The cooker settled something that no setting states.",
    # Layout
    "size-mismatch": "The heightmap does not fit the layout.",
    "fitted": "The heightmap was padded, cropped or resampled.",
    "extent": "The terrain's size in metres.",
    "index-overflow": "A component has more vertices than 16-bit indices reach.",
    "component-too-large": "A component is wider than the profile allows.",
    "texture-size": "A texture would be of a size that the profile does not allow.",
    "out-of-bounds": "The terrain sticks out of the world's bounds.",
    "origin-not-zero": "The origin is not 0,0,0 under the Enfusion preset.",
    # Paint
    "layer-duplicate": "Two layers have one name.",
    "layer-unknown": "A name or number refers to no layer.",
    "layer-untextured": "A layer has neither a texture nor a tint.",
    "layer-unused": "A layer paints nothing.",
    "mask-opaque": "A mask is full everywhere.",
    "mask-aspect": "A mask or map has another aspect ratio than the terrain.",
    "map-coverage": "A georeferenced image lies off the heightmap, or a map covers only part of it.",
    "mask-blend": "The masks overlap so much that mask_blend must be stated.",
    "base-map-size": "The base map does not have one pixel a tile.",
    "layer-overflow": "A component or block has more layers than can be drawn.",
    "layer-passes": "Some components have so many layers that they are drawn more than once.",
    "layers-reduced": "Layers were dropped to meet a limit.",
    "layer-lost": "A layer loses over a tenth of its paint to a limit.",
    "paint-coarser": "A platform's paint is coarser than the masks.",
    "shading-left-out": "A platform does not store some of what the layers ask for.",
    # Holes
    "hole-closed-collision": "A hole closes in the collision.",
    "hole-closed-device": "A hole closes at a device's finest LOD.",
    # Budgets
    "budget-exceeded": "A figure is over its budget.",
    "budget-advisory": "A figure is over the profile's advisory limit.",
    "budget-loosened": "A project tries to raise a profile's budget.",
    "budget-unchecked": "A budget cannot be checked without cooking, or there is none to tune to.",
    # Packages
    "package-damaged": "A package is cut short, damaged or not a package.",
    "package-version": "A package is of a newer format version.",
    "package-unsound": "A package's checksums hold, but its contents break a rule of the format.",
    "package-lacks": "A package does not hold what is asked for.",
    "part-missing": "A file of a package in parts is not in its folder.",
    "part-oversize": "A single component is larger than part_size.",
    # Machines
    "cache-unwritable": "The cache cannot be written.",
    "cache-miss": "Why jobs were cooked again.",
    "farm-unavailable": "The Dask scheduler or its workers cannot be used.",
    "farm-version": "A worker has another build of the cooker.",
    "port-unavailable": "The previewer cannot listen on its port.",
    "interrupted": "The command was stopped with Ctrl-C.",
    "out-of-memory": "The machine ran out of memory.",
}


@dataclass(frozen=True)
class Place:
    """A point of a terrain. Pairs are (x, z)."""

    component: tuple[int, int]
    metres: tuple[float, float]  # in the world
    pixel: tuple[int, int] | None  # the column and row in the heightmap's file, if one is known there

    def __str__(self) -> str:
        pixel = "" if self.pixel is None else " (heightmap pixel {},{})".format(*self.pixel)
        return f"x = {self.metres[0]} m, z = {self.metres[1]} m{pixel}"

    @property
    def in_component(self) -> str:
        return f"in component {self.component[0]},{self.component[1]}, around {self}"


@dataclass(frozen=True)
class Finding:
    """One thing worth saying: what was found (`message`) and what to do about it (`fix`)."""

    code: str
    severity: Severity
    message: str
    fix: str = ""
    file: str | None = None
    platform: str | None = None  # None: it holds for every platform
    source: str | None = None  # the project or bare heightmap that was being cooked
    key: str | None = None  # the project key that the fix says to set, such as "heightmap.size"
    places: tuple[Place, ...] = ()  # those that the message names, in its order

    def __post_init__(self) -> None:
        if self.code not in CODES:
            raise ValueError(f"{self.code!r} is not listed in CODES")

    def at(self, *places: Place) -> "Finding":
        return replace(self, places=places)


class CookError(Exception):
    """A file, rule or budget is at fault. Holds at least one finding of severity error."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(f"{finding.message} {finding.fix}".strip() for finding in self.findings)


def error(code: str, message: str, fix: str, file: FileName = None, *, key: str | None = None) -> Finding:
    return Finding(code, "error", message, fix, _name(file), key=key)


def warning(code: str, message: str, fix: str, file: FileName = None, *, key: str | None = None) -> Finding:
    return Finding(code, "warning", message, fix, _name(file), key=key)


def note(code: str, message: str, fix: str = "", file: FileName = None, *, key: str | None = None) -> Finding:
    return Finding(code, "note", message, fix, _name(file), key=key)


def failure(code: str, message: str, fix: str, file: FileName = None, *, key: str | None = None) -> CookError:
    """An exception that holds one error, ready to raise."""
    return CookError(error(code, message, fix, file, key=key))


def _name(file: FileName) -> str | None:
    return None if file is None else str(file)
