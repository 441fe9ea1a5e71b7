"""Where chunks wait between their job and the package."""

import math
import os
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from cooker.package.chunks import Chunks
from cooker.package.format import RECORD
from cooker.terrain.arrays import Array

_HELD_BYTES = 8 << 20
LEAST_BORROWED_BYTES = 1 << 19  # for less, a copy is cheaper than an open file
_MOST_BORROWED_FILES = 1024

FileStamp = tuple[int, int, int, int]  # inode, size, and the times of its last changes


@dataclass(frozen=True)
class Spooled:
    """Chunks whose bytes are in memory, or at an offset in a file that the spool holds open."""

    records: Array
    place: bytes | memoryview | tuple[IO[bytes], int]


@dataclass(frozen=True)
class SpooledArray:
    data: Spooled
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


class Spool:
    """Holds the first chunks in memory and the rest in a nameless file, so that memory stays bounded."""

    def __init__(self, folder: Path | None = None, held_bytes: int = _HELD_BYTES) -> None:
        self._folder = folder
        self._room = held_bytes
        self._file: IO[bytes] | None = None
        self._open_files, self._borrowed_count = ExitStack(), 0
        self._lock = threading.Lock()
        # The parts that were written from it or compared with it. They are trusted while their stamps last.
        self.sound_files: dict[Path, FileStamp] = {}

    def put(self, chunks: Chunks) -> Spooled:
        with self._lock:
            if len(chunks.data) <= self._room:
                self._room -= len(chunks.data)
                return Spooled(chunks.records, chunks.data)
            if self._file is None:
                self._file = self._open_files.enter_context(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
            offset = self._file.seek(0, 2)
            self._file.write(chunks.data)
            self._file.flush()
            return Spooled(chunks.records, (self._file, offset))

    def borrow(self, chunks: Chunks, path: Path) -> Spooled:
        """Like `put`, for chunks with whose bytes a file ends. That may be deleted, but never changed.

        It is held open in place of a copy; not on Windows, where that blocks others, nor on another disk.
        """
        if sys.platform != "win32" and len(chunks.data) >= LEAST_BORROWED_BYTES and self._folder is not None:
            with self._lock, suppress(OSError):
                has_room = self._borrowed_count < min(_MOST_BORROWED_FILES, os.sysconf("SC_OPEN_MAX") // 4)
                if has_room and path.stat().st_dev == self._folder.stat().st_dev:
                    file = self._open_files.enter_context(path.open("rb"))
                    self._borrowed_count += 1
                    return Spooled(chunks.records, (file, file.seek(-len(chunks.data), os.SEEK_END)))
        return self.put(chunks)

    def read(self, part: Spooled, start: int, length: int) -> bytes | memoryview:
        if not isinstance(part.place, tuple):
            return memoryview(part.place)[start : start + length]
        file, offset = part.place
        with self._lock:
            file.seek(offset + start)
            return file.read(length)

    def put_array(self, array: Array) -> SpooledArray:
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        return SpooledArray(self.put(Chunks(np.zeros(0, RECORD), data)), array.dtype, array.shape)

    def read_array(self, stored: SpooledArray) -> Array:
        data = self.read(stored.data, 0, math.prod(stored.shape) * stored.dtype.itemsize)
        return np.frombuffer(data, stored.dtype).reshape(stored.shape)

    def close(self) -> None:
        self._open_files.close()
