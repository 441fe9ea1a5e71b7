"""Under ASan and UBSan, the C loader refuses or survives whatever is done to a package."""

import copy
import math
import re
import zlib
from types import SimpleNamespace

import pytest
import zstandard

from cooker import CookError, open_package
from cooker.package.format import VERSION
from cooker.reports.verify.verdict import verify_file
from cooker.runtime.files import loader_header
from tests.package.doc_reader import FORMAT, KIND, LAYOUTS, WHOLE, DocPackage
from tests.runtime.c_programs import SANITIZERS, build, run
from tests.support import cooked, full_project, near_groups

pytestmark = pytest.mark.tools

HEADER = loader_header().decode()
SMALL_ATLAS = "platforms.gles2.atlas_cell_size=16"
FIRST_GROUP = 5
STATUSES = re.findall(r"^    CT_(?:ERROR_)?([A-Z]+),?$", HEADER, re.M)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """outcomes(mode, path, count) gives {status: how often}."""
    program = build(tmp_path_factory, "tests/runtime/damage.c", "-O1", "-fno-inline", *SANITIZERS)

    def count(*arguments):
        counts = zip(STATUSES, run(program, *arguments).stdout.split(), strict=True)
        return {status: int(times) for status, times in counts if int(times)}

    return count


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return {
        platform: cooked(
            full_project(tmp_path_factory.mktemp(platform), quads, (5, 1), padding=(quads + 1, 0)),
            platform,
            SMALL_ATLAS,
            *near_groups(platform, screen_height=40),
        )
        for platform, quads in [("pc", 7), ("gles2", 8)]
    }


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    project = full_project(tmp_path_factory.mktemp("parts"), 8, (5, 2), padding=(9, 0))
    return cooked(project, "gles2", SMALL_ATLAS, "platforms.gles2.part_size=3000", *near_groups("gles2", 40))


class Forgery:
    """A package taken apart with every chunk plain, to be changed and written with true checksums.

    Chunks in parts stay as they are, each `past_root` bytes after the root's end.
    """

    def __init__(self, path):
        self.doc = copy.deepcopy(DocPackage(path))
        self.version = VERSION
        for record in self.doc.records:
            record.past_root, record.data = max(0, record.offset - path.stat().st_size), b""
            if not record.past_root:
                record.data, record.filter = bytearray(self.doc.read(record)), 0

    def chunk(self, kind, component=WHOLE, **fields):
        vars(record := self.doc.find(kind, component)).update(fields)
        return record

    def row(self, kind, number=0, **fields):
        LAYOUTS[kind].put(self.chunk(kind).data, number * LAYOUTS[kind].size, **fields)

    def drop_chain(self, kind, component, index=0):
        chain = KIND[kind], component, index
        self.doc.records = [one for one in self.doc.records if (one.kind, one.component, one.index) != chain]

    def poke(self, kind, component, offset, data):
        self.chunk(kind, component).data[offset : offset + len(data)] = data

    def drop(self, kind, component=WHOLE):
        self.doc.records.remove(self.chunk(kind, component))

    def compress(self, kind, change=lambda frame: frame, **options):
        record = self.chunk(kind, filter=1)
        record.data = change(zstandard.ZstdCompressor(**options).compress(bytes(record.data)))

    def write(self, path):
        records, layout = self.doc.records, LAYOUTS["Table"]
        table, header = bytearray(layout.size * len(records)), bytearray(self.doc.data[:40])
        offset = len(header) + len(self.doc.manifest) + len(table)
        end = offset + sum(len(record.data) for record in records)
        for number, record in enumerate(records):
            fields = {name: getattr(record, name) for name in layout.fields}
            if record.past_root:
                fields.update(offset=(end + record.past_root) % 2**64)
            else:
                fields.update(offset=getattr(record, "false_offset", offset), crc=zlib.crc32(record.data))
                fields.update(stored_bytes=len(record.data))
            layout.put(table, number * layout.size, **fields)
            offset += len(record.data)
        sizes = {"record_count": len(records), "file_bytes": offset, "table_crc": zlib.crc32(table)}
        LAYOUTS["Header"].put(header, 0, version=self.version, **sizes)
        LAYOUTS["Header"].put(header, 0, header_crc=zlib.crc32(header[:36]))
        path.write_bytes(b"".join([header, self.doc.manifest, table, *(record.data for record in records)]))
        return path


@pytest.mark.parametrize("platform", ["pc", "gles2"])
def test_truncation_at_every_length_is_refused(outcomes, small, platform):
    assert outcomes("whole", small[platform]) == {"OK": 1}
    found = outcomes("cut", small[platform])
    assert set(found) == {"MAGIC", "LENGTH", "MALFORMED", "READ"}
    assert sum(found.values()) > 2 * small[platform].stat().st_size


@pytest.mark.parametrize("platform", ["pc", "gles2"])
def test_any_flipped_bit_is_noticed(outcomes, small, platform):
    found = outcomes("flip", small[platform], 500)
    assert found["CHECKSUM"] > 490
    assert "OK" not in found


