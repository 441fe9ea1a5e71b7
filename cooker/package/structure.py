"""The checks made on opening, after which no size or number in a package can mislead its reader."""

import numpy as np

from cooker.package.contents import Contents, damaged, kind_name
from cooker.package.format import (
    BLOCKS,
    FINEST_LEVEL_FIELDS,
    MAX_SLOTS,
    MAX_TEXTURE_SIDE,
    NONE,
    TABLES,
    TEXEL_FIELDS,
    WHOLE_TERRAIN,
    Filter,
    Format,
    Geometry,
    Kind,
    Material,
)
from cooker.terrain.arrays import Array
from cooker.terrain.layout import (
    MAX_COMPONENTS,
    MAX_LAYERS,
    MAX_SIDE,
    SECTION_COUNTS,
    SECTION_QUADS,
    full_lod_count,
)
from cooker.terrain.maps import last_section_mip

_COLOR: list[Format] = [Format.RGBA8, *(one for one in Format if one >= Format.BC1 and one != Format.BC5)]
_FORMATS: dict[Kind, list[Format]] = {
    **{kind: [Format.RECORDS] for kind in TABLES},
    **{kind: [Format.RGBA8] for kind in (Kind.GRID, Kind.GRID_LODS, Kind.WEIGHTS)},
    **{kind: [Format.RG8] for kind in (Kind.NORMALS, Kind.LIGHT)},
    **dict.fromkeys((Kind.FAR_COLOR, Kind.LAYER_COLOR, Kind.MONOCHROME, Kind.COLOR_ATLAS), _COLOR),
    Kind.INDICES: [Format.UINT16, Format.UINT32],
    Kind.HEIGHT_TEXTURE: [Format.HEIGHT_NORMAL],
    Kind.VERTICES: [Format.HEIGHT_PAIR],
    Kind.COLLISION: [Format.PHYSX_SAMPLE],
    Kind.SHADE: [Format.FLOAT32],
    Kind.LAYER_NORMAL: [Format.BC5, Format.RG8],
    Kind.ALPHA_ATLAS: [Format.R8],
}
_ZSTD_MOST_GAIN = 32_768  # a block of 4 bytes repeats one byte 128 Ki times


