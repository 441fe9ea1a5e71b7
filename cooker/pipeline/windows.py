"""A region's windows of the sources, cut once and shared by all its jobs."""

import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np

from cooker.pipeline.load import Sources
from cooker.pipeline.tracked import Read, Tracked, note_reads, recording
from cooker.project.plan import Plan
from cooker.surface.paint import Paint, RuledLayer
from cooker.surface.reduction import Choice
from cooker.surface.relief import Relief
from cooker.surface.rules import Rule, RuleGrid, rules_reach
from cooker.terrain.arrays import Array, Bytes, Flags, Heights
from cooker.terrain.layout import Region
from cooker.terrain.maps import texel_positions
from cooker.terrain.mips import mip_heights
from cooker.terrain.remembering import Remembering
from cooker.terrain.resample import Taps, Window, nearest_taps, tent_taps

T = TypeVar("T")
_COPIED_BYTES = 16 << 20  # a copy is quicker to read; masks that would take more stay views of their images


@dataclass(frozen=True)
class HeightWindow(Remembering):
    """A region's heights, with one more section on each side where the terrain goes on."""

    heights: Heights
    before: tuple[int, int]  # sections of margin, (z, x)
    section_shape: tuple[int, int]  # of the region itself, (z, x)

    def mip(self, section_quads: int, quads: int) -> Heights:
        """The region's heights at the LOD that has `quads` a section side."""
        wide, inner = self.wide_mip(section_quads, quads)
        return wide[inner]

    def wide_mip(self, section_quads: int, quads: int) -> tuple[Heights, tuple[slice, slice]]:
        """With one more vertex all round where the terrain goes on; and the region's slices in that."""
        return self.remembered(quads, lambda: self._mip(section_quads, quads))

    def _mip(self, section_quads: int, quads: int) -> tuple[Heights, tuple[slice, slice]]:
        spans, inner = [], []
        for before, count, side in zip(self.before, self.section_shape, self.heights.shape, strict=True):
            start, last = max(0, before * quads - 1), (side - 1) // section_quads * quads
            spans.append(range(start, min(last, (before + count) * quads + 1) + 1))
            inner.append(slice(before * quads - start, (before + count) * quads + 1 - start))
        return mip_heights(self.heights, section_quads, quads, spans[0], spans[1]), (inner[0], inner[1])


@dataclass(frozen=True)
class Painting:
    """Which of the project's layers a platform has, in its order, and what it drops to meet its limits."""

    layers: tuple[int, ...]
    hard_tiles: bool = False  # a base map's tiles are drawn one by one, and so do not blend
    choices: tuple[Choice, ...] = ()

    def bottom_layer(self, sources: Sources) -> int:
        """The layer that gets what the masks leave, if there is no base map."""
        own = sorted(self.layers)
        bare = (one for one in own if sources.layers[one].mask is None and sources.layers[one].rule is None)
        return self.layers.index(next(bare, own[0]))

    def renumber(self, bases: Array, sources: Sources) -> Bytes:
        """A base map in this platform's numbers. A layer that it lacks becomes the bottom layer."""
        numbering = np.full(len(sources.layers), self.bottom_layer(sources), np.uint8)
        numbering[list(self.layers)] = range(len(self.layers))
        return np.asarray(numbering[bases])


