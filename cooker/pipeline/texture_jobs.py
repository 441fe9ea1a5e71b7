"""Jobs that make one texture each. A layer's `texture` is sRGB [h, w, 3] of any size."""

from dataclasses import dataclass

import numpy as np

from cooker.package.chunks import Level, Packer
from cooker.package.format import Format, Kind
from cooker.pipeline.job import JobResult, blank_mips, format_of, texture_levels
from cooker.surface import atlas, color
from cooker.surface.monochrome import CHANNELS, Color, Monochrome, fit_monochrome
from cooker.terrain.arrays import Array, Bytes


def _texture(
    kind: Kind, index: int, name: str, levels: list[Level], sizes_only: bool, *, srgb: bool
) -> JobResult:
    packer = Packer(sizes_only=sizes_only)
    packer.add_chain(kind, format_of(name), 0, levels, index=index, srgb=srgb)
    return JobResult(packer.finish())


def _encoded(mips: list[Bytes], name: str, *, srgb: bool) -> list[Level]:
    return texture_levels([mip[:, None] for mip in mips], name, srgb=srgb)


def _fit(texture: Array, side: int, tint: Color | None) -> Monochrome:
    return fit_monochrome(color.to_srgb(color.linear_square(texture, side)), tint)


@dataclass(frozen=True)
class SwatchJob:
    """For the survey.

    Facts: the `swatch` that far colour is baked from, the layer's `tint` and its `error`.
    """

    layer: int
    texture: Array
    side: int
    monochrome: tuple[int, Color | None] | None  # that texture's side, and the given tint

    def run(self, sizes_only: bool) -> JobResult:
        texture, fit = self.texture, None
        if self.monochrome is not None:
            fit = _fit(texture, *self.monochrome)
            texture = fit.colors().transpose(1, 2, 0)
        chain = color.tiling_mips(color.linear_square(texture, max(64, self.side)))
        facts = {
            "swatch": np.ascontiguousarray(chain[-self.side.bit_length()].transpose(1, 2, 0)),
            "tint": np.array(fit.tint) if fit else color.to_srgb(chain[-1]).ravel() / 255,
            "error": np.array([fit.error if fit else 0.0]),
        }
        return JobResult(facts=facts)


@dataclass(frozen=True)
class LayerColorJob:
    layer: int
    texture: Array
    side: int
    color_format: str

    def run(self, sizes_only: bool) -> JobResult:
        levels = blank_mips(self.side, self.side)
        if not sizes_only:
            mips = color.tiling_mips(color.linear_square(self.texture, self.side))
            levels = _encoded([color.to_srgb(mip) for mip in mips], self.color_format, srgb=True)
        return _texture(Kind.LAYER_COLOR, self.layer, self.color_format, levels, sizes_only, srgb=True)


@dataclass(frozen=True)
class LayerNormalJob:
    layer: int
    texture: Array
    side: int
    color_format: str

    def run(self, sizes_only: bool) -> JobResult:
        levels = blank_mips(self.side, self.side)
        if not sizes_only:
            levels = _encoded(
                color.detail_normal_mips(self.texture, self.side), self.color_format, srgb=False
            )
        return _texture(Kind.LAYER_NORMAL, self.layer, self.color_format, levels, sizes_only, srgb=False)


@dataclass(frozen=True)
class MonochromeJob:
    palette: int
    textures: tuple[Array, ...]
    side: int
    color_format: str

    def run(self, sizes_only: bool) -> JobResult:
        levels = blank_mips(self.side, self.side)
        if not sizes_only:
            greys = np.zeros((CHANNELS, self.side, self.side), np.uint8)
            greys[: len(self.textures)] = [_fit(texture, self.side, None).grey for texture in self.textures]
            mips = [color.to_srgb(mip) for mip in color.tiling_mips(color.to_linear(greys))]
            levels = _encoded(mips, self.color_format, srgb=False)
        # Not flagged sRGB: a GPU would decode three channels and leave the fourth.
        return _texture(Kind.MONOCHROME, self.palette, self.color_format, levels, sizes_only, srgb=False)


@dataclass(frozen=True)
class ColorAtlasJob:
    index: int
    textures: tuple[Array, ...]
    page: atlas.Page
    cell_texels: int
    color_format: str

    def run(self, sizes_only: bool) -> JobResult:
        levels = blank_mips(self.page.columns * self.cell_texels, self.page.rows * self.cell_texels)
        if not sizes_only:
            mips = atlas.color_page(list(self.textures), self.page, self.cell_texels)
            levels = _encoded(mips, self.color_format, srgb=True)
        return _texture(Kind.COLOR_ATLAS, self.index, self.color_format, levels, sizes_only, srgb=True)


@dataclass(frozen=True)
class AlphaAtlasJob:
    index: int
    alphas: Bytes
    page: atlas.Page
    texels: int  # a cell's side at `first_mip`
    first_mip: int

    def run(self, sizes_only: bool) -> JobResult:
        levels = blank_mips(self.page.columns * self.texels, self.page.rows * self.texels)
        if not sizes_only:
            levels = [Level.of(mip[None]) for mip in atlas.alpha_page(self.alphas, self.page, self.texels)]
        packer = Packer(sizes_only=sizes_only)
        packer.add_chain(Kind.ALPHA_ATLAS, Format.R8, self.first_mip, levels, index=self.index)
        return JobResult(packer.finish())
