"""Writing and deleting the files in a package's folder of parts. The caller holds the package's lock."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from cooker import atomic
from cooker.findings import CookError
from cooker.package.parts import PART_HEADER_BYTES, part_header, parts_folder
from cooker.package.reader import open_package
from cooker.package.spool import FileStamp, Spool
from cooker.package.writer import PackageFile


def is_link(folder: Path) -> bool:
    """A symbolic link, or on Windows also a junction."""
    beside = Path(os.path.realpath(folder.parent), folder.name)
    return folder.is_symlink() or (os.name == "nt" and Path(os.path.realpath(folder)) != beside)


class PartsFolder:
    """Of the package at `root`. A folder that is a link is left alone, unless `follow_link`."""

    def __init__(self, root: Path, *, follow_link: bool) -> None:
        self._root, self._path = root, parts_folder(root)
        self._is_ours = follow_link or not is_link(self._path)

    def write(self, parts: dict[str, PackageFile], spool: Spool) -> None:
        """Those that are not there yet, or are damaged. One that the spool vouches for is not read."""
        if not parts:
            return
        self._path.mkdir(exist_ok=True)
        for name, part in parts.items():
            path = self._path / name
            stamp = _stamp(path)
            if stamp is None or (
                spool.sound_files.get(path) != stamp and not _holds(path, part.pieces(spool))
            ):
                with atomic.replacing(path, part.pieces(spool)):
                    pass
                stamp = _stamp(path)
            if stamp is not None:
                spool.sound_files[path] = stamp
        for gone in [one for one in list(spool.sound_files) if one.parent == self._path]:
            if gone.name not in parts:
                del spool.sound_files[gone]
        atomic.flush_folder(self._path)

    def unused(self, names: Collection[str]) -> list[Path]:
        """The parts that a cook wrote, other than those named.

        A part is known by its name and header. If the header is damaged, the root on disk must name it.
        """
        paths: list[Path] = []
        with suppress(OSError):
            paths = list(self._path.iterdir()) if self._is_ours else []
        paths = [one for one in paths if one.name not in names and part_header(one.name) and _is_plain(one)]
        doubtful = {one.name for one in paths if not _starts_as_part(one)}
        if doubtful:
            doubtful -= self._named_by_root() or set()
        return [one for one in paths if one.name not in doubtful]

    def delete(self, parts: Iterable[Path]) -> dict[Path, OSError]:
        """With the drafts of killed cooks, and the folder if it is then empty. Returns those that stay."""
        if not self._is_ours:
            return {}
        staying = atomic.delete(parts)
        atomic.sweep(self._path)
        with suppress(OSError):
            if not is_link(self._path):
                self._path.rmdir()
        return staying

    def tidy(self) -> None:
        """Delete the parts that the root on disk does not name, unless that root cannot be read."""
        if os.path.lexists(self._path):
            names = self._named_by_root()
            self.delete([] if names is None else self.unused(names))

    def _named_by_root(self) -> set[str] | None:
        if not os.path.lexists(self._root):
            return set()
        with suppress(CookError, OSError), open_package(self._root) as package:
            return {part.path.name for part in package.parts}
        return None


def _stamp(path: Path) -> FileStamp | None:
    """None if there is no ordinary file."""
    if not path.is_file():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _is_plain(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and not path.is_symlink()
    return False


def _holds(path: Path, pieces: Iterable[bytes | memoryview]) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return all(file.read(len(piece)) == bytes(piece) for piece in pieces) and not file.read(1)
    return False


def _starts_as_part(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(PART_HEADER_BYTES) == part_header(path.name)
    return False
