"""A starter project: what a heightmap and the images beside it suggest, as a commented TOML file."""

import copy
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from cooker.findings import Finding, note, warning
from cooker.limits import MAX_SLOTS
from cooker.project.image_roles import FolderImages, sort_images
from cooker.project.starter_land import Land, rounded
from cooker.project.starter_layers import suggest_layers, suggest_ruled_layers
from cooker.project.starter_rules import natural_height_factor
from cooker.project.toml_files import PATH_KEYS, Table
from cooker.sources.heights.diagnosis import diagnose
from cooker.sources.heights.heightmap import load_heightmap, read_header
from cooker.sources.paths import is_pattern
from cooker.sources.settings import HeightmapSettings
from cooker.terrain.arrays import Heights
from cooker.terrain.layout import Space
from cooker.terrain.maps import default_texels
from cooker.terrain.sizes import default_layout, desktop_lod_distance

_SUN = {
    "sun_azimuth": 245.0,
    "sun_elevation": 22.0,
}  # across the previewer's first view, which brings out relief
_MOST_LIT_VERTICES = 2049**2  # baking would make the first cook of a larger terrain slow
_MOST_SHARP_VERTICES = 1025**2  # a larger terrain would pay with too many draw calls
_SHARP_FAR_CELLS = 720  # about a desktop's default, and twice a phone's
_COMMENTS = {
    "far_distance": "metres to which the layers' textures show; less takes fewer draw calls",
    "color_map_size": "texels a section side of the far colour, which also carries the washes",
    "sun_azimuth": "degrees clockwise from north; shadows and occlusion are baked",
    "cell_size": "metres between vertices; or world_size",
    "world_size": "metres across the heightmap",
    "height_range": "metres at value 0 and at 65535",
    "fit": "exact | pad | crop | resample",
    "holes": "white is a hole",
    "mask_blend": "weight: masks are shares | alpha: each is painted over those before",
    "overflow": "drop layers where a platform cannot draw them all",
    "max_layers": "a component; one with over four takes a pass for each four",
    "mask_color": "the layer lies where the mask has this colour",
    "normal_axes": "opengl: green is up | directx: green is down",
    "lod_distance": "a desktop can draw fine ground this many times as far as a phone",
    "devices": "keeps distant ground sharp; 720 takes fewer draw calls",
    "rule.slope": "degrees",
    "rule.altitude": "metres",
    "rule.curvature": "metres above the ground around; hollows are negative",
    "detile": "hides the repeats",
    "projection": "triplanar keeps cliffs from stretching",
    "multiply": "its red, green and blue, in linear light",
    "texture_size": "a second copy of these images, so it is kept small",
    "uv_scale": "repeats a metre",
    "tint": 'a stand-in; give it texture = "…"',
}


@dataclass
class Starter:
    table: Table  # paths lead from the current folder
    findings: list[Finding]
    spare_images: list[Path] = field(default_factory=list)


def suggest_project(path: Path, settings: HeightmapSettings, given: Table) -> Starter:
    """`given` holds the [heightmap] keys that the user stated, which `settings` has too."""
    header, heightmap = read_header(path, settings), load_heightmap(path, settings)
    own: Table = {"file": str(path), **heightmap.guesses, **given}
    if "world_size" in own:
        own.pop("cell_size", None)
    else:
        own.setdefault("cell_size", list(header.cell_size) if header.cell_size else 1.0)
    across = np.ravel(own.get("cell_size") or np.ravel(own["world_size"])[0] / (header.size[0] - 1))
    findings = [*header.findings, *heightmap.findings, *diagnose(heightmap, (across[0], across[-1]), path)]
    space = Space((float(across[0]), float(across[-1])), heightmap.height_scale, heightmap.height_offset)
    steep = next((one for one in findings if one.code == "steep-default-scale"), None)
    if steep and "height_range" in own:
        factor = natural_height_factor(Land(heightmap.values, space))
        low, high = (float(f"{factor * end:.3g}") for end in own["height_range"])
        settings = msgspec.structs.replace(settings, height_range=(low, high))
        lowered = suggest_project(path, settings, given | {"height_range": [low, high]})
        message = (
            f"{steep.message} So height_range is a guess that gives natural slopes: {low:g} to {high:g} m."
        )
        lowered.findings.insert(0, warning(steep.code, message, steep.fix, path, key=steep.key))
        return lowered
    layout = default_layout(header.size, settings.fit or "pad")
    own.setdefault("fit", "exact" if layout.size == header.size else "pad")
    name = re.sub(r"[_\- ]*[a-z]?\{[xy]\}", "", path.stem) or "terrain"
    grid = {"section_quads": layout.grid.section_quads, "sections": layout.grid.sections}
    starter = Starter(
        {"name": name, "heightmap": own, "layout": grid, "material": {"mask_blend": "weight"}}, findings
    )
    if (lod_distance := desktop_lod_distance(layout.grid, header.size, settings.fit or "pad")) > 1:
        starter.table["platforms"] = {"pc": {"lod_distance": lod_distance}}
    found = sort_images(home_folder(path), path, set(header.files), header.size)
    _add_images(starter, found, heightmap.values, space)
    return starter


