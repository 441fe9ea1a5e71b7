"""A region's windows of the sources, cut once and shared by all its jobs."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np

from cooker.pipeline.geometry_jobs import Ground
from cooker.pipeline.load import Sources
from cooker.project.plan import Plan
from cooker.surface.paint import Paint
from cooker.surface.reduction import Choice
from cooker.terrain.arrays import Array, Flags
from cooker.terrain.layout import Region
from cooker.terrain.maps import texel_positions
from cooker.terrain.resample import Window

T = TypeVar("T")


@dataclass(frozen=True)
class Painting:
    """Which of the project's layers a platform has, in its order, and what it drops to meet its limits."""

    layers: tuple[int, ...]
    choices: tuple[Choice, ...] = ()


class RegionWindows:
    def __init__(self, plan: Plan, sources: Sources, region: Region) -> None:
        self.plan, self.sources, self.region = plan, sources, region
        self.grid = plan.layout.grid
        self.components = region.component_numbers(plan.layout.components[0])
        self.sections = region.cells(self.grid.sections)
        self._made: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._made:
                self._made[key] = make()
            return cast(T, self._made[key])

    @property
    def section_shape(self) -> tuple[int, int]:
        return self.region.depth * self.grid.sections, self.region.width * self.grid.sections

    def ground(self) -> Ground:
        def cut() -> Ground:
            quads = self.grid.section_quads
            rows, columns = (
                slice(max(0, span.start - 1) * quads, min(count, span.stop + 1) * quads + 1)
                for span, count in zip(self.sections, self.plan.layout.section_counts[::-1], strict=True)
            )
            heights = np.ascontiguousarray(self.plan.fitting.heights(self.sources.heights, rows, columns))
            return Ground(heights, (min(1, self.region.z), min(1, self.region.x)), self.section_shape)

        return self._once("ground", cut)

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
            for span in self.sections
        )
        return z, x

    def image(self, image: Array, texels: int) -> Window:
        """An image that lies over the terrain, for a grid with `texels` a section side."""

        def cut() -> Window:
            window = self.plan.fitting.image(
                image, *self.positions(texels), self.grid.section_quads / (texels - 1)
            )
            return replace(window, pixels=np.ascontiguousarray(window.pixels))

        return self._once((id(image), texels), cut)

    def paint(self, painting: Painting, texels: int) -> Paint:
        """Layers are numbered by their place in `painting.layers`, and painted in the project's order."""
        masks = [
            (painting.layers.index(number), self.sources.layers[number].mask)
            for number in sorted(painting.layers)
        ]
        windows = [(layer, self.image(mask, texels)) for layer, mask in masks if mask is not None]
        ground = next((layer for layer, mask in masks if mask is None), masks[0][0])
        bases = None
        if self.sources.bases is not None:
            numbering = np.full(len(self.sources.layers), ground, np.uint8)
            numbering[list(painting.layers)] = range(len(painting.layers))
            rows, columns = (
                np.clip(np.arange(span.start - 1, span.stop + 1), 0, side - 1)
                for span, side in zip(self.sections, self.sources.bases.shape, strict=True)
            )
            bases = numbering[self.sources.bases[np.ix_(rows, columns)]]
        reductions = (choice.window(*self.sections, texels - 1) for choice in painting.choices)
        return Paint(
            self.section_shape,
            texels - 1,
            tuple((layer, window) for layer, window in windows if window.pixels.max()),
            self.plan.project.material.mask_blend or "weight",
            ground,
            bases,
            tuple(reduction for reduction in reductions if reduction is not None),
        )
