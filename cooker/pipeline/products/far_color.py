"""The colour that stands in for the layers at a distance: baked from them, or the project's own map."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from cooker.package.chunks import Packer
from cooker.package.format import Feature
from cooker.package.kinds import Kind
from cooker.package.spool import Spooled
from cooker.pipeline.groups import group_chunks
from cooker.pipeline.job import JobResult, MapSettings, format_of
from cooker.pipeline.map_chains import map_levels
from cooker.pipeline.paint_survey import survey_paint
from cooker.pipeline.product import Product, Recipe, RegionRecipe, Results
from cooker.pipeline.swatches import Swatch
from cooker.pipeline.windows import HeightWindow, Painting, RegionWindows
from cooker.project.rules import settle_rule
from cooker.surface import color, farfield
from cooker.surface.paint import Paint
from cooker.surface.projections import ProjectedSwatch
from cooker.surface.rules import RuleGrid
from cooker.surface.washes import Wash, wash_factors
from cooker.terrain.arrays import Array
from cooker.terrain.layout import Space
from cooker.terrain.mips import mip_heights
from cooker.terrain.normals import compute_normals, unpack_normals
from cooker.terrain.patches import Patch
from cooker.terrain.resample import Window


class FarColor(Product):
    kinds = (Kind.FAR_COLOR,)

    def recipes(self) -> list[Recipe]:
        target, settings = self.target, self.map_settings(Kind.FAR_COLOR)
        if not settings.texels:
            return []
        if self.sources.color_map is not None:
            return [_Recipe(None, (), settings, target.color_format)]
        paint = survey_paint(self.terrain, target)
        swatches = tuple(map(_as_drawn, paint.swatches, (look.features for look in target.shading.looks)))
        if target.shading.color_tint:
            swatches = tuple(map(_as_mean, paint.swatches))
        layers = (self.plan.project.layers[number] for number in target.layers)
        washes = tuple(
            tuple(Wash(one.multiply, settle_rule(one.rule)) for one in layer.washes) for layer in layers
        )
        return [_Recipe(paint.painting, swatches, settings, target.color_format, washes)]

    def chunks(self, results: Results) -> Iterable[Spooled]:
        groups = group_chunks(self, results, Kind.FAR_COLOR, self.target.color_format)
        return chain(super().chunks(results), groups)


def _as_drawn(swatch: Swatch, features: Feature) -> Swatch | ProjectedSwatch:
    """A swatch of one texel is the same under any projection."""
    triplanar, detile = Feature.TRIPLANAR in features, Feature.DETILE in features
    if len(swatch.pixels) > 1 and (triplanar or detile):
        return ProjectedSwatch(swatch.pixels, swatch.uv_scale, triplanar, detile)
    return swatch


def _as_mean(swatch: Swatch) -> Swatch:
    """A far colour that tints the near ground must not hold the textures' patterns, or they show twice."""
    mean = color.to_linear(np.rint(swatch.tint * 255).astype(np.uint8))
    return replace(swatch, pixels=mean.astype(np.float32).reshape(1, 1, 3))


@dataclass(frozen=True)
class _Recipe(RegionRecipe):
    label = "far colour"
    painting: Painting | None  # None for the project's own map
    swatches: tuple[Swatch | ProjectedSwatch, ...]
    settings: MapSettings
    color_format: str
    washes: tuple[tuple[Wash, ...], ...] = ()  # of each layer

    def job(self, windows: RegionWindows) -> "FarColorJob":
        texels = self.settings.texels
        if self.painting is None:
            assert windows.sources.color_map is not None
            color_map = windows.image(windows.sources.color_map, texels)
            return FarColorJob(windows.components, color_map, None, (), self.settings, self.color_format)
        paint = windows.paint(self.painting, texels)
        cells = windows.plan.cell_size[::-1]
        metres = [quads * cell for quads, cell in zip(windows.positions(texels), cells, strict=True)]

        def repeated(swatch: Swatch | ProjectedSwatch) -> Window | ProjectedSwatch:
            if isinstance(swatch, ProjectedSwatch):
                return swatch
            rows, columns = (
                color.repeating_taps(along * swatch.uv_scale, 0, len(swatch.pixels)) for along in metres
            )
            return Window(swatch.pixels, rows, columns)

        swatches = tuple((layer, repeated(self.swatches[layer])) for layer in paint.possible_layers())
        projected, site = [one for _, one in swatches if isinstance(one, ProjectedSwatch)], None
        if projected:
            heights = windows.heights() if any(one.triplanar for one in projected) else None
            space, quads = windows.sources.space, windows.grid.section_quads
            site = Site(metres[0], metres[1], heights, space, quads, texels - 1)
        washes = tuple((layer, self.washes[layer]) for layer, _ in swatches if self.washes[layer])
        grid = windows.rule_grid((one.rule for _, own in washes for one in own), texels) if washes else None
        return FarColorJob(
            windows.components, None, paint, swatches, self.settings, self.color_format, site, washes, grid
        )