class _Checker:
    def __init__(self, contents: Contents) -> None:
        self.contents = contents

    def require(self, holds: object, what: str) -> None:
        if not np.all(np.asarray(holds)):
            raise damaged(self.contents.path, what)

    def placement(self, first_offset: int, file_bytes: int) -> None:
        records, keys = self.contents.records, self.contents.keys
        self.require(keys[1:] > keys[:-1], "its table is out of order")
        filled = records[records["stored_bytes"] > 0][["offset", "stored_bytes"]]
        order = np.argsort(filled["offset"])
        ends = first_offset + np.cumsum(np.append(np.uint64(0), filled["stored_bytes"][order]))
        self.require(ends[-1] == file_bytes, "its chunks do not fill the file")
        self.require(filled["offset"][order] == ends[:-1], "its chunks overlap or leave gaps")
        self.require(records["offset"] <= file_bytes, "a chunk lies outside the file")
        most = records["stored_bytes"].astype(np.int64) * _ZSTD_MOST_GAIN
        self.require(records["decoded_bytes"] <= most, "a chunk claims more bytes than it can hold")

    def sizes(self, kind: Kind) -> None:
        """Formats, filters and lengths agree. Geometry kinds need the terrain's record checked first."""
        records = self.contents.records_of(kind)
        if not len(records):
            return
        what = f"a record of kind {kind_name(kind)} contradicts itself"
        self.require(np.isin(records["format"], _FORMATS[kind]), what)
        width, height, count, first = (
            records[field].astype(np.int64) for field in ("width", "height", "lod_count", "first_lod")
        )
        self.require((count >= 1) & (first + count <= 16) & (width > 0), what)
        self.require(np.maximum(width, height) < 1 << 29, what)
        plain, predicted = records["filter"] == Filter.PLAIN, records["filter"] == Filter.PREDICTED
        self.require(records["filter"] <= Filter.PREDICTED, what)
        self.require(~plain | (records["stored_bytes"] == records["decoded_bytes"]), what)
        if kind in TABLES:
            self.require(~predicted & (count == 1) & (width * height < 1 << 32), what)
            self.require(width * height * TABLES[kind].itemsize == records["decoded_bytes"], what)
            return
        blocks = np.ones((3, 256), np.int64)
        for number, block in BLOCKS.items():
            blocks[:, number] = block.side, block.size_bytes, len(block.lanes)
        side, size, lanes = blocks[:, records["format"]]
        self.require(~predicted | ((count == 1) & (lanes > 0) & (height > 0)), what)
        total = np.zeros(len(records), np.int64)
        for step in range(int(count.max())):
            total += (step < count) * -(-width // side) * -(-height // side) * size
            if kind in (Kind.HEIGHT_TEXTURE, Kind.VERTICES):
                width = height = self._sides()[np.minimum(first + step + 1, 16)]
            else:
                width, height = np.maximum(1, width >> 1), np.maximum(1, height >> 1)
        self.require(total == records["decoded_bytes"], what)

    def _sides(self) -> Array:
        return np.array([self.contents.grid.side(lod) for lod in range(17)])

    def terrain(self) -> None:
        contents, what = self.contents, "its terrain record is missing or impossible"
        self.require(len(contents.table(Kind.TERRAIN)) == 1, what)
        terrain, grid, layout = contents.terrain, contents.grid, contents.layout
        self.require(grid.section_quads in SECTION_QUADS and grid.sections in SECTION_COUNTS, what)
        self.require(terrain["first_lod"] < grid.lod_count <= full_lod_count(grid.section_quads), what)
        self.require(0 < layout.component_count <= MAX_COMPONENTS and max(layout.size) <= MAX_SIDE, what)
        steps = np.append(terrain["cell_size"], terrain["height_scale"])
        self.require((steps > 1e-15) & (steps < 1e15), what)
        places = [
            *terrain["origin"],
            terrain["height_offset"],
            terrain["far_distance"],
            *terrain["sun_direction"],
        ]
        self.require([abs(float(place)) < 1e15 for place in places], what)
        self.require(terrain["geometry"] <= max(Geometry) and terrain["material"] <= max(Material), what)
        self.require(terrain["index_bytes"] in (2, 4), what)
        self.require(contents.collision_lod is None or contents.collision_lod < grid.lod_count, what)
        self.require(terrain["shade_cells"] == 0 or 0 < terrain["shade_softness"] < 1e15, what)
        self.require(terrain["normal_texels"] > 0 or contents.geometry == Geometry.TEXTURES, what)
        self.require((terrain["paint_texels"] > 0) == (contents.material != Material.NONE), what)
        self.require(len(contents.table(Kind.DEVICES)) > 0, "it has no device")
        levels = np.append(contents.table(Kind.DEVICES)["first_lod"], terrain["first_lod"])
        self.require(
            (levels >= terrain["first_lod"]) & (levels < grid.lod_count), "a device's bias is impossible"
        )
        for kind, field in TEXEL_FIELDS.items():
            texels, mip = int(terrain[field]), FINEST_LEVEL_FIELDS[kind]
            self.require(texels != 1 and texels.bit_count() <= 1, what)
            self.require(texels * grid.sections >> int(terrain[mip]) <= MAX_TEXTURE_SIDE, what)
            levels = np.append(contents.table(Kind.DEVICES)[mip], terrain[mip])
            self.require((levels >= terrain[mip]) & (levels <= max(0, last_section_mip(texels))), what)

    def manifest(self) -> None:
        paint, what = self.contents.manifest.paint, "its manifest gives impossible figures for its paint"
        shares = [*paint.layer_shares.values(), paint.paint_changed]
        self.require([0 <= share <= 1 + 1e-6 for share in shares], what)
        self.require([0 <= error <= 255 for error in paint.monochrome_errors.values()], what)

    def tables(self) -> None:
        contents = self.contents
        across, down = contents.layout.section_counts
        shapes = [
            (Kind.LODS, 0, (contents.grid.lod_count, 1)),
            (Kind.COMPONENTS, 0, contents.layout.components),
            (Kind.CORNERS, 0, (across + 1, down + 1)),
            *((Kind.SECTIONS, lod, (across, down)) for lod in contents.lods),
            *([(Kind.TILES, 0, (across, down))] if contents.material == Material.SPLATS else []),
        ]
        for kind, lod, shape in shapes:
            record = contents.find(kind, lod=lod)
            found = None if record is None else contents.level_size(record, lod)
            self.require(found == shape, f"its table of {kind_name(kind)} is missing or of the wrong size")
        lods = contents.table(Kind.LODS)
        for field in ("morph_start", "morph_end", "max_error", "collision_gap"):
            self.require(np.isfinite(lods[field]), "a LOD's distances are not numbers")
        for lod in contents.lods:
            errors = contents.grid_table(Kind.SECTIONS, lod)["error"]
            self.require(np.isfinite(errors), f"a section's error at LOD {lod} is not a number")
        layers, components = contents.table(Kind.LAYERS), contents.table(Kind.COMPONENTS)
        what = "a table refers to a layer or material that does not exist"
        self.require((0 < len(layers) <= MAX_LAYERS) == (contents.material != Material.NONE), what)
        for field in ("uv_scale", "rectangle"):
            self.require(np.isfinite(layers[field]), "a layer's figures are not numbers")
        self.require((layers["tint"] >= 0) & (layers["tint"] <= 1), "a layer's tint is not between 0 and 1")
        self.require(layers["physical_material"] < len(contents.physical_materials), what)
        self.require((components["slots"] < len(layers)) | (components["slots"] == NONE), what)
        self.require(int(components["layer_mask"].max()) < 1 << len(layers), what)
        self.require(components["weight_textures"] <= MAX_SLOTS // 4, what)
        tiles, splats = contents.table(Kind.TILES), contents.table(Kind.SPLATS)
        self.require(np.append(tiles["base_layer"], splats["layer"]) < len(layers), what)
        ends = np.append(0, tiles["splat_count"].astype(np.int64)).cumsum()
        starts = np.append(tiles["first_splat"].astype(np.int64), len(splats))
        self.require(starts == ends, "its tiles' lists of splats overlap or leave gaps")
        if contents.material != Material.SPLATS:
            channels = np.maximum(1, 4 * components["weight_textures"])
            self.require(np.bitwise_count(components["layer_mask"]) <= channels, "a layer has no weights")

    def chains(self) -> None:
        contents = self.contents
        terrain, grid = contents.terrain, contents.grid
        components = contents.table(Kind.COMPONENTS)
        every, whole = np.arange(len(components), dtype=np.int64) << 16, np.array([WHOLE_TERRAIN << 16])
        sides = self._sides()
        for kind in (Kind.GRID, Kind.GRID_LODS):
            self._chain(kind, whole, contents.lods, sides)
        for kind, geometry in ((Kind.HEIGHT_TEXTURE, Geometry.TEXTURES), (Kind.VERTICES, Geometry.BUFFERS)):
            self._chain(kind, every[: len(every) * (geometry == contents.geometry)], contents.lods, sides)
        self._chain(Kind.INDICES, np.append(every[components["has_holes"] > 0], whole), contents.lods, None)
        indices = contents.records_of(Kind.INDICES)
        self.require(
            indices["format"] == _FORMATS[Kind.INDICES][int(terrain["index_bytes"]) // 4], "wrong indices"
        )
        self.require(
            (indices["width"] == 6) & (indices["lod_count"] == 1), "an index buffer has the wrong shape"
        )
        self.require(indices["height"] < sides[indices["first_lod"]] ** 2, "an index buffer is too long")
        for kind, field in TEXEL_FIELDS.items():
            side = int(terrain[field]) * grid.sections
            owners = every[: len(every) * (side > 0)]
            if kind == Kind.WEIGHTS:
                owners = (every[:, None] + np.arange(4))[
                    np.arange(4) < components["weight_textures"][:, None]
                ]
            mips = range(int(terrain[FINEST_LEVEL_FIELDS[kind]]), side.bit_length())
            self._chain(kind, owners, mips, side >> np.arange(17))
        collision = 0 if contents.collision_lod is None else grid.quads(contents.collision_lod)
        for kind, cells in ((Kind.COLLISION, collision), (Kind.SHADE, int(terrain["shade_cells"]))):
            self._chain(
                kind, every[: len(every) * (cells > 0)], range(1), np.full(17, grid.sections * cells + 1)
            )

    def _chain(self, kind: Kind, owners: Array, levels: range, sides: Array | None) -> None:
        """Each owner (component << 16 | index), and no other, has every one of `levels` once."""
        records, what = (
            self.contents.records_of(kind),
            f"its {kind_name(kind)} chunks do not match its layout",
        )
        names = records["component"].astype(np.int64) << 16 | records["index"]
        starts = np.diff(names, prepend=-1) != 0
        self.require(np.array_equal(names[starts], owners), what)
        first, end = records["first_lod"], records["first_lod"] + records["lod_count"]
        self.require(first == np.where(starts, levels.start, np.roll(end, 1)), what)
        self.require(end[np.roll(starts, -1)] == levels.stop, what)
        if sides is not None:
            self.require((records["width"] == sides[first]) & (records["height"] == sides[first]), what)

    def textures(self) -> None:
        contents, what = self.contents, "a texture or an atlas page is missing or of the wrong size"
        layers, atlases, splats = (contents.table(kind) for kind in (Kind.LAYERS, Kind.ATLASES, Kind.SPLATS))
        painted = contents.material == Material.WEIGHTS
        palettes = contents.table(Kind.COMPONENTS)["palette"]
        self.require(np.isin(atlases["kind"], (Kind.COLOR_ATLAS, Kind.ALPHA_ATLAS)), what)
        pages = {kind: atlases[atlases["kind"] == kind] for kind in (Kind.COLOR_ATLAS, Kind.ALPHA_ATLAS)}
        wanted = {
            Kind.LAYER_COLOR: range(len(layers) * painted),
            Kind.LAYER_NORMAL: np.flatnonzero(layers["has_normal"]).tolist(),
            Kind.MONOCHROME: range((int(palettes.max()) + 1) * (contents.material == Material.MONOCHROME)),
            **{kind: range(len(rows)) for kind, rows in pages.items()},
        }
        for kind, indices in wanted.items():
            records = contents.records_of(kind)
            self.require(np.maximum(records["width"], records["height"]) <= MAX_TEXTURE_SIDE, what)
            self.require((records["height"] > 0) & (records["component"] == WHOLE_TERRAIN), what)
            self.require(sorted(set(records["index"].tolist())) == list(indices), what)
            top = int(contents.terrain["paint_mip"]) * (kind == Kind.ALPHA_ATLAS)
            for index in indices:
                record = contents.find(kind, index=index, lod=top)
                self.require(record is not None, what)
                if record is not None and kind in pages:
                    page = pages[kind][index]
                    cell = int(page["cell_texels"]) >> top
                    size = int(page["columns"]) * cell, int(page["rows"]) * cell
                    self.require(page["page"] == index and contents.level_size(record, top) == size, what)
        alpha = pages[Kind.ALPHA_ATLAS]
        self.require(alpha["cell_texels"] == contents.terrain["paint_texels"], what)
        self.require(splats["page"] < len(alpha), what)
        self.require(
            splats["cell"] < (alpha["columns"].astype(np.int64) * alpha["rows"])[splats["page"]], what
        )
        self.require(np.isfinite(splats["rectangle"]), what)
        self.require(
            contents.material != Material.SPLATS or layers["page"].max() < len(pages[Kind.COLOR_ATLAS]), what
        )


def check_structure(contents: Contents, first_offset: int, file_bytes: int) -> None:
    """Raise CookError unless the records and tables describe one whole, possible terrain."""
    checker = _Checker(contents)
    checker.placement(first_offset, file_bytes)
    for kind in TABLES:
        checker.sizes(kind)
    checker.terrain()
    for kind in Kind:
        if kind not in TABLES:
            checker.sizes(kind)
    checker.manifest()
    checker.tables()
    checker.chains()
    checker.textures()
