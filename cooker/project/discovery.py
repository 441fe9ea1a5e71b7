"""Which terrains the command line names, and where their packages go."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from cooker.findings import CookError, Finding, error, note
from cooker.project.loading import is_project_file, project_table
from cooker.project.profiles import load_profile
from cooker.project.tables import Table, nearest

_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*\u2028-\u202e\ud800-\udfff]|^[. ]')
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    path: Path
    subfolder: Path  # of the output, mirroring where it was found


def find_sources(arguments: list[Path]) -> tuple[list[Source], list[Finding]]:
    """Files as they are, and in each folder every project file below it. None is listed twice."""
    found: dict[Path, Source] = {}
    findings = []
    for argument in arguments:
        if not argument.is_dir():
            found.setdefault(argument.absolute(), Source(argument, Path()))
            continue
        files = [
            path
            for path in sorted(argument.rglob("*"))
            if is_project_file(path)
            and not any(part.startswith(".") for part in path.relative_to(argument).parts)
        ]
        terrains = [path for path in files if path.is_file() and describes_terrain(path)]
        for path in terrains:
            found.setdefault(path.absolute(), Source(path, path.parent.relative_to(argument)))
        findings += [
            note("guess", f"Skipped {path}: it names no heightmap.", file=path)
            for path in files
            if path not in terrains
        ]
        if not terrains:
            fix = "Name a heightmap itself, or write a project with `cooker init`."
            findings.append(
                error(
                    "file-missing",
                    f"{argument} holds no project file (.toml) with a heightmap.",
                    fix,
                    argument,
                )
            )
    return list(found.values()), findings


def describes_terrain(path: Path) -> bool:
    """False for shared settings, profiles and other tools' files. A broken or misspelt project counts."""
    try:
        table = project_table(path, [])
    except CookError:
        # A profile extends a platform's name, which is no file.
        return not _is_profile(path)
    return _mentions_terrain(table)


def _is_profile(path: Path) -> bool:
    try:
        load_profile(str(path), [])
    except CookError:
        return False
    return True


def _mentions_terrain(table: Table) -> bool:
    wanted = {"heightmap": "file", "layout": "components"}
    return any(
        not isinstance(inner, dict) or any(nearest(key, [wanted[name]]) for key in inner)
        for outer, inner in table.items()
        if (name := nearest(outer, wanted))
    )


def file_word(name: str) -> str:
    """A user's name as part of a file name that is safe on every system."""
    word = _UNSAFE.sub("_", name).encode()[:100].decode(errors="ignore")
    return f"_{word}" if _RESERVED.match(word) else word


def package_path(output: Path, subfolder: Path, name: str, platform: str) -> Path:
    return output / subfolder / f"{file_word(name)}.{file_word(platform)}.terrain"


def same_file_key(path: Path) -> str:
    """Equal for paths that Windows or macOS would take for one file."""
    return unicodedata.normalize("NFC", str(path)).casefold()
