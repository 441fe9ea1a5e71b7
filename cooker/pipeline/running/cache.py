"""Job results on disk, by the digest of their inputs.

Any number of cooks and machines may share the folder.
"""

import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cooker import atomic
from cooker.findings import Finding, warning
from cooker.package.chunks import Chunks
from cooker.package.filters import crc32
from cooker.package.format import RECORD
from cooker.pipeline.job import JobResult
from cooker.pipeline.running.cache_size import SizeLog
from cooker.terrain.arrays import Array

DEFAULT_BYTES = 8 << 30
_ENTRY = re.compile(r"[0-9a-f]{64}\.cooked")  # nothing else in the folder is ours to delete
_TRIM_TO = 0.9  # of the cap, which leaves room for the next cook


def _home() -> Path:
    try:
        return Path.home()
    except RuntimeError:  # a container's user may have none; the cache is then unwritable, which is a warning
        return Path(os.devnull)


def default_folder() -> Path:
    if folder := os.environ.get("COOKER_CACHE"):
        return Path(folder)
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or _home() / "AppData/Local") / "terrain-cooker"
    if sys.platform == "darwin":
        return _home() / "Library/Caches/terrain-cooker"
    return Path(os.environ.get("XDG_CACHE_HOME") or _home() / ".cache") / "terrain-cooker"


@dataclass(frozen=True)
class Entry:
    used: float
    size_bytes: int
    path: str


class Cache:
    def __init__(self, folder: Path | None = None, max_bytes: int = DEFAULT_BYTES) -> None:
        self.folder = folder or default_folder()
        self.max_bytes = max_bytes
        self._scratch = self.folder / "writing"
        self._log = SizeLog(self.folder)
        self._has_written = False
        self._problem: OSError | None = None

    def path(self, key: bytes) -> Path:
        return self.folder / key.hex()[0] / f"{key.hex()}.cooked"

    def read(self, key: bytes) -> memoryview | None:
        """An entry's bytes. One that is missing or damaged, or that lies under another's name, is None."""
        path = self.path(key)
        try:
            data = memoryview(path.read_bytes())
        except OSError:
            return None
        if data[:4] != crc32(data[4:], crc32(key)).to_bytes(4, "little"):
            return None
        with suppress(OSError):
            os.utime(path)  # its age is that of its last use
        return data[4:]

    def write(self, key: bytes, pieces: Sequence[bytes | memoryview]) -> bool:
        """False if it could not be written."""
        checksum = crc32(key)
        for piece in pieces:
            checksum = crc32(piece, checksum)
        path, is_written = self.path(key), True
        try:
            for folder in (self._scratch, path.parent):
                folder.mkdir(parents=True, exist_ok=True)
            with atomic.replacing(
                path, [checksum.to_bytes(4, "little"), *pieces], scratch=self._scratch, durable=False
            ):
                pass
        except OSError as problem:
            is_written = False
            # Windows refuses to replace an entry that another cook is reading; that entry is as good as ours.
            if not (isinstance(problem, PermissionError) and sys.platform == "win32" and path.exists()):
                self._problem = problem
        self._log.add_entry(4 + sum(map(len, pieces)))
        self._has_written = True
        return is_written

    def get(self, key: bytes) -> JobResult | None:
        data = self.read(key)
        if data is None:
            return None
        try:
            start = 4 + int.from_bytes(data[:4], "little")
            arrays: dict[str, dict[str, Array]] = {"records": {}, "facts": {}, "sheets": {}}
            for member, name, dtype, shape in json.loads(bytes(data[4:start])):
                array = np.frombuffer(data, dtype or RECORD, int(np.prod(shape)), start).reshape(shape)
                arrays[member][name], start = array.copy(), start + array.nbytes
            return JobResult(Chunks(arrays["records"][""], data[start:]), arrays["facts"], arrays["sheets"])
        except (ValueError, TypeError, KeyError):
            return None

    def put(self, key: bytes, result: JobResult) -> bool:
        """As `write`. The entry ends with the chunks' bytes."""
        members = {"records": {"": result.chunks.records}, "facts": result.facts, "sheets": result.sheets}
        arrays = [(member, name, array) for member, named in members.items() for name, array in named.items()]
        index = json.dumps(
            [(member, name, name and array.dtype.str, array.shape) for member, name, array in arrays]
        ).encode()
        pieces = (array.tobytes() for _, _, array in arrays)
        return self.write(key, [len(index).to_bytes(4, "little"), index, *pieces, result.chunks.data])

    def entries(self) -> list[Entry]:
        """Oldest first."""
        found = []
        for fan in (self.folder / digit for digit in "0123456789abcdef"):
            with suppress(OSError), os.scandir(fan) as listing:
                for item in listing:
                    with suppress(OSError):
                        if _ENTRY.fullmatch(item.name):
                            found.append(Entry(item.stat().st_mtime, item.stat().st_size, item.path))
        return sorted(found, key=lambda entry: entry.used)

    def trim(self, max_bytes: int) -> list[Entry]:
        """Delete the oldest entries until the rest fit, and what killed cooks left. Returns the deleted."""
        atomic.sweep(self._scratch)
        self._log.start_scan()
        entries, oldest = self.entries(), {}
        total = sum(entry.size_bytes for entry in entries)
        goal = max_bytes * _TRIM_TO if total > max_bytes else total
        for entry in entries:
            if total <= goal and max_bytes:
                break
            oldest[Path(entry.path)] = entry
            total -= entry.size_bytes
        staying = atomic.delete(oldest)
        deleted = [entry for path, entry in oldest.items() if path not in staying]
        self._log.end_scan(sum(entry.size_bytes for entry in {*entries} - {*deleted}))
        return deleted

    def finish(self) -> list[Finding]:
        """After a run: keep to the cap, and say if entries could not be written."""
        if self._has_written and not self._log.shows_at_most(self.max_bytes):
            self.trim(self.max_bytes)
        else:
            atomic.sweep(self._scratch)
        problem, self._problem, self._has_written = self._problem, None, False
        if problem is None:
            return []
        message = (
            f"The cache {self.folder} cannot be written ({problem.strerror}), "
            "so the next cook will be no faster."
        )
        return [
            warning(
                "cache-unwritable", message, "Choose another with --cache, or pass --no-cache.", self.folder
            )
        ]
