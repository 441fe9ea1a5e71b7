"""The runtime's files, as they ship inside the installed package."""

import re
from importlib.resources import files

SHADER_SUFFIXES = (".glsl", ".vert", ".frag")
_INCLUDED_PART = re.compile(rb'^#include "(\w+\.(?:h|glsl))"(\r?\n)', re.MULTILINE)


def package_files(package: str, folder: str, suffixes: tuple[str, ...]) -> dict[str, bytes]:
    """The files in a folder of one of the cooker's packages that end in any of `suffixes`, by name."""
    found = sorted((files(package) / folder).iterdir(), key=lambda entry: entry.name)
    return {entry.name: entry.read_bytes() for entry in found if entry.name.endswith(suffixes)}


def shader_files() -> dict[str, bytes]:
    """The two shaders, each with the parts that it includes."""
    return {name: shader_part(name) for name in ("terrain.frag", "terrain.vert")}


def shader_part(name: str) -> bytes:
    """One file of the folder `shaders`, with the parts that it includes."""
    return _joined(package_files("cooker.runtime", "shaders", SHADER_SUFFIXES), name)


def loader_header() -> bytes:
    """The C loader as the one file that games copy: cooker_terrain.h, with the parts that it includes."""
    return _joined(package_files("cooker.runtime", "c", (".h",)), "cooker_terrain.h")


def _joined(parts: dict[str, bytes], name: str) -> bytes:
    return _INCLUDED_PART.sub(lambda line: _joined(parts, line[1].decode()) + line[2], parts[name])


def c_files() -> dict[str, bytes]:
    """The C loader with its example, and the shaders."""
    example = package_files("cooker.runtime", "c", (".c",))
    return {"cooker_terrain.h": loader_header()} | example | shader_files()
