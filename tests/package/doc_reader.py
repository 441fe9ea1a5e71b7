"""A reader that knows only docs/format.md. It takes layouts, kinds and formats from that page's tables."""

import copy
import itertools
import math
import re
import struct
import zlib
from types import SimpleNamespace

import zstandard

from tests.support import ROOT

WHOLE = 0xFFFFFFFF
CODES = {"u8": "B", "u16": "H", "u32": "I", "u64": "Q", "i16": "h", "f32": "f", "f64": "d", "name": "64s"}


def parse_page(text):
    """{heading: (its prose, the rows of its first table as {column: cell})}."""
    parts = {}
    for heading, body in re.findall(r"^#+ ([^\n]+)\n(.*?)(?=^#|\Z)", text.replace("`", ""), re.M | re.S):
        table = re.search(r"(^\|.*\|\n)+|\Z", body, re.M)[0]
        lines = [[cell.strip() for cell in line[1:-1].split("|")] for line in table.splitlines()]
        parts[heading] = body, [dict(zip(lines[0], line, strict=True)) for line in lines[2:]]
    return parts


class Layout:
    """A record, from a table of offsets, types and fields. They must fill the size that the prose gives."""

    def __init__(self, prose, rows):
        self.fields, self.size, self.version_1_size = {}, 0, 0
        for row in rows:
            assert int(row["Offset"]) == self.size, row
            count, _, name = row["Type"].rpartition(" × ")
            code = name.replace(" bytes", "s") if name.endswith(" bytes") else count + CODES[name]
            self.fields[row["Field"]] = self.size, struct.Struct("<" + code)
            self.size += struct.calcsize("<" + code)
            if not row["Meaning"].startswith("*added*"):
                self.version_1_size = self.size
        assert self.size == int(re.search(r"(\d+) bytes", prose)[1]), prose

    def unpack(self, data, start=0):
        row = {}
        for name, (offset, field) in self.fields.items():
            values = field.unpack_from(data, start + offset)
            row[name] = values if len(values) > 1 else values[0]
        if "name" in row:
            row["name"] = row["name"].rstrip(b"\0").decode()
        return SimpleNamespace(**row)

    def unpack_all(self, data, size=None):
        """Records that are stored in `size` bytes each. Fields that they lack read as 0."""
        size = size or self.size
        assert self.version_1_size <= size <= 1024
        starts = range(0, len(data), size)
        return [self.unpack(data[start : start + size].ljust(self.size, b"\0")) for start in starts]

    def put(self, data, start, /, **values):
        for name, value in values.items():
            offset, field = self.fields[name]
            field.pack_into(data, start + offset, *(value if isinstance(value, tuple) else [value]))


PAGE = parse_page((ROOT / "docs/format.md").read_text(encoding="utf-8"))
LAYOUTS = {name: Layout(prose, rows) for name, (prose, rows) in PAGE.items() if rows and "Offset" in rows[0]}
KINDS = {int(row["Number"]): row for row in PAGE["Kinds"][1]}
FORMATS = {int(row["Number"]): row for row in PAGE["Formats"][1]}
KIND = {row["Kind"]: number for number, row in KINDS.items()}
FORMAT = {row["Format"]: number for number, row in FORMATS.items()}


def unpredict(planes, width, height, lanes):
    """`lanes` is a cell of the table of formats, such as "big-endian u16, u8, u8"."""
    count, plane, columns = width * height, 0, []
    for lane in lanes.split(", "):
        size = int(lane.rpartition("u")[2]) // 8
        values = [[0] * (width + 1) for _ in range(height + 1)]
        for z, x in itertools.product(range(height), range(width)):
            start = plane * count + z * width + x
            zigzag = int.from_bytes(planes[start : start + size * count : count], "little")
            residual = (zigzag >> 1) ^ -(zigzag & 1)
            values[z + 1][x + 1] = (residual + values[z + 1][x] + values[z][x + 1] - values[z][x]) % 256**size
        order = "big" if lane.startswith("big-endian") else "little"
        columns.append([value.to_bytes(size, order) for row in values[1:] for value in row[1:]])
        plane += size
    return b"".join(itertools.chain.from_iterable(zip(*columns, strict=True)))


def as_f32(value):
    return struct.unpack("f", struct.pack("f", value))[0]


