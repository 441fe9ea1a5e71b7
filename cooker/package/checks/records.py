"""Checks of the directory: where the chunks lie, and each record against its kind's row of the table."""

import numpy as np

from cooker.limits import MAX_ROW_BYTES
from cooker.package.checks.expect import Expect
from cooker.package.contents import Contents
from cooker.package.format import BLOCKS, WHOLE_TERRAIN, Filter
from cooker.package.grounds import serves_all_ground
from cooker.package.kinds import TABLES, Kind, kind_name
from cooker.terrain.arrays import Array, Flags

MAX_LEVELS = 16
_MAX_SIDE = (1 << 29) - 1  # so that no product of sizes overflows
_ZSTD_MOST_GAIN = 32_768  # a block of 4 bytes repeats one byte 128 Ki times; deflate gains less


def check_placement(contents: Contents, first_offset: int, file_bytes: int) -> None:
    records, keys, expect = contents.records, contents.keys, Expect(contents.path, "directory")
    expect.that(keys[1:] > keys[:-1], "a record's key", keys[1:], "more than the last one's {}", keys[:-1])
    offsets, sizes = records["offset"], records["stored_bytes"]
    if len(contents.records_of(Kind.PARTS)):  # the chunks in parts are checked against that table
        in_root = (offsets <= file_bytes) | serves_all_ground(records) | np.isin(records["kind"], TABLES)
        offsets, sizes = offsets[in_root], sizes[in_root]
    expect.within("offset", offsets, first_offset, file_bytes)
    offsets, sizes = offsets[sizes > 0], sizes[sizes > 0]
    order = np.argsort(offsets)
    ends = first_offset + np.cumsum(np.append(np.uint64(0), sizes[order]))
    expect.equal("the end of the last chunk", ends[-1], file_bytes)
    expect.equal("offset", offsets[order], ends[:-1])
    most = records["stored_bytes"].astype(np.int64) * _ZSTD_MOST_GAIN
    expect.within("decoded_bytes", records["decoded_bytes"], 0, most)


def check_records(contents: Contents, kind: Kind) -> None:
    """All that follows from a kind's traits. Save for a table, the terrain and rings are checked first."""
    records, traits = contents.records_of(kind), kind.traits
    if not len(records):
        return
    expect = Expect(contents.path, kind_name(kind))
    expect.one_of("format", records["format"], traits.formats)
    expect.equal("srgb", records["srgb"], int(traits.color_space == "srgb"))
    if traits.index is None:
        expect.equal("index", records["index"], 0)
    elif traits.index == "ring":
        expect.below(
            "index", records["index"], np.where(records["component"] == WHOLE_TERRAIN, len(contents.rings), 1)
        )
    _check_owners(contents, kind, records, expect)
    first, count = records["first_lod"].astype(np.int64), records["lod_count"]
    expect.below("first_lod", first, 1 if traits.levels == "none" else MAX_LEVELS)
    expect.within("lod_count", count, 1, 1 if traits.levels in ("none", "lod") else MAX_LEVELS - first)
    expect.within("width", records["width"], 1, _MAX_SIDE)
    expect.within("height", records["height"], 0 if traits.use == "index buffer" else 1, _MAX_SIDE)
    _check_filters(records, expect)
    if traits.row is None:
        expect.equal("decoded_bytes", records["decoded_bytes"], _image_bytes(contents, kind, records))
    else:
        rows = records["width"].astype(np.int64) * records["height"]
        row_bytes = np.clip(records["decoded_bytes"] // rows, traits.row.least_bytes, MAX_ROW_BYTES)
        expect.equal("decoded_bytes", records["decoded_bytes"], rows.astype(object) * row_bytes)
    _check_links(kind, records, expect)


def chain_starts(records: Array) -> Flags:
    """Which of one kind's records are the first of their component and index."""
    chains = records["component"].astype(np.int64) << 16 | records["index"]
    return np.asarray(np.diff(chains, prepend=-1) != 0)


def _check_owners(contents: Contents, kind: Kind, records: Array, expect: Expect) -> None:
    owners = records["component"]
    if kind.traits.owner == "terrain":
        expect.equal("component", owners, WHOLE_TERRAIN)
    else:
        own = owners[owners != WHOLE_TERRAIN] if kind.traits.owner == "either" else owners
        expect.below("component", own, contents.rings[-1 if kind.traits.in_groups else 0].units.stop)


def _check_filters(records: Array, expect: Expect) -> None:
    expect.one_of("filter", records["filter"], list(Filter))
    plain, packed = records[records["filter"] == Filter.PLAIN], records[records["filter"] != Filter.PLAIN]
    expect.equal("stored_bytes", plain["stored_bytes"], plain["decoded_bytes"])
    expect.below("stored_bytes", packed["stored_bytes"], packed["decoded_bytes"])
    predicted = records[np.isin(records["filter"], [one for one in Filter if one.is_predicted])]
    with_lanes = [number for number, block in BLOCKS.items() if block.lanes]
    expect.one_of("the format of a predicted chunk", predicted["format"], with_lanes)
    expect.equal("the lod_count of a predicted chunk", predicted["lod_count"], 1)


def _image_bytes(contents: Contents, kind: Kind, records: Array) -> Array:
    """What each record's levels take."""
    blocks = np.ones((2, 256), np.int64)
    for number, block in BLOCKS.items():
        blocks[:, number] = block.side, block.size_bytes
    side, size = blocks[:, records["format"]]
    width, height, count, first = (
        records[field].astype(np.int64) for field in ("width", "height", "lod_count", "first_lod")
    )
    total = np.zeros(len(records), np.int64)
    for step in range(int(count.max())):
        total += np.where(step < count, -(-width // side) * -(-height // side) * size, 0)
        if kind.traits.levels == "lods":
            width = height = lod_sides(contents)[
                contents.ring_numbers(records), np.minimum(first + step + 1, MAX_LEVELS)
            ]
        else:
            width, height = np.maximum(1, width >> 1), np.maximum(1, height >> 1)
    return total


def lod_sides(contents: Contents) -> Array:
    """Vertices a unit's side, [ring, LOD], at any LOD that a record can name."""
    return np.array([[ring.grid.side(lod) for lod in range(MAX_LEVELS + 1)] for ring in contents.rings])


def _check_links(kind: Kind, records: Array, expect: Expect) -> None:
    """Within a chain, each chunk carries on where the one before it ends."""
    later = np.flatnonzero(~chain_starts(records))
    now, before = records[later], records[later - 1]
    expect.equal("first_lod", now["first_lod"], before["first_lod"] + before["lod_count"])
    expect.equal("format", now["format"], before["format"])
    if kind.traits.levels == "mips":
        for field in ("width", "height"):
            expect.equal(field, now[field], np.maximum(1, before[field] >> before["lod_count"]))