class RegionWindows:
    def __init__(self, plan: Plan, sources: Sources, region: Region) -> None:
        self.plan, self.sources, self.region = plan, sources, region
        self.grid = plan.layout.grid
        self.section_spans = region.cells(self.grid.sections)
        self._made: dict[Hashable, tuple[Any, set[Read]]] = {}
        self._lock = threading.RLock()

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._made:
                with recording() as reads:
                    self._made[key] = make(), reads
            made, reads = self._made[key]
        note_reads(reads)
        return cast(T, made)

    @property
    def components(self) -> Array:
        return self.region.component_numbers(self.plan.layout.components[0])

    @property
    def section_shape(self) -> tuple[int, int]:
        return self.region.depth * self.grid.sections, self.region.width * self.grid.sections

    @property
    def ground_cells(self) -> tuple[int, int]:
        """How many of the region's cells (z, x) are ground, and not padding."""
        spans = self.region.cells(self.grid.component_quads)
        z, x = (
            min(span.stop, max(span.start, side - 1)) - span.start
            for span, side in zip(spans, self.plan.fitting.ground_size[::-1], strict=True)
        )
        return z, x

    def heights(self) -> HeightWindow:
        def cut() -> HeightWindow:
            quads = self.grid.section_quads
            rows, columns = (
                slice(max(0, span.start - 1) * quads, min(count, span.stop + 1) * quads + 1)
                for span, count in zip(self.section_spans, self.plan.layout.section_counts[::-1], strict=True)
            )
            heights = np.ascontiguousarray(self.plan.fitting.heights(self.sources.heights, rows, columns))
            return HeightWindow(heights, (min(1, self.region.z), min(1, self.region.x)), self.section_shape)

        return self._once("heights", cut)

    def holes(self) -> Flags | None:
        def cut() -> Flags | None:
            if self.sources.holes is None:
                return None
            holes = self.plan.fitting.holes(self.sources.holes, *self.region.cells(self.grid.component_quads))
            return holes if holes.any() else None

        return self._once("holes", cut)

    def positions(self, texels: int) -> tuple[Array, Array]:
        """The z and x, in quads, of a grid with `texels` a section side."""
        z, x = (
            texel_positions(span.start, span.stop - span.start, self.grid.section_quads, texels)
            for span in self.section_spans
        )
        return z, x

    def image(self, image: Tracked, texels: int, *, contained: bool = False) -> Window:
        """An image that lies over the terrain, for a grid with `texels` a section side.

        With `contained`, no filter reaches across a section's border: it would add the neighbour's layers.
        """

        def taps() -> tuple[tuple[slice, slice], Taps, Taps]:
            steps = self._steps(texels, contained)
            rows, columns = self.plan.fitting.image_taps(image.shape, *self.positions(texels), *steps)
            return (rows.span, columns.span), rows.local(), columns.local()

        def cut() -> Window:
            spans, rows, columns = self._once((image.shape[:2], texels, contained), taps)
            window = Window(image[spans], rows, columns)
            if window.pixels.nbytes * max(1, len(self.sources.layers)) > _COPIED_BYTES:
                return window
            return replace(window, pixels=np.ascontiguousarray(window.pixels))

        return self._once((image, texels, contained), cut)

    def _steps(self, texels: int, contained: bool) -> list[Array]:
        """The cells, along z and x, over which each texel is filtered."""
        quads = self.grid.section_quads
        return [
            np.where(contained & (along % quads == 0), 0, quads / (texels - 1))
            for along in self.positions(texels)
        ]

    def rule_grid(self, rules: Iterable[Rule], texels: int) -> RuleGrid:
        """The ground that decides these rules. Padding takes after the ground's edge."""
        fitting, reach = self.plan.fitting, rules_reach(rules, self.plan.cell_size)

        def cut() -> RuleGrid:
            shape, steps = fitting.ground_size[::-1], self._steps(texels, contained=True)
            z, x = (
                np.minimum(one, side - 1) for one, side in zip(self.positions(texels), shape, strict=True)
            )
            # Texels in the padding are not filtered, so that they all equal the last vertex.
            down, across = (
                tent_taps(along, np.where(along < side - 1, step, 0), side)
                for along, step, side in zip((z, x), steps, shape, strict=True)
            )
            rows, columns = (
                slice(max(0, taps.span.start - cells), min(side, taps.span.stop + cells))
                for taps, cells, side in zip((down, across), reach, shape, strict=True)
            )
            heights = np.ascontiguousarray(fitting.heights(self.sources.heights, rows, columns))
            relief = Relief(heights, (rows.start, columns.start), shape, self.sources.space)
            return RuleGrid(relief, (down, across), (z, x) if texels - 1 > self.grid.section_quads else None)

        return self._once(("rules", reach, texels), cut)

    def paint(self, painting: Painting, texels: int) -> Paint:
        """Layers are numbered by their place in `painting.layers`, and painted in the project's order."""
        return self._once((painting, texels), lambda: self._paint(painting, texels))

    def _paint(self, painting: Painting, texels: int) -> Paint:
        masks: list[tuple[int, Window]] = []
        ruled: list[RuledLayer] = []
        for number in sorted(painting.layers):
            layer, source = painting.layers.index(number), self.sources.layers[number]
            mask = None if source.mask is None else self.image(source.mask, texels, contained=True)
            if mask is not None and not mask.pixels.max():
                continue
            if source.rule is not None:
                ruled.append(RuledLayer(layer, source.rule, mask, tuple(one for one, _ in masks)))
            elif mask is not None:
                masks.append((layer, mask))
        bases = None
        if self.sources.bases is not None:
            rows, columns = (
                np.clip(np.arange(span.start - 1, span.stop + 1), 0, side - 1)
                for span, side in zip(self.section_spans, self.sources.bases.shape, strict=True)
            )
            around = Window.of(self.sources.bases, nearest_taps(rows), nearest_taps(columns)).sample()
            bases = painting.renumber(around, self.sources)
        reductions = (choice.window(*self.section_spans, texels - 1) for choice in painting.choices)
        return Paint(
            self.section_shape,
            texels - 1,
            tuple(masks),
            self.plan.project.material.mask_blend or "weight",
            painting.bottom_layer(self.sources),
            bases,
            painting.hard_tiles,
            tuple(reduction for reduction in reductions if reduction is not None),
            ruled=tuple(ruled),
            rule_grid=self.rule_grid((one.rule for one in ruled), texels) if ruled else None,
        )
