"""The ledger: a hidden file beside packages that says which project made each, as a package itself cannot."""

import json  # unlike msgspec, it carries file names that are not Unicode
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from cooker import atomic
from cooker.package.format import HEADER
from cooker.pipeline.planning import LEDGER_NAME, PlannedTerrain


class Origin(msgspec.Struct, frozen=True):
    project: str  # its path from the ledger's folder, so that the two can move together
    platform: str
    header: str  # of the package, whose checksums tell it from any that is put in its place
    is_variant: bool = False  # its name came from --set, and not from the project

    def project_path(self, folder: Path) -> Path:
        return Path(os.path.normpath(Path(os.path.realpath(folder), self.project)))


Ledger = dict[str, Origin]  # by a package's file name


def full_path(path: Path) -> Path:
    """As `Origin.project_path` spells it: links are not followed, since what they lead to may be gone."""
    return Path(os.path.normpath(path.absolute()))


def header_of(package: Path) -> str | None:
    """None unless it is an ordinary file that can be read."""
    with suppress(OSError):
        if package.is_file() and not package.is_symlink():
            with package.open("rb") as file:
                return file.read(HEADER.itemsize).hex()
    return None


@contextmanager
def editing(folder: Path) -> Iterator[Ledger]:
    """A folder's ledger, which is saved if the block changes it. A damaged one reads as empty."""
    path = folder / LEDGER_NAME
    try:
        with atomic.locked(path):
            before: Ledger = {}
            with suppress(FileNotFoundError, ValueError, RecursionError):
                before = msgspec.convert(json.loads(path.read_bytes()), Ledger)
            ledger = dict(before)
            yield ledger
            if not ledger:
                atomic.delete([path])
            elif ledger != before:
                rows = {name: msgspec.structs.asdict(ledger[name]) for name in sorted(ledger)}
                atomic.write_file(path, json.dumps(rows, indent=1).encode())
    except OSError as problem:
        raise atomic.unwritable(path, problem) from None


def record(terrains: Iterable[PlannedTerrain], cooked: Collection[Path], *, are_variants: bool) -> None:
    """Enter those of the terrains' packages that are among the `cooked`."""
    entries: dict[Path, Ledger] = defaultdict(dict)
    for planned in terrains:
        project = _path_from(planned.folder, planned.result.source)
        for platform, path in planned.paths.items():
            if path in cooked and (header := header_of(path)):
                entries[planned.folder][path.name] = Origin(project, platform, header, are_variants)
    for folder, own in entries.items():
        with editing(folder) as ledger:
            ledger.update(own)


def _path_from(folder: Path, project: Path) -> str:
    with suppress(ValueError):  # on Windows, no relative path leads to another drive
        return Path(os.path.relpath(full_path(project), os.path.realpath(folder))).as_posix()
    return full_path(project).as_posix()
