"""The job that bakes a region's light map and shade probes."""

from dataclasses import dataclass

import numpy as np

from cooker.lighting.occlusion import ambient_light
from cooker.lighting.probes import probe_heights
from cooker.lighting.shadow import Sweep
from cooker.package.chunks import Level, Packer
from cooker.package.format import Format, Kind
from cooker.pipeline.job import JobResult
from cooker.pipeline.paint_jobs import MapSettings
from cooker.surface.farfield import component_mips
from cooker.terrain.arrays import Array, Heights
from cooker.terrain.layout import Space, split_components
from cooker.terrain.resample import Taps


@dataclass(frozen=True)
class LightSettings:
    map: MapSettings
    space: Space
    sweep: Sweep
    occlusion_cells: int
    shade_cells: int  # between probes, a section side
    probe_spacing: float  # in cells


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
        levels, probes = (settings.map.blank(), Level(side, side)) if sizes_only else self._bake()
        packer.add_chain(Kind.LIGHT, Format.RG8, settings.map.first_mip, levels)
        packer.add(Kind.SHADE, Format.FLOAT32, 0, [probes])
        return JobResult(packer.finish())

    def _bake(self) -> tuple[list[Level], Level]:
        settings, space, sweep, reach = (
            self.settings,
            self.settings.space,
            self.settings.sweep,
            self.settings.occlusion_cells,
        )
        ground = self.heights[reach:-reach, reach:-reach]
        shade = np.empty(self.shadows.heights.shape)
        sweep.advance(self.shadows.rays.copy(), self.shadows.heights, self.shadows.first_row, shade)
        shade = sweep.restore(shade[:, self.shadows.first_column :][:, : sweep.orient(ground).shape[1]])

        planes = [
            sweep.visibility(ground, shade),
            ambient_light(self.heights, reach, space.cell_size, space.height_scale),
        ]
        texels = np.stack([_sample(plane, self.texel_taps) + np.float32(0.5) for plane in planes]).astype(
            np.uint8
        )
        mips = component_mips(texels, settings.map.texels, settings.map.sections)[settings.map.first_mip :]

        probes = space.metres(
            _sample(
                probe_heights(ground, shade, planes[0], sweep.drop, settings.probe_spacing), self.probe_taps
            )
        )
        images = split_components(probes.astype(np.float32), settings.map.sections * settings.shade_cells, 1)
        return [Level.of(*mip) for mip in mips], Level.of(images.view(np.uint32))


def _sample(plane: Array, taps: tuple[Taps, Taps]) -> Array:
    return taps[1].apply(taps[0].apply(plane, 0), 1)
