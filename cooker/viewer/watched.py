"""A package on disk that may be cooked again, or be damaged for a while, at any time."""

import threading
from dataclasses import dataclass
from pathlib import Path

from cooker.findings import CookError
from cooker.package.reader import open_package
from cooker.reports.text import printable
from cooker.viewer.batches import revision
from cooker.viewer.site import PackageFiles


@dataclass(frozen=True)
class Snapshot:
    """The last sound revision, and what is wrong with the file now, if anything."""

    revision: int
    files: PackageFiles
    problem: str | None = None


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
        with open_package(self._path) as package:
            package.check_checksums()
            return Snapshot(revision(package), PackageFiles(package, live=True))

    def snapshot(self) -> Snapshot:
        with self._lock:
            stamp, last = self._read_stamp(), self._snapshot
            # A file can mend with no new stamp, as when a copy fills it in or a lock is lifted.
            if stamp != self._stamp or last.problem:
                self._stamp = stamp
                try:
                    self._snapshot = self._load()
                except (CookError, OSError) as problem:
                    self._snapshot = Snapshot(last.revision, last.files, printable(str(problem)))
            return self._snapshot

    def read_batch(self, snapshot: Snapshot, path: str) -> bytes | None:
        """None if the file no longer holds the snapshot's revision. Raises CookError if it is damaged."""
        with open_package(self._path) as package:
            if revision(package) == snapshot.revision:
                return snapshot.files.read(package, path)
        with self._lock:
            self._stamp = ()  # a coarse clock can hide a change
        return None
