"""The one writer: chunks wait in a spool, then go into the files coarse to fine."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cooker.package.chunks import Packer, coarseness, join_records
from cooker.package.contents import Contents, sort_keys
from cooker.package.filters import crc32
from cooker.package.format import HEADER, MAGIC, RECORD, VERSION
from cooker.package.kinds import Kind
from cooker.package.manifest import Manifest
from cooker.package.parts import DIGEST_BYTES, PART_HEADER_BYTES, PART_MAGIC, part_name
from cooker.package.repacking import Packing, repack
from cooker.package.splitting import Bounds, split
from cooker.package.spool import Spool, Spooled
from cooker.terrain.arrays import Array


@dataclass(frozen=True)
class PackageFile:
    """A root or a part that is yet to be written: its first bytes, and then chunks from the spool."""

    head: bytes
    batches: Sequence[Spooled]
    sources: Array  # [chunks, 3]: each one's batch, its offset in that, and its length

    @property
    def file_bytes(self) -> int:
        return len(self.head) + int(self.sources[:, 2].sum())

    def pieces(self, spool: Spool) -> Iterator[bytes | memoryview]:
        yield self.head
        batches, starts, sizes = self.sources.T
        follows = (batches[1:] == batches[:-1]) & (starts[1:] == starts[:-1] + sizes[:-1])
        runs = np.flatnonzero(np.append(True, ~follows))
        for first, length in zip(runs.tolist(), np.add.reduceat(sizes, runs).tolist(), strict=True):
            yield spool.read(self.batches[batches[first]], int(starts[first]), length)


@dataclass(frozen=True)
class PackageFiles:
    root: PackageFile
    parts: dict[str, PackageFile]  # by name

    @property
    def total_bytes(self) -> int:
        return sum(file.file_bytes for file in (self.root, *self.parts.values()))


def one_file(manifest: Manifest, batches: Sequence[Spooled]) -> PackageFiles:
    records, sources = _joined(batches)
    order = _coarse_to_fine(records)
    return PackageFiles(_root(manifest, batches, records, sources, order, []), {})


def in_parts(
    contents: Contents, batches: Sequence[Spooled], part_bytes: int, packing: Packing
) -> PackageFiles:
    """`contents` are those of the `batches`. No chunk is read: a part is named by its chunks' checksums."""
    records = joined_records(batches)
    by_key = np.argsort(sort_keys(records))
    shares = split(contents, np.argsort(by_key)[_coarse_to_fine(records)], part_bytes)
    members = [by_key[share.places] for share in shares]
    return in_given_parts(contents.manifest, batches, [one.ground for one in shares], members, packing)


def in_given_parts(
    manifest: Manifest,
    batches: Sequence[Spooled],
    grounds: list[Bounds],
    members: list[Array],
    packing: Packing,
) -> PackageFiles:
    """Each part has a ground, and members: places among all the batches' records, in its file's order."""
    records, sources = _joined(batches)
    rows, parts, seen = np.zeros(len(grounds), Kind.PARTS.row_type), {}, Counter[Bounds]()
    for number, (ground, own) in enumerate(zip(grounds, members, strict=True)):
        seen[ground] += 1
        checksums = records["crc"][own].tobytes() + records["stored_bytes"][own].tobytes()
        place = np.array([*ground, seen[ground]], "<u4").tobytes()
        digest = hashlib.sha256(place + checksums).digest()[:DIGEST_BYTES]
        part = parts[part_name(digest)] = PackageFile(PART_MAGIC + digest, batches, sources[own])
        rows[number] = list(digest), part.file_bytes, ground

    packer = Packer()
    packer.add_table(Kind.PARTS, rows)
    table = repack(packer.finish(), packing)
    batches = [*batches, Spooled(table.records, table.data)]
    records, sources = _joined(batches)
    in_root, order = np.ones(len(records), bool), _coarse_to_fine(records)
    for own in members:
        in_root[own] = False
    return PackageFiles(_root(manifest, batches, records, sources, order[in_root[order]], members), parts)


def _joined(batches: Sequence[Spooled]) -> tuple[Array, Array]:
    """All records, and where each one's bytes wait."""
    records = joined_records(batches)
    numbers = np.repeat(np.arange(len(batches)), [len(batch.records) for batch in batches])
    return records, np.column_stack([numbers, records["offset"].astype(np.int64), records["stored_bytes"]])


def joined_records(batches: Sequence[Spooled]) -> Array:
    return join_records(batch.records for batch in batches)


def _coarse_to_fine(records: Array) -> Array:
    return np.argsort(-coarseness(records), kind="stable")


def _root(
    manifest: Manifest,
    batches: Sequence[Spooled],
    records: Array,
    sources: Array,
    own: Array,
    of_parts: list[Array],
) -> PackageFile:
    """`own` and each of `of_parts` list records in a file's order. The records are given their offsets."""
    text, ends = manifest.text(), []
    start = HEADER.itemsize + len(text) + len(records) * RECORD.itemsize
    for places in (own, *of_parts):
        sizes = sources[places, 2]
        records["offset"][places] = start + np.cumsum(sizes) - sizes
        ends.append(start + int(sizes.sum()))
        start = ends[-1] + PART_HEADER_BYTES
    table = records.take(np.argsort(sort_keys(records))).tobytes()
    fields = (MAGIC, VERSION, len(records), ends[0], len(text), crc32(text), crc32(table), 0)
    header = np.array(fields, HEADER)
    header["header_crc"] = crc32(header.tobytes()[:-4])
    return PackageFile(header.tobytes() + text + table, batches, sources[own])
