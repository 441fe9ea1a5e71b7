"""The package's bytes, as docs/format.md gives them."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

MAGIC = b"\x89TERRAIN"
VERSION = 1
WHOLE_TERRAIN = 0xFFFFFFFF  # the component number of a chunk that belongs to none
NONE = 255
NAME_BYTES = 64
MAX_SLOTS = 16
MAX_TEXTURE_SIDE = 16_384


class Kind(IntEnum):
    TERRAIN = 1
    LODS = 2
    DEVICES = 3
    COMPONENTS = 4
    CORNERS = 5
    SECTIONS = 6
    LAYERS = 7
    PHYSICAL_MATERIALS = 8
    TILES = 9
    SPLATS = 10
    ATLASES = 11
    GRID = 16
    GRID_LODS = 17
    INDICES = 18
    HEIGHT_TEXTURE = 19
    VERTICES = 20
    NORMALS = 21
    WEIGHTS = 22
    LIGHT = 23
    FAR_COLOR = 24
    COLLISION = 25
    SHADE = 26
    LAYER_COLOR = 32
    LAYER_NORMAL = 33
    MONOCHROME = 34
    COLOR_ATLAS = 35
    ALPHA_ATLAS = 36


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
    PREDICTED = 2


class Geometry(IntEnum):
    TEXTURES = 0
    BUFFERS = 1


class Material(IntEnum):
    NONE = 0
    WEIGHTS = 1
    MONOCHROME = 2
    SPLATS = 3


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

_NAME = ("name", f"S{NAME_BYTES}")
_FIRST_MIPS = [("normal_mip", "u1"), ("paint_mip", "u1"), ("light_mip", "u1"), ("color_mip", "u1")]

TABLES = {
    Kind.TERRAIN: np.dtype(
        [
            ("cell_size", "<f8", 2),
            ("height_scale", "<f8"),
            ("height_offset", "<f8"),
            ("origin", "<f8", 2),
            ("far_distance", "<f4"),
            ("sun_direction", "<f4", 3),
            ("shade_softness", "<f4"),
            ("components", "<u4", 2),
            ("source_size", "<u4", 2),
            ("section_quads", "<u2"),
            ("sections", "<u2"),
            ("normal_texels", "<u2"),
            ("paint_texels", "<u2"),
            ("light_texels", "<u2"),
            ("color_texels", "<u2"),
            ("shade_cells", "<u2"),
            ("lod_count", "u1"),
            ("first_lod", "u1"),
            ("geometry", "u1"),
            ("material", "u1"),
            ("index_bytes", "u1"),
            ("collision_lod", "u1"),
            *_FIRST_MIPS,
            ("reserved", "<u4"),
        ]
    ),
    Kind.LODS: np.dtype(
        [
            ("section_quads", "<u4"),
            ("first_vertex", "<u4"),
            ("vertex_count", "<u4"),
            ("index_count", "<u4"),
            ("morph_start", "<f4"),
            ("morph_end", "<f4"),
            ("max_error", "<f4"),
            ("collision_gap", "<f4"),
        ]
    ),
    Kind.DEVICES: np.dtype(
        [_NAME, ("lod_bias", "u1"), ("first_lod", "u1"), *_FIRST_MIPS, ("reserved", "<u2")]
    ),
    Kind.COMPONENTS: np.dtype(
        [
            ("layer_mask", "<u8"),
            ("slots", "u1", MAX_SLOTS),
            ("far_index_count", "<u4"),
            ("palette", "<u2"),
            ("has_holes", "u1"),
            ("weight_textures", "u1"),
        ]
    ),
    Kind.CORNERS: np.dtype([("height", "<u2")]),
    Kind.SECTIONS: np.dtype([("low", "<u2"), ("high", "<u2"), ("error", "<f4"), ("index_count", "<u4")]),
    Kind.LAYERS: np.dtype(
        [
            _NAME,
            ("uv_scale", "<f4"),
            ("tint", "<f4", 3),
            ("rectangle", "<f4", 4),
            ("page", "<u2"),
            ("physical_material", "u1"),
            ("has_normal", "u1"),
        ]
    ),
    Kind.PHYSICAL_MATERIALS: np.dtype([_NAME]),
    Kind.TILES: np.dtype([("first_splat", "<u4"), ("splat_count", "<u2"), ("base_layer", "<u2")]),
    Kind.SPLATS: np.dtype([("rectangle", "<f4", 4), ("layer", "<u2"), ("page", "<u2"), ("cell", "<u4")]),
    Kind.ATLASES: np.dtype(
        [
            ("kind", "u1"),
            ("last_clean_mip", "u1"),
            ("page", "<u2"),
            ("cell_texels", "<u2"),
            ("gutter_texels", "<u2"),
            ("columns", "<u2"),
            ("rows", "<u2"),
            ("cells_used", "<u4"),
        ]
    ),
}

# The field of the terrain's and of a device's record that says which level of a kind is the finest loaded.
FINEST_LEVEL_FIELDS = {
    Kind.SECTIONS: "first_lod",
    Kind.GRID: "first_lod",
    Kind.GRID_LODS: "first_lod",
    Kind.INDICES: "first_lod",
    Kind.HEIGHT_TEXTURE: "first_lod",
    Kind.VERTICES: "first_lod",
    Kind.NORMALS: "normal_mip",
    Kind.WEIGHTS: "paint_mip",
    Kind.ALPHA_ATLAS: "paint_mip",
    Kind.LIGHT: "light_mip",
    Kind.FAR_COLOR: "color_mip",
}

# The field of the terrain's record that gives a surface map's texels a section side at mip 0.
TEXEL_FIELDS = {
    Kind.NORMALS: "normal_texels",
    Kind.WEIGHTS: "paint_texels",
    Kind.LIGHT: "light_texels",
    Kind.FAR_COLOR: "color_texels",
}
