"""Baked light: each component's light map and shade probes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from cooker.lighting.occlusion import ambient_light
from cooker.lighting.probes import probe_heights, shade_softness
from cooker.lighting.shadow import Sweep, sun_direction
from cooker.package.chunks import Level, Packer
from cooker.package.format import Format
from cooker.package.kinds import Kind
from cooker.package.spool import Spooled
from cooker.pipeline.groups import group_chunks
from cooker.pipeline.job import JobResult, MapSettings
from cooker.pipeline.map_chains import map_levels
from cooker.pipeline.product import Product, Recipe, RegionRecipe, Results
from cooker.pipeline.shadow_survey import Shadows, survey_shadows
from cooker.pipeline.tables import Tables
from cooker.pipeline.windows import RegionWindows
from cooker.project.plan import Plan
from cooker.surface.farfield import component_mips
from cooker.terrain.arrays import Array, Heights
from cooker.terrain.layout import Region, Space, split_components
from cooker.terrain.maps import default_texels, texel_positions
from cooker.terrain.patches import Patch
from cooker.terrain.resample import Taps, Window, tent_taps

_PROBE_ROWS = 32  # that are made at once


class Light(Product):
    kinds = (Kind.LIGHT, Kind.SHADE)

    def recipes(self) -> list[Recipe]:
        lighting, quads = self.plan.project.lighting, self.grid.section_quads
        if lighting is None:
            return []
        sun = sun_direction(lighting.sun_azimuth, lighting.sun_elevation)
        shadows = self.terrain.once("shadows", partial(self._survey_shadows, sun))
        cells = lighting.probe_resolution or default_texels(quads) // 4
        # Light is the costliest product, so platforms whose groups differ still share it.
        group_mips = [
            target.rings[1].finest.light_mip for target in self.plan.targets if len(target.rings) > 1
        ]
        own = self.map_settings(Kind.LIGHT)
        settings = LightSettings(
            replace(own, group_mip=min((max(mip, own.first_mip) for mip in group_mips), default=None)),
            self.sources.space,
            shadows.sweep,
            lighting.occlusion_cells,
            cells,
            quads / cells,
        )
        return [_Recipe(shadows, settings)]

    def fill_tables(self, tables: Tables, results: Results) -> None:
        for recipe in results:
            assert isinstance(recipe, _Recipe)
            row, settings = tables[Kind.TERRAIN], recipe.settings
            drop_metres = settings.sweep.drop * settings.space.height_scale
            row["sun_direction"], row["shade_cells"] = recipe.shadows.sun, settings.shade_cells
            row["shade_softness"] = shade_softness(drop_metres, settings.probe_spacing)

    def chunks(self, results: Results) -> Iterable[Spooled]:
        return chain(super().chunks(results), group_chunks(self, results, Kind.LIGHT))

    def _survey_shadows(self, sun: tuple[float, float, float]) -> Shadows:
        plan, texels = self.plan, self.target.texels.light_texels
        windows = self.terrain.recall(
            ("light windows", texels), lambda: [_light_window(plan, one, texels) for one in plan.regions]
        )
        return survey_shadows(self.terrain, sun, windows)


@dataclass(frozen=True)
class LightSettings:
    map: MapSettings
    space: Space
    sweep: Sweep
    occlusion_cells: int
    shade_cells: int  # between probes, a section side
    probe_spacing: float  # in cells


@dataclass(frozen=True)
class _Recipe(RegionRecipe):
    label = "light"
    shadows: Shadows
    settings: LightSettings

    def job(self, windows: RegionWindows) -> "LightJob":
        plan, settings, reach = windows.plan, self.settings, self.settings.occlusion_cells
        window = _light_window(plan, windows.region, settings.map.texels)
        z, x = (
            slice(max(0, span.start - reach), min(side, span.stop + reach))
            for span, side in zip(window, plan.fitting.ground_size[::-1], strict=True)
        )
        beyond = [
            (reach - own.start + wide.start, reach - wide.stop + own.stop)
            for own, wide in zip(window, (z, x), strict=True)
        ]

        def taps(texels: int, widen: bool) -> tuple[Taps, Taps]:
            whole = _light_taps(plan, windows.region, texels, widen=widen)
            down, across = (
                Taps(one.indices - span.start, one.weights) for one, span in zip(whole, window, strict=True)
            )
            return down, across

        return LightJob(
            windows.components,
            np.pad(plan.fitting.heights(windows.sources.heights, z, x), beyond),
            self._sunward(windows, window),
            taps(settings.map.texels, True),
            taps(settings.shade_cells + 1, False),
            settings,
        )

    def _sunward(self, windows: RegionWindows, window: tuple[slice, slice]) -> "Sunward":
        sweep = self.shadows.sweep
        rows, own_columns = sweep.from_grid(*window)
        columns = sweep.reach(rows, own_columns, self.shadows.column_count)
        heights = windows.plan.fitting.heights(windows.sources.heights, *sweep.to_grid(rows, columns))
        return Sunward(
            np.ascontiguousarray(sweep.orient(heights)),
            rows.start,
            own_columns.start - columns.start,
            self.shadows.rays_at(rows, columns),
        )


def _light_taps(plan: Plan, region: Region, texels: int, *, widen: bool) -> tuple[Taps, Taps]:
    """From the whole terrain's vertices to a region's grid with `texels` a section side: (rows, columns).

    Padding casts no shadow and has none of its own: texels past the ground repeat those on its edge.
    """
    grid = plan.layout.grid
    step = grid.section_quads / (texels - 1) if widen else 1
    rows, columns = (
        tent_taps(texel_positions(span.start, span.stop - span.start, grid.section_quads, texels), step, side)
        for span, side in zip(region.cells(grid.sections), plan.fitting.ground_size[::-1], strict=True)
    )
    return rows, columns


def _light_window(plan: Plan, region: Region, texels: int) -> tuple[slice, slice]:
    """The vertices that a region's light map and probes are sampled from."""
    rows, columns = (
        slice(max(0, taps.span.start - 1), min(side, taps.span.stop + 1))
        for taps, side in zip(
            _light_taps(plan, region, texels, widen=True), plan.fitting.ground_size[::-1], strict=True
        )
    )
    return rows, columns


