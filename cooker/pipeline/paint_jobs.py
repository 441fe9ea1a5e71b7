"""Jobs over a region's paint and maps."""

import hashlib
from dataclasses import dataclass

import numpy as np

from cooker.package.chunks import Level, Packer
from cooker.package.format import Format, Kind
from cooker.pipeline.job import JobResult, blank_mips, format_of, texture_levels
from cooker.surface import color, farfield
from cooker.surface.paint import Paint, moved_paint, section_coverage
from cooker.surface.splats import make_splats
from cooker.surface.weights import slot_mips
from cooker.terrain.arrays import Array, Bytes
from cooker.terrain.resample import Window


@dataclass(frozen=True)
class MapSettings:
    sections: int
    texels: int
    first_mip: int

    def blank(self) -> list[Level]:
        side = self.sections * self.texels >> self.first_mip
        return blank_mips(side, side)


@dataclass(frozen=True)
class CoverageJob:
    """For the survey.

    Facts: `coverage` [sections z, sections x, layers], and the weight that reducing `moved`.
    """

    components: Array
    paint: Paint
    layer_count: int

    def run(self, sizes_only: bool) -> JobResult:
        painted = self.paint.painted()
        weights = self.paint.reduce(painted)
        coverage = section_coverage(weights, self.paint.steps, self.layer_count)
        moved = 0 if weights is painted else moved_paint(painted, weights)
        return JobResult(facts={"coverage": coverage, "moved": np.array([moved], np.int64)})


@dataclass(frozen=True)
class WeightsJob:
    components: Array
    paint: Paint
    slots: Bytes  # [components, 16]
    texture_counts: Bytes
    settings: MapSettings

    def run(self, sizes_only: bool) -> JobResult:
        settings, packer = self.settings, Packer(self.components, sizes_only=sizes_only)
        weights = self.paint.weights() if self.texture_counts.any() and not sizes_only else None
        for count in np.unique(self.texture_counts[self.texture_counts > 0]).tolist():
            only = np.flatnonzero(self.texture_counts == count)
            if weights is not None:
                mips = slot_mips(
                    weights, settings.texels, settings.sections, only, self.slots[only, : 4 * count]
                )
            for index in range(count):
                levels = settings.blank()
                if weights is not None:
                    levels = [Level.of(*mip[4 * index : 4 * index + 4]) for mip in mips[settings.first_mip :]]
                packer.add_chain(
                    Kind.WEIGHTS, Format.RGBA8, settings.first_mip, levels, index=index, only=only
                )
        return JobResult(packer.finish())


@dataclass(frozen=True)
class SplatsJob:
    """Its one chunk holds the alpha maps, a row each, until they are put into atlases.

    Facts: the `bases` of the region's tiles, and each splat's tile, layer and digest.
    """

    components: Array
    paint: Paint
    settings: MapSettings

    def run(self, sizes_only: bool) -> JobResult:
        bases = None if self.paint.bases is None else self.paint.bases[1:-1, 1:-1].ravel()
        splats = make_splats(self.paint.weights(), self.settings.texels, self.settings.first_mip, bases)
        packer = Packer(sizes_only=sizes_only)
        if len(splats.alphas):
            packer.add(
                Kind.ALPHA_ATLAS,
                Format.R8,
                0,
                [Level(splats.alphas.shape[1], len(splats.alphas), encoded=splats.alphas.reshape(1, -1))],
            )
        digests = b"".join(hashlib.sha256(alpha.data).digest()[:16] for alpha in splats.alphas)
        facts: dict[str, Array] = {
            "bases": splats.bases.reshape(self.paint.sections),
            "tiles": splats.tiles.astype(np.int32),
            "layers": splats.layers,
            "digests": np.frombuffer(digests, np.uint8).reshape(-1, 16),
        }
        return JobResult(packer.finish(), facts)


@dataclass(frozen=True)
class FarColorJob:
    """From `color_map`, or else from `paint` and each layer's swatch."""

    components: Array
    color_map: Window | None
    paint: Paint | None
    swatches: tuple[tuple[int, Window], ...]
    settings: MapSettings
    color_format: str

    def run(self, sizes_only: bool) -> JobResult:
        settings, packer = self.settings, Packer(self.components, sizes_only=sizes_only)
        levels = settings.blank() if sizes_only else self._levels()
        packer.add_chain(Kind.FAR_COLOR, format_of(self.color_format), settings.first_mip, levels, srgb=True)
        return JobResult(packer.finish())

    def _levels(self) -> list[Level]:
        if self.color_map is not None:
            linear = farfield.sample_color_map(self.color_map)
        else:
            assert self.paint is not None
            linear = farfield.bake_layers(self.paint.layer_weights(), dict(self.swatches))
        mips = farfield.component_mips(
            color.round_linear(linear), self.settings.texels, self.settings.sections
        )
        encoded = [color.to_srgb(mip) for mip in mips[self.settings.first_mip :]]
        return texture_levels(encoded, self.color_format, srgb=True, quick=True)


@dataclass(frozen=True)
class NormalMapJob:
    components: Array
    normal_map: Window
    axes: farfield.NormalAxes
    settings: MapSettings

    def run(self, sizes_only: bool) -> JobResult:
        settings, packer = self.settings, Packer(self.components, sizes_only=sizes_only)
        levels = settings.blank()
        if not sizes_only:
            normals = farfield.sample_normal_map(self.normal_map, self.axes)
            mips = farfield.component_mips(normals, settings.texels, settings.sections)
            levels = [Level.of(*mip) for mip in mips[settings.first_mip :]]
        packer.add_chain(Kind.NORMALS, Format.RG8, settings.first_mip, levels)
        return JobResult(packer.finish())
