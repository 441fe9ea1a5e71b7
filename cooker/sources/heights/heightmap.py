"""A heightmap file, or a tile set, as 16-bit values and the scale that makes them metres."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cooker.findings import CookError, Finding, error, failure, warning
from cooker.sources.channels import channel_index
from cooker.sources.formats.readers import HEIGHTMAP_READERS, open_raster
from cooker.sources.geo.placement import Pair, Placement
from cooker.sources.heights import meaning, scaling, voids
from cooker.sources.heights.units import settle_units
from cooker.sources.raster import Raster, Remarks, TileSet, bands, reading
from cooker.sources.settings import RAW_TYPES, HeightmapSettings
from cooker.sources.tiles.seams import seam_findings

_EXCLUSIVE = (
    ("height_range", "height_scale"),
    ("height_range", "height_offset"),
    ("encoding", "channel"),
)
_LEAST_RANGE_METRES = 1e-9 * scaling.TOP


@dataclass(frozen=True)
class HeightmapHeader:
    size: tuple[int, int]
    cell_size: Pair | None  # the file's own, in metres, unless the settings give another
    files: tuple[Path, ...]  # every file whose bytes decide the heights
    findings: tuple[Finding, ...]
    tile_set: TileSet | None
    placement: Placement | None


@dataclass(frozen=True)
class Heightmap:
    """A height is `height_offset + height_scale × value` metres."""

    values: NDArray[np.uint16]  # [z, x], C-contiguous, flipped as asked, with no voids
    height_scale: float
    height_offset: float
    low: int
    high: int
    scale_is_default: bool = False
    findings: tuple[Finding, ...] = ()  # those that the header does not have
    guesses: dict[str, object] = field(default_factory=dict)  # [heightmap] keys that pin every guess
    in_metres: bool = False  # the file held heights, not shares of a range
    source_levels: int | None = None  # how many values the file's samples can take, if 256 or fewer
    flips: tuple[bool, bool] = (False, False)  # along x and z, from the file to `values`
    pixels: dict[Finding, tuple[int, int]] = field(
        default_factory=dict
    )  # of the file, that findings are about


def read_header(path: Path, settings: HeightmapSettings) -> HeightmapHeader:
    """Check a heightmap and its settings without decoding it (but for a few tiles of a set)."""
    raster, cell_size = _open(path, settings)
    return HeightmapHeader(
        raster.size,
        cell_size,
        raster.files,
        tuple(raster.remarks.findings),
        raster.tile_set,
        raster.placement,
    )


def load_heightmap(
    path: Path, settings: HeightmapSettings, preset: scaling.PresetStep | None = None
) -> Heightmap:
    """Decode a heightmap, settle its units and range, fill its voids and flip it."""
    raster, _ = _open(path, settings)
    remarks = Remarks(guesses=dict(raster.remarks.guesses))
    samples = raster.decode()
    masked = meaning.marked_voids(samples, raster, settings)
    samples = meaning.height_samples(samples, raster, settings, remarks)
    found = meaning.survey_heights(samples, masked, raster, settings, remarks)
    if path.suffix.lower() in RAW_TYPES and samples.dtype == np.uint16:
        from cooker.sources.heights.raw_doubts import refuse_doubtful_reading

        refuse_doubtful_reading(samples, found, path, settings)
    ends = np.array([[found.low, found.high]])
    units = settle_units(samples.dtype, found.low, found.high, raster, settings, remarks)
    gain, bias = units.gain, units.bias
    if units.in_metres:
        low, high = sorted(bias + gain * end for end in (found.low, found.high))
        rounding = float(np.finfo(samples.dtype).eps) / 2 if samples.dtype.kind == "f" else 0.0
        scale = scaling.scale_for_metres(
            low, high, rounding * max(-low, high), path, settings, preset, remarks
        )
        gain, bias = gain / scale.step, (bias - scale.offset) / scale.step
    else:
        scale = scaling.scale_for_values(path, settings, preset, remarks)
        scale = scaling.widened(scale, units.shares, path, remarks)
    levels = (raster.white or 255) + 1 if samples.dtype == np.uint8 else None
    values = scaling.quantize(samples, gain, bias, found.voids)
    del samples, masked

    pixels: dict[Finding, tuple[int, int]] = {}
    if found.voids is not None:
        voids.fill(values, found.voids)
        pixels |= _voids_warning(found.voids, path)
    pixels |= seam_findings(values, raster, scale.step)
    remarks.findings += pixels
    _flip(values, settings.flip_x, settings.flip_z)
    low_value, high_value = sorted(scaling.quantize(ends, gain, bias, None)[0].tolist())
    return Heightmap(
        values,
        scale.step,
        scale.offset,
        low_value,
        high_value,
        scale.is_default,
        tuple(remarks.findings),
        remarks.guesses,
        units.in_metres,
        levels,
        (settings.flip_x, settings.flip_z),
        pixels,
    )


def _open(path: Path, settings: HeightmapSettings) -> tuple[Raster, Pair | None]:
    """The raster, and its own cell size if the settings leave that to it."""
    if problems := _contradictions(path, settings):
        raise CookError(*problems)
    raster = open_raster(path, settings, HEIGHTMAP_READERS)
    width, height = raster.size
    if min(width, height) < 2:
        message = f"{path.name} is {width}×{height}, but a terrain needs at least 2 samples a side."
        raise failure("file-format", message, "Export a larger heightmap.", path)
    if problems := _misfits(raster, settings):
        raise CookError(*problems)
    if settings.channel is not None:
        channel_index(raster.channels, settings.channel, path)
    if raster.placement is None:
        return raster, None

    from cooker.sources.geo.cells import ground_cell
    from cooker.sources.geo.units import with_vertical_axis

    with reading(path):
        sized = settings.cell_size is not None or settings.world_size is not None
        return with_vertical_axis(raster, settings), None if sized else ground_cell(raster)


def _contradictions(path: Path, settings: HeightmapSettings) -> list[Finding]:
    problems = [
        error(
            "setting-conflict",
            f"{first} and {second} are both set, but each excludes the other.",
            "Remove one.",
            path,
        )
        for first, second in _EXCLUSIVE
        if getattr(settings, first) is not None and getattr(settings, second) is not None
    ]
    if settings.encoding not in (None, "rg") and settings.units not in (None, "metres"):
        message = f'units is "{settings.units}", but encoding = "{settings.encoding}" gives metres.'
        problems.append(error("setting-conflict", message, "Remove units.", path))
    if (
        settings.height_range
        and not settings.height_range[1] - settings.height_range[0] >= _LEAST_RANGE_METRES
    ):
        message = (
            f"height_range is {list(settings.height_range)}, but its second height must be above its first."
        )
        problems.append(error("bad-value", message, "Write it as [lowest, highest], in metres.", path))
    return problems


def _misfits(raster: Raster, settings: HeightmapSettings) -> list[Finding]:
    """Settings that this file contradicts."""
    name, suffix = raster.path.name, raster.path.suffix.lower()
    messages = {}
    if suffix not in RAW_TYPES:
        own_size = raster.tile_set.tile_size if raster.tile_set else raster.size
        if settings.size and tuple(settings.size) not in (own_size, raster.size):
            messages["size"] = (
                f"size is {list(settings.size)}, but {name} says that it is {own_size[0]}×{own_size[1]}"
            )
        if settings.sample_type and settings.sample_type != raster.dtype.name:
            messages["sample_type"] = (
                f'sample_type is "{settings.sample_type}", but {name} holds {raster.dtype}'
            )
        if settings.byte_order and (suffix, settings.byte_order) != (".hgt", "big"):
            messages["byte_order"] = f"byte_order is for raw files, but the format of {name} fixes its own"
    packed = ("r", "g") if settings.encoding == "rg" else ("r", "g", "b")
    if settings.encoding and (raster.channels[: len(packed)] != packed or raster.dtype != np.uint8):
        messages["encoding"] = (
            f'encoding = "{settings.encoding}" needs an 8-bit RGB image, which {name} is not'
        )
    if settings.encoding and raster.lossy:
        messages["encoding"] = (
            f"{name} has lossy compression, which destroys encoded heights. Use a PNG or lossless WebP tile"
        )
    return [
        error("setting-conflict", f"{message}.", f"Remove {key} from [heightmap].", raster.path)
        for key, message in messages.items()
    ]


def _voids_warning(mask: voids.Mask, path: Path) -> dict[Finding, tuple[int, int]]:
    """With the column and row of the first."""
    count = int(np.count_nonzero(mask))
    z, x = divmod(int(mask.argmax()), mask.shape[1])
    finding = warning(
        "voids-filled",
        f"{count:,} of the samples of {path.name} ({100 * count / mask.size:.3g}%) had no height, "
        "and were filled "
        f"from their surroundings. The first is at column {x}, row {z}.",
        "To choose their heights, fill them in the tool that made the file.",
        path,
    )
    return {finding: (x, z)}


def _flip(values: NDArray[np.uint16], flip_x: bool, flip_z: bool) -> None:
    """In place and in bands, so that the map is never in memory twice."""
    if flip_x:
        for rows in bands(values):
            values[rows] = values[rows, ::-1].copy()
    if flip_z:
        upper, lower = values[: len(values) // 2], values[::-1]
        for rows in bands(upper):
            upper[rows], lower[rows] = lower[rows].copy(), upper[rows].copy()
