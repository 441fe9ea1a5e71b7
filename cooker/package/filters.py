"""Reversible filters, compression and the checksum: between a chunk's bytes as used and as stored."""

import threading
import zlib
from collections.abc import Iterable, Sequence

import imagecodecs
import numpy as np
import zstandard

from cooker.package.format import BLOCKS, Filter, Format
from cooker.terrain.arrays import Array, Bytes

_LEVEL = 1  # level 9 gains 2% at most on predicted heights
_codecs = threading.local()  # a zstd context serves one thread at a time


def crc32(data: bytes | memoryview, start: int = 0) -> int:
    """zlib's CRC-32, from libdeflate, which is several times as fast."""
    return int(imagecodecs.deflate_crc32(data, start))


def _compressor() -> zstandard.ZstdCompressor:
    if not hasattr(_codecs, "compressor"):
        _codecs.compressor = zstandard.ZstdCompressor(level=_LEVEL)
    compressor: zstandard.ZstdCompressor = _codecs.compressor
    return compressor


def _plane_compressor() -> zstandard.ZstdCompressor:
    """Predicted planes have runs and few other repeats. Seeking less is both quicker and smaller."""
    if not hasattr(_codecs, "plane_compressor"):
        settings = zstandard.ZstdCompressionParameters(compression_level=_LEVEL, hash_log=6, min_match=7)
        _codecs.plane_compressor = zstandard.ZstdCompressor(compression_params=settings)
    compressor: zstandard.ZstdCompressor = _codecs.plane_compressor
    return compressor


def _decompressor() -> zstandard.ZstdDecompressor:
    if not hasattr(_codecs, "decompressor"):
        _codecs.decompressor = zstandard.ZstdDecompressor()
    decompressor: zstandard.ZstdDecompressor = _codecs.decompressor
    return decompressor


def interleave(pixel_format: Format, lanes: Sequence[Array]) -> Bytes:
    """Lanes [count, h, w] as the bytes [count, h × w × element] that a GPU takes."""
    elements = np.empty(lanes[0].shape, _element(pixel_format))
    for name, lane in zip(elements.dtype.names or (), lanes, strict=True):
        elements[name] = lane
    return elements.reshape(len(elements), elements[0].size).view(np.uint8)


def _element(pixel_format: Format) -> np.dtype[np.void]:
    return np.dtype([(f"lane{i}", lane) for i, lane in enumerate(BLOCKS[pixel_format].lanes)])


def predict(lanes: Sequence[Array]) -> list[Bytes]:
    """Byte planes [count, h × w] of each lane's zigzagged error against left + up − upleft."""
    planes = []
    for lane in lanes:
        count, _, width = lane.shape
        # Differences over the flat array keep NumPy's loops long; the first rows and columns are then mended.
        values = np.ascontiguousarray(lane)
        down, error = np.empty_like(values), np.empty_like(values)
        np.subtract(values.ravel()[width:], values.ravel()[:-width], out=down.ravel()[width:])
        down[:, 0] = values[:, 0]
        np.subtract(down.ravel()[1:], down.ravel()[:-1], out=error.ravel()[1:])
        error[:, :, 0] = down[:, :, 0]
        signed = error.view(f"i{lane.itemsize}")
        np.right_shift(signed, 8 * lane.itemsize - 1, out=down.view(signed.dtype))
        error += error
        error ^= down
        for byte in range(lane.itemsize):
            if byte:
                error >>= 8
            planes.append(error.astype(np.uint8, copy=lane.itemsize > 1).reshape(count, -1))
    return planes


def compress_planes(planes: Iterable[Bytes], total_bytes: int) -> bytes:
    """One zstd frame with a block for each plane, so that each gets its own entropy table."""
    frame = _plane_compressor().compressobj(size=total_bytes)
    pieces = []
    for plane in planes:
        pieces.append(frame.compress(plane.data))
        total_bytes -= len(plane)
        pieces.append(frame.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK) if total_bytes else frame.flush())
    return b"".join(pieces)


def compress(data: Bytes) -> bytes:
    """It copies the frame, since zstandard's own bytes keep as much room as the data took."""
    return bytes(memoryview(_compressor().compress(data.data)))


def deflate(data: bytes, level: int) -> bytes:
    """A zlib stream, from libdeflate: Python's own zlib is the system's, and those give different bytes."""
    return bytes(imagecodecs.deflate_encode(data, level=level))


def decode(
    stored: bytes, method: Filter, pixel_format: Format, width: int, height: int, decoded_bytes: int
) -> bytes:
    """Undo the compression and the prediction. Raises ValueError unless the result has `decoded_bytes`."""
    data = decompress(stored, method, decoded_bytes)
    return unpredict(data, pixel_format, width, height) if method.is_predicted else data


def decompress(stored: bytes, method: Filter, decoded_bytes: int) -> bytes:
    if method == Filter.PLAIN:
        return stored
    if method.is_deflate:
        return _inflate(stored, decoded_bytes)
    try:
        if zstandard.frame_content_size(stored) != decoded_bytes:
            raise ValueError("its zstd frame has the wrong length")
        return _decompressor().decompress(stored, allow_extra_data=False)
    except zstandard.ZstdError as problem:
        raise ValueError(f"its zstd frame is broken ({problem})") from None


def _inflate(stored: bytes, decoded_bytes: int) -> bytes:
    """With zlib, which unlike libdeflate tells of bytes after the stream's end. Browsers refuse those."""
    stream = zlib.decompressobj()
    try:
        data = stream.decompress(stored, decoded_bytes + 1)
    except zlib.error as problem:
        raise ValueError(f"its deflate stream is broken ({problem})") from None
    if len(data) != decoded_bytes or not stream.eof or stream.unused_data:
        raise ValueError("its deflate stream has the wrong length")
    return data


def unpredict(data: bytes, pixel_format: Format, width: int, height: int) -> bytes:
    """One image's byte planes, as `predict` makes them, as the bytes that a GPU takes."""
    planes = iter(np.frombuffer(data, np.uint8).reshape(-1, height, width))
    lanes = []
    for lane in BLOCKS[pixel_format].lanes:
        unsigned = np.dtype(lane).newbyteorder("=")
        error = next(planes).astype(unsigned)
        for byte in range(1, unsigned.itemsize):
            error |= next(planes).astype(unsigned) << (8 * byte)
        error = (error >> 1) ^ -(error & 1)
        lanes.append(error.cumsum(axis=0, dtype=unsigned).cumsum(axis=1, dtype=unsigned)[None])
    return interleave(pixel_format, lanes).tobytes()
