"""Writing an export of many files, and the hidden list of their digests by which the next one knows them."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import msgspec

from cooker import atomic
from cooker.export.exporters import FolderExporter
from cooker.findings import CookError, Finding, error
from cooker.marks import file_digest
from cooker.outputs import EDITED, NOT_OURS, Protection

Digests = dict[str, str]  # by a file's path in the folder

_MOST_NAMED = 10  # of the files in the way
_MAKING_INDEX_SECONDS = 2.0
_AFTER_INDEX_SECONDS = 0.1  # a web export writes a few small files after its index


def write_folder(
    folder: Path,
    product: str,
    exporter: FolderExporter,
    files: Iterable[tuple[str, bytes]],
    protection: Protection,
) -> dict[Path, int]:
    """Each file's bytes. They are gathered aside first, so an export that fails replaces nothing."""
    pending = iter(files)
    first = next(pending)  # a package that lacks the product says so before any folder is made
    folder.mkdir(parents=True, exist_ok=True)
    listing = folder / f".{product}.cooker"
    digests: Digests = {}
    sizes: dict[Path, int] = {}
    with atomic.locked(listing), _staging(folder / f".{product}.cooker-staging") as aside:
        for name, data in chain([first], pending):
            (aside / str(len(sizes))).write_bytes(data)
            sizes[folder / name], digests[name] = len(data), hashlib.sha256(data).hexdigest()
        earlier = _listed(listing) if listing.is_file() else _unlisted_export(folder, exporter, digests)
        _require_replaceable(folder, digests, earlier, protection)
        for parent in sorted({target.parent for target in sizes}):
            parent.mkdir(parents=True, exist_ok=True)
        for number, target in enumerate(sizes):
            atomic.rename(aside / str(number), target)
        atomic.delete(_outdated(folder, exporter, earlier, digests))
        kept = {name: digest for name, digest in earlier.items() if (folder / name).exists()}
        text = msgspec.json.format(msgspec.json.encode(kept | digests, order="sorted"), indent=0)
        atomic.write_file(listing, text)
    return sizes


@contextmanager
def _staging(aside: Path) -> Iterator[Path]:
    """An ordinary folder: on Windows, files made in one of `tempfile`'s stay private to their maker."""
    shutil.rmtree(aside, ignore_errors=True)  # what a killed export left
    aside.mkdir()
    try:
        yield aside
    finally:
        with suppress(OSError):
            atomic.delete(list(aside.iterdir()))
            aside.rmdir()


def _outdated(folder: Path, exporter: FolderExporter, earlier: Digests, now: Digests) -> list[Path]:
    """Only what an earlier export wrote, and nobody has edited."""
    found = folder.glob(exporter.outdated) if exporter.outdated else ()
    names = {path.relative_to(folder).as_posix() for path in found if path.is_file()} - now.keys()
    return [folder / name for name in names if file_digest(folder / name) == earlier.get(name)]


def _listed(listing: Path) -> Digests:
    try:
        return msgspec.json.decode(listing.read_bytes(), type=Digests)
    except ValueError:
        return {}


def _unlisted_export(folder: Path, exporter: FolderExporter, names: Iterable[str]) -> Digests:
    """Release 0.1.0 kept no list. Its index names the cooker, and a file that was edited has a later date."""
    index = folder / exporter.index
    if not index.is_file() or exporter.mark not in index.read_bytes():
        return {}
    dates = {name: (folder / name).stat().st_mtime for name in names if (folder / name).is_file()}
    index_date = dates.pop(exporter.index)
    unedited = [name for name, date in dates.items() if date <= index_date + _AFTER_INDEX_SECONDS]
    if index_date <= max(dates.values(), default=0.0) + _MAKING_INDEX_SECONDS:
        unedited.append(exporter.index)
    return {name: file_digest(folder / name) for name in unedited}


def _require_replaceable(folder: Path, digests: Digests, earlier: Digests, protection: Protection) -> None:
    refusals: list[Finding] = []
    for name, digest in digests.items():

        def objection(path: Path, name: str = name, digest: str = digest) -> str | None:
            if file_digest(path) in (digest, earlier.get(name)):
                return None
            return EDITED if name in earlier else NOT_OURS

        target = folder / name
        try:
            protection.require_replaceable(target, objection)
        except CookError as problem:
            is_unchanged = target.is_file() and not target.is_symlink() and file_digest(target) == digest
            if not is_unchanged:
                refusals += problem.findings
    if len(refusals) > _MOST_NAMED:
        message = f"{len(refusals) - _MOST_NAMED:,} more files in {folder} are in the way."
        refusals[_MOST_NAMED:] = [error("output-exists", message, "Write to another folder.", folder)]
    if refusals:
        raise CookError(*refusals)
