"""The project's own normal map. Without one, the geometry makes the normals from the heights."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from cooker.package.chunks import Packer
from cooker.package.format import Format
from cooker.package.kinds import Kind
from cooker.package.spool import Spooled
from cooker.pipeline.groups import group_chunks
from cooker.pipeline.job import JobResult, MapSettings
from cooker.pipeline.map_chains import map_levels
from cooker.pipeline.product import Product, Recipe, RegionRecipe, Results
from cooker.pipeline.windows import RegionWindows
from cooker.surface import farfield
from cooker.terrain.arrays import Array
from cooker.terrain.patches import Patch
from cooker.terrain.resample import Window


class NormalMap(Product):
    kinds = (Kind.NORMALS,)

    def recipes(self) -> list[Recipe]:
        return [] if self.sources.normal_map is None else [_Recipe(self.map_settings(Kind.NORMALS))]

    def chunks(self, results: Results) -> Iterable[Spooled]:
        return chain(super().chunks(results), group_chunks(self, results, Kind.NORMALS))


@dataclass(frozen=True)
class _Recipe(RegionRecipe):
    label = "normal map"
    settings: MapSettings

    def job(self, windows: RegionWindows) -> "NormalMapJob":
        sources = windows.sources
        assert sources.normal_map is not None
        window = windows.image(sources.normal_map, self.settings.texels)
        return NormalMapJob(windows.components, window, sources.normal_axes, self.settings)


@dataclass(frozen=True)
class NormalMapJob:
    components: Array
    normal_map: Window
    axes: farfield.NormalAxes
    settings: MapSettings

    def run(self, sizes_only: bool) -> JobResult:
        settings, packer = self.settings, Packer(self.components, sizes_only=sizes_only)
        levels = settings.blank()
        sheets: dict[str, Array] = {}
        if not sizes_only:
            patches = settings.patches(self.normal_map)
            levels, sheets = map_levels(Kind.NORMALS, "rg8", settings, patches, self._mips)
        packer.add_chain(Kind.NORMALS, Format.RG8, settings.first_mip, levels)
        return JobResult(packer.finish(), sheets=sheets)

    def _mips(self, patch: Patch) -> list[Array]:
        window = self.normal_map.part(*patch.cells(self.settings.texels - 1, extra=1))
        normals = farfield.sample_normal_map(window, self.axes)
        return farfield.component_mips(normals, self.settings.texels, patch.sections)
