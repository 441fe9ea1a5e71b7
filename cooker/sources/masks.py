"""The weights that a mask's image stands for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from cooker.findings import CookError, failure
from cooker.sources.channels import agree, channel_index, color_indices, is_constant
from cooker.sources.heights.scaling import quantize
from cooker.sources.images import holds_whole_numbers, image_pixels
from cooker.sources.raster import CHANNEL_NAMES, Raster, Samples, bands


@dataclass(frozen=True)
class Mask:
    weights: Samples  # uint8 or uint16 [z, x], with full weight at the type's greatest value
    guessed_max: int | None = None  # the stored number taken for full weight, if that was not the type's


class MaskImage:
    """An image that holds one mask or several. `pixels` is uint8 or uint16 [z, x, c]."""

    def __init__(self, raster: Raster) -> None:
        self.raster, self.pixels = raster, _with_channels_apart(image_pixels(raster, raster.decode()))
        self.names = CHANNEL_NAMES[self.pixels.shape[2]]

    @cached_property
    def alpha(self) -> Samples | None:
        """None unless it varies."""
        return self.pixels[..., -1] if "a" in self.names and not is_constant(self.pixels[..., -1]) else None

    def mask(self, channel: str | None, stated_max: int | None = None) -> Mask:
        """One channel as it is, or with None, what a person who looks at the image sees of its paint."""
        colors = [self.pixels[..., index] for index in color_indices(self.names)]
        if channel is not None:
            plane = self.pixels[..., channel_index(self.names, channel, self.raster.path, "layers.channel")]
            # Channels share one scale: a faint channel of a splat map is a layer that is hardly used.
            scale_from = [plane, *colors]
            if len(colors) > 1 and self.alpha is not None:
                scale_from.append(self.alpha)
            return self._scaled(plane, stated_max or self._likely_max(scale_from), stated_max)
        if self.alpha is not None and _is_one_brush(colors, self.alpha):
            return self._scaled(self.alpha, stated_max or self._likely_max([self.alpha]), stated_max)
        full = stated_max or self._likely_max(colors)
        if not _is_grey(colors, full, self.raster.lossy):
            raise _colors_differ(self.raster.path, self.names)
        grey = self._scaled(colors[0], full, stated_max)
        if self.alpha is None or self._includes_alpha(colors[0], self.alpha):
            return grey
        return Mask(faded(grey.weights, self.opacity()), grey.guessed_max)

    def opacity(self) -> Samples:
        """The alpha [z, x], with opaque at its type's greatest value."""
        alpha = self.pixels[..., -1]
        return self._scaled(alpha, self._likely_max([alpha]), None).weights

    def _includes_alpha(self, grey: Samples, alpha: Samples) -> bool:
        """Whether the grey is faded already, or the alpha is just a copy of it."""
        if self.raster.premultiplied and all((grey[rows] <= alpha[rows]).all() for rows in bands(grey)):
            return True
        return int(grey.max()) > 1 and agree([grey, alpha], lossy=self.raster.lossy)

    def _likely_max(self, planes: list[Samples]) -> int:
        """1 or 255 if no number is greater, as in masks that scripts and GIS tools write; else the type's."""
        top = int(np.iinfo(self.pixels.dtype).max)
        if not holds_whole_numbers(self.raster):
            return top
        if self.raster.bias == 0 and 1 / top < self.raster.gain < 1:
            one = round(1 / self.raster.gain)  # by the file's own scale, such as 0.01 for per cent
            if all(plane.max() <= one for plane in planes):
                return one
        greatest = 0
        for rows in bands(planes[0]):
            greatest = max(greatest, *(int(plane[rows].max()) for plane in planes))
            if greatest >= min(top, 256) or (top == 255 and greatest > 1):
                return top
        return {0: top, 1: 1}.get(greatest, 255)

    def _scaled(self, plane: Samples, full: int, stated_max: int | None) -> Mask:
        if full == np.iinfo(plane.dtype).max:
            return Mask(plane)
        if full > 255:
            return Mask(quantize(plane, 65535 / full, 0.0, None))
        table = np.minimum((np.arange(65536) * 255 + full // 2) // full, 255).astype(np.uint8)
        return Mask(table[plane], None if stated_max else full)


def _with_channels_apart(pixels: Samples) -> Samples:
    """The same image in the same memory, with each row's channels one after another: far quicker to read."""
    height, width, channels = pixels.shape
    apart = pixels.reshape(height, channels, width).swapaxes(1, 2)
    for rows in bands(pixels, 1 << 16) if channels > 1 else ():
        apart[rows] = pixels[rows].copy()
    return apart


def faded(weights: Samples, alpha: Samples) -> Samples:
    """Weights times alpha, each on the scale of its own type."""
    opaque, product = int(np.iinfo(alpha.dtype).max), np.empty(weights.shape, weights.dtype)
    for rows in bands(weights):
        product[rows] = (weights[rows].astype(np.uint32) * alpha[rows] + opaque // 2) // opaque
    return product


def _is_grey(colors: list[Samples], full: int, lossy: bool) -> bool:
    if full == 1:  # a difference of one is then no rounding
        return all(np.array_equal(colors[0], other) for other in colors[1:])
    return agree(colors, lossy=lossy)


def _is_one_brush(colors: list[Samples], alpha: Samples) -> bool:
    """Whether only the alpha shows the strokes: the image has one colour, or they are black or one hue."""
    if all(map(is_constant, colors)):
        return True
    place = np.unravel_index(alpha.argmax(), alpha.shape)
    brush = [plane[place] for plane in colors]
    if len(set(brush)) == 1 and brush[0] > 0:
        return False
    for rows in bands(alpha):
        planes = [plane[rows] for plane in colors]
        is_brush = np.all([plane == value for plane, value in zip(planes, brush, strict=True)], axis=0)
        # Editors leave black or white under clear pixels. Other colours there are a splat map's weights.
        is_blank = np.all([alpha[rows] == 0, *(plane == planes[0] for plane in planes[1:])], axis=0)
        if not (is_brush | is_blank).all():
            return False
    return True


def _colors_differ(path: Path, names: tuple[str, ...]) -> CookError:
    choices = " or ".join(f'"{name}"' for name in names)
    message = f"The colour channels of {path.name} differ, so it is not clear which one is meant."
    fix = f'Set channel = {choices}, or mask_color = "#rrggbb" for a map of flat colours; or save it as grey.'
    return failure("channels-differ", message, fix, path, key="layers.channel")
