"""Packing arrays into compressed chunks, a batch of components at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cooker.package import filters
from cooker.package.filters import crc32
from cooker.package.format import BLOCKS, RECORD, WHOLE_TERRAIN, Filter, Format
from cooker.package.kinds import Kind
from cooker.terrain.arrays import Array, Bytes

# Levels no wider than this share a chunk. Alone they would pack better, but a device holds every record.
_SHARED_SIDE = 34
BAND_VALUES = 1 << 21  # of a lane; a larger image is filtered a band at a time
_WHOLE = np.array([WHOLE_TERRAIN])


@dataclass(frozen=True)
class Chunks:
    """Records in the order of their bytes in `data`, coarse to fine, with offsets into it."""

    records: Array
    data: bytes | memoryview


@dataclass(frozen=True)
class Level:
    """One LOD or mip of a batch: integer lanes [count, h, w], or else finished bytes [count, length]."""

    width: int
    height: int
    lanes: Sequence[Array] = ()
    encoded: Bytes | None = None

    @classmethod
    def of(cls, *lanes: Array) -> "Level":
        return cls(lanes[0].shape[2], lanes[0].shape[1], lanes)

    def as_used(self, pixel_format: Format) -> Bytes:
        return filters.interleave(pixel_format, self.lanes) if self.encoded is None else self.encoded


def coarseness(records: Array) -> Array:
    """Chunks lie in the file by falling coarseness: the tables, then coarse to fine."""
    return np.where(records["format"] == Format.RECORDS, 256, records["first_lod"].astype(np.int32))


def join_records(batches: Iterable[Array]) -> Array:
    """As bytes, since NumPy would compare the fields of every batch."""
    return np.frombuffer(bytearray().join(records.tobytes() for records in batches), RECORD)


class Packer:
    """Collects chunks for `components`, whose order is that of each batch's first axis.

    With `sizes_only`, nothing but tables is packed: the records tell the memory, and no more.
    """

    def __init__(self, components: Array = _WHOLE, *, sizes_only: bool = False) -> None:
        self.components = components
        self.sizes_only = sizes_only
        self._batches: list[tuple[Array, list[bytes]]] = []

    def add_table(self, kind: Kind, rows: Array, lod: int = 0) -> None:
        """`rows` is [count] or [height, width] of the kind's record. An empty table has no chunk."""
        if rows.size:
            height, width = np.atleast_2d(rows).shape
            data = np.ascontiguousarray(rows, kind.row_type).reshape(1, -1).view(np.uint8)
            self.add(kind, Format.RECORDS, lod, [Level(width, height, encoded=data)])

    def add_chain(
        self,
        kind: Kind,
        pixel_format: Format,
        first_lod: int,
        levels: Sequence[Level],
        *,
        index: int = 0,
        only: Array | None = None,
    ) -> None:
        """Successive levels, finest first: a chunk each, save that the smallest share one.

        The finest always stands alone, so that a device's bias has something to leave out.
        """
        alone = max(1, sum(max(level.width, level.height) > _SHARED_SIDE for level in levels))
        groups = [[level] for level in levels[:alone]] + [list(levels[alone:])]
        for lod, group in enumerate(groups, first_lod):
            if group:
                self.add(kind, pixel_format, lod, group, index=index, only=only)

    def add(
        self,
        kind: Kind,
        pixel_format: Format,
        first_lod: int,
        levels: Sequence[Level],
        *,
        index: int = 0,
        only: Array | None = None,
    ) -> None:
        """One chunk for each component, or for those at the positions `only`, holding all `levels`."""
        components = self.components if only is None else self.components[only]
        records = np.zeros(len(components), RECORD)
        srgb = kind.traits.color_space == "srgb"
        records[["kind", "format", "srgb", "index"]] = (kind, pixel_format, srgb, index)
        records[["first_lod", "lod_count"]] = (first_lod, len(levels))
        records[["width", "height"]] = (levels[0].width, levels[0].height)
        records["component"] = components
        if pixel_format == Format.RECORDS:
            size = levels[0].width * levels[0].height * kind.row_type.itemsize
        else:
            size = sum(BLOCKS[pixel_format].image_bytes(level.width, level.height) for level in levels)
        records["decoded_bytes"] = size
        stored: list[bytes] = []
        if pixel_format == Format.RECORDS or not self.sizes_only:
            ordered = levels[::-1] if kind.traits.use == "vertex buffer" else levels
            records["filter"], stored = _encode(pixel_format, ordered, size)
            records["stored_bytes"] = [len(chunk) for chunk in stored]
            records["crc"] = [crc32(chunk) for chunk in stored]
        self._batches.append((records, stored))

    def finish(self) -> Chunks:
        batches = [batch for batch in self._batches if len(batch[0])]
        batches.sort(key=lambda batch: -int(coarseness(batch[0][:1])[0]))
        records = join_records(records for records, _ in batches)
        records["offset"] = np.cumsum(records["stored_bytes"], dtype=np.uint64) - records["stored_bytes"]
        return Chunks(records, b"".join([chunk for _, stored in batches for chunk in stored]))


def _encode(pixel_format: Format, levels: Sequence[Level], size: int) -> tuple[list[Filter], list[bytes]]:
    def as_used() -> Bytes:
        pieces = [level.as_used(pixel_format) for level in levels]
        return np.ascontiguousarray(pieces[0]) if len(pieces) == 1 else np.concatenate(pieces, axis=1)

    if len(levels) == 1 and levels[0].lanes and size:
        lanes = levels[0].lanes
        images = (
            zip(*filters.predict(lanes), strict=True)
            if lanes[0][0].size <= BAND_VALUES
            else map(_predict_in_bands, zip(*lanes, strict=True))
        )
        method, stored = Filter.PREDICTED, [filters.compress_planes(planes, size) for planes in images]
    else:
        method, stored = Filter.ZSTD, [filters.compress(one) for one in as_used()]
    methods = [method if len(chunk) < size else Filter.PLAIN for chunk in stored]
    if Filter.PLAIN in methods:
        plain = as_used()
        stored = [chunk if len(chunk) < size else plain[i].tobytes() for i, chunk in enumerate(stored)]
    return methods, stored


def _predict_in_bands(lanes: Sequence[Array]) -> Iterator[Bytes]:
    """The planes of `filters.predict` for one image, each made only when it is asked for."""
    for lane in lanes:
        height, width = lane.shape
        step = max(1, BAND_VALUES // 4 // width)
        for byte in range(lane.itemsize):
            plane = np.empty(lane.shape, np.uint8)
            for top in range(0, height, step):
                above = min(top, 1)  # the row that the first one is predicted from
                band = filters.predict([lane[None, top - above : top + step]])[byte]
                plane[top : top + step] = band.reshape(-1, width)[above:]
            yield plane.ravel()
