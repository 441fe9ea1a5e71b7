"""Stored texels as pixels that an image viewer shows."""

import numpy as np

from cooker.package.format import format_name
from cooker.package.image import Image
from cooker.package.kinds import Kind
from cooker.surface.blocks import decode_texture
from cooker.terrain.arrays import Bytes


def nearest(levels: range, wanted: int) -> int:
    return min(max(wanted, levels[0]), levels[-1])


def normal_picture(texels: Bytes) -> Bytes:
    """Two channels of unit vectors [..., 2 or more], with the third in blue: uint8 [..., 3]."""
    level = (texels[..., :2].astype(np.float32) - 128) / 127
    up = np.sqrt(np.maximum(0, 1 - level[..., 0] ** 2 - level[..., 1] ** 2))
    return np.dstack([texels[..., :2], (128.5 + 127 * up).astype(np.uint8)])


def picture(kind: Kind, image: Image) -> Bytes:
    """uint8 [h, w, 1, 3 or 4]. Every channel that means something keeps its place and its values."""
    texels = decode_texture(image.data, format_name(image.pixel_format), image.width, image.height)
    if kind.traits.color_space == "normal":
        return normal_picture(texels)
    if texels.shape[2] == 2:  # a PNG of two channels would be grey and alpha
        return np.pad(texels, [(0, 0), (0, 0), (0, 1)])
    is_opaque = kind.traits.color_space == "srgb" and kind != Kind.LAYER_COLOR_HEIGHT
    return texels[..., :3] if is_opaque else texels
