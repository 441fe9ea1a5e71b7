"""Tiles: a base layer each, and alpha maps that composite to the layer weights."""

from dataclasses import dataclass

import numpy as np

from cooker.surface.paint import TILE_BASE, Paint
from cooker.surface.shares import differences
from cooker.terrain.arrays import Array, Bytes
from cooker.terrain.layout import split_components
from cooker.terrain.maps import border_keeping_filter, mip_chain, weigh_sections


@dataclass(frozen=True)
class Splats:
    """Splats are listed tile by tile, in drawing order."""

    bases: Bytes  # [tiles]
    tiles: Array  # [splats]
    layers: Bytes  # [splats]
    alphas: Bytes  # [splats, texels]: each one's mips end to end, down to 2 texels a side


def make_splats(paint: Paint, first_mip: int) -> Splats:
    numbers, chain = _tile_totals(paint, first_mip)
    tile_bases = None if paint.bases is None else paint.bases[1:-1, 1:-1].ravel()
    present = np.asarray(differences(chain[0]).any(axis=(2, 3)))
    every = np.arange(present.shape[1])
    lowest = present.argmax(axis=0)
    bases = numbers[lowest]
    present[lowest, every] = False
    if tile_bases is not None:
        bases = np.where(bases == TILE_BASE, tile_bases, bases)
        following = present.argmax(axis=0)
        present[following, every] &= numbers[following] != bases  # a layer over itself shows nothing
    tiles, places = np.nonzero(present.T)
    ends = np.cumsum([totals[0, 0].size for totals in chain])
    alphas = np.empty((len(tiles), ends[-1]), np.uint8)
    for totals, mips in zip(chain, np.split(alphas, ends[:-1], axis=1), strict=True):
        _fill_alphas(mips, totals, tiles, places)
    return Splats(bases.astype(np.uint8), tiles, numbers[places].astype(np.uint8), alphas)


def _tile_totals(paint: Paint, first_mip: int) -> tuple[Array, list[Bytes]]:
    """The layers' numbers, and the mips of their running totals: [layers, tiles, n, n]."""
    weights = paint.reduce(paint.painted())  # not `paint.weights()`, which would keep them
    numbers, top = np.array(weights.layers), weights.totals[:, None]
    if paint.section_shape != (1, 1):
        top = np.stack([split_components(plane, paint.steps, 1) for plane in weights.totals])
    return numbers, mip_chain(top, 1, complete=False)[first_mip:]


def _fill_alphas(alphas: Bytes, totals: Bytes, tiles: Array, places: Array) -> None:
    """From the top layer down, each alpha makes good the rounding of those above it."""
    texels = totals.shape[-1]
    showing = np.full(totals.shape[1:], 255, np.float32)
    for place in np.unique(places)[::-1]:
        splats = places == place
        own = tiles[splats]
        total, below, through = totals[place, own], totals[place - 1, own], showing[own]
        alpha = np.rint((through - below) * np.float32(255) / np.maximum(through, np.float32(1e-3)))
        alpha = np.where(total > below, np.clip(alpha, 0, 255), 0)
        showing[own] = through * (1 - alpha / np.float32(255))
        if not total.all():
            # Under full cover any alpha is right at the texel, but between texels a wrong one shows the base.
            blur = border_keeping_filter(texels, texels, 2)
            near = weigh_sections(total - below, blur) / np.maximum(weigh_sections(total, blur), 1)
            alpha = np.where(total == 0, np.rint(near * 255), alpha)
        alphas[splats] = alpha.reshape(len(own), -1)