@pytest.mark.parametrize("platform", ["pc", "gles2"])
@pytest.mark.parametrize("plain", [False, True], ids=["compressed", "plain"])
def test_damage_with_true_checksums_is_survived(outcomes, small, platform, plain, tmp_path):
    path = Forgery(small[platform]).write(tmp_path / "plain.terrain") if plain else small[platform]
    (refused := tmp_path / "refused").mkdir()
    found = outcomes("forge", path, 900, refused)
    assert found["OK"] > 90, "too little damage gets past the checks to test what lies behind them"
    assert found["MALFORMED"] > 300
    assert "CHECKSUM" not in found
    assert [one for one in refused.iterdir() if verify_file(one)[0].sound] == [], "verify passes these"


BREACHES = {
    "an offset that wraps": lambda f: f.chunk("lods", false_offset=2**64 - 8),
    "a chunk inside the header": lambda f: f.chunk("lods", false_offset=0),
    "records out of order": lambda f: f.doc.records.reverse(),
    "a size that wraps": lambda f: f.chunk("splats", width=2**31, height=2**31, decoded_bytes=0, data=b""),
    "gigabytes from a few bytes": lambda f: f.chunk("splats", filter=1, width=2**27, decoded_bytes=24 << 27),
    "an unknown filter": lambda f: f.chunk("lods", filter=5),
    "an unknown format": lambda f: f.chunk("far_color", 0, format=25),
    "a frame with no content size": lambda f: f.compress("devices", write_content_size=False),
    "a second frame": lambda f: f.compress("devices", lambda frame: frame + zstandard.compress(b"")),
    "a second table": lambda f: f.doc.records.insert(
        2, SimpleNamespace(**vars(f.chunk("lods")) | {"index": 1})
    ),
    "a missing table": lambda f: f.drop("corners"),
    "missing vertices": lambda f: f.drop("vertices", 1),
    "missing collision": lambda f: f.drop("collision", 1),
    "a cell size that is no number": lambda f: f.row("terrain", cell_size=(math.nan, 1.0)),
    "more components than there are": lambda f: f.row("terrain", components=(6, 1)),
    "nine LODs": lambda f: f.row("terrain", lod_count=9),
    "a device past the last LOD": lambda f: f.row("devices", first_lod=7),
    "a name with no end": lambda f: f.row("layers", name=b"x" * 64),
    "a morph of no length": lambda f: f.row("lods", morph_start=5.0, morph_end=5.0),
    "an index range past its chunk": lambda f: f.row("sections", 3, index_count=6000),
    "a slot past the layers": lambda f: f.row("components", slots=(3,) * 16),
    "a tile past the splats": lambda f: f.row("tiles", first_splat=2**32 - 1, splat_count=2),
    "a splat on a missing page": lambda f: f.row("splats", page=9),
    "a tile on a missing page": lambda f: f.row("tiles", alpha_page=9),
    "a page's ground past the terrain": lambda f: f.row("atlases", 1, ground=(0, 0, 99, 1)),
    "ground past the terrain": lambda f: f.row("terrain", ground_size=(999, 9)),
    "ground along one axis only": lambda f: f.row("terrain", ground_size=(0, 9)),
    "no indices for ground": lambda f: f.row("sections", 5, index_count=0),
    "a device without its heightfield": lambda f: f.row("devices", collision_index=2),
    "a ring that starts at no number": lambda f: f.row("rings", start=math.inf),
    "a ring that starts before the components": lambda f: f.row("rings", start=-1.0),
    "a span of 1": lambda f: f.row("rings", span=1),
    "a span that is no power of two": lambda f: f.row("rings", span=6),
    "a span too wide for the grid": lambda f: f.row("rings", span=256),
    "a ring past the last LOD": lambda f: f.row("rings", first_lod=4),
    "a ring with a LOD that its groups lack": lambda f: f.row("rings", first_lod=0),
    "nine rings": lambda f: f.chunk("rings", width=9, decoded_bytes=108, data=f.chunk("rings").data * 9),
    "groups without their ring": lambda f: f.drop("rings"),
    "a ring without its grid": lambda f: f.drop_chain("grid", WHOLE, 1),
    "a group without vertices": lambda f: f.drop_chain("vertices", FIRST_GROUP),
    "a group without normals": lambda f: f.drop_chain("normals", FIRST_GROUP),
    "an index past a group's vertices": lambda f: f.doc.find("indices", WHOLE, 1, 3).data.__setitem__(1, 127),
    "an index past the vertices": lambda f: f.poke("indices", WHOLE, 10, b"\xfe\xff"),
    "a collision material past the list": lambda f: f.poke(
        "collision", 0, 3, bytes([len(f.doc.table("physical_materials"))])
    ),
}


@pytest.mark.parametrize("breach", BREACHES)
def test_a_broken_rule_is_refused(outcomes, small, breach, tmp_path):
    forgery = Forgery(small["gles2"])
    BREACHES[breach](forgery)
    assert outcomes("whole", forgery.write(tmp_path / "forged.terrain")) == {"MALFORMED": 1}
    assert not verify_file(tmp_path / "forged.terrain")[0].sound


