"""Normals from heights."""

import numpy as np

from cooker.terrain.arrays import Array, Bytes, Heights

_BAND_VALUES = 1 << 17


def compute_normals(heights: Heights, spacing: tuple[float, float], height_scale: float) -> Bytes:
    """The x and z of each vertex's unit normal, as 128 + round(127 n): uint8 [2, z, x].

    Differences are central, and one-sided at the array's rim. `spacing` is (x, z) in metres.
    """
    values = heights.astype(np.int32)
    falls = np.empty((2, *heights.shape), np.int32)
    _fall_over_two_cells(values.T, falls[0].T)
    _fall_over_two_cells(values, falls[1])
    to_slope = height_scale / (2 * np.array(spacing)).reshape(2, 1, 1)
    normals = np.empty(falls.shape, np.uint8)
    step = max(1, _BAND_VALUES // heights.shape[1])
    for start in range(0, len(heights), step):
        slopes = falls[:, start : start + step] * to_slope
        normals[:, start : start + step] = _quantize(slopes)
    return normals


def _fall_over_two_cells(values: Array, out: Array) -> None:
    np.subtract(values[:-2], values[2:], out=out[1:-1])
    out[0] = 2 * (values[0] - values[1])
    out[-1] = 2 * (values[-2] - values[-1])


def _quantize(slopes: Array) -> Array:
    length = slopes[0] * slopes[0]
    length += slopes[1] * slopes[1]
    length += 1
    np.sqrt(length, out=length)
    slopes *= np.divide(127, length, out=length)
    slopes += 128.5
    return slopes


def pack_normals(vectors: Array) -> Bytes:
    """Vectors [3, z, x] of any length, in the order x, y, z, as stored normals [2, z, x]."""
    up = np.maximum(vectors[1], 1e-3)
    return _quantize(vectors[::2] / up).astype(np.uint8)


def unpack_normals(stored: Bytes) -> Array:
    """Stored normals [..., 2] as unit vectors, float32 [..., 3]."""
    level = (stored.astype(np.float32) - 128) / 127
    up = np.sqrt(np.maximum(0, 1 - (level * level).sum(axis=-1)))
    vectors = np.stack([level[..., 0], up, level[..., 1]], axis=-1)
    unit: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return unit
