"""The files of the Godot add-on: its scripts as they are, and those made from the format and the shaders."""

import json
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np

from cooker.package import format as package_format
from cooker.package.kinds import TABLES, Kind, Material
from cooker.package.parts import PART_MAGIC
from cooker.runtime.files import package_files, shader_part

FOLDER = "addons/cooker_terrain"
_SHARED_PARTS = ("interface", "vertex", "set_varyings", "ground", "response")
_TYPES = {"S": "text", "f": "float", "u": "unsigned"}


def godot_files() -> dict[str, bytes]:
    """By their paths in the game's project."""
    files = package_files("cooker.runtime", "godot", (".gd", ".gdshader", ".gdshaderinc", ".tscn"))
    files |= {f"shared_{part}.gdshaderinc": shader_part(f"{part}.glsl") for part in _SHARED_PARTS}
    files["format.gd"] = _format_script().encode()
    return {f"{FOLDER}/{name}": data for name, data in sorted(files.items())}


def new_project(folder: Path) -> dict[str, bytes]:
    """A project file that plays the add-on's walking scene; none if the folder is, or lies in, a project."""
    if any((one / "project.godot").exists() for one in [folder.resolve(), *folder.resolve().parents]):
        return {}
    return {"project.godot": package_files("cooker.runtime", "godot", (".godot",))["new_project.godot"]}


def _format_script() -> str:
    enums = {
        "Kind": _numbers(Kind),
        "Encoding": _numbers(package_format.Format),
        "Filter": _numbers(package_format.Filter),
        "Feature": _numbers(package_format.Feature),
        "Geometry": _numbers(package_format.Geometry),
        "MaterialMode": _numbers(Material),
        "RecordAt": _offsets(package_format.RECORD),
        "SectionAt": _offsets(Kind.SECTIONS.row_type),
    }
    constants = {
        "MAGIC": list(package_format.MAGIC),
        "PART_MAGIC": list(PART_MAGIC),
        "VERSION": package_format.VERSION,
        "WHOLE_TERRAIN": package_format.WHOLE_TERRAIN,
        "HEADER_BYTES": package_format.HEADER.itemsize,
        "RECORD_BYTES": package_format.RECORD.itemsize,
        "HEADER": {name: one for name, one in _layout(package_format.HEADER).items() if name != "magic"},
    }
    by_number: dict[str, dict[Any, Any]] = {
        "ROWS": {kind: _layout(kind.row_type) for kind in TABLES},
        "LEAST_ROW_BYTES": {kind: kind.traits.row.least_bytes for kind in Kind if kind.traits.row},
        "BIAS_FIELDS": {kind: kind.traits.bias for kind in Kind if kind.traits.bias},
        "TEXEL_FIELDS": {kind: kind.traits.texels for kind in Kind if kind.traits.texels},
        "BLOCKS": {number: [one.side, one.size_bytes] for number, one in package_format.BLOCKS.items()},
    }
    lines = [
        "@tool",
        "extends RefCounted",
        "## The package format's numbers, from the cooker's own tables. Tables are by kind, save for BLOCKS.",
        "## A layout has each field's type, offset, size and count. A block has its side and its bytes.",
        "",
    ]
    for name, members in enums.items():
        lines += [f"enum {name} {{", *(f"\t{key} = {value}," for key, value in members.items()), "}"]
    lines += [f"const {name} := {json.dumps(value)}" for name, value in constants.items()]
    for name, table in by_number.items():
        lines += [
            f"const {name} := {{",
            *(f"\t{key:d}: {json.dumps(row)}," for key, row in table.items()),
            "}",
        ]
    return "\n".join(lines) + "\n"


def _numbers(members: type[Enum]) -> dict[str, int]:
    return {name: member.value for name, member in members.__members__.items()}


def _layout(row: np.dtype[Any]) -> dict[str, tuple[str, int, int, int]]:
    return {
        name: (_TYPES[field.base.kind], offset, field.base.itemsize, field.itemsize // field.base.itemsize)
        for name, (field, offset, *_) in (row.fields or {}).items()
    }


def _offsets(row: np.dtype[Any]) -> dict[str, int]:
    return {name.upper(): offset for name, (_, offset, _, _) in _layout(row).items()}
