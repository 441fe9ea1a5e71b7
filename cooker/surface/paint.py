"""From the artist's masks and rules to layer weights, on a grid that holds each section border once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from cooker.limits import MAX_LAYERS
from cooker.surface.reduction import Reduction
from cooker.surface.rules import Rule, RuleGrid, mask_cover
from cooker.surface.shares import Share, Shares, Weights, round_shares
from cooker.terrain.arrays import Array, Bytes
from cooker.terrain.patches import Patch, patches
from cooker.terrain.remembering import Remembering
from cooker.terrain.resample import Window

TILE_BASE = -1  # stands for each tile's own base layer, below all others; in arrays by layer, it is the last
_LAYER_BITS = MAX_LAYERS - 1


@dataclass(frozen=True)
class RuledLayer:
    layer: int
    rule: Rule
    mask: Window | None
    over: tuple[int, ...]  # the layers before it that masks alone paint


@dataclass(frozen=True)
class Paint(Remembering):
    """All that decides the paint of a rectangle of sections."""

    section_shape: tuple[int, int]  # (z, x)
    steps: int  # between texels, a section side
    masks: tuple[tuple[int, Window], ...]  # layer and mask, in the order of painting
    blend: Literal["weight", "alpha"]
    bottom_layer: int  # the layer that gets what the masks leave
    bases: Bytes | None = None  # or else each tile's, with a margin of one tile: [z + 2, x + 2]
    hard_tiles: bool = False  # keep what goes to `bases` apart, as TILE_BASE
    reductions: tuple[Reduction, ...] = ()
    ruled: tuple[RuledLayer, ...] = ()  # in the order of painting; `masks` has none of them
    rule_grid: RuleGrid | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.section_shape[0] * self.steps + 1, self.section_shape[1] * self.steps + 1

    def possible_layers(self) -> list[int]:
        bottoms = [self.bottom_layer] if self.bases is None else np.unique(self.bases).tolist()
        anchors = [layer for one in self.reductions for layer in one.anchor_layers()]
        painted = [*(layer for layer, _ in self.masks), *(one.layer for one in self.ruled)]
        return sorted({*bottoms, *anchors, *painted} - {TILE_BASE})

    def patches(self, sections: int) -> list[Patch]:
        """`sections` is a component's side."""
        return patches(self.section_shape, sections, self.steps + 1, len(self.possible_layers()))

    def part(self, patch: Patch) -> "Paint":
        if patch.section_shape == self.section_shape:
            return self
        rows, columns = patch.cells(self.steps, extra=1)
        masks = ((layer, window.part(rows, columns)) for layer, window in self.masks)
        return replace(
            self,
            section_shape=patch.section_shape,
            masks=tuple((layer, window) for layer, window in masks if window.pixels.max()),
            ruled=tuple(replace(one, mask=one.mask and one.mask.part(rows, columns)) for one in self.ruled),
            rule_grid=self.rule_grid and self.rule_grid.part(rows, columns),
            bases=None if self.bases is None else self.bases[patch.cells(1, extra=2)],
            reductions=tuple(
                replace(one, first_texel=(rows.start, columns.start)) for one in self.reductions
            ),
        )

    def mask_shares(self) -> tuple[Shares, Array]:
        """What each mask and rule paints, and what they leave."""
        shares: Shares = {}
        rest = np.full(self.shape, 255, np.float32)
        for layer, window in reversed(self.masks):
            if (span := window.support()) is None:
                continue
            share = window.part(*span).sample().astype(np.float32)
            if window.pixels.dtype == np.uint16:
                share /= np.float32(257)
            if self.blend == "alpha":
                share *= rest[span]
                share /= np.float32(255)
            rest[span] -= share
            shares[layer] = Share(share, span)
        np.maximum(rest, 0, out=rest)
        if self.rule_grid is not None:
            self._add_ruled(shares, rest, self.rule_grid)
        return shares, rest

    def _add_ruled(self, shares: Shares, rest: Array, grid: RuleGrid) -> None:
        """Each ruled layer takes its cover's part of the rest, and of every layer before it."""
        for one, cover in zip(self.ruled, grid.covers(one.rule for one in self.ruled), strict=True):
            if one.mask is not None:
                cover *= mask_cover(one.mask)
            if not cover.any():
                continue
            earlier = (*one.over, *(other.layer for other in self.ruled))
            taken, left = np.zeros_like(rest), 1 - cover
            for share in (Share(rest), *(shares[layer] for layer in earlier if layer in shares)):
                taken[share.span] += share.values
                share.values[...] *= left[share.span]
            taken *= cover
            shares[one.layer] = Share(taken)

    def painted(self) -> Weights:
        """The weights as painted, with no limit applied."""
        shares, rest = self.mask_shares()
        if self.hard_tiles:
            return round_shares({**shares, TILE_BASE: Share(rest)}, self.shape)
        return self._with_bottom(shares, rest)

    def reduce(self, weights: Weights) -> Weights:
        for reduction in self.reductions:
            weights = reduction.apply(weights)
        return weights

    def weights(self) -> Weights:
        return self.remembered("weights", lambda: self.reduce(self.painted()))

    def layer_weights(self) -> Weights:
        """The weights with no TILE_BASE among them."""
        weights = self.weights()
        if not self.hard_tiles:
            return weights
        planes = zip(weights.layers, weights.planes(), strict=True)
        shares = {layer: Share(plane.astype(np.float32)) for layer, plane in planes}
        return self._with_bottom(shares, shares.pop(TILE_BASE).values)

    def _with_bottom(self, shares: Shares, rest: Array) -> Weights:
        for layer, values in self._spread(rest):
            _add(shares, layer, values)
        return round_shares(shares, self.shape)

    def _spread(self, rest: Array) -> Iterator[tuple[int, Array]]:
        """A texel on a border is shared evenly between the bases of the tiles that meet there."""
        if self.bases is None:
            yield self.bottom_layer, rest
            return
        rows, columns = ((np.arange(side) + np.array([[-1], [0]])) // self.steps + 1 for side in self.shape)
        for layer in np.unique(self.bases).tolist():
            has = (self.bases == layer).astype(np.float32) / 4
            across = has[:, columns[0]] + has[:, columns[1]]
            yield layer, rest * (across[rows[0]] + across[rows[1]])

    def dominant_layers(self, sections: int) -> Bytes:
        """The layer with most weight at the centre of each triangle: [2, z, x], a quad each.

        The first plane is for the triangle that holds (x + 1, z). `sections` is a component's side.
        """
        layers = np.empty((2, self.shape[0] - 1, self.shape[1] - 1), np.uint8)
        for patch in self.patches(sections):
            layers[:, *patch.cells(self.steps)] = self.part(patch)._dominant_layers()
        return layers

    def _dominant_layers(self) -> Bytes:
        shares, rest = self.mask_shares()
        if self.bases is None:
            _add(shares, self.bottom_layer, rest)
            candidates = ((layer, _triangle_sums(one.values), one.span) for layer, one in shares.items())
        else:
            bottom = self.bases[1:-1, 1:-1].repeat(self.steps, axis=0).repeat(self.steps, axis=1)
            left, nothing = _triangle_sums(rest), Share(np.zeros_like(rest))
            candidates = (
                (
                    layer,
                    _triangle_sums(shares.get(layer, nothing).whole(rest.shape)) + left * (bottom == layer),
                    ...,
                )
                for layer in {*shares, *np.unique(bottom).tolist()}
            )
        # Floats that are not negative order as their bits do. With the layer in the lowest of those,
        # one maximum finds both the greatest weight and its layer; the earlier one on a tie.
        most = np.zeros((2, *rest.shape), np.int32)
        for layer, total, span in candidates:
            keys, own = total.view(np.int32), (most if span is ... else most[:, *span])[:, :-1, :-1]
            keys |= _LAYER_BITS
            keys -= layer
            np.maximum(own, keys, out=own)
        return np.asarray(~most.astype(np.uint8) & _LAYER_BITS)[:, :-1, :-1]


def _add(shares: Shares, layer: int, values: Array) -> None:
    """Give a layer `values` [z, x] beside its own share, using up the array."""
    if (own := shares.get(layer)) is not None:
        values[own.span] += own.values
    shares[layer] = Share(values)


def _triangle_sums(share: Array) -> Array:
    sums = np.empty((2, len(share) - 1, share.shape[1] - 1), np.float32)
    np.add(share[:-1, :-1], share[1:, 1:], out=sums[1])
    np.add(sums[1], share[:-1, 1:], out=sums[0])
    sums[1] += share[1:, :-1]
    return sums


def section_coverage(weights: Weights, steps: int, layer_count: int) -> Array:
    """Each layer's summed weight in each section, borders included: uint32 [z, x, layers + TILE_BASE]."""
    planes: Array = weights.planes()
    for wide in (np.min_scalar_type(255 * steps), np.dtype(np.uint32)):
        inner = planes[:, :-1].reshape(len(planes), -1, steps, planes.shape[2]).sum(axis=2, dtype=wide)
        planes = np.add(inner, planes[:, steps::steps], dtype=np.uint32).swapaxes(1, 2)
    coverage = np.zeros((*planes.shape[1:], layer_count + 1), np.uint32)
    coverage[..., weights.layers] = planes.transpose(1, 2, 0)
    return coverage


def lost_paint(before: Weights, after: Weights) -> Weights:
    """The weight that each layer gave to others. Unlike other weights, these sum to 255 or less."""
    now = dict(zip(after.layers, after.planes(), strict=True))
    lost = before.planes()
    for layer, plane in zip(before.layers, lost, strict=True):
        plane -= np.minimum(plane, now.get(layer, 0))
    for below, plane in pairwise(lost):
        plane += below
    return Weights(before.layers, lost)
