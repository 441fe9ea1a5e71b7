"""Which terrains the command line names, and where their packages go."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from cooker.findings import CookError, Finding, error, note
from cooker.project.loading import is_project_file, project_table
from cooker.project.profiles import load_profile
from cooker.project.schema import Project
from cooker.project.tables import convert, nearest

_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*\u2028-\u202e\ud800-\udfff]|^[. ]')
_TELLING_KEYS = ("extends", "preset", "file", "heightmap", "layout", "layers", "mobile_lod_bias")
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    path: Path
    subfolder: Path  # of the output, mirroring where it was found


def find_sources(arguments: list[Path]) -> tuple[list[Source], list[Finding]]:
    """Files as they are, and in each folder every project file below it. None is listed twice."""
    found: dict[str, Source] = {}
    findings: list[Finding] = []
    for argument in arguments:
        sources = _terrains_in(argument, findings) if os.path.isdir(argument) else [Source(argument, Path())]  # noqa: PTH112 (Path's can raise)
        for source in sources:
            found.setdefault(os.path.normpath(source.path.absolute()), source)
    sources = list(found.values())
    return sources, _with_lost_levels(findings, sources)


def _with_lost_levels(findings: list[Finding], sources: list[Source]) -> list[Finding]:
    """A skipped file that extends another, and that none extends, is a level without its [heightmap]."""
    skipped = {one: Path(one.file) for one in findings if one.code == "skipped" and one.file}
    bases = {path: _bases(path) for path in skipped.values()}
    suspects = [path for path in bases if bases[path] and not _is_profile(path)]
    if not suspects:
        return findings
    projects = (source.path for source in sources if is_project_file(source.path))
    extended = set[str]().union(*bases.values(), *map(_bases, projects))
    lost = {path for path in suspects if os.path.realpath(path) not in extended}
    return [_lost_level(skipped[one]) if skipped.get(one) in lost else one for one in findings]


def _bases(path: Path) -> set[str]:
    """The real paths of the files that it extends, as far as they can be read."""
    files: list[Path] = []
    with suppress(CookError):
        project_table(path, files)
    return {os.path.realpath(file) for file in files[1:] if os.path.exists(file)}  # noqa: PTH110


def _lost_level(path: Path) -> Finding:
    message = f"{path} extends another file, but names no heightmap, and no file in this run extends it."
    fix = (
        "Give it a [heightmap] with a `file`. "
        "If it holds shared settings, cook it with a level that extends it, or move it out of the folder."
    )
    return replace(error("no-terrain", message, fix, path, key="heightmap.file"), source=str(path))


def visible_folders(top: Path, findings: list[Finding]) -> Iterator[tuple[Path, list[str]]]:
    """Each folder below `top` that is not hidden, with its files. Links are followed, to each folder once."""

    def unreadable(problem: OSError) -> None:
        message = f"The folder {problem.filename} cannot be searched: {problem.strerror}."
        findings.append(error("file-unreadable", message, "Grant access to it.", problem.filename))

    seen = set()
    for folder, subfolders, files in os.walk(top, onerror=unreadable, followlinks=True):
        real = os.path.realpath(folder)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and real not in seen)
        if real not in seen:
            yield Path(folder), sorted(name for name in files if not name.startswith("."))
        seen.add(real)


def _terrains_in(top: Path, findings: list[Finding]) -> list[Source]:
    sources = []
    for folder, names in visible_folders(top, findings):
        for path in (folder / name for name in names if is_project_file(Path(name))):
            if _may_be_skipped(path):
                findings.append(note("skipped", f"Skipped {path}: it names no heightmap.", file=path))
            else:
                sources.append(Source(path, folder.relative_to(top)))
    if not sources:
        fix = "Name a heightmap itself, or write a project with `cooker init`."
        findings.append(
            error("file-missing", f"{top} holds no project file (.toml) with a heightmap.", fix, top)
        )
    return sorted(sources, key=lambda source: source.path)


def _may_be_skipped(path: Path) -> bool:
    """Sound shared settings, a sound profile, or another tool's file.

    Whatever else it is must be reported.
    """
    if _is_profile(path):
        return True
    with suppress(CookError):
        table = project_table(path, [])
        if not any(nearest(key, _TELLING_KEYS, cutoff=0.8) for key in table):
            return True
        project = convert(table, Project, path)
        return project.heightmap.file is None and project.layout.components is None
    return False


def _is_profile(path: Path) -> bool:
    with suppress(CookError):
        load_profile(str(path), [])
        return True
    return False


def file_word(name: str) -> str:
    """A user's name as part of a file name that is safe on every system."""
    word = _UNSAFE.sub("_", name).encode()[:100].decode(errors="ignore")
    return f"_{word}" if _RESERVED.match(word) else word


def package_path(output: Path, subfolder: Path, name: str, platform: str) -> Path:
    return output / subfolder / f"{file_word(name)}.{file_word(platform)}.terrain"


def same_file_key(path: Path) -> str:
    """Equal for paths that Windows or macOS would take for one file."""
    return unicodedata.normalize("NFC", str(path)).casefold()
