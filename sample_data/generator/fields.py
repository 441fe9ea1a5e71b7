"""Noise and filters for two-dimensional fields, indexed [z, x]."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.floating[Any]]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Line = Sequence[tuple[float, float]]


def noise(seed: int, shape: tuple[int, ...], longest: float, shortest: float, falloff: float = 1.0) -> Field:
    """Tiling noise of mean 0 and deviation 1, with wavelengths between the two given, in pixels.

    An octave's amplitude goes as its wavelength to the power `falloff`.
    """
    # The transform is several times faster on multiples of 64, so other sizes are cut out and do not tile.
    rows, columns = (-(-side // 64) * 64 for side in shape)
    frequency = np.hypot(np.fft.fftfreq(rows)[:, None], np.fft.rfftfreq(columns))
    frequency[0, 0] = 1e-9
    gain = frequency ** -(1 + falloff) * np.exp(-((frequency * shortest) ** 2) - (frequency * longest) ** -4)
    white = np.random.default_rng(seed).standard_normal((rows, columns))
    field = np.fft.irfft2(np.fft.rfft2(white) * gain)[: shape[0], : shape[1]]
    return np.asarray((field - field.mean()) / field.std(), np.float32)


def ramp(field: Field, start: float, end: float) -> Field:
    """Ease from exactly 0 at `start` to exactly 1 at `end`, which may be the smaller."""
    t = np.clip((field - start) / (end - start), 0, 1)
    return np.asarray(t * t * (3 - 2 * t))


def blur(field: Field | Flags, sigma: float) -> Field:
    """A Gaussian blur of `sigma` pixels that repeats the edges."""
    margin = int(3 * sigma) + 1
    padding = [(margin, margin + -(side + 2 * margin) % 64) for side in field.shape]
    padded = np.pad(field.astype(np.float32), padding, mode="edge")
    frequency = np.hypot(np.fft.fftfreq(padded.shape[0])[:, None], np.fft.rfftfreq(padded.shape[1]))
    blurred = np.fft.irfft2(np.fft.rfft2(padded) * np.exp(-2 * (np.pi * sigma * frequency) ** 2))
    return np.asarray(blurred[margin:, margin:][: field.shape[0], : field.shape[1]], np.float32)


def sample(field: Field, z: Field, x: Field) -> Field:
    """Bilinear samples at the given pixel coordinates, clamped to the field."""
    z, x = np.clip(z, 0, field.shape[0] - 1.001), np.clip(x, 0, field.shape[1] - 1.001)
    row, column = z.astype(np.intp), x.astype(np.intp)
    v, u = z - row, x - column
    near = field[row, column] * (1 - u) + field[row, column + 1] * u
    far = field[row + 1, column] * (1 - u) + field[row + 1, column + 1] * u
    return np.asarray(near * (1 - v) + far * v, np.float32)


def resize(field: Field, shape: tuple[int, ...]) -> Field:
    """Resample to `shape`, with the corners staying on the corners."""
    z, x = (np.linspace(0, old - 1, new) for old, new in zip(field.shape, shape, strict=True))
    return sample(field, z[:, None], x[None, :])


def grid(shape: tuple[int, ...], step: float = 1.0) -> tuple[Field, Field]:
    """Each pixel's z and x, `step` apart."""
    z, x = np.indices(shape, np.float32) * np.float32(step)
    return z, x


def slope(heights: Field, cell_size: float) -> Field:
    """Rise over run."""
    return np.asarray(np.hypot(*np.gradient(heights, cell_size)))


def path_distance(z: Field, x: Field, points: Line) -> Field:
    """The distance to the line through `points`, each (x, z)."""
    squared = np.full(z.shape, np.inf, np.float32)
    for (x0, z0), (x1, z1) in pairwise(points):
        dx, dz = x1 - x0, z1 - z0
        t = np.clip(((x - x0) * dx + (z - z0) * dz) / (dx * dx + dz * dz), 0, 1)
        squared = np.minimum(squared, (x - x0 - t * dx) ** 2 + (z - z0 - t * dz) ** 2)
    return np.sqrt(squared)


def windows_any(flags: Flags, quads: int) -> Flags:
    """For each square of `quads` quads, whether any of its pixels is set, shared borders included."""
    windows = np.lib.stride_tricks.sliding_window_view(flags, (quads + 1, quads + 1))
    return np.asarray(windows[::quads, ::quads].any(axis=(2, 3)))


def to_bytes(field: Field) -> Bytes:
    """Round 0..1 to 0..255."""
    return np.asarray(np.rint(np.clip(field, 0, 1) * 255), np.uint8)
