"""The maps that stand in for layers and geometry at a distance: far colour and supplied normals."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cooker.surface import color
from cooker.surface.projections import ProjectedSwatch
from cooker.surface.shares import Weights
from cooker.terrain.arrays import Array, Bytes
from cooker.terrain.layout import split_components
from cooker.terrain.maps import mip_chain
from cooker.terrain.normals import pack_normals
from cooker.terrain.resample import Window, span_of

NormalAxes = Literal["opengl", "directx", "y-up"]

_BATCH_TEXELS = 1 << 15
# Which of an image's channels hold x, y and z, and the sign of z.
_AXES: dict[NormalAxes, tuple[tuple[int, int, int], int]] = {
    "opengl": ((0, 2, 1), -1),
    "directx": ((0, 2, 1), 1),
    "y-up": ((0, 1, 2), 1),
}


def swatch_side(texels_a_repeat: float) -> int:
    """How much of a layer's texture a colour map can show.

    Under 8 texels it is only moiré: the mean serves.
    """
    return 1 if texels_a_repeat < 8 else min(256, 1 << int(texels_a_repeat).bit_length() - 1)


@dataclass(frozen=True)
class Ground:
    """Where a map's texels lie: both are [3, z, x]."""

    places: Array  # metres: x and z from the origin, and the world's y
    normals: Array


def bake_layers(
    weights: Weights,
    swatches: Mapping[int, Window | ProjectedSwatch],
    ground: Ground | None,
    washed: Mapping[int, Array],
) -> Array:
    """Linear colour [3, z, x]. Only projected swatches need the `ground`.

    A window is a layer's linear texture [n, n, 3], with its repeating taps.
    `washed` holds factors [3, z, x] for the layers that have washes.
    """
    total = np.zeros((3, *weights.totals.shape[1:]), np.float32)
    for layer, plane in zip(weights.layers, weights.planes(), strict=True):
        if not (rows := plane.max(axis=1)).any():
            continue
        own = np.zeros_like(total) if layer in washed else total
        if isinstance(swatch := swatches[layer], ProjectedSwatch):
            assert ground is not None
            _add_projected(own, plane / np.float32(255), swatch, ground)
        else:
            span = span_of(rows), span_of(plane.max(axis=0))
            share = plane[span] / np.float32(255)
            for channel in range(3):
                texture = swatch.channel(channel)
                shown = texture.pixels[0, 0] if texture.pixels.size == 1 else texture.part(*span).sample()
                own[channel, *span] += share * shown
        if layer in washed:
            own *= washed[layer]
            total += own
    return total


def _add_projected(total: Array, share: Array, swatch: ProjectedSwatch, ground: Ground) -> None:
    shown = np.flatnonzero(share)
    places, normals, sums = (one.reshape(3, -1) for one in (ground.places, ground.normals, total))
    for start in range(0, len(shown), _BATCH_TEXELS):
        batch = shown[start : start + _BATCH_TEXELS]
        sums[:, batch] += share.take(batch) * swatch.colors(places[:, batch], normals[:, batch]).T


def sample_color_map(window: Window) -> Array:
    """Linear colour [3, z, x] from a window of an sRGB image."""
    return np.stack([window.channel(channel).sample(color.to_linear) for channel in range(3)])


def component_mips(planes: Array, texels: int, sections: int) -> list[Array]:
    """Planes [channels, z, x] of uint8 or uint16 as complete chains [channels, components, n, n]."""
    return mip_chain(np.stack([split_components(plane, texels - 1, sections) for plane in planes]), sections)


def sample_normal_map(window: Window, axes: NormalAxes) -> Bytes:
    """Stored normals [2, z, x] from a window of an RGB normal map."""
    channels, z_sign = _AXES[axes]
    half = np.iinfo(window.pixels.dtype).max / 2
    vectors = np.stack([window.channel(channel).sample() / half - 1 for channel in channels])
    vectors[2] *= z_sign
    return pack_normals(vectors)


def guess_normal_axes(samples: Array, fall_along_z: Array) -> NormalAxes:
    """From a normal map's samples [z, x, 3] and how the ground falls toward +z at the same places."""
    green, blue = samples[..., 1].astype(np.float64), samples[..., 2].astype(np.float64)
    if green.mean() > blue.mean():
        return "y-up"
    agreement = ((green - green.mean()) * (fall_along_z - fall_along_z.mean())).mean()
    return "directx" if agreement > 0.2 * green.std() * fall_along_z.std() else "opengl"
