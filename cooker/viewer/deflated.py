"""A package's chunks with deflate, since browsers have no zstd: some on request, or all for an export."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np

from cooker.package.chunks import Chunks
from cooker.package.contents import damaged
from cooker.package.format import Filter
from cooker.package.kinds import KINDS, Kind
from cooker.package.reader import Package
from cooker.package.repacking import Packing, repack
from cooker.package.spool import Spool, Spooled
from cooker.package.writer import PackageFiles, in_given_parts, in_parts, one_file
from cooker.terrain.arrays import Array

ROOT_NAME = "package.terrain"
PARTS_FOLDER = "package.parts"
# A server that ignores `Range` gives whole files, so an export is in small parts unless it is small itself.
ONE_FILE_BYTES = 16 << 20
PART_BYTES = 2 << 20
_BATCH_BYTES = 1 << 20
_EXPORTED = Packing("deflate")
# The page is on this machine, so only speed counts, and a browser is slow to start each deflate stream.
_ON_REQUEST = Packing("deflate", deflate_level=1, least_bytes=16 << 10)


def stored_chunks(package: Package, places: Array) -> Chunks:
    records = package.records[places]
    data = b"".join(map(package.stored, records))
    records["offset"] = np.cumsum(records["stored_bytes"], dtype=np.uint64) - records["stored_bytes"]
    return Chunks(records, data)


def _deflated(package: Package, chunks: Chunks, packing: Packing) -> Chunks:
    try:
        return repack(chunks, packing)
    except ValueError as problem:
        raise damaged(package.path, f"a chunk cannot be decoded: {problem}") from None


def deflated_answer(package: Package, chunks: Chunks) -> bytes:
    """For `deflated.bin?revision=R&places=A,B,…`: new records for those chunks, and then their bytes.

    A deflated package's directory needs every chunk's new length and checksum, so nothing could be shown
    until all was compressed. This way the page reads the real directory, and waits only for what it draws.
    """
    deflated = _deflated(package, chunks, _ON_REQUEST)
    return deflated.records.tobytes() + deflated.data


def deflated_files(package: Package) -> Iterator[tuple[str, bytes | None]]:
    """The same package with deflate: each part in its table's order, None if it is missing; then the root."""
    records = package.records
    places = np.flatnonzero(np.isin(records["kind"], [kind for kind in KINDS if kind != Kind.PARTS]))
    places = places[np.argsort(records["offset"][places], kind="stable")]
    homes = package.part_numbers(records[places])
    is_present = {-1: True} | {number: part.present for number, part in enumerate(package.parts)}
    numbers, starts = np.unique(homes, return_index=True)
    members = dict(zip(numbers.tolist(), np.split(np.arange(len(places)), starts[1:]), strict=True))

    def batch(own: Array) -> Spooled:
        if is_present[int(homes[own[0]])]:
            return spool.put(_deflated(package, stored_chunks(package, places[own]), _EXPORTED))
        # These stand for a part that the export will never have. No reader may find zstd among them.
        absent = records[places[own]]
        absent["filter"][absent["filter"] != Filter.PLAIN] = Filter.DEFLATE
        return Spooled(absent, b"")

    with closing(Spool()) as spool, ThreadPoolExecutor() as pool:
        runs = [run for own in members.values() for run in _runs(own, records["stored_bytes"][places[own]])]
        batches = list(pool.map(batch, runs))
        del members[-1]
        files = _files(package, batches, members)
        present = [is_present[number] for number in members] or [True] * len(files.parts)
        for (name, part), has_bytes in zip(files.parts.items(), present, strict=True):
            yield f"{PARTS_FOLDER}/{name}", b"".join(part.pieces(spool)) if has_bytes else None
        yield ROOT_NAME, b"".join(files.root.pieces(spool))


def _runs(members: Array, sizes: Array) -> list[Array]:
    batch_numbers = np.cumsum(sizes, dtype=np.int64) // _BATCH_BYTES
    return np.split(members, np.flatnonzero(np.diff(batch_numbers)) + 1)


def _files(package: Package, batches: list[Spooled], members: dict[int, Array]) -> PackageFiles:
    """A package in parts keeps them. `members` are by the part's number."""
    if members:
        grounds = [tuple(package.table(Kind.PARTS)["ground"][number].tolist()) for number in members]
        return in_given_parts(package.manifest, batches, grounds, list(members.values()), _EXPORTED)
    has_later_kinds = sum(len(batch.records) for batch in batches) < len(package.records)
    if package.file_bytes <= ONE_FILE_BYTES or has_later_kinds:
        return one_file(package.manifest, batches)
    return in_parts(package, batches, PART_BYTES, _EXPORTED)
