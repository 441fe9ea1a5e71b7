"""A package on disk that may be cooked again, or be damaged for a while, at any time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cooker.findings import CookError, failure
from cooker.package.reader import Package
from cooker.reports.text import printable
from cooker.terrain.arrays import Array
from cooker.viewer.deflated import PARTS_FOLDER, ROOT_NAME, deflated_answer, stored_chunks
from cooker.viewer.site import description, revision


class _ReopenablePackage(Package):
    """Checking a large package's table takes longer than reading some chunks, so it is checked only once."""

    @contextmanager
    def reopened(self) -> Iterator[None]:
        with Path(self.path).open("rb") as self._file:
            yield


@dataclass(frozen=True)
class Snapshot:
    """The last sound revision, closed, and what is wrong with the file now, if anything."""

    package: _ReopenablePackage
    description: dict[str, Any]
    missing_parts: list[int]  # their places in the table of parts
    files: dict[str, Path]  # the root and each part, by its path on the server
    problem: str | None = None

    @property
    def revision(self) -> int:
        return revision(self.package)


class WatchedPackage:
    """Opens the file only while it answers, since Windows cannot replace a file that is open."""

    def __init__(self, path: Path) -> None:
        """Raises CookError unless the package is sound now."""
        self._path = path
        self._lock = threading.Lock()
        self._stamp = self._read_stamp()
        self._snapshot = self._load()

    def _read_stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _load(self) -> Snapshot:
        try:
            with self._path.open("rb") as file:
                package = _ReopenablePackage(str(self._path), file)
                package.check_checksums(package.present_parts())
                missing = _missing_parts(package)
                parts = {f"{PARTS_FOLDER}/{part.path.name}": part.path for part in package.parts}
                return Snapshot(
                    package,
                    description(package, missing, live=True),
                    missing,
                    {ROOT_NAME: self._path} | parts,
                )
        except OSError as problem:
            code = "file-missing" if isinstance(problem, FileNotFoundError) else "file-unreadable"
            message, fix = f"{self._path} cannot be read: {problem.strerror}.", "Cook it, or check the path."
            raise failure(code, message, fix, self._path) from None

    def snapshot(self, *, with_parts: bool = True) -> Snapshot:
        """Looking for each of thousands of parts takes too long for every request of chunks."""
        with self._lock:
            stamp = self._read_stamp()
            parts_changed = (
                with_parts and _missing_parts(self._snapshot.package) != self._snapshot.missing_parts
            )
            # A file can mend with no new stamp, as when a lock on it is lifted.
            if stamp != self._stamp or self._snapshot.problem or parts_changed:
                self._stamp = stamp
                try:
                    self._snapshot = self._load()
                except CookError as problem:
                    self._snapshot = replace(self._snapshot, problem=printable(str(problem)))
            return self._snapshot

    def deflated(self, snapshot: Snapshot, places: Array) -> bytes | None:
        """None if the file no longer holds the snapshot's chunks, which their checksums tell."""
        try:
            with self._lock, snapshot.package.reopened():
                chunks = stored_chunks(snapshot.package, places)
        except (CookError, OSError):
            self._stamp = ()  # a coarse clock can hide a change
            return None
        return deflated_answer(snapshot.package, chunks)


def _missing_parts(package: Package) -> list[int]:
    return [number for number, part in enumerate(package.parts) if not part.present]