def move_into_a_part(forgery, record):
    """To the end of the last part, which grows by as much and then has all the ground."""
    rows, (across, down) = forgery.doc.table("parts"), forgery.doc.terrain.components
    size, side = len(record.data), forgery.doc.terrain.sections
    vars(record).update(past_root=sum(row.file_bytes for row in rows), stored_bytes=size, data=b"")
    ground = 0, 0, across * side, down * side
    forgery.row("parts", len(rows) - 1, file_bytes=rows[-1].file_bytes + size, ground=ground)


def last_group(forgery, kind, chunk):
    """The first or last chunk of one of its chains."""
    records = [one for one in forgery.doc.records if one.kind == KIND[kind]]
    return [one for one in records if one.component == records[-1].component][chunk]


PART_BREACHES = {
    "no table of parts": lambda f: f.drop("parts"),
    "a part that is only a header": lambda f: f.row("parts", file_bytes=24),
    "a part whose length wraps": lambda f: f.row("parts", file_bytes=2**64 - 1),
    "a part that is longer than its chunks": lambda f: f.row(
        "parts", len(f.doc.table("parts")) - 1, file_bytes=f.doc.table("parts")[-1].file_bytes + 1
    ),
    "a part with no ground": lambda f: f.row("parts", ground=(2, 0, 2, 2)),
    "a part's ground past the terrain": lambda f: f.row("parts", ground=(0, 0, 98, 2)),
    "a part's ground that cuts components": lambda f: f.row("parts", ground=(0, 0, 9, 4)),
    "a part's ground that lacks its chunks'": lambda f: f.row("parts", ground=(8, 2, 10, 4)),
    "a chunk in a part's header": lambda f: f.chunk("vertices", 0, past_root=8),
    "a chunk across two parts": lambda f: f.chunk(
        "vertices", 0, past_root=f.doc.table("parts")[0].file_bytes - 1
    ),
    "a chunk past the last part": lambda f: f.chunk("vertices", 0, past_root=2**63),
    "a table in a part": lambda f: move_into_a_part(f, f.chunk("corners")),
    "a shared buffer in a part": lambda f: move_into_a_part(f, f.chunk("grid")),
    "a root that lacks a group's last mips": lambda f: move_into_a_part(f, last_group(f, "normals", -1)),
}


@pytest.mark.parametrize("breach", PART_BREACHES)
def test_a_broken_rule_of_parts_is_refused(outcomes, root, breach, tmp_path):
    forgery = Forgery(root)
    PART_BREACHES[breach](forgery)
    assert outcomes("whole", forgery.write(tmp_path / "forged.terrain")) == {"MALFORMED": 1}
    with pytest.raises(CookError, match="damaged"):
        open_package(tmp_path / "forged.terrain")


def test_a_root_may_lack_a_groups_finer_mips(outcomes, root, tmp_path):
    forgery = Forgery(root)
    move_into_a_part(forgery, last_group(forgery, "normals", 0))
    assert outcomes("whole", forgery.write(tmp_path / "forged.terrain")) == {"OK": 1}
    open_package(tmp_path / "forged.terrain").close()


def test_a_later_cooker_may_lengthen_the_rows_of_parts(outcomes, root, tmp_path):
    forgery, size = Forgery(root), LAYOUTS["parts"].size
    rows = forgery.chunk("parts").data
    longer = b"".join(rows[start : start + size] + b"new" for start in range(0, len(rows), size))
    forgery.chunk("parts", data=longer, decoded_bytes=len(longer))
    assert outcomes("whole", forgery.write(tmp_path / "later.terrain")) == {"OK": 1}


def test_damage_to_a_root_is_survived(outcomes, root, tmp_path):
    assert "OK" not in outcomes("flip", root, 100)
    found = outcomes("forge", Forgery(root).write(tmp_path / "plain.terrain"), 900)
    assert found["OK"] > 90 and found["MALFORMED"] > 300


def test_groups_are_refused_where_they_would_need_weights(outcomes, small, tmp_path):
    forgery = Forgery(small["pc"])
    forgery.row("terrain", far_distance=0.0)
    assert outcomes("whole", forgery.write(tmp_path / "forged.terrain")) == {"MALFORMED": 1}
    assert not verify_file(tmp_path / "forged.terrain")[0].sound


def test_an_unknown_kind_is_skipped_and_a_newer_version_is_not(outcomes, small, tmp_path):
    forgery = Forgery(small["gles2"])
    forgery.compress("devices")
    extra = copy.copy(forgery.chunk("lods"))
    vars(extra).update(kind=max(KIND.values()) + 1, format=max(FORMAT.values()) + 1, filter=9)
    forgery.doc.records.append(extra)
    assert outcomes("whole", forgery.write(tmp_path / "later.terrain")) == {"OK": 1}
    forgery.version = VERSION + 1
    assert outcomes("whole", forgery.write(tmp_path / "later.terrain")) == {"VERSION": 1}