@dataclass(frozen=True)
class Sunward:
    """What the sweep needs to cross a window, in the sweep's own rows and columns."""

    heights: Heights  # the window, widened by what its rays cross
    first_row: int
    first_column: int  # of the window, in `heights`
    rays: Array  # as they reach `first_row`


@dataclass(frozen=True)
class LightJob:
    """Its window is the region and what the taps reach around it. Taps are (rows, columns) in that window."""

    components: Array
    heights: Heights  # the window, with a margin of `occlusion_cells`
    shadows: Sunward
    texel_taps: tuple[Taps, Taps]
    probe_taps: tuple[Taps, Taps]
    settings: LightSettings

    def run(self, sizes_only: bool) -> JobResult:
        settings, packer = self.settings, Packer(self.components, sizes_only=sizes_only)
        side = settings.map.sections * settings.shade_cells + 1
        levels, probes = settings.map.blank(), Level(side, side)
        sheets: dict[str, Array] = {}
        if not sizes_only:
            planes, probes = self._bake()
            windows = [Window(plane, *self.texel_taps) for plane in planes]
            patches = settings.map.patches(windows[0])
            levels, sheets = map_levels(
                Kind.LIGHT, "rg8", settings.map, patches, partial(self._mips, windows)
            )
        packer.add_chain(Kind.LIGHT, Format.RG8, settings.map.first_mip, levels)
        packer.add(Kind.SHADE, Format.FLOAT32, 0, [probes])
        return JobResult(packer.finish(), sheets=sheets)

    def _mips(self, windows: list[Window], patch: Patch) -> list[Array]:
        texels = self.settings.map.texels
        parts = (window.part(*patch.cells(texels - 1, extra=1)) for window in windows)
        planes = np.stack([(part.sample() + np.float32(0.5)).astype(np.uint8) for part in parts])
        return component_mips(planes, texels, patch.sections)

    def _bake(self) -> tuple[list[Array], Level]:
        """The sun and the ambient light at each vertex, and the probes."""
        settings, space, sweep, reach = (
            self.settings,
            self.settings.space,
            self.settings.sweep,
            self.settings.occlusion_cells,
        )
        ground = self.heights[reach:-reach, reach:-reach]
        shade = np.empty(self.shadows.heights.shape, np.float32)
        sweep.advance(self.shadows.rays.copy(), self.shadows.heights, self.shadows.first_row, shade)
        shade = sweep.restore(shade[:, self.shadows.first_column :][:, : sweep.orient(ground).shape[1]])

        planes = [
            sweep.visibility(ground, shade),
            ambient_light(self.heights, reach, space.cell_size, space.height_scale),
        ]
        down, across = self.probe_taps
        probes = np.empty((down.indices.shape[1], across.indices.shape[1]), np.float32)
        for top in range(0, len(probes), _PROBE_ROWS):
            taps = down.part(slice(top, top + _PROBE_ROWS))
            rows = taps.span
            heights = probe_heights(
                ground[rows], shade[rows], planes[0][rows], sweep.drop, settings.probe_spacing
            )
            probes[top : top + _PROBE_ROWS] = space.metres(Window(heights, taps.local(), across).sample())
        images = split_components(probes, settings.map.sections * settings.shade_cells, 1)
        return planes, Level.of(images.view(np.uint32))
