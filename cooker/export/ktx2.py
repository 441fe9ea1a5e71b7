"""KTX 2.0 files around stored texture bytes, after the Khronos KTX and Data Format specifications."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from cooker import __version__
from cooker.export.documents import GENERATOR
from cooker.package.format import BLOCKS, Format
from cooker.package.image import Image

_IDENTIFIER = b"\xabKTX 20\xbb\r\n\x1a\n"
_HEADER = struct.Struct("<12s9I4I2Q")
_LEVEL = struct.Struct("<3Q")

# Colour models, channels and qualifiers of the data format descriptor.
_RGBSDA, _BC1A, _BC5, _BC7, _ETC2, _ASTC = 1, 128, 132, 134, 161, 162
_RED, _GREEN, _BLUE, _ALPHA = 0, 1, 2, 15
_BLOCK_COLOR, _ETC2_COLOR = 0, 2
_LINEAR_SAMPLE = 0x10
_PRIMARIES_UNSPECIFIED, _PRIMARIES_BT709 = 0, 1
_TRANSFER_LINEAR, _TRANSFER_SRGB = 1, 2


@dataclass(frozen=True)
class _Description:
    unorm: int  # VkFormat
    srgb: int | None  # likewise, where the format holds colour
    model: int
    channels: tuple[int, ...]  # in the order of their bits, which they share equally


_RGBA8 = _Description(37, 43, _RGBSDA, (_RED, _GREEN, _BLUE, _ALPHA))
_ETC2_RGB = _Description(147, 148, _ETC2, (_ETC2_COLOR,))
_DESCRIPTIONS = {
    Format.R8: _Description(9, None, _RGBSDA, (_RED,)),
    Format.RG8: _Description(16, None, _RGBSDA, (_RED, _GREEN)),
    Format.RGBA8: _RGBA8,
    Format.HEIGHT_NORMAL: _RGBA8,
    Format.BC1: _Description(131, 132, _BC1A, (_BLOCK_COLOR,)),
    Format.BC5: _Description(141, None, _BC5, (_RED, _GREEN)),
    Format.BC7: _Description(145, 146, _BC7, (_BLOCK_COLOR,)),
    Format.ETC1: _ETC2_RGB,  # Vulkan has no ETC1, and every ETC1 block is the same ETC2 block
    Format.ETC2_RGB: _ETC2_RGB,
    Format.ETC2_RGBA: _Description(151, 152, _ETC2, (_ALPHA, _ETC2_COLOR)),
    Format.ASTC_4X4: _Description(157, 158, _ASTC, (_BLOCK_COLOR,)),
    Format.ASTC_6X6: _Description(165, 166, _ASTC, (_BLOCK_COLOR,)),
    Format.ASTC_8X8: _Description(171, 172, _ASTC, (_BLOCK_COLOR,)),
}


def is_mip_chain(levels: Sequence[Image]) -> bool:
    """Whether levels, finest first, have the sizes that one KTX2 file gives them."""
    width, height = levels[0].width, levels[0].height
    sizes = [(max(1, width >> k), max(1, height >> k)) for k in range(max(width, height).bit_length())]
    return [(level.width, level.height) for level in levels] == sizes[: len(levels)]


def encode_ktx2(levels: Sequence[Image]) -> bytes:
    """A 2D texture of a mip chain, finest first, with each level's bytes unchanged."""
    base = levels[0]
    description = _DESCRIPTIONS[base.pixel_format]
    vk_format = (base.srgb and description.srgb) or description.unorm
    descriptor = _descriptor(base.pixel_format, srgb=vk_format == description.srgb)
    metadata = _metadata({"KTXorientation": "rd", "KTXwriter": f"{GENERATOR} {__version__}"})
    descriptor_offset = _HEADER.size + _LEVEL.size * len(levels)
    metadata_offset = descriptor_offset + len(descriptor)

    alignment = math.lcm(BLOCKS[base.pixel_format].size_bytes, 4)
    offset = metadata_offset + len(metadata)
    index: list[bytes] = []
    images: list[bytes] = []
    for level in reversed(levels):  # images lie smallest first, and their index largest first
        padding = -offset % alignment
        index.insert(0, _LEVEL.pack(offset + padding, len(level.data), len(level.data)))
        images += [bytes(padding), level.data]
        offset += padding + len(level.data)

    header = _HEADER.pack(
        _IDENTIFIER,
        *(vk_format, 1),  # bytes a data type
        *(base.width, base.height, 0),  # no depth
        *(0, 1, len(levels), 0),  # no array, one face, no supercompression
        *(descriptor_offset, len(descriptor), metadata_offset, len(metadata), 0, 0),
    )
    return b"".join([header, *index, descriptor, metadata, *images])


def _descriptor(pixel_format: Format, *, srgb: bool) -> bytes:
    """The data format descriptor: its total size, and one basic block of version 2."""
    description, block = _DESCRIPTIONS[pixel_format], BLOCKS[pixel_format]
    bits = 8 * block.size_bytes // len(description.channels)
    upper = 255 if block.side == 1 else 0xFFFFFFFF
    samples = b""
    for place, channel in enumerate(description.channels):
        qualifiers = _LINEAR_SAMPLE if srgb and channel == _ALPHA else 0
        samples += struct.pack("<HBB4xII", place * bits, bits - 1, channel | qualifiers, 0, upper)
    size = 24 + len(samples)
    color = (_PRIMARIES_BT709, _TRANSFER_SRGB) if srgb else (_PRIMARIES_UNSPECIFIED, _TRANSFER_LINEAR)
    shape = block.side - 1, block.side - 1, block.size_bytes
    return struct.pack("<I4xHHBBBxBB2xB7x", 4 + size, 2, size, description.model, *color, *shape) + samples


def _metadata(values: dict[str, str]) -> bytes:
    pairs = [f"{key}\0{value}\0".encode() for key, value in sorted(values.items())]
    return b"".join(struct.pack("<I", len(pair)) + pair + bytes(-len(pair) % 4) for pair in pairs)
