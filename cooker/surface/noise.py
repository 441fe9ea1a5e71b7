"""Seeded noise that depends on the place alone, and is the same on every machine."""

from dataclasses import dataclass

import numpy as np

from cooker.terrain.arrays import Array

# Each octave's frequency, its shift in lattice cells, and its amplitude. No two lattices line up.
_OCTAVES = ((1.0, 0.0, 1.55), (2.13, 0.37, 0.85), (4.71, 0.71, 0.47))
_STEPS_A_SIZE = 256


@dataclass(frozen=True)
class Noise:
    size: float  # metres between the lattice points of its coarsest octave
    seed: int

    def at(self, z: Array, x: Array) -> Array:
        """float32 [z, x] at world metres. It is close to normal, with a mean of 0 and a deviation of 1."""
        total = np.zeros((len(z), len(x)), np.float32)
        for number, (frequency, shift, amplitude) in enumerate(_OCTAVES):
            down, across = (_Axis.of(along * frequency / self.size + shift) for along in (z, x))
            _add_octave(total, down, across, self.seed * len(_OCTAVES) + number, amplitude)
        return total

    def along(self, metres: Array) -> Array:
        """The same on one line, at places of any shape. They are rounded to a small part of `size`."""
        steps = np.floor(metres * np.float64(_STEPS_A_SIZE / self.size))
        first, last = steps.min(), steps.max()
        if last - first < steps.size:
            places, indices = np.arange(first, last + 1), (steps - first).astype(np.intp)
        else:
            places, indices = np.unique(steps, return_inverse=True)
        line = self.at(np.zeros(1), places * (self.size / _STEPS_A_SIZE))[0]
        return np.asarray(line.take(indices).reshape(metres.shape))


@dataclass(frozen=True)
class _Axis:
    """Each place lies between two lattice lines. Arrays are [2, places], for the one before and after."""

    lines: Array  # the numbers of all lines that are used
    indices: Array  # into `lines`
    weights: Array
    weighted_offsets: Array

    @classmethod
    def of(cls, places: Array) -> "_Axis":
        before = np.floor(places)
        along = places - before
        lines, indices = np.unique(np.stack([before, before + 1]).astype(np.int64), return_inverse=True)
        eased = along * along * (3 - 2 * along)
        weights = np.stack([1 - eased, eased])
        offsets = weights * np.stack([along, along - 1])
        return cls(lines, indices.reshape(2, -1), weights.astype(np.float32), offsets.astype(np.float32))


def _add_octave(total: Array, down: _Axis, across: _Axis, seed: int, amplitude: float) -> None:
    """Each lattice point has a value and a gradient. They are blended along x first, on lattice rows."""
    bits = _mixed(
        _mixed(down.lines.view(np.uint64) ^ _mixed(np.array([seed], np.uint64)))[:, None]
        + across.lines.view(np.uint64)
    )
    value, rise_x, rise_z = (
        ((bits >> shift & 0xFFFF).astype(np.float32) / 32768 - 1) * np.float32(amplitude * gain)
        for shift, gain in ((0, 1), (16, 2), (32, 2))
    )
    levels, rises = np.zeros((2, len(down.lines), total.shape[1]), np.float32)
    for indices, weights, offsets in zip(
        across.indices, across.weights, across.weighted_offsets, strict=True
    ):
        levels += value.take(indices, axis=1) * weights + rise_x.take(indices, axis=1) * offsets
        rises += rise_z.take(indices, axis=1) * weights
    for indices, weights, offsets in zip(down.indices, down.weights, down.weighted_offsets, strict=True):
        for rows, factors in ((levels, weights), (rises, offsets)):
            term = rows[indices]
            term *= factors[:, None]
            total += term


def _mixed(bits: Array) -> Array:
    """One step of SplitMix64."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ bits >> 31)
