"""Dropping layers to meet a limit, with no seam.

The limit holds for a *unit*: a component, or a section. A layer that a unit drops fades out as the
neighbours approach it, so both sides of a border agree. The lost weight goes to the *broad* layers at and
around the texel: those that cover much of a unit there, so that no road grows wider. Where there is little
of those, it goes to *anchors*: each corner of a dropping unit names a layer that all units around it keep.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cooker.surface.shares import Share, Weights, round_shares
from cooker.terrain.arrays import Array, Bytes, Flags, Sliceable
from cooker.terrain.maps import FILTER_UNIT, border_keeping_filter, weigh_sections

_FADE_TEXELS = 8
NO_ANCHOR = -128
_ANCHOR_CLAIM = 4  # as of a layer with this weight, so that a faint trace of another does not get it all
_HELD_FADES = 8  # planes; those of further layers are made again


@dataclass(frozen=True)
class Reduction:
    """For a rectangle of units, each `sections` sections of `section_steps` texel steps a side."""

    sections: int
    section_steps: int
    dropped: Flags  # [z + 2, x + 2, layers], with a margin of one unit
    anchors: Array  # int8 [z + 1, x + 1]
    broad: Flags  # [z + 1, x + 1, layers]
    first_texel: tuple[int, int] = (0, 0)  # (z, x) of the weights, which may be of a patch alone

    @property
    def steps(self) -> int:
        return self.sections * self.section_steps

    def anchor_layers(self) -> list[int]:
        return [layer for layer in np.unique(self.anchors).tolist() if layer != NO_ANCHOR]

    def apply(self, weights: Weights) -> Weights:
        planes, shape = dict(zip(weights.layers, weights.planes(), strict=True)), weights.totals.shape[1:]
        rows, columns = (first + np.arange(side) for first, side in zip(self.first_texel, shape, strict=True))
        fading = [layer for layer in planes if self.dropped[..., layer].any()]

        @lru_cache(maxsize=_HELD_FADES)
        def staying(layer: int) -> Array:
            keeps = (~self.dropped[..., layer]).astype(np.float32)
            return self._faded(np.ascontiguousarray(self._faded(keeps.T, columns).T), rows)

        losing = np.zeros(shape, bool)
        for layer in reversed(fading):
            losing |= (staying(layer) < 1) & (planes[layer] > 0)
        if not losing.any():
            return weights
        places = np.flatnonzero(losing)  # few, as a rule, so all the rest is done on lists of texels
        z, x = np.divmod(places, shape[1])
        around = self._blur_at(z, x, shape)
        kept: dict[int, Array] = {}
        claims: dict[int, Array] = {}
        lost = np.zeros(len(z), np.float32)
        spread = self._spread_at(rows[z], columns, x)
        for layer, plane in planes.items():
            stays = staying(layer).take(places) if layer in fading else np.ones(1, np.float32)
            painted = plane.take(places)
            share = painted * stays
            lost += painted - share
            if stays.any():
                kept[layer] = share if layer in fading else painted
                claims[layer] = np.zeros_like(lost)
                if self.broad[..., layer].any():
                    left = around(plane, staying(layer) if layer in fading else None)
                    claims[layer] += (share + left / 8) * stays * spread(self.broad[..., layer])
        for layer in self.anchor_layers():
            claims[layer] = claims.get(layer, 0) + spread(self.anchors == layer) * _ANCHOR_CLAIM
        lost /= sum(claims[layer] for layer in sorted(claims))
        for layer, claim in claims.items():
            claim *= lost
            claim += kept.pop(layer, 0)
        layers = sorted({*planes, *claims})
        totals = weights.totals_of(layers)
        rounded = round_shares({layer: Share(claim) for layer, claim in claims.items()}, lost.shape)
        totals.reshape(len(layers), -1)[:, places] = rounded.totals_of(layers)
        return Weights(layers, totals)

    def _blur_at(self, z: Array, x: Array, shape: tuple[int, ...]) -> Callable[[Bytes, Array | None], Array]:
        """A wide blur that stays inside each section, so it brings no layer to a section that lacks it."""
        steps = self.section_steps
        matrix = border_keeping_filter(steps + 1, steps + 1, max(2, steps / 4))
        top, left = (
            np.minimum(at, side - 2) // steps * steps for at, side in zip((z, x), shape, strict=True)
        )
        corners, section = np.unique(top * shape[1] + left, return_inverse=True)

        within = (section * (steps + 1) + z - top) * (steps + 1) + x - left

        def tiles_of(plane: Array) -> Array:
            return np.asarray(
                sliding_window_view(plane, (steps + 1, steps + 1))[np.divmod(corners, shape[1])]
            )

        def blur(plane: Bytes, share: Array | None) -> Array:
            tiles = tiles_of(plane) if share is None else (tiles_of(plane) * tiles_of(share)).astype(np.uint8)
            return np.asarray(weigh_sections(tiles, matrix).take(within) / np.float32(FILTER_UNIT**2))

        return blur

    def _faded(self, units: Array, texels: Array) -> Array:
        """Along the first axis: each unit's own share, or less where a neighbour with less is near."""
        unit, step = np.divmod(texels, self.steps)
        fade = min(_FADE_TEXELS, max(1, self.steps // 8))
        shares: Array = units[unit + 1]
        for gap, neighbour in ((step, unit), (self.steps - step, unit + 2)):
            near = np.flatnonzero(gap < fade)
            nearness = (1 - gap[near] / fade).astype(np.float32)[:, None]
            shares[near] = np.minimum(shares[near], 1 - (1 - units[neighbour[near]]) * nearness)
        return shares

    def _spread_at(self, rows: Array, columns: Array, x: Array) -> Callable[[Flags], Array]:
        """Linear between the units' corners, at the texels (`rows`, `columns[x]`)."""

        def between(texels: Array, corner_count: int) -> tuple[Array, Array, Array]:
            unit, step = np.divmod(texels, self.steps)
            return unit, np.minimum(unit + 1, corner_count - 1), (step / self.steps).astype(np.float32)

        left, right, across = between(columns, self.anchors.shape[1])
        top, bottom, down = between(rows, len(self.anchors))
        above, below, up = top * len(columns) + x, bottom * len(columns) + x, 1 - down

        def spread(corners: Flags) -> Array:
            lines = corners.take(left, axis=1) * (1 - across) + corners.take(right, axis=1) * across
            return np.asarray(lines.take(above) * up + lines.take(below) * down)

        return spread


@dataclass(frozen=True, eq=False)
class Choice:
    """What the whole terrain drops, for units of `sections` sections a side."""

    sections: int
    dropped: Sliceable  # [z + 2, x + 2, layers]
    anchors: Sliceable  # [z + 1, x + 1]
    broad: Sliceable  # [z + 1, x + 1, layers]

    def window(self, rows: slice, columns: slice, steps: int) -> Reduction | None:
        """For the given sections, of `steps` texel steps; None where nothing changes."""
        z0, z1, x0, x1 = (
            end // self.sections for end in (rows.start, rows.stop, columns.start, columns.stop)
        )
        dropped = self.dropped[z0 : z1 + 2, x0 : x1 + 2]
        if not dropped.any():
            return None
        corners = slice(z0, z1 + 1), slice(x0, x1 + 1)
        return Reduction(self.sections, steps, dropped, self.anchors[corners], self.broad[corners])
