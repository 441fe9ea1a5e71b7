"""The package's header, its directory and the formats of its chunks, as docs/format.md gives them."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag

import numpy as np

MAGIC = b"\x89TERRAIN"
VERSION = 2
WHOLE_TERRAIN = 0xFFFFFFFF  # the component number of a chunk that belongs to none
NO_COLLISION = 255  # as the terrain's collision_lod


class Format(IntEnum):
    RECORDS = 0
    R8 = 1
    RG8 = 2
    RGBA8 = 3
    HEIGHT_NORMAL = 4
    HEIGHT_PAIR = 5
    UINT16 = 6
    UINT32 = 7
    FLOAT32 = 8
    PHYSX_SAMPLE = 9
    BC1 = 16
    BC5 = 17
    BC7 = 18
    ETC1 = 19
    ETC2_RGB = 20
    ETC2_RGBA = 21
    ASTC_4X4 = 22
    ASTC_6X6 = 23
    ASTC_8X8 = 24


class Filter(IntEnum):
    PLAIN = 0
    ZSTD = 1
    PREDICTED = 2  # and then zstd
    DEFLATE = 3
    PREDICTED_DEFLATE = 4

    @property
    def is_predicted(self) -> bool:
        return self in (Filter.PREDICTED, Filter.PREDICTED_DEFLATE)

    @property
    def is_deflate(self) -> bool:
        return self in (Filter.DEFLATE, Filter.PREDICTED_DEFLATE)


class Feature(IntFlag):
    """What full shading does with a layer: the bits of its `features`."""

    HEIGHT = 1
    NORMAL = 2
    ROUGHNESS = 4
    OCCLUSION = 8
    TRIPLANAR = 16
    DETILE = 32
    SURFACE = NORMAL | ROUGHNESS | OCCLUSION  # any of these gives it a `layer_surface`

    def words(self) -> list[str]:
        """As docs/format.md and reports have them."""
        return [str(one.name).lower() for one in self]


class Geometry(IntEnum):
    TEXTURES = 0
    BUFFERS = 1


@dataclass(frozen=True)
class Block:
    """`size_bytes` for each `side`×`side` elements. `lanes` are the integers in a one-element block."""

    side: int
    size_bytes: int
    lanes: tuple[str, ...] = ()

    def image_bytes(self, width: int, height: int) -> int:
        return -(-width // self.side) * -(-height // self.side) * self.size_bytes


BLOCKS = {
    Format.R8: Block(1, 1, ("u1",)),
    Format.RG8: Block(1, 2, ("u1", "u1")),
    Format.RGBA8: Block(1, 4, ("u1", "u1", "u1", "u1")),
    Format.HEIGHT_NORMAL: Block(1, 4, (">u2", "u1", "u1")),
    Format.HEIGHT_PAIR: Block(1, 4, ("<u2", "<u2")),
    Format.UINT16: Block(1, 2, ("<u2",)),
    Format.UINT32: Block(1, 4, ("<u4",)),
    Format.FLOAT32: Block(1, 4, ("<u4",)),
    Format.PHYSX_SAMPLE: Block(1, 4, ("<u2", "u1", "u1")),
    Format.BC1: Block(4, 8),
    Format.BC5: Block(4, 16),
    Format.BC7: Block(4, 16),
    Format.ETC1: Block(4, 8),
    Format.ETC2_RGB: Block(4, 8),
    Format.ETC2_RGBA: Block(4, 16),
    Format.ASTC_4X4: Block(4, 16),
    Format.ASTC_6X6: Block(6, 16),
    Format.ASTC_8X8: Block(8, 16),
}

HEADER = np.dtype(
    [
        ("magic", "S8"),
        ("version", "<u4"),
        ("record_count", "<u4"),
        ("file_bytes", "<u8"),
        ("manifest_bytes", "<u4"),
        ("manifest_crc", "<u4"),
        ("table_crc", "<u4"),
        ("header_crc", "<u4"),
    ]
)

RECORD = np.dtype(
    [
        ("kind", "u1"),
        ("format", "u1"),
        ("filter", "u1"),
        ("srgb", "u1"),
        ("component", "<u4"),
        ("index", "<u2"),
        ("first_lod", "u1"),
        ("lod_count", "u1"),
        ("width", "<u4"),
        ("height", "<u4"),
        ("crc", "<u4"),
        ("offset", "<u8"),
        ("stored_bytes", "<u4"),
        ("decoded_bytes", "<u4"),
    ]
)

PHYSX_SAMPLE = np.dtype([("height", "<i2"), ("material0", "u1"), ("material1", "u1")])


def format_name(number: int) -> str:
    return Format(number).name.lower()
