"""The one reader. It checks the table on opening, and reads each chunk when it is asked for."""

import math
import os
import threading
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO, Self

import msgspec
import numpy as np

from cooker.findings import CookError, Place, failure
from cooker.package import filters
from cooker.package.checks.structure import check_structure
from cooker.package.component import Component
from cooker.package.contents import Contents, damaged
from cooker.package.filters import crc32
from cooker.package.format import HEADER, MAGIC, RECORD, VERSION, WHOLE_TERRAIN, Filter, Format, Geometry
from cooker.package.kinds import Kind, kind_name
from cooker.package.manifest import Manifest
from cooker.package.parts import Part, part_name, parts_folder
from cooker.terrain.arrays import Array, Flags, Heights
from cooker.terrain.distances import section_edges, triangle_height
from cooker.terrain.layout import Region, merge_sections


class Package(Contents):
    """An open package. Close it, or use `with`: Windows cannot replace a file that is open."""

    def __init__(self, path: str, file: BinaryIO) -> None:
        self._file = file
        self._lock = threading.Lock()
        self.file_bytes = os.fstat(file.fileno()).st_size
        self.header = _read_header(path, file, self.file_bytes)
        text = file.read(int(self.header["manifest_bytes"]))
        table = file.read(int(self.header["record_count"]) * RECORD.itemsize)
        if crc32(text) != self.header["manifest_crc"] or crc32(table) != self.header["table_crc"]:
            raise damaged(path, "the checksum of its manifest or table is wrong")
        self._manifest_text = text
        try:
            manifest = msgspec.json.decode(text, type=Manifest)
        except (ValueError, RecursionError) as problem:
            raise damaged(path, f"its manifest cannot be read ({problem})") from None
        super().__init__(path, manifest, np.frombuffer(table, RECORD), self._read)
        check_structure(self, HEADER.itemsize + len(text) + len(table), self.file_bytes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    @property
    def head(self) -> bytes:
        """All of the file that comes before the chunks."""
        return self.header.tobytes() + self._manifest_text + self.records.tobytes()

    def describe(self, record: np.void) -> str:
        """Such as "the vertices chunk of component 3,4 at LOD 1"."""
        owner = ""
        if record["component"] != WHOLE_TERRAIN:
            ring = self.ring_of(int(record["component"]))
            x, z = ring.place(int(record["component"]))
            owner = f" of group {x},{z} in ring {ring.number}" if ring.number else f" of component {x},{z}"
        return f"the {kind_name(int(record['kind']))} chunk{owner} at LOD {record['first_lod']}"

    def _place(self, record: np.void) -> Place | None:
        if (unit := int(record["component"])) == WHOLE_TERRAIN:
            return None
        ring = self.ring_of(unit)
        return self.locator.component(*ring.place(unit), ring.span)

    @cached_property
    def parts(self) -> list[Part]:
        """Empty for a package of one file. A part is open only while it is read."""
        rows, (x, z) = self.table(Kind.PARTS), section_edges(self.layout, self.space)
        parts, start = [], self.file_bytes
        for row in rows:
            (x0, z0, x1, z1), size = row["ground"].tolist(), int(row["file_bytes"])
            path = parts_folder(self.path) / part_name(row["digest"].tobytes())
            parts.append(Part(path, size, start, (float(x[x0]), float(z[z0]), float(x[x1]), float(z[z1]))))
            start += size
        return parts

    @property
    def package_bytes(self) -> int:
        """Of the root and all its parts, missing ones too. `file_bytes` is the root's alone."""
        return self.file_bytes + int(self.table(Kind.PARTS)["file_bytes"].sum())

    def part_numbers(self, records: Array) -> Array:
        """Each record's place in `parts`, or −1 for the root."""
        starts = np.array([part.start for part in self.parts], np.uint64)
        return np.asarray(starts.searchsorted(records["offset"]) - 1)

    def part_of(self, record: np.void) -> Part | None:
        """The part that holds a chunk; None if the root does."""
        offset = int(record["offset"])
        if offset <= self.file_bytes:
            return None
        return self.parts[bisect_left(self.parts, offset, key=attrgetter("start")) - 1]

    def parts_at(self, x: float, z: float, radius: float = 0.0) -> list[Part]:
        """Those that hold any chunk of the ground within `radius` metres of a place in the world."""

        def distance(x0: float, z0: float, x1: float, z1: float) -> float:
            return math.hypot(max(x0 - x, 0, x - x1), max(z0 - z, 0, z - z1))

        return [part for part in self.parts if distance(*part.rectangle) <= radius]

    def missing_parts(self) -> list[Part]:
        return [part for part in self.parts if not part.present]

    def present_parts(self) -> list[Part]:
        return [part for part in self.parts if part.present]

    def is_present(self, records: Array) -> Flags:
        """Which of those records' chunks can be read."""
        present = np.array([True, *(part.present for part in self.parts)])
        return np.asarray(present[self.part_numbers(records) + 1])

    def require_parts(self) -> None:
        """Raise CookError, with a finding for each, if parts are missing."""
        if missing := self.missing_parts():
            raise CookError(*(part.missing() for part in missing))

    @contextmanager
    def _positioned(self, part: Part | None, offset: int) -> Iterator[BinaryIO]:
        if part is None:
            with self._lock:
                self._file.seek(offset)
                yield self._file
        else:
            with part.opened() as file:
                file.seek(offset - part.start)
                yield file

    def stored(self, record: np.void) -> bytes:
        """A chunk's bytes as they lie in the root or in its part, with their checksum checked."""
        part = self.part_of(record)
        with self._positioned(part, int(record["offset"])) as file:
            data = file.read(int(record["stored_bytes"]))
        if crc32(data) != record["crc"]:
            path = self.path if part is None else str(part.path)
            raise damaged(path, f"the checksum of {self.describe(record)} is wrong", self._place(record))
        return data

    def check_checksums(self, parts: Sequence[Part] | None = None) -> None:
        """Raise CookError if a chunk of the root or of `parts` is damaged or missing. By default, of any.

        The rest of the root was checked on opening.
        """
        if parts is None:
            self.require_parts()
        empty = self.records["stored_bytes"] == 0
        for record in self.records[empty & (self.records["crc"] != 0)]:
            self.stored(record)
        filled = np.flatnonzero(~empty)
        records = self.records.take(filled[np.argsort(self.records["offset"][filled])])
        offsets = np.ascontiguousarray(records["offset"])
        for part in (None, *(self.parts if parts is None else parts)):
            start, size = (0, self.file_bytes) if part is None else (part.start, part.file_bytes)
            own = records[slice(*offsets.searchsorted(np.array([start, start + size], np.uint64)))]
            with self._positioned(part, int(own["offset"][0])) as file:
                found = [crc32(file.read(length)) for length in own["stored_bytes"].tolist()]
            for record in own[own["crc"] != found]:
                self.stored(record)

    def _read(self, record: np.void) -> bytes:
        width, height, size = (int(record[field]) for field in ("width", "height", "decoded_bytes"))
        try:
            method, pixel_format = Filter(int(record["filter"])), Format(int(record["format"]))
            return filters.decode(self.stored(record), method, pixel_format, width, height, size)
        except ValueError as problem:
            what = f"{self.describe(record)} cannot be decoded: {problem}"
            raise damaged(self.path, what, self._place(record)) from None

    def component(self, x: int, z: int) -> Component:
        across, down = self.component_counts
        if not (0 <= x < across and 0 <= z < down):
            raise self.lacks(f"component {x},{z}", f"It has {across}×{down}, counted from 0.")
        return Component(self, x, z)

    def components(self) -> list[Component]:
        """All of them, row by row."""
        across, down = self.component_counts
        return [Component(self, x, z) for z in range(down) for x in range(across)]

    def components_with_ground(self) -> list[Component]:
        """Those that are not all padding, row by row."""
        across, down = self.ground_components
        return [Component(self, x, z) for z in range(down) for x in range(across)]

    def heights(self, lod: int) -> Heights:
        """The whole terrain's values [z, x] at a LOD, with each shared vertex once."""
        self.require_lod(lod)
        quads = self.grid.sections * self.grid.quads(lod)
        whole = np.empty([count * quads + 1 for count in reversed(self.component_counts)], np.uint16)
        for part in self.components():
            cells = Region(part.x, part.z, 1, 1).cells(quads, extra=1)
            whole[cells] = merge_sections(part.heights(lod), self.grid.sections)
        return whole

    def _locate(self, x: float, z: float, steps: int) -> tuple[Component, Array, Array]:
        """With `steps` cells a section side: a place's component, its cell (x, z), and where it is in that.

        The place is clamped to the ground, and a cell that straddles the ground's edge ends there.
        """
        cells, extent = self.grid.sections * steps, self.ground_extent(steps)
        spacing = np.array(self.space.cell_size) * self.grid.section_quads / steps
        at = np.clip((np.array([x, z]) - self.space.origin) / spacing, 0, extent)
        whole = np.minimum(at.astype(np.int64), np.subtract(self.ground_steps(steps), 1))
        along = (at - whole) / np.minimum(1, extent - whole)
        return self.component(*(whole // cells).tolist()), whole % cells, along

    def ground_height(self, x: float, z: float, lod: int) -> float:
        """The height in metres of a LOD's unmorphed triangles, at a place clamped to the ground."""
        part, (i, j), along = self._locate(x, z, self.grid.quads(lod))
        corners = merge_sections(part.heights(lod), self.grid.sections)[j : j + 2, i : i + 2]
        return self.space.height_offset + self.space.height_scale * triangle_height(corners, *along.tolist())

    def known_ground_height(self, x: float, z: float, lod: int) -> float:
        """As `ground_height`; but where that needs a missing part, from the finest LOD in the root."""
        component, ring = self._locate(x, z, self.grid.quads(lod))[0], self.rings[-1]
        mesh = Kind.HEIGHT_TEXTURE if self.geometry == Geometry.TEXTURES else Kind.VERTICES
        record = self.find(mesh, component.z * self.component_counts[0] + component.x, lod=lod)
        if record is None or (part := self.part_of(record)) is None or part.present:
            return self.ground_height(x, z, lod)
        unit = ring.units[component.z // ring.span * ring.counts[0] + component.x // ring.span]
        chain = self.records_of(Kind.VERTICES if ring.number else mesh, unit)
        lod = max(lod, int(chain["first_lod"][chain["offset"] <= self.file_bytes].min()))
        if ring.number == 0:
            return self.ground_height(x, z, lod)
        component, cell, along = self._locate(x, z, self.grid.quads(lod))
        i, j = cell + np.array([component.x, component.z]) % ring.span * self.grid.sections * self.grid.quads(
            lod
        )
        values = self.cached_image(Kind.VERTICES, unit, 0, lod).elements().view("<u2")[..., 0]
        corners = merge_sections(values, ring.grid.sections)[j : j + 2, i : i + 2]
        return self.space.height_offset + self.space.height_scale * triangle_height(corners, *along.tolist())

    def map_value(self, name: str, x: float, z: float, lod: int = 0) -> float:
        """One of the game's own maps, from 0 to 1 and bilinear, at a place clamped to the ground."""
        steps = self.map_mip(name, lod)[2] - 1
        part, cell, (u, v) = self._locate(x, z, steps)
        i, j = cell + cell // steps
        return float(
            np.array([1 - v, v]) @ part.map(name, lod)[j : j + 2, i : i + 2] @ np.array([1 - u, u]) / 255
        )

    def sun_visibility(self, x: float, y: float, z: float) -> float:
        """0 in the terrain's shadow to 1 in the sun, at a point in the world."""
        if not self.terrain["shade_cells"]:
            raise self.lacks("baked light", "Add a [lighting] table to the project and cook again.")
        part, (i, j), (u, v) = self._locate(x, z, int(self.terrain["shade_cells"]))
        shade = np.array([1 - v, v]) @ part.shade_heights()[j : j + 2, i : i + 2] @ np.array([1 - u, u])
        return float(np.clip(0.5 + (y - shade) / (2 * float(self.terrain["shade_softness"])), 0, 1))


def _read_header(path: str, file: BinaryIO, file_bytes: int) -> np.void:
    data = file.read(HEADER.itemsize)
    if not data or not MAGIC.startswith(data[: len(MAGIC)]):
        fix = "Give a .terrain file that `cooker cook` wrote; a project or a heightmap must be cooked first."
        raise failure(
            "package-damaged", f"{path} is not a terrain package, or its start is damaged.", fix, path
        )
    if len(data) < HEADER.itemsize:
        raise damaged(path, f"it is cut short after {len(data)} bytes")
    header: np.void = np.frombuffer(data, HEADER)[0]
    if header["version"] > VERSION:
        message = f"{path} has format version {header['version']}, and this cooker reads up to {VERSION}."
        raise failure(
            "package-version", message, "Install a newer cooker, or cook it again with this one.", path
        )
    if crc32(data[:-4]) != header["header_crc"]:
        raise damaged(path, "the checksum of its header is wrong")
    if header["version"] == 0:
        raise damaged(path, f"header: version is 0, expected 1 to {VERSION}")
    if header["file_bytes"] != file_bytes:
        raise damaged(path, f"it is {file_bytes:,} bytes long, and should be {int(header['file_bytes']):,}")
    if (
        HEADER.itemsize + int(header["manifest_bytes"]) + int(header["record_count"]) * RECORD.itemsize
        > file_bytes
    ):
        raise damaged(path, "its table lies outside the file")
    return header


def open_package(path: str | os.PathLike[str]) -> Package:
    """Open a `.terrain` file. Raises CookError if it is missing, damaged or of a newer format."""
    try:
        file = Path(path).open("rb")  # noqa: SIM115 (the package owns it)
    except OSError as problem:
        code = "file-missing" if isinstance(problem, FileNotFoundError) else "file-unreadable"
        message = f"{path} cannot be opened: {problem.strerror}."
        raise failure(code, message, "Give a .terrain file that `cooker cook` wrote.", path) from None
    try:
        return Package(str(path), file)
    except BaseException:
        file.close()
        raise