def make_room_for_layers(starter: Starter, findings: Iterable[Finding]) -> bool:
    """Answer a validation's overflows with more passes, or if no number would do, with `reduce`.

    Returns whether the project changed.
    """
    table, before = starter.table, copy.deepcopy(starter.table)
    for finding in (one for one in findings if one.code == "layer-overflow"):
        keys = table.setdefault("platforms", {}).setdefault(finding.platform, {})
        keys["max_layers"] = min(len(table["layers"]), MAX_SLOTS)
        if finding.key != f"platforms.{finding.platform}.max_layers":
            table["material"]["overflow"] = "reduce"
    return table != before


def home_folder(heightmap: Path) -> Path:
    """The folder that a heightmap, or a whole set of tiles, lies in."""
    return next(parent for parent in heightmap.parents if not is_pattern(parent))


def _add_images(starter: Starter, found: FolderImages, heights: Heights, space: Space) -> None:
    table, size = starter.table, (heights.shape[1], heights.shape[0])
    for role, section in (("holes", "heightmap"), ("color_map", "material")):
        for path in found[role][:1]:
            table[section][role] = str(path)
    layers, table["material"]["mask_blend"] = suggest_layers(found, size, starter.findings)
    listed = ", ".join(
        f"{one['name']} ({'masked' if 'mask' in one else 'the bottom layer'})" for one in layers
    )
    message = f"Made layers from the names of the images: {listed}."
    if not layers and not found["color_map"]:
        layers = suggest_ruled_layers(found, Land(heights, space), starter.findings)
        listed = ", ".join(one["name"] for one in layers)
        message = f"Found no masks, so made layers with rules that suit the relief: {listed}."
        if heights.size <= _MOST_LIT_VERTICES:
            table["lighting"] = dict(_SUN)
            for phone in ("android", "ios"):
                table.setdefault("platforms", {})[phone] = {"devices": {"high": {"screen_height": 1440}}}
        if heights.size <= _MOST_SHARP_VERTICES and any("texture" in layer for layer in layers):
            table["material"]["far_distance"] = rounded(_SHARP_FAR_CELLS * max(space.cell_size))
            table["material"]["color_map_size"] = 2 * default_texels(table["layout"]["section_quads"])
    values = (value for keys in (table["heightmap"], table["material"], *layers) for value in keys.values())
    used = {str(value.get("file") if isinstance(value, dict) else value) for value in values}
    starter.spare_images = sorted(path for paths in found.values() for path in paths if str(path) not in used)
    if layers:
        table["layers"] = layers
        starter.findings.append(note("guess", message))


def project_text(starter: Starter, folder: Path) -> str:
    """The project as it is saved in `folder`."""

    def relative(path: str | Path) -> str:
        here, there = folder.resolve(), Path(path).parent.resolve() / Path(path).name
        return (Path(os.path.relpath(there, here)) if there.drive == here.drive else there).as_posix()

    def inline(value: Any, key: str = "") -> str:
        if key in PATH_KEYS and isinstance(value, str):
            value = relative(value)
        if isinstance(value, dict):
            return f"{{ {', '.join(f'{name} = {inline(inner, name)}' for name, inner in value.items())} }}"
        if isinstance(value, str):
            return json.dumps(value, ensure_ascii=False)
        return "nan" if value != value else json.dumps(value).replace("Infinity", "inf")

    def entry(key: str, value: Any) -> str:
        if key == "rule":
            return "\n".join(entry(f"rule.{name}", inner) for name, inner in value.items())
        if key == "washes":
            rows = [f"  {inline(wash)}," for wash in value]
            return "\n".join(["washes = [  # each multiplies its colour where a rule says", *rows, "]"])
        return f"{key} = {inline(value, key)}" + (f"  # {_COMMENTS[key]}" if key in _COMMENTS else "")

    table = starter.table
    lines = [
        "# Paths are relative to this file. Each guess is written out, "
        "so that no later edit shifts the terrain."
    ]
    lines.append(entry("name", table["name"]))
    sections = [(f"[{name}]", table[name]) for name in ("heightmap", "layout", "material")]
    sections += [(f"[platforms.{name}]", keys) for name, keys in table.get("platforms", {}).items()]
    for title, keys in (*sections, *(("[[layers]]", layer) for layer in table.get("layers", ()))):
        lines += ["", title, *(entry(key, value) for key, value in keys.items())]
    if starter.spare_images:
        lines += ["", "# Images that it does not use:"]
        lines += [f"#   {json.dumps(relative(path))}" for path in starter.spare_images]
    lighting = ["[lighting]", *(entry(key, value) for key, value in table.get("lighting", _SUN).items())]
    if "lighting" not in table:
        lighting = [f"# {line}" for line in lighting]
    return "\n".join([*lines, "", *lighting, ""])
