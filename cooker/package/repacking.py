"""Storing finished chunks another way, for engines that lack zstd or would undo the prediction slowly."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cooker.package import filters
from cooker.package.chunks import Chunks
from cooker.package.format import Filter, Format

Compression = Literal["zstd", "deflate"]


@dataclass(frozen=True)
class Packing:
    """How a package's chunks are stored. The defaults are how a `Packer` makes them."""

    compression: Compression = "zstd"
    predicted: bool = True
    deflate_level: int = 6
    least_bytes: int = 0  # a chunk that decodes to fewer is stored plain

    def filter_for(self, old: Filter) -> Filter:
        predicted = self.predicted and old.is_predicted
        if self.compression == "deflate":
            return Filter.PREDICTED_DEFLATE if predicted else Filter.DEFLATE
        return Filter.PREDICTED if predicted else Filter.ZSTD


def repack_chunk(record: np.void, stored: bytes, packing: Packing) -> tuple[Filter, bytes]:
    """One chunk's new filter and stored bytes. Raises ValueError if the old ones cannot be decoded."""
    old, size = Filter(int(record["filter"])), int(record["decoded_bytes"])
    new = packing.filter_for(old)
    if new == old:
        return old, stored
    data = filters.decompress(stored, old, size)

    def as_used() -> bytes:
        if not old.is_predicted:
            return data
        shape = int(record["width"]), int(record["height"])
        return filters.unpredict(data, Format(int(record["format"])), *shape)

    if size < packing.least_bytes:
        return Filter.PLAIN, as_used()
    source = data if new.is_predicted else as_used()
    if new.is_deflate:
        packed = filters.deflate(source, packing.deflate_level)
    else:
        packed = filters.compress(np.frombuffer(source, np.uint8))
    return (new, packed) if len(packed) < size else (Filter.PLAIN, as_used())


def repack(chunks: Chunks, packing: Packing) -> Chunks:
    """The same chunks in the same order, stored as `packing` says."""
    if packing == Packing():
        return chunks
    records, pieces, offset = chunks.records.copy(), [], 0
    for record in records:
        start = int(record["offset"])
        stored = bytes(chunks.data[start : start + int(record["stored_bytes"])])
        record["filter"], piece = repack_chunk(record, stored, packing)
        record["offset"], record["stored_bytes"], record["crc"] = offset, len(piece), filters.crc32(piece)
        pieces.append(piece)
        offset += len(piece)
    return Chunks(records, b"".join(pieces))
