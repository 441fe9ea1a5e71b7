"""The files that a run reads, and the folders in which a new file would join them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cooker.findings import Finding
from cooker.outputs import is_same_file
from cooker.project.discovery import visible_folders
from cooker.project.plan import Plan
from cooker.sources.paths import fixed_folder, is_pattern
from cooker.sources.settings import RAW_TYPES

# Heightmaps of these types seldom come from a GIS, and the others often have sidecars.
_ARTISTS_TYPES = {".png", ".jpg", ".jpeg", ".webp", ".tga", ".bmp", ".dds", ".exr", ".pgm"}


def input_files(named: Iterable[Path], findings: Iterable[Finding] = ()) -> list[Path]:
    """Those of the `named` that exist, each once. A skipped file counts: an edit can make it a level."""
    skipped = (Path(one.file) for one in findings if one.code == "skipped" and one.file)
    files = dict.fromkeys([*named, *skipped])
    return list(dict.fromkeys(_shortest(file) for file in files if os.path.isfile(file)))  # noqa: PTH113


def _shortest(path: Path) -> Path:
    """Ninja and CMake cancel a folder against a following "..", which goes astray if that is a link."""
    if ".." not in path.parts:
        return path
    short = Path(os.path.normpath(path))
    return short if is_same_file(short, path) else path.resolve()


def level_folders(arguments: Sequence[Path], output: Path) -> list[Path]:
    """Those that were searched for projects, less an output folder that lies among them."""
    folders = []
    for argument in filter(os.path.isdir, arguments):
        left_out = None if argument.resolve().is_relative_to(output.resolve()) else output.resolve()
        for folder, _ in visible_folders(argument, []):
            if left_out is None or not folder.resolve().is_relative_to(left_out):
                folders.append(_shortest(folder))
    return folders


def tile_folders(plan: Plan) -> Iterator[Path]:
    """Each folder on the way from a pattern's fixed part to its tiles."""
    for source, files in plan.files.items():
        if is_pattern(pattern := Path(source)):
            depth = len(pattern.relative_to(fixed_folder(pattern)).parts)
            yield from map(_shortest, dict.fromkeys(one for file in files for one in file.parents[:depth]))


def sidecar_folders(plan: Plan) -> list[Path]:
    """Those of the sources, if the terrain looks to come from a GIS.

    Naming a folder runs the rule again for any file that is saved there, which other terrains are spared.
    """
    heightmap = plan.project.heightmap.file
    has_sidecars = any(len({file.suffix.lower() for file in files}) > 1 for files in plan.files.values())
    is_artists = heightmap is None or Path(heightmap).suffix.lower() in {*_ARTISTS_TYPES, *RAW_TYPES}
    if is_artists and not has_sidecars:
        return []
    return list(dict.fromkeys(_shortest(files[0].parent) for files in plan.files.values()))
