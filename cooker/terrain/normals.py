"""Normals from heights."""

import numpy as np

from cooker.terrain.arrays import Array, Bytes, Heights

_BAND_VALUES = 1 << 17
_DOUBT = np.float32(1 / 4096)  # of a stored step: several times what float32 can be off by


def compute_normals(heights: Heights, spacing: tuple[float, float], height_scale: float) -> Bytes:
    """The x and z of each vertex's unit normal, as 128 + round(127 n): uint8 [2, z, x].

    Differences are central, and one-sided at the array's rim. `spacing` is (x, z) in metres.
    """
    to_slope = height_scale / (2 * np.array(spacing)).reshape(2, 1, 1)
    normals, step = np.empty((2, *heights.shape), np.uint8), max(1, _BAND_VALUES // heights.shape[1])
    for top in range(0, len(heights), step):
        above = min(top, 1)
        falls = _falls_over_two_cells(heights[top - above : top + step + 1])[:, above : above + step]
        normals[:, top : top + step] = _quantize_quickly(falls, to_slope)
    return normals


def _falls_over_two_cells(heights: Heights) -> Array:
    """Along x and z: float32 [2, z, x], which holds them exactly."""
    values, falls = heights.astype(np.float32, order="C"), np.empty((2, *heights.shape), np.float32)
    # Differences over the flat array keep NumPy's loops long; the rim is then mended.
    for fall, apart in zip(falls, (2, 2 * heights.shape[1]), strict=True):
        np.subtract(
            values.ravel()[:-apart], values.ravel()[apart:], out=fall.ravel()[apart // 2 : -apart // 2]
        )
    for fall, along in ((falls[0].T, values.T), (falls[1], values)):
        fall[0], fall[-1] = 2 * (along[0] - along[1]), 2 * (along[-2] - along[-1])
    return falls


def _quantize_quickly(falls: Array, to_slope: Array) -> Bytes:
    """In float32, and again in float64 for the few normals whose rounding is in doubt."""
    rough = _quantize(falls * to_slope.astype(np.float32))
    rough -= _DOUBT
    stored: Bytes = rough.astype(np.uint8)
    rough += 2 * _DOUBT
    places = np.flatnonzero(rough.astype(np.uint8) != stored) % stored[0].size
    stored.reshape(2, -1)[:, places] = _quantize(falls.reshape(2, -1)[:, places] * to_slope[:, 0])
    return stored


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
