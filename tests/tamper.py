"""Packages with chosen contents changed, and every checksum valid."""

import zlib

import numpy as np
from msgspec import structs

from cooker.package.chunks import Chunks, Level, Packer
from cooker.package.format import BLOCKS, HEADER, RECORD, WHOLE_TERRAIN, Format
from cooker.package.kinds import TABLES, Kind
from cooker.package.reader import open_package
from cooker.package.spool import Spool
from cooker.package.writer import one_file


class Tampered:
    """A package in memory. Edit the arrays that it hands out, its `records` or its `manifest`, then `write`.

    `package` is the original, closed: its tables and layout still answer.
    """

    def __init__(self, path):
        with open_package(path) as package:
            self.package, self.manifest, self.records = package, package.manifest, package.records.copy()
            self._stored = [package.stored(record) for record in package.records]
            self._decoded = [package.read(record) for record in package.records]
            for kind in TABLES:
                package.table(kind)
        self._edited, self._dropped, self._added = {}, set(), []

    def place(self, kind, component=None, lod=0, index=0):
        """The number of the record that holds a level. `component` is (x, z), or a group's (x, z, ring)."""
        number = WHOLE_TERRAIN
        if component is not None:
            x, z, ring_number = (*component, 0)[:3]
            ring = self.package.rings[ring_number]
            number = ring.units[z * ring.counts[0] + x]
        record = self.package.find(kind, number, index, lod)
        assert record is not None, f"there is no {kind!r} of {component} at LOD {lod}"
        return int(np.flatnonzero(self.package.records == record)[0])

    def data(self, place):
        """A whole chunk's decoded bytes."""
        return self._edited.setdefault(place, np.frombuffer(self._decoded[place], np.uint8).copy())

    def table(self, kind, lod=0):
        """A table's rows: [height, width], or [count] for a list."""
        place = self.place(kind, lod=lod)
        rows = self.data(place).view(kind.row_type)
        is_grid = kind in (Kind.COMPONENTS, Kind.CORNERS, Kind.SECTIONS, Kind.TILES)
        return rows.reshape(self.records[place]["height"], -1) if is_grid else rows

    def level(self, kind, component=None, lod=0, index=0, dtype=np.uint8):
        """One level of a format without blocks, as [height, width, lanes of `dtype`]."""
        place = self.place(kind, component, lod, index)
        record, start = self.records[place], 0
        levels = range(record["first_lod"], record["first_lod"] + record["lod_count"])
        for one in reversed(levels) if kind == Kind.VERTICES else levels:
            width, height = self.package.level_size(record, one)
            size = BLOCKS[record["format"]].image_bytes(width, height)
            if one == lod:
                return self.data(place)[start : start + size].reshape(height, width, -1).view(dtype)
            start += size
        raise AssertionError("`place` found the level")

    def shorten(self, place, count):
        self._edited[place] = self.data(place)[:-count]

    def lengthen_rows(self, place, extra):
        rows = self.data(place).reshape(self.records[place]["width"] * self.records[place]["height"], -1)
        self._edited[place] = np.pad(rows, [(0, 0), (0, extra)], constant_values=255).ravel()

    def add_copy(self, place, **fields):
        chunk = self._chunk(place)
        for name, value in fields.items():
            chunk.records[name] = value
        self._added.append(chunk)

    def drop(self, place):
        self._dropped.add(place)

    def write(self, path):
        spool = Spool()
        places = np.argsort(self.package.records["offset"], kind="stable").tolist()
        parts = [spool.put(self._chunk(place)) for place in places if place not in self._dropped]
        parts += map(spool.put, self._added)
        path.write_bytes(b"".join(one_file(self.manifest, parts).root.pieces(spool)))
        return path

    def _chunk(self, place):
        record, data = self.records[place : place + 1].copy(), self._stored[place]
        if place in self._edited:
            edited, packer = self._edited[place], Packer()
            packer.add(Kind.ALPHA_ATLAS, Format.R8, 0, [Level(len(edited), 1, encoded=edited[None])])
            packed = packer.finish()
            data = packed.data
            for field in ("filter", "crc", "stored_bytes", "decoded_bytes"):
                record[field] = packed.records[field]
        record["offset"] = 0
        return Chunks(record, data)


def with_longer_rows(source, path, extra):
    """A package as a later cooker might write it, with `extra` bytes after each row of each table."""
    tampered = Tampered(source)
    tampered.manifest = structs.replace(tampered.manifest, cooker="99.0.0")
    for place in np.flatnonzero(tampered.records["format"] == Format.RECORDS).tolist():
        tampered.lengthen_rows(place, extra)
    return tampered.write(path)


def table_of(data):
    """The records in a file's bytes, as a view."""
    header = np.frombuffer(data, HEADER, 1)[0]
    return np.frombuffer(
        data, RECORD, int(header["record_count"]), HEADER.itemsize + int(header["manifest_bytes"])
    )


def resealed(data):
    """A file's bytes with every checksum made right, as far as its header and table still lead to them."""
    data = bytearray(data)
    header = np.frombuffer(data, HEADER, 1)
    start = HEADER.itemsize + int(header["manifest_bytes"][0])
    if start + int(header["record_count"][0]) * RECORD.itemsize <= len(data):
        records = table_of(data)
        spans = records[["offset", "stored_bytes"]].tolist()
        records["crc"] = [zlib.crc32(data[offset : offset + size]) for offset, size in spans]
        header["table_crc"] = zlib.crc32(records.tobytes())
    header["manifest_crc"] = zlib.crc32(data[HEADER.itemsize : start])
    header["header_crc"] = zlib.crc32(data[: HEADER.itemsize - 4])
    return bytes(data)
