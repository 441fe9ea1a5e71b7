"""Jobs' results in a spool, and keeping them from one cook to the next."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path

from cooker.package.chunks import Chunks
from cooker.package.spool import Spool, Spooled, SpooledArray
from cooker.pipeline.job import JobResult
from cooker.pipeline.running.kept import Kept
from cooker.terrain.arrays import Array


@dataclass(frozen=True)
class SpooledResult:
    chunks: Spooled
    facts: dict[str, Array]
    sheets: dict[str, SpooledArray]
    key: bytes  # the digest of its job; empty if there is no cache and nothing is kept
    chunk_bytes: int
    sheet_bytes: int

    @classmethod
    def of(cls, result: JobResult, key: bytes, spool: Spool, entry: Path | None = None) -> "SpooledResult":
        """`entry` is the cache's file of the result, if it has one."""
        for array in (result.chunks.records, *result.facts.values()):
            array.setflags(write=False)  # platforms, and cooks, share them
        sheets = {name: spool.put_array(sheet) for name, sheet in result.sheets.items()}
        sheet_bytes = sum(sheet.nbytes for sheet in result.sheets.values())
        chunks = spool.put(result.chunks) if entry is None else spool.borrow(result.chunks, entry)
        return cls(chunks, result.facts, sheets, key, len(result.chunks.data), sheet_bytes)

    def moved(self, old: Spool, new: Spool) -> "SpooledResult":
        chunks = Chunks(self.chunks.records, old.read(self.chunks, 0, self.chunk_bytes))
        sheets = {name: new.put_array(old.read_array(sheet)) for name, sheet in self.sheets.items()}
        return replace(self, chunks=new.put(chunks), sheets=sheets)


class KeptResults:
    """By key, in a spool that is at most twice as large as they are."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.spool = folder, Spool(folder)
        self._results: Kept[SpooledResult] = Kept()
        self._spooled_bytes, self._lock = 0, threading.Lock()

    def get(self, key: bytes) -> SpooledResult | None:
        return self._results.get(key)

    def put(self, result: SpooledResult) -> None:
        with self._lock:
            self._spooled_bytes += result.chunk_bytes + result.sheet_bytes
            self._results.put(result.key, result)

    def end_cook(self, *, complete: bool) -> None:
        self._results.end_cook(complete=complete)
        if self._spooled_bytes > 2 * self.live_bytes():
            self._compact()

    def live_bytes(self) -> int:
        return sum(result.chunk_bytes + result.sheet_bytes for result in self._results.values.values())

    def _compact(self) -> None:
        old, new = self.spool, Spool(self._folder)
        try:
            moved = {key: result.moved(old, new) for key, result in self._results.values.items()}
        except BaseException:
            new.close()
            raise
        new.sound_files = old.sound_files
        self.spool, self._results.values, self._spooled_bytes = new, moved, self.live_bytes()
        old.close()
