"""Colour in linear light: conversion, and taps that keep tiling.

Linear images are planar, [channels, h, w], on the scale 0..65535.
"""

from functools import cache

import numpy as np

from cooker.terrain.arrays import Array, Bytes
from cooker.terrain.resample import Taps, tent_taps


def _decode(encoded: Array) -> Array:
    return 65535 * np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


@cache
def _tables() -> tuple[Array, Bytes]:
    """Whole numbers, so that no platform's `pow` shows in a package."""
    to_linear = np.rint(_decode(np.arange(256) / 255)).astype(np.uint16)
    thresholds = np.ceil(_decode((np.arange(255) + 0.5) / 255))
    return to_linear, np.searchsorted(thresholds, np.arange(65536), side="right").astype(np.uint8)


def to_8_bits(pixels: Array) -> Bytes:
    return pixels if pixels.dtype == np.uint8 else ((pixels.astype(np.uint32) + 128) // 257).astype(np.uint8)


def to_linear(encoded: Array) -> Array:
    """sRGB values of 8 or 16 bits as uint16 linear light."""
    linear: Array = _tables()[0].take(to_8_bits(encoded))
    return linear


def to_srgb(linear: Array) -> Bytes:
    encoded: Bytes = _tables()[1].take(round_linear(linear))
    return encoded


def multiplied(encoded: Array, factors: tuple[float, float, float]) -> Bytes:
    """An sRGB image [h, w, 3], with each channel times its factor in linear light."""
    tables = (to_srgb(_tables()[0] * float(factor)) for factor in factors)
    return np.dstack([table[to_8_bits(encoded[..., channel])] for channel, table in enumerate(tables)])


def round_linear(linear: Array) -> Array:
    if linear.dtype == np.uint16:
        return linear
    raised = linear + 0.5
    return np.asarray(np.clip(raised, 0, 65535, out=raised), np.uint16)


def rgba(planes: Bytes) -> Bytes:
    """Planes [channels, ...] as [..., 4], with missing colour black and missing alpha opaque."""
    image = np.zeros((*planes.shape[1:], 4), np.uint8)
    image[..., 3] = 255
    for channel, plane in enumerate(planes):
        image[..., channel] = plane
    return image


def repeating_taps(repeats: Array, step: float, length: int) -> Taps:
    """Taps at places given in repeats of a tiling image, `step` repeats apart."""
    return tent_taps(repeats % 1 * length - 0.5, step * length, length, wrap=True)