class DocPackage:
    def __init__(self, path):
        self.data = data = path.read_bytes()
        self.header = header = LAYOUTS["Header"].unpack(data)
        start = LAYOUTS["Header"].size
        self.manifest = data[start : start + header.manifest_bytes]
        start += header.manifest_bytes
        self.chunks_start = start + header.record_count * LAYOUTS["Table"].size
        assert (header.magic, header.file_bytes) == (b"\x89TERRAIN", len(data))
        assert header.version in (1, 2)
        assert header.header_crc == zlib.crc32(data[:36])
        assert header.manifest_crc == zlib.crc32(self.manifest)
        assert header.table_crc == zlib.crc32(data[start : self.chunks_start])
        self.records = LAYOUTS["Table"].unpack_all(data[start : self.chunks_start])
        self.decoded, self.tables = {}, {}
        [self.terrain] = self.table("terrain")
        for part in self.table("parts"):  # offsets count as if the files were joined
            own = (path.with_suffix(".parts") / f"{bytes(part.digest).hex()}.chunks").read_bytes()
            head = LAYOUTS["A part's header"].unpack(own)
            assert (head.magic, head.digest, len(own)) == (b"\x89TERPART", part.digest, part.file_bytes)
            self.data += own
        self.rings = self._rings()
        quads = self.terrain.sections * self.terrain.section_quads
        sides = zip(self.terrain.ground_size, self.terrain.components, strict=True)
        self.ground_size = tuple(stated or count * quads + 1 for stated, count in sides)

    def _rings(self):
        """Ring 0 too. Each also has its `number`, a unit's `sections`, and its `units` and their `counts`."""
        terrain, first_unit = self.terrain, 0
        fields = ("normal_texels", "first_lod", "normal_mip", "light_mip", "color_mip")
        components = SimpleNamespace(start=0, span=1, **{name: getattr(terrain, name) for name in fields})
        rings = [components, *map(copy.copy, self.table("rings"))]
        for number, ring in enumerate(rings):
            ring.number, ring.sections = number, terrain.sections * ring.span
            ring.counts = tuple(math.ceil(count / ring.span) for count in terrain.components)
            ring.units = range(first_unit, first_unit + math.prod(ring.counts))
            first_unit = ring.units.stop
        return rings

    def ring_of(self, unit):
        return next(ring for ring in self.rings if unit in ring.units)

    def first_section(self, unit):
        """(x, z) among the whole terrain's sections."""
        ring = self.ring_of(unit)
        z, x = divmod(unit - ring.units.start, ring.counts[0])
        return x * ring.sections, z * ring.sections

    def find(self, kind, component=WHOLE, index=0, level=0):
        wanted = KIND[kind], component, index, level
        below = [one for one in self.records if (one.kind, one.component, one.index, one.first_lod) <= wanted]
        last = below[-1]
        holds = (last.kind, last.component, last.index) == wanted[:3]
        return last if holds and level < last.first_lod + last.lod_count else None

    def read(self, record):
        key = record.offset, record.stored_bytes
        if key not in self.decoded:
            data = self.data[record.offset : record.offset + record.stored_bytes]
            assert zlib.crc32(data) == record.crc
            if record.filter in (3, 4):
                data = zlib.decompress(data)
            elif record.filter:
                assert zstandard.frame_content_size(data) == record.decoded_bytes
                data = zstandard.ZstdDecompressor().decompress(data, allow_extra_data=False)
            if record.filter in (2, 4):
                data = unpredict(data, record.width, record.height, FORMATS[record.format]["Lanes"])
            assert len(data) == record.decoded_bytes
            self.decoded[key] = data
        return self.decoded[key]

    def table(self, kind, level=0):
        record = self.find(kind, level=level)
        if record and (kind, level) not in self.tables:
            size = record.decoded_bytes // (record.width * record.height)
            self.tables[kind, level] = LAYOUTS[kind].unpack_all(self.read(record), size)
        return self.tables.get((kind, level), [])

    def quads(self, lod):
        return max(1, self.terrain.section_quads >> lod)

    def side(self, lod, unit=0):
        return self.ring_of(unit).sections * (self.quads(lod) + 1)

    def first_vertex(self, lod, unit=0):
        return sum(self.side(coarser, unit) ** 2 for coarser in range(lod + 1, self.terrain.lod_count))

    def index_counts(self, unit, lod):
        """Of a unit's sections, row by row."""
        (left, top), rows = self.first_section(unit), self.table("sections", lod)
        across, down = (count * self.terrain.sections for count in self.terrain.components)
        side = range(self.ring_of(unit).sections)
        places = [(left + x, top + z) for z in side for x in side]
        return [rows[z * across + x].index_count if x < across and z < down else 0 for x, z in places]

    def levels(self, record):
        """{level: (width, height, bytes)} of a chunk that is no table."""
        kind, form = KINDS[record.kind]["Kind"], FORMATS[record.format]
        numbers = range(record.first_lod, record.first_lod + record.lod_count)
        data, found = self.read(record), {}
        for level in reversed(numbers) if kind == "vertices" else numbers:
            step = level - record.first_lod
            width, height = (max(1, n >> step) if step else n for n in (record.width, record.height))
            if kind in ("height_texture", "vertices"):
                width = height = self.side(level, record.component)
            block = int(form["Block side"])
            size = -(-width // block) * -(-height // block) * int(form["Bytes"])
            assert size <= len(data)
            found[level], data = (width, height, data[:size]), data[size:]
        assert not data
        return found

    def image(self, kind, component=WHOLE, index=0, level=0, code="BBBB"):
        """[z][x] of tuples, each element unpacked by a struct code."""
        width, height, data = self.levels(self.find(kind, component, index, level))[level]
        elements = list(struct.iter_unpack(code, data))
        return [elements[z * width : (z + 1) * width] for z in range(height)]

    def values(self, unit, lod):
        """A unit's height values [z][x]."""
        as_texture = self.terrain.geometry == 0 and self.ring_of(unit).number == 0
        kind, code = ("height_texture", ">HBB") if as_texture else ("vertices", "<HH")
        return [[one[0] for one in row] for row in self.image(kind, unit, level=lod, code=code)]

    def position(self, unit, lod, i, j, sx, sz, value):
        """Before any clamp to the ground."""
        terrain = self.terrain
        x, z = (
            origin + (first + s + k / self.quads(lod)) * terrain.section_quads * cell
            for origin, cell, first, s, k in zip(
                terrain.origin, terrain.cell_size, self.first_section(unit), (sx, sz), (i, j), strict=True
            )
        )
        return x, terrain.height_offset + terrain.height_scale * value, z

    def clamped(self, position):
        axes = zip(self.terrain.origin, self.ground_size, self.terrain.cell_size, strict=True)
        last_x, last_z = (origin + (size - 1) * cell for origin, size, cell in axes)
        return min(position[0], last_x), position[1], min(position[2], last_z)

    def section_indices(self, unit, lod):
        """What each of a unit's sections draws, row by row, counted from the start of its buffer."""
        own = self.find("indices", unit, level=lod) is not None
        owner = (unit, 0) if own else (WHOLE, self.ring_of(unit).number)
        rows = self.image("indices", *owner, level=lod, code={2: "<H", 4: "<I"}[self.terrain.index_bytes])
        indices, start, found = [index for row in rows for (index,) in row], 0, []
        for count in self.index_counts(unit, lod):
            found.append(indices[start : start + count])
            start += count if own else 6 * self.quads(lod) ** 2
        assert start == len(indices)
        return found

    def mesh(self, unit, lod):
        """Positions, morph targets, and the drawn indices counted from the LOD's first vertex."""
        after = min(lod + 1, self.terrain.lod_count - 1)
        values, next_values = self.values(unit, lod), self.values(unit, after)
        span, next_span, shift = self.quads(lod) + 1, self.quads(after) + 1, after - lod
        positions, targets = [], []
        grid = self.image("grid", index=self.ring_of(unit).number, level=lod)
        for i, j, sx, sz in itertools.chain.from_iterable(grid):
            value = values[sz * span + j][sx * span + i]
            positions.append(self.clamped(self.position(unit, lod, i, j, sx, sz, value)))
            i, j = i >> shift, j >> shift
            value = next_values[sz * next_span + j][sx * next_span + i]
            targets.append(self.clamped(self.position(unit, after, i, j, sx, sz, value)))
        first = self.first_vertex(lod, unit)
        return positions, targets, [index - first for own in self.section_indices(unit, lod) for index in own]

    def heightfield(self, component, index=0):
        """Samples a side, (heightScale, rowScale, columnScale) and the position, as PhysX takes them.

        `index` is a device's `collision_index`.
        """
        terrain, lod = self.terrain, self.terrain.collision_lod + index
        quads = terrain.sections * self.quads(lod)
        start, end = (
            [as_f32(value) for value in self.position(component, lod, 0, 0, section, section, 32768)]
            for section in (0, terrain.sections)
        )
        scales = terrain.height_scale, (end[0] - start[0]) / quads, (end[2] - start[2]) / quads
        return quads + 1, [as_f32(scale) for scale in scales], start

    def weights(self, component, mip):
        """{layer name: [z][x]}."""
        row, layers = self.table("components")[component], self.table("layers")
        shown = [k for k in range(len(layers)) if row.layer_mask >> k & 1]
        if not row.weight_textures:
            side = self.terrain.sections * (self.terrain.paint_texels >> mip)
            return {layers[k].name: [[255] * side] * side for k in shown}
        images = [self.image("weights", component, t, mip) for t in range(row.weight_textures)]
        places = {k: divmod(row.slots.index(k), 4) for k in shown}
        return {layers[k].name: [[one[c] for one in z] for z in images[t]] for k, (t, c) in places.items()}

    def splats(self, x, z, mip):
        """The base layer of the whole terrain's section (x, z), and its (layer, alpha [z][x]) in order."""
        tile = self.table("tiles")[z * self.terrain.components[0] * self.terrain.sections + x]
        pages = {one.page: one for one in self.table("atlases") if one.kind == KIND["alpha_atlas"]}
        found = []
        for splat in self.table("splats")[tile.first_splat : tile.first_splat + tile.splat_count]:
            width, _, data = self.levels(self.find("alpha_atlas", WHOLE, splat.page, mip))[mip]
            side = pages[splat.page].cell_texels >> mip
            top, left = (side * n for n in divmod(splat.cell, pages[splat.page].columns))
            found.append((splat.layer, [list(data[(top + k) * width + left :][:side]) for k in range(side)]))
        return tile.base_layer, found
