"""Stored texels as pixels that an image viewer shows."""

import numpy as np

from cooker.package.contents import Contents, format_name
from cooker.package.format import FINEST_LEVEL_FIELDS, TEXEL_FIELDS, Kind
from cooker.package.reader import Image
from cooker.surface.blocks import decode_texture
from cooker.terrain.arrays import Bytes
from cooker.terrain.maps import last_section_mip


def seamless_mips(package: Contents, kind: Kind) -> range:
    """A surface map's stored mips down to 2 texels a section: those whose borders meet."""
    first = int(package.terrain[FINEST_LEVEL_FIELDS[kind]])
    return range(first, last_section_mip(int(package.terrain[TEXEL_FIELDS[kind]])) + 1)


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
    if kind in (Kind.NORMALS, Kind.LAYER_NORMAL):
        return normal_picture(texels)
    if kind == Kind.LIGHT:  # a PNG of two channels would be grey and alpha
        return np.pad(texels, [(0, 0), (0, 0), (0, 1)])
    return texels[..., :3] if kind in (Kind.FAR_COLOR, Kind.LAYER_COLOR, Kind.COLOR_ATLAS) else texels
