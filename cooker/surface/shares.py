"""Shares of paint, and their rounding to weights that sum to exactly 255."""

from dataclasses import dataclass

import numpy as np

from cooker.terrain.arrays import Array, Bytes

Shares = dict[int, Array]  # float32 [z, x] by layer number, on the scale 0..255; absent layers are left out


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


def differences(totals: Bytes) -> Bytes:
    planes = totals.copy()
    planes[1:] -= totals[:-1]
    return planes


def round_shares(shares: Shares) -> Weights:
    """Normalise and round. A texel's result does not depend on which absent layers are listed."""
    layers = sorted(shares)
    running = np.empty((len(layers), *shares[layers[0]].shape), np.float32)
    for place, layer in enumerate(layers):
        # What resampling leaves of a hidden layer must not round up to a weight.
        np.multiply(shares[layer], shares[layer] >= 0.5, out=running[place])
        if place:
            running[place] += running[place - 1]
    running *= np.float32(255) / running[-1]
    running += np.float32(0.5)
    return Weights(layers, running.astype(np.uint8))
