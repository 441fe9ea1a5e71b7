"""Separable resampling whose every result depends on its position alone, never on the window."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cooker.terrain.arrays import Array, Sliceable

BAND_PIXELS = 1 << 21  # of a window, that are resampled at once


@dataclass(frozen=True)
class Taps:
    """Along one axis, output i is the sum over k of weights[k, i] × input[indices[k, i]]."""

    indices: Array
    weights: Array

    @property
    def span(self) -> slice:
        return slice(int(self.indices.min()), int(self.indices.max()) + 1)

    def local(self) -> "Taps":
        """The same taps for an input that is cut to `span`."""
        return Taps(self.indices - self.indices.min(), self.weights)

    def part(self, outputs: slice | Array) -> "Taps":
        return Taps(self.indices[:, outputs], self.weights[:, outputs])

    def apply(self, image: Array, axis: int) -> Array:
        if len(self.indices) == 1:
            if np.array_equal(self.indices[0], np.arange(image.shape[axis])):
                return image
            return np.asarray(image.take(self.indices[0], axis))
        weights = self.weights.reshape(*self.weights.shape, *[1] * (image.ndim - axis - 1))
        total: Array = image.take(self.indices[0], axis) * weights[0]
        for indices, weight in zip(self.indices[1:], weights[1:], strict=True):
            total += image.take(indices, axis) * weight
        return total


def tent_taps(
    positions: Array, step: float | Array, length: int, *, wrap: bool = False, dtype: type = np.float32
) -> Taps:
    """Bilinear taps at `positions` in an input of `length`, widened to `step` where that shrinks it."""
    radius = np.maximum(1.0, step)
    reach = int(np.ceil(radius.max()))
    indices = np.floor(positions).astype(np.int32) + np.arange(1 - reach, reach + 1, dtype=np.int32)[:, None]
    weights = np.maximum(0, 1 - np.abs(indices - positions) / radius)
    weights /= sum(weights)
    used = weights.any(axis=1)
    inside = indices % length if wrap else np.clip(indices, 0, length - 1)
    return Taps(inside[used], weights[used].astype(dtype))


def span_of(flags: Array, margin: int = 0) -> slice:
    """From the first that is set to the last."""
    places = np.flatnonzero(flags)
    return slice(max(0, int(places[0]) - margin), int(places[-1]) + 1 + margin)


def nearest_taps(indices: Array) -> Taps:
    return Taps(indices.astype(np.int32)[None], np.ones((1, len(indices)), np.float32))


@dataclass(frozen=True, eq=False)
class Window:
    """The part of an image [z, x, ...] that a job needs, and how to bring it onto the job's grid."""

    pixels: Array
    rows: Taps
    columns: Taps

    @classmethod
    def of(cls, image: Sliceable, rows: Taps, columns: Taps) -> "Window":
        return cls(image[rows.span, columns.span], rows.local(), columns.local())

    @property
    def shape(self) -> tuple[int, int]:
        """Of the job's grid."""
        return self.rows.indices.shape[1], self.columns.indices.shape[1]

    def part(self, rows: slice, columns: slice) -> "Window":
        """For a rectangle of the job's grid."""
        return Window.of(self.pixels, self.rows.part(rows), self.columns.part(columns))

    def support(self) -> tuple[slice, slice] | None:
        """The rectangle of the job's grid that pixels other than 0 reach, and one place more all round."""
        down = self.pixels.max(axis=1)[self.rows.indices].any(axis=0)
        if not down.any():
            return None
        return span_of(down, 1), span_of(self.pixels.max(axis=0)[self.columns.indices].any(axis=0), 1)

    def channel(self, number: int) -> "Window":
        return Window(self.pixels[..., number], self.rows, self.columns)

    def sample(self, convert: Callable[[Array], Array] = np.ascontiguousarray) -> Array:
        """Resample the pixels, or what `convert` makes of each. Plain copies keep their dtype."""
        sides = self.shape
        if self.pixels.size <= BAND_PIXELS or sides == (1, 1):
            return self.columns.apply(self.rows.apply(convert(self.pixels), 0), 1)
        axis = 0 if sides[0] > 1 else 1
        halves, whole = (slice(0, sides[axis] // 2), slice(sides[axis] // 2, None)), slice(None)
        parts = (self.part(half, whole) if axis == 0 else self.part(whole, half) for half in halves)
        return np.concatenate([part.sample(convert) for part in parts], axis)
