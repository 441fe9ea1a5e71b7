"""What all jobs have in common."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from cooker.package.chunks import Chunks, Level, Packer
from cooker.package.format import BLOCKS, Format
from cooker.package.kinds import Kind
from cooker.surface import blocks
from cooker.surface.repeats import Repeat
from cooker.terrain.arrays import Array, Bytes
from cooker.terrain.maps import last_section_mip
from cooker.terrain.patches import Patch, patches
from cooker.terrain.resample import Window


@dataclass(frozen=True)
class JobResult:
    chunks: Chunks = field(default_factory=lambda: Packer().finish())
    facts: dict[str, Array] = field(default_factory=dict)  # small arrays of plain numbers
    sheets: dict[str, Array] = field(default_factory=dict)  # large ones, from which groups are made


class Job(Protocol):
    """A frozen dataclass whose fields alone decide its result, so that it can run anywhere or not at all.

    One that compresses a texture has a field `color_format`, by which its key takes in the encoder's build.
    """

    def run(self, sizes_only: bool) -> JobResult:
        """With `sizes_only`, chunks are sized and not made; facts that budgets need stay exact."""


TimedResult = tuple[JobResult, float]  # with the seconds that its job ran


def run_timed(job: Job, sizes_only: bool = False) -> TimedResult:
    start = time.perf_counter()
    return job.run(sizes_only), time.perf_counter() - start


@dataclass(frozen=True)
class MapSettings:
    """The shape of a component's surface map."""

    sections: int
    texels: int  # a section side, at mip 0
    first_mip: int
    group_mip: int | None = None  # the finest that any group has

    def blank(self) -> list[Level]:
        side = self.sections * self.texels >> self.first_mip
        return blank_mips(side, side)

    def patches(self, window: Window) -> list[Patch]:
        """For a region's maps that are sampled from `window`."""
        down, across = ((side - 1) // (self.texels - 1) for side in window.shape)
        return patches((down, across), self.sections, self.texels)

    def sheets(self, kind: Kind, mips: Sequence[Array], first_mip: int) -> dict[str, Array]:
        """From a chain that starts at `first_mip`, those that groups are made of."""
        wanted = () if self.group_mip is None else range(self.group_mip, last_section_mip(self.texels) + 1)
        return {sheet_name(kind, mip): mips[mip - first_mip] for mip in wanted}


def sheet_name(kind: Kind, level: int) -> str:
    """Of one level of all of a region's components: [channels, components, n, n]."""
    return f"{kind.name} {level}"


def format_of(name: str) -> Format:
    return Format[name.upper()]


def blank_mips(width: int, height: int) -> list[Level]:
    """A complete chain with nothing in it."""
    return [
        Level(max(1, width >> mip), max(1, height >> mip)) for mip in range(max(width, height).bit_length())
    ]


def texture_levels(kind: Kind, mips: list[Bytes], name: str, *, quick: bool = False) -> list[Level]:
    """Planar mips [channels, count, h, w] in a texture format."""
    return [_texture_level(kind, mip, name, quick) for mip in mips]


def _texture_level(kind: Kind, mip: Bytes, name: str, quick: bool) -> Level:
    if blocks.is_compressed(name):
        srgb, is_data = kind.traits.color_space == "srgb", kind == Kind.LAYER_SURFACE
        encoded = blocks.encode_planes(mip, name, srgb=srgb, quick=quick, is_data=is_data)
        return Level(mip.shape[3], mip.shape[2], encoded=encoded)
    if name == blocks.PLAIN and len(mip) == 3:
        return Level.of(*mip, np.broadcast_to(np.uint8(255), mip.shape[1:]))
    return Level.of(*mip)


class LevelRows:
    """One level of one texture, given as bands of rows from the top, and held only in its stored format."""

    def __init__(self, kind: Kind, name: str, height: int, *, quick: bool = False) -> None:
        self._kind, self._name, self._height, self._quick = kind, name, height, quick
        self._stored: Bytes = np.zeros(0, np.uint8)
        self._waiting: list[Bytes] = []  # rows that do not fill their blocks yet
        self._rows_done = self._width = 0

    def add(self, band: Bytes) -> None:
        """`band` is [channels, rows, width]."""
        top, self._width = self._rows_done, band.shape[2]
        if not blocks.is_compressed(self._name):
            if top == 0:
                self._stored = np.empty((len(band), 1, self._height, self._width), np.uint8)
            self._rows_done += band.shape[1]
            self._stored[:, 0, top : self._rows_done] = band
            return
        rows = np.concatenate([*self._waiting, band], axis=1) if self._waiting else band
        count = rows.shape[1]
        if top + count < self._height:
            count -= count % blocks.WHOLE_BLOCK_ROWS
        self._waiting = [rows[:, count:].copy()] if count < rows.shape[1] else []
        if count:
            self._encode(rows[:, None, :count])

    def _encode(self, rows: Bytes) -> None:
        size = BLOCKS[format_of(self._name)].image_bytes
        if self._rows_done == 0:
            self._stored = np.empty((1, size(self._width, self._height)), np.uint8)
        start = size(self._width, self._rows_done)
        self._rows_done += rows.shape[2]
        level = _texture_level(self._kind, rows, self._name, self._quick)
        self._stored[:, start : size(self._width, self._rows_done)] = level.as_used(format_of(self._name))

    def finish(self) -> Level:
        if blocks.is_compressed(self._name):
            return Level(self._width, self._height, encoded=self._stored)
        return _texture_level(self._kind, self._stored, self._name, self._quick)


def shared_texture(
    kind: Kind, index: int, name: str, size: tuple[int, int], mips: Iterable[Repeat] | None
) -> JobResult:
    """One texture of the whole terrain. With no mips, it is only sized."""
    # With blocks this small, ASTC's fastest search takes a quarter of the time for a tenth more error.
    quick = name == "astc_4x4" and kind in (Kind.LAYER_COLOR_HEIGHT, Kind.LAYER_SURFACE)

    def level(mip: Repeat) -> Level:
        rows = LevelRows(kind, name, mip.height, quick=quick)
        for band in mip.bands():
            rows.add(band)
        return rows.finish()

    packer = Packer(sizes_only=mips is None)
    levels = blank_mips(*size) if mips is None else list(map(level, mips))
    packer.add_chain(kind, format_of(name), 0, levels, index=index)
    return JobResult(packer.finish())
