"""Where a point of the grid lies in the world, and in the artist's heightmap."""

import math
from typing import NamedTuple

from cooker.findings import Place
from cooker.package.manifest import HeightmapFacts
from cooker.terrain.layout import Layout, Pair


class Locator(NamedTuple):
    """Pairs are (x, z). Sizes are in vertices, and `heightmap` is None if no file is known."""

    layout: Layout
    cell_size: tuple[float, float]
    origin: tuple[float, float]
    ground_size: Pair
    source_size: Pair
    heightmap: HeightmapFacts | None

    def at(self, x: float, z: float) -> Place:
        """The point that lies so many cells from the first vertex."""
        quads, (across, down) = self.layout.grid.component_quads, self.layout.components
        component = min(max(0, int(x // quads)), across - 1), min(max(0, int(z // quads)), down - 1)
        column, row = self._pixel(x, 0), self._pixel(z, 1)
        pixel = None if column is None or row is None else (column, row)
        return Place(component, (self._metres(x, 0), self._metres(z, 1)), pixel)

    def at_metres(self, x: float, z: float) -> Place:
        """The point of the ground that is nearest to a point of the world."""
        cells = (
            min(max(0.0, (metres - start) / cell), side - 1)
            for metres, start, cell, side in zip(
                (x, z), self.origin, self.cell_size, self.ground_size, strict=True
            )
        )
        return self.at(*cells)

    def sample(self, x: int, z: int) -> Place | None:
        """Of a sample of the heightmap as it is after any flip. None if it was cropped away."""
        (across, down), (width, depth) = self.ground_size, self.source_size
        if self.heightmap is not None and self.heightmap.resampled:
            return self.at(x * (across - 1) / (width - 1), z * (down - 1) / (depth - 1))
        return self.at(x, z) if x < across and z < down else None

    def component(self, x: int, z: int, span: int = 1) -> Place:
        """The middle of a component's ground, or of that of a group with `span` components a side."""
        return self._square(x, z, span * self.layout.grid.component_quads)

    def section(self, x: int, z: int) -> Place:
        """The middle of a section's ground."""
        return self._square(x, z, self.layout.grid.section_quads)

    def _square(self, x: int, z: int, quads: int) -> Place:
        def middle(number: int, axis: int) -> float:
            start, edge = number * quads, min(self.ground_size[axis], self.layout.size[axis]) - 1
            if start >= edge:  # it is all padding
                edge = self.layout.size[axis] - 1
            return (start + min(start + quads, edge)) / 2

        return self.at(middle(x, 0), middle(z, 1))

    def _metres(self, cells: float, axis: int) -> float:
        """Rounded to a tenth of a cell or less."""
        cell = self.cell_size[axis]
        return round(self.origin[axis] + cells * cell, max(1, 1 - math.floor(math.log10(cell)))) + 0.0

    def _pixel(self, cells: float, axis: int) -> int | None:
        """The nearest. Padding has none."""
        last_pixel, last_vertex = self.source_size[axis] - 1, self.ground_size[axis] - 1
        if self.heightmap is None or cells > last_vertex:
            return None
        pixel = round(cells * last_pixel / last_vertex if self.heightmap.resampled else cells)
        return last_pixel - pixel if self.heightmap.flipped[axis] else pixel
