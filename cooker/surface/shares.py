"""Shares of paint, and their rounding to weights that sum to exactly 255."""

from dataclasses import dataclass
from types import EllipsisType

import numpy as np

from cooker.terrain.arrays import Array, Bytes


@dataclass(frozen=True)
class Share:
    """How much a layer paints, as float32 on the scale 0..255. It paints nothing outside `span`."""

    values: Array
    span: tuple[slice, slice] | EllipsisType = ...

    def whole(self, shape: tuple[int, ...]) -> Array:
        if self.span is ...:
            return self.values
        values = np.zeros(shape, np.float32)
        values[self.span] = self.values
        return values


Shares = dict[int, Share]  # by layer number; absent layers are left out


@dataclass(frozen=True)
class Weights:
    """`totals[k]` is the sum of the weights of `layers[:k + 1]`, so the last plane is 255 everywhere.

    Running totals stay ordered under any filter and any rounding. Their differences are thus never
    negative, always sum to 255, and are zero wherever a layer is absent.
    """

    layers: list[int]
    totals: Bytes  # [layers, z, x]

    def planes(self) -> Bytes:
        return differences(self.totals)

    def totals_of(self, layers: list[int]) -> Bytes:
        """The running totals at rising `layers`. One that is absent has that of the layer before it."""
        before = np.searchsorted(self.layers, layers, side="right") - 1
        totals: Bytes = self.totals[before]
        totals[before < 0] = 0
        return totals


def differences(totals: Bytes) -> Bytes:
    planes = np.empty_like(totals)
    planes[0] = totals[0]
    np.subtract(totals[1:], totals[:-1], out=planes[1:])
    return planes


def round_shares(shares: Shares, shape: tuple[int, ...]) -> Weights:
    """Normalise and round, using up the arrays.

    A texel's result does not depend on which absent layers are listed.
    """
    layers, sums = sorted(shares), np.zeros(shape, np.float32)
    for layer in layers:
        running, span = shares[layer].values, shares[layer].span
        running *= running >= 0.5  # what resampling leaves of a hidden layer must not round up to a weight
        running += sums[span]
        sums[span] = running
    scale = np.divide(np.float32(255), sums, out=sums)
    totals = np.empty((len(layers), *shape), np.uint8)
    totals[-1] = 255
    for number, layer in enumerate(layers[:-1]):
        running, span = shares[layer].values, shares[layer].span
        totals[number] = totals[number - 1] if number else 0
        running *= scale[span]
        np.add(running, np.float32(0.5), out=totals[number][span], casting="unsafe")
    return Weights(layers, totals)
