"""The runtime's files, as they ship inside the installed package."""

from importlib.resources import files

SHADER_SUFFIXES = (".glsl", ".vert", ".frag")
C_SUFFIXES = (".h", ".c")


def package_files(package: str, suffixes: tuple[str, ...]) -> dict[str, bytes]:
    """The data files of one of the cooker's packages that end in any of `suffixes`, sorted by name."""
    found = sorted(files(package).iterdir(), key=lambda entry: entry.name)
    return {entry.name: entry.read_bytes() for entry in found if entry.name.endswith(suffixes)}


def runtime_files() -> dict[str, bytes]:
    """All that a game takes: the shaders, and the C loader with its example."""
    return package_files("cooker.runtime", SHADER_SUFFIXES + C_SUFFIXES)
