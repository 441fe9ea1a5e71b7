"""Each component's PhysX heightfields: one for each LOD at which a device collides."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cooker.findings import Finding, error
from cooker.package.chunks import Level, Packer
from cooker.package.format import Format
from cooker.package.kinds import Kind
from cooker.pipeline.hole_survey import closing_holes, widen_text
from cooker.pipeline.job import JobResult
from cooker.pipeline.product import Product, Recipe, RegionRecipe, Results
from cooker.pipeline.tables import Tables, new_rows, stored_names
from cooker.pipeline.windows import HeightWindow, Painting, RegionWindows
from cooker.project.plan import Plan
from cooker.surface.paint import Paint
from cooker.terrain import deviation
from cooker.terrain.arrays import Array, Flags
from cooker.terrain.collision import collision_samples
from cooker.terrain.holes import coarse_holes, in_padding
from cooker.terrain.layout import Grid


class Collision(Product):
    kinds = (Kind.COLLISION,)

    def survey(self) -> Iterator[Finding]:
        """Where collision follows the device, a hole that closes in it is closed in the picture too."""
        settings = self.plan.project.collision
        if not (settings.enabled and settings.lod):
            return
        holes, places = closing_holes(self.terrain, settings.lod)
        if holes:
            message = f"{holes} in the collision at LOD {settings.lod}, so a player would stand on air."
            fix = f"Lower collision.lod, or {widen_text(self.grid, settings.lod)}."
            yield error("hole-closed-collision", message, fix, self.plan.project.heightmap.holes).at(*places)

    def recipes(self) -> list[Recipe]:
        lods = self.target.collision_lods
        return [_Recipe(lod, lod - lods[0]) for lod in lods]

    def fill_tables(self, tables: Tables, results: Results) -> None:
        if not results:
            return
        tables[Kind.TERRAIN]["collision_lod"] = finest = self.target.collision_lods[0]
        put_physical_materials(tables, self.plan)
        lods, gaps = (
            tables[Kind.LODS],
            [result.facts["gaps"] for result in results[_Recipe(finest, 0)] if result.facts],
        )
        lods["collision_gap"] = (
            np.max(gaps, axis=0) * self.sources.space.height_scale if gaps else lods["max_error"]
        )


def physical_materials(plan: Plan) -> tuple[list[str], tuple[int, ...]]:
    """Their names, and each layer's place among them. A layer that names none lends its own name."""
    of_layers = [layer.physical_material or layer.name for layer in plan.project.layers]
    names = list(dict.fromkeys(of_layers)) or ["default"]
    return names, tuple(names.index(name) for name in of_layers)


def put_physical_materials(tables: Tables, plan: Plan) -> None:
    names = stored_names(physical_materials(plan)[0])
    tables.put(Kind.PHYSICAL_MATERIALS, new_rows(Kind.PHYSICAL_MATERIALS, len(names), name=names))


@dataclass(frozen=True)
class _Recipe(RegionRecipe):
    label = "collision"
    lod: int
    index: int

    def job(self, windows: RegionWindows) -> "CollisionJob":
        (names, materials), paint = physical_materials(windows.plan), None
        if len(names) > 1:
            paint = windows.paint(Painting(tuple(range(len(materials)))), windows.grid.quads(self.lod) + 1)
        return CollisionJob(
            windows.components,
            windows.heights(),
            windows.holes(),
            windows.ground_cells,
            paint,
            materials,
            windows.grid,
            self.lod,
            self.index,
        )


@dataclass(frozen=True)
class CollisionJob:
    """Facts: `gaps`, in steps, to each LOD's mesh. At LOD 0 they are the LODs' errors, and are left out."""

    components: Array
    heights: HeightWindow
    holes: Flags | None
    ground_cells: tuple[int, int]
    paint: Paint | None
    materials: tuple[int, ...]  # of each layer
    grid: Grid
    lod: int
    index: int  # among the platform's heightfields; only the first one's gaps are stored

    def run(self, sizes_only: bool) -> JobResult:
        grid, packer = self.grid, Packer(self.components, sizes_only=sizes_only)
        side = grid.sections * grid.quads(self.lod)
        if sizes_only:
            packer.add(Kind.COLLISION, Format.PHYSX_SAMPLE, 0, [Level(side + 1, side + 1)], index=self.index)
        else:
            packer.add(Kind.COLLISION, Format.PHYSX_SAMPLE, 0, [self._samples()], index=self.index)
        return JobResult(packer.finish(), {"gaps": self._gaps()} if self.lod and not self.index else {})

    def _samples(self) -> Level:
        grid, quads = self.grid, self.grid.quads(self.lod)
        materials = None if self.paint is None else self.paint.dominant_layers(grid.sections)
        if materials is not None and self.materials != tuple(range(len(self.materials))):
            materials = np.array(self.materials, np.uint8).take(materials)
        holes = None if self.holes is None else coarse_holes(self.holes, grid.section_quads, quads)
        shape = tuple(count * quads for count in self.heights.section_shape)
        if self.ground_cells != tuple(count * grid.section_quads for count in self.heights.section_shape):
            padding = in_padding(shape, grid.section_quads, quads, self.ground_cells)
            holes = padding if holes is None else holes | padding
        heights = self.heights.mip(grid.section_quads, quads)
        return Level.of(*collision_samples(heights, grid.sections * quads, materials, holes))

    def _gaps(self) -> Array:
        grid = self.grid
        stacks = [
            deviation.sections_last(self.heights.mip(grid.section_quads, grid.quads(lod)), grid.quads(lod))
            for lod in range(grid.lod_count)
        ]
        ground = deviation.surface(stacks[self.lod], grid.section_quads)
        gaps: Array = deviation.deviations(ground, stacks).max(axis=1)
        return gaps
