"""Rules: how much of each place a layer or a map covers, from the ground's shape and from noise."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from cooker.surface.noise import Noise
from cooker.surface.relief import Relief, reach_cells
from cooker.terrain.arrays import Array
from cooker.terrain.resample import Taps, Window


@dataclass(frozen=True)
class Band:
    """The values of one quantity that a rule takes, in that quantity's unit. An end may be infinite."""

    quantity: Literal["slope", "altitude", "curvature", "noise", "strata"]
    low: float
    high: float
    softness: float  # the width of each edge, which is half covered at `low` or `high`
    shift: float = 0.0  # of the quantity, for each unit of the rule's edge noise; strata shift in altitude

    def cover(self, values: Array) -> Array:
        cover = np.ones_like(values)
        if self.low > -math.inf:
            cover *= _edge(values - np.float32(self.low), self.softness)
        if self.high < math.inf:
            cover *= _edge(np.float32(self.high) - values, self.softness)
        return cover


def _edge(inside: Array, softness: float) -> Array:
    """A smoothstep, which uses up `inside`."""
    if not softness:
        return inside >= 0
    inside /= np.float32(softness)
    inside += np.float32(0.5)
    np.clip(inside, 0, 1, out=inside)
    return np.asarray(inside * inside * (3 - 2 * inside))


@dataclass(frozen=True)
class Rule:
    """It covers a place by the product of its bands and its strength."""

    bands: tuple[Band, ...]
    strength: float = 1.0
    curvature_scale: float = 0.0  # metres
    noise: Noise | None = None  # for the band of that name
    edge_noise: Noise | None = None
    strata: Noise | None = None  # for the band of that name; it runs along the altitude


def rules_reach(rules: Iterable[Rule], cell_size: tuple[float, float]) -> tuple[int, int]:
    """How many cells (z, x) around a vertex decide any of them there."""
    return reach_cells(max(rule.curvature_scale for rule in rules), cell_size)


@dataclass(frozen=True, eq=False)
class RuleGrid:
    """A job's grid of texels, and the ground under it.

    Rules are worked out at the vertices and filtered as a mask is. If the texels are finer than the vertices,
    it is the measures that are filtered, so that edges and noise are as fine as the texels.
    """

    relief: Relief
    taps: tuple[Taps, Taps]  # (z, x), from the whole terrain's vertices
    fine_places: tuple[Array, Array] | None  # the texels' z and x in cells, if they are finer

    def part(self, rows: slice, columns: slice) -> "RuleGrid":
        places = self.fine_places
        return replace(
            self,
            taps=(self.taps[0].part(rows), self.taps[1].part(columns)),
            fine_places=None if places is None else (places[0][rows], places[1][columns]),
        )

    def covers(self, rules: Iterable[Rule]) -> Iterator[Array]:
        """Each rule's cover, from 0 to 1: float32 [z, x]."""
        measures = _Measures(self)
        for rule in rules:
            cover = measures.cover(rule)
            # A filter's weights may sum to a little over 1.
            yield np.minimum(self.filtered(cover), 1) if self.fine_places is None else cover

    def filtered(self, at_vertices: Array) -> Array:
        return Window(at_vertices, self.taps[0].local(), self.taps[1].local()).sample()


class _Measures:
    """The quantities where a grid's rules are worked out. Successive rules share their measures."""

    def __init__(self, grid: RuleGrid) -> None:
        self._grid, self._spans = grid, (grid.taps[0].span, grid.taps[1].span)
        self._kept: dict[str, tuple[object, Array]] = {}
        space = grid.relief.space
        cells = grid.fine_places or [np.arange(span.start, span.stop) for span in self._spans]
        self._z = space.origin[1] + cells[0] * space.cell_size[1]
        self._x = space.origin[0] + cells[1] * space.cell_size[0]

    def cover(self, rule: Rule) -> Array:
        cover = np.full((len(self._z), len(self._x)), rule.strength, np.float32)
        for band in rule.bands:
            values = self._values(band, rule)
            if band.shift and rule.edge_noise is not None:
                values = values + self._noise(rule.edge_noise) * np.float32(band.shift)
            if band.quantity == "strata":
                assert rule.strata is not None
                values = rule.strata.along(values)
            cover *= band.cover(values)
            if not cover.any():
                break
        return cover

    def _values(self, band: Band, rule: Rule) -> Array:
        relief, spans, scale = self._grid.relief, self._spans, rule.curvature_scale
        if band.quantity == "noise":
            assert rule.noise is not None
            return rule.noise.at(self._z, self._x)
        if band.quantity == "curvature":
            return self._latest("curvature", scale, lambda: self._placed(relief.curvature(spans, scale)))
        if band.quantity == "slope":
            return self._latest("slope", None, lambda: self._placed(relief.slope(spans)))
        return self._latest("altitude", None, lambda: self._placed(relief.altitude(spans)))

    def _noise(self, noise: Noise) -> Array:
        return self._latest("edge noise", noise, lambda: noise.at(self._z, self._x))

    def _latest(self, name: str, settings: object, measure: Callable[[], Array]) -> Array:
        """One array of each name is kept, so memory does not grow with the number of rules."""
        if name not in self._kept or self._kept[name][0] != settings:
            self._kept[name] = settings, measure()
        return self._kept[name][1]

    def _placed(self, at_vertices: Array) -> Array:
        return at_vertices if self._grid.fine_places is None else self._grid.filtered(at_vertices)


def mask_cover(mask: Window) -> Array:
    """From 0 to 1: float32 [z, x]."""
    cover = mask.sample().astype(np.float32)
    cover /= np.float32(np.iinfo(mask.pixels.dtype).max)
    return np.asarray(np.minimum(cover, 1, out=cover))
