"""The package format's tables as format.js, which the modules of cooker/runtime/web import."""

import json
import re
from typing import Any

import numpy as np

from cooker import limits
from cooker.package.format import (
    BLOCKS,
    HEADER,
    MAGIC,
    RECORD,
    VERSION,
    WHOLE_TERRAIN,
    Block,
    Feature,
    Filter,
    Format,
    format_name,
)
from cooker.package.kinds import TABLES, Kind, kind_name
from cooker.package.parts import PART_HEADER_BYTES
from cooker.terrain.layout import SECTION_COUNTS, SECTION_QUADS

_TRAITS = ("owner", "use", "levels", "bias", "color_space", "index", "texels", "formats", "materials")
_LIMITS = {
    "side": limits.MAX_SIDE,
    "components": limits.MAX_COMPONENTS,
    "rings": limits.MAX_RINGS,
    "groupSections": limits.MAX_GROUP_SECTIONS,
    "layers": limits.MAX_LAYERS,
    "textureSide": limits.MAX_TEXTURE_SIDE,
    "rowBytes": limits.MAX_ROW_BYTES,
    "sectionQuads": list(SECTION_QUADS),
    "sectionCounts": list(SECTION_COUNTS),
}


def format_module() -> bytes:
    """`Kind.farColor` is a number. `TRAITS` and `ROWS` are by kind, and `BLOCKS` by format."""
    exports = {
        "MAGIC": list(MAGIC),
        "VERSION": VERSION,
        "PART_HEADER_BYTES": PART_HEADER_BYTES,
        "LIMITS": _LIMITS,
        "WHOLE_TERRAIN": WHOLE_TERRAIN,
        "HEADER": _layout(HEADER),
        "HEADER_BYTES": HEADER.itemsize,
        "RECORD": _layout(RECORD),
        "RECORD_BYTES": RECORD.itemsize,
        "Kind": {_camel_case(kind.name): kind for kind in Kind},
        "Filter": {_camel_case(one.name): one for one in Filter},
        "Format": {format_name(one): one for one in Format},
        "Feature": {name.lower(): feature.value for name, feature in Feature.__members__.items()},
        "TRAITS": {int(kind): _traits(kind) for kind in Kind},
        "ROWS": {int(kind): _layout(kind.row_type) for kind in TABLES},
        "BLOCKS": {int(number): _block(number, block) for number, block in BLOCKS.items()},
    }
    return "".join(
        f"export const {name} = {json.dumps(value)};\n" for name, value in exports.items()
    ).encode()


def _camel_case(name: str) -> str:
    return re.sub("_(.)", lambda start: start[1].upper(), name.lower())


def _traits(kind: Kind) -> dict[str, object]:
    row = {} if kind.traits.row is None else {"leastRowBytes": kind.traits.row.least_bytes}
    return {"name": kind_name(kind), **{field: getattr(kind.traits, field) for field in _TRAITS}, **row}


def _block(number: Format, block: Block) -> dict[str, object]:
    lanes = [{"bytes": np.dtype(lane).itemsize, "isBigEndian": lane.startswith(">")} for lane in block.lanes]
    return {"name": format_name(number), "side": block.side, "bytes": block.size_bytes, "lanes": lanes}


def _layout(row: np.dtype[Any]) -> dict[str, dict[str, str | int]]:
    """For each field: its type, offset and bytes, and for a list its count."""
    return {
        name: {
            "type": "text" if field.base.kind == "S" else field.base.str[1:],
            "offset": offset,
            "bytes": field.base.itemsize,
            "count": field.shape[0] if field.shape else 0,
        }
        for name, (field, offset, *_) in (row.fields or {}).items()
    }
