"""A project from its file, those that it extends, its preset and the command line's settings."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cooker.findings import CookError, Finding, failure
from cooker.project.schema import PRESETS, Project
from cooker.project.tables import convert, merged, salvage, suggestion
from cooker.project.toml_files import PATH_KEYS, Table, check_limits, read_toml
from cooker.sources.paths import locate

_MAX_DEPTH = 32
_ITEM_NOUNS = {"layers": "layer", "maps": "map", "washes": "wash"}
_NAMED_LISTS = ("layers", "maps")


def is_project_file(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def load_project(
    source: Path, settings: Mapping[str, Any], files: list[Path]
) -> tuple[Project, list[Finding]]:
    """A project less its faulty keys, and their errors. Each file is added to `files` before it is read.

    `source` is a project file or a bare heightmap, and `settings` are dotted keys and their values.
    Paths in the result lead from the current folder.
    """
    if is_project_file(source):
        table, folder = project_table(source, files), source.parent
    else:
        table, folder = {"heightmap": {"file": str(source)}}, Path()
    for key, value in settings.items():
        check_limits(value, "--set", depth=key.count("."))
        table = _with_setting(table, key.split("."), value, folder)
    preset = PRESETS.get(str(table.get("preset")), {})
    project, faults = salvage(merged(preset, table), Project, source)
    if project is None:
        raise CookError(*faults)
    if project.extends is not None:
        raise failure(
            "setting-conflict", "--set cannot change `extends`.", "Write it in the project file.", source
        )
    return project, faults


def for_bare_heightmap(finding: Finding) -> Finding:
    """With no project file, a fix that names a key must also say where to put it."""
    if finding.severity == "note" or finding.key is None:
        return finding
    return replace(finding, fix=f"{finding.fix} With no project file, that is --set {finding.key}=VALUE.")


def project_table(path: Path, files: list[Path], depth: int = 0) -> Table:
    """One file's table over those that it extends."""
    if depth > _MAX_DEPTH:
        raise failure(
            "setting-conflict", f"{path} extends itself, through its `extends`.", "Break the circle.", path
        )
    files.append(path)
    table: Table = _located(read_toml(path), "", path.parent)
    if not isinstance(table.get("extends"), str):
        return table
    base_path = Path(table.pop("extends"))
    base = project_table(base_path, files, depth + 1)
    convert(base, Project, base_path)  # so that a fault is blamed on the file that has it
    base.pop("name", None)
    for key in _NAMED_LISTS:
        if key in base and isinstance(table.get(key), list):
            table[key] = _merged_layers(base[key], table[key])
    return merged(base, table)


def _merged_layers(base: list[Table], own: list[Any]) -> list[Any]:
    """A layer or a map with an inherited name adds to that one; others follow."""
    layers, places = list(base), {layer["name"]: place for place, layer in enumerate(base)}
    for layer in own:
        name = layer.get("name") if isinstance(layer, dict) else None
        if isinstance(name, str) and name in places:
            place = places.pop(name)
            layers[place] = merged(layers[place], layer)
        else:
            layers.append(layer)
    return layers


def _located(value: Any, key: str, folder: Path) -> Any:
    """The value with every path in it joined to the folder of the file that states it."""
    if isinstance(value, dict):
        return {inner: _located(item, inner, folder) for inner, item in value.items()}
    if isinstance(value, list):
        return [_located(item, key, folder) for item in value]
    is_path = isinstance(value, str) and (
        key in PATH_KEYS or (key == "targets" and is_project_file(Path(value)))
    )
    return str(locate(folder, value)) if is_path else value


def _with_setting(table: Table, keys: list[str], value: Any, folder: Path) -> Table:
    layers = table.get(keys[0])
    if keys[0] in _ITEM_NOUNS and len(keys) > 2:
        layers = [one for one in layers if isinstance(one, dict)] if isinstance(layers, list) else []
        # A name may hold dots, and a rule or a wash has keys of its own.
        split = next((place for place in range(2, len(keys)) if keys[place] in ("rule", "washes")), -1)
        names, wanted = [str(one.get("name")) for one in layers], ".".join(keys[1:split])
        places = {**{str(place): place for place in range(len(names))}, **{n: p for p, n in enumerate(names)}}
        if wanted not in places:
            fix = suggestion(wanted, names) if names else "Add it to the project file."
            raise failure(
                "layer-unknown", f'--set names the {_ITEM_NOUNS[keys[0]]} "{wanted}", and there is none.', fix
            )
        layers[places[wanted]] = _with_setting(layers[places[wanted]], keys[split:], value, folder)
        return {**table, keys[0]: layers}
    for key in reversed(keys):
        value = {key: value}
    return merged(table, _located(value, "", folder))
