"""A reader that knows only docs/format.md. It takes layouts, kinds and formats from that page's tables."""

import itertools
import re
import struct
import zlib
from types import SimpleNamespace

import zstandard

from tests.support import ROOT

WHOLE = 0xFFFFFFFF
CODES = {"u8": "B", "u16": "H", "u32": "I", "u64": "Q", "i16": "h", "f32": "f", "f64": "d", "name": "64s"}


def parse_page(text):
    """{heading: (its prose, the rows of its table as {column: cell})}."""
    parts = {}
    for heading, body in re.findall(r"^#+ ([^\n]+)\n(.*?)(?=^#|\Z)", text.replace("`", ""), re.M | re.S):
        lines = [[cell.strip() for cell in line.split("|")] for line in re.findall(r"^\|(.*)\|$", body, re.M)]
        parts[heading] = body, [dict(zip(lines[0], line, strict=True)) for line in lines[2:]]
    return parts


class Layout:
    """A record, from a table of offsets, types and fields. They must fill the size that the prose gives."""

    def __init__(self, prose, rows):
        self.fields, self.size = {}, 0
        for row in rows:
            assert int(row["Offset"]) == self.size, row
            count, _, name = row["Type"].rpartition(" × ")
            code = name.replace(" bytes", "s") if name.endswith(" bytes") else count + CODES[name]
            self.fields[row["Field"]] = self.size, struct.Struct("<" + code)
            self.size += struct.calcsize("<" + code)
        assert self.size == int(re.search(r"(\d+) bytes", prose)[1]), prose

    def unpack(self, data, start=0):
        row = {}
        for name, (offset, field) in self.fields.items():
            values = field.unpack_from(data, start + offset)
            row[name] = values if len(values) > 1 else values[0]
        if "name" in row:
            row["name"] = row["name"].rstrip(b"\0").decode()
        return SimpleNamespace(**row)

    def unpack_all(self, data):
        return [self.unpack(data, start) for start in range(0, len(data), self.size)]

    def put(self, data, start, **values):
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
        assert (header.magic, header.version, header.file_bytes) == (b"\x89TERRAIN", 1, len(data))
        assert header.header_crc == zlib.crc32(data[:36])
        assert header.manifest_crc == zlib.crc32(self.manifest)
        assert header.table_crc == zlib.crc32(data[start : self.chunks_start])
        self.records = LAYOUTS["Table"].unpack_all(data[start : self.chunks_start])
        self.decoded = {}
        [self.terrain] = self.table("terrain")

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
            if record.filter:
                assert zstandard.frame_content_size(data) == record.decoded_bytes
                data = zstandard.ZstdDecompressor().decompress(data, allow_extra_data=False)
            if record.filter == 2:
                data = unpredict(data, record.width, record.height, FORMATS[record.format]["Lanes"])
            assert len(data) == record.decoded_bytes
            self.decoded[key] = data
        return self.decoded[key]

    def table(self, kind, level=0):
        record = self.find(kind, level=level)
        return LAYOUTS[kind].unpack_all(self.read(record)) if record else []

    def quads(self, lod):
        return max(1, self.terrain.section_quads >> lod)

    def side(self, lod):
        return self.terrain.sections * (self.quads(lod) + 1)

    def levels(self, record):
        """{level: (width, height, bytes)} of a chunk that is no table."""
        kind, form = KINDS[record.kind]["Kind"], FORMATS[record.format]
        numbers = range(record.first_lod, record.first_lod + record.lod_count)
        data, found = self.read(record), {}
        for level in reversed(numbers) if kind == "vertices" else numbers:
            step = level - record.first_lod
            width, height = (max(1, n >> step) if step else n for n in (record.width, record.height))
            if kind in ("height_texture", "vertices"):
                width = height = self.side(level)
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

    def values(self, component, lod):
        """A component's height values [z][x]."""
        kind, code = [("height_texture", ">HBB"), ("vertices", "<HH")][self.terrain.geometry]
        return [[one[0] for one in row] for row in self.image(kind, component, level=lod, code=code)]

    def position(self, component, lod, i, j, sx, sz, value):
        terrain = self.terrain
        places = divmod(component, terrain.components[0])[::-1]
        x, z = (
            origin + (place * terrain.sections + s + k / self.quads(lod)) * terrain.section_quads * cell
            for origin, cell, place, s, k in zip(
                terrain.origin, terrain.cell_size, places, (sx, sz), (i, j), strict=True
            )
        )
        return x, terrain.height_offset + terrain.height_scale * value, z

    def mesh(self, component, lod):
        """Positions, morph targets, and indices counted from the LOD's first vertex."""
        after = min(lod + 1, self.terrain.lod_count - 1)
        values, next_values = self.values(component, lod), self.values(component, after)
        span, next_span, shift = self.quads(lod) + 1, self.quads(after) + 1, after - lod
        positions, targets = [], []
        for i, j, sx, sz in itertools.chain.from_iterable(self.image("grid", level=lod)):
            positions.append(
                self.position(component, lod, i, j, sx, sz, values[sz * span + j][sx * span + i])
            )
            i, j = i >> shift, j >> shift
            value = next_values[sz * next_span + j][sx * next_span + i]
            targets.append(self.position(component, after, i, j, sx, sz, value))
        owner = component if self.table("components")[component].has_holes else WHOLE
        rows = self.image("indices", owner, level=lod, code={2: "<H", 4: "<I"}[self.terrain.index_bytes])
        first = self.table("lods")[lod].first_vertex
        return positions, targets, [index - first for row in rows for (index,) in row]

    def heightfield(self, component):
        """Samples a side, (heightScale, rowScale, columnScale) and the position, as PhysX takes them."""
        terrain, lod = self.terrain, self.terrain.collision_lod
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