@dataclass(frozen=True)
class Site:
    """Where a region's texels lie."""

    z_metres: Array  # from the origin
    x_metres: Array
    heights: HeightWindow | None  # None if no layer is projected from the side
    space: Space
    section_quads: int
    steps: int  # between texels, a section side

    def ground(self, rows: slice, columns: slice) -> farfield.Ground:
        x, z = np.meshgrid(self.x_metres[columns], self.z_metres[rows])
        if self.heights is None:
            level = np.zeros_like(x)
            return farfield.Ground(np.stack([x, level, z]), np.stack([level, level + 1, level]))
        window, spans, inner = self.heights, [], []
        for own, before, side in zip((rows, columns), window.before, window.heights.shape, strict=True):
            start, stop = own.start + before * self.steps, own.stop + before * self.steps
            span = range(max(0, start - 1), min((side - 1) // self.section_quads * self.steps + 1, stop + 1))
            spans.append(span)
            inner.append(slice(start - span.start, stop - span.start))
        heights = mip_heights(window.heights, self.section_quads, self.steps, *spans)
        across, down = (cell * self.section_quads / self.steps for cell in self.space.cell_size)
        stored = compute_normals(heights, (across, down), self.space.height_scale)[:, *inner]
        normals = np.ascontiguousarray(unpack_normals(stored.transpose(1, 2, 0)).transpose(2, 0, 1))
        return farfield.Ground(np.stack([x, self.space.metres(heights[*inner]), z]), normals)


@dataclass(frozen=True)
class FarColorJob:
    """From `color_map`, or else from `paint` and each layer's swatch."""

    components: Array
    color_map: Window | None
    paint: Paint | None
    swatches: tuple[tuple[int, Window | ProjectedSwatch], ...]
    settings: MapSettings
    color_format: str
    site: Site | None = None  # for projected swatches
    washes: tuple[tuple[int, tuple[Wash, ...]], ...] = ()
    wash_grid: RuleGrid | None = None

    def run(self, sizes_only: bool) -> JobResult:
        settings, packer = self.settings, Packer(self.components, sizes_only=sizes_only)
        levels = settings.blank()
        sheets: dict[str, Array] = {}
        if not sizes_only:
            levels, sheets = map_levels(
                Kind.FAR_COLOR, self.color_format, settings, self._patches(), self._linear_mips, color.to_srgb
            )
        packer.add_chain(Kind.FAR_COLOR, format_of(self.color_format), settings.first_mip, levels)
        return JobResult(packer.finish(), sheets=sheets)

    def _patches(self) -> list[Patch]:
        if self.paint is not None:
            return self.paint.patches(self.settings.sections)
        assert self.color_map is not None
        return self.settings.patches(self.color_map)

    def _linear_mips(self, patch: Patch) -> list[Array]:
        texels = patch.cells(self.settings.texels - 1, extra=1)
        if self.color_map is not None:
            linear = farfield.sample_color_map(self.color_map.part(*texels))
        else:
            assert self.paint is not None
            swatches = {
                layer: swatch.part(*texels) if isinstance(swatch, Window) else swatch
                for layer, swatch in self.swatches
            }
            ground = None if self.site is None else self.site.ground(*texels)
            grid = self.wash_grid
            washed = {} if grid is None else wash_factors(dict(self.washes), grid.part(*texels))
            linear = farfield.bake_layers(self.paint.part(patch).layer_weights(), swatches, ground, washed)
        return farfield.component_mips(color.round_linear(linear), self.settings.texels, patch.sections)
