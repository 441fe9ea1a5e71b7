"""docs/format.md is true: a reader made from it agrees with the real one, and its promises hold."""

import itertools
import json
import math
from pathlib import Path

import imagecodecs
import numpy as np
import pytest

from cooker import open_package
from tests.package.doc_reader import FORMAT, FORMATS, KIND, KINDS, LAYOUTS, WHOLE, DocPackage
from tests.support import ROOT, TWO_MAPS, cooked, full_project, hills, near_groups, write_project

CASES = {
    "pc": (15, "pc", "origin=[100,5,-40]", TWO_MAPS),
    "pc-even": (8, "pc", "platforms.pc.color_format=plain", "collision.lod=1"),
    "heights": (7, "android", "layers.rock.height=rock_mask.png", "platforms.android.compression=deflate"),
    "android-even": (16, "android", "mobile_lod_bias=1", "platforms.android.texture_lod_bias=1"),
    "monochrome": (15, "ios", "platforms.ios.material=monochrome"),
    "splats": (7, "gles2", "platforms.gles2.predicted_filter=false"),
    "splats-even": (16, "gles2", "platforms.gles2.texture_lod_bias=1"),
    "bare": (8, "android", "collision.enabled=false"),
    "groups": (7, "android", *near_groups("android")),
    "pc-groups": (8, "pc", *near_groups("pc"), "platforms.pc.color_format=plain"),
    "version-1": (),
}
GROUPED = ("groups", "pc-groups")  # and padded
BARE = '[heightmap]\nfile = "height.png"\n[layout]\nsection_quads = 8\nsections = 4\nlod_count = 3\n'


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    found = {}
    for name, arguments in CASES.items():
        folder = tmp_path_factory.mktemp(name)
        if name == "version-1":
            path = ROOT / "tests/fixtures/v1/level.gles2.terrain"
        elif name == "bare":
            path = cooked(write_project(folder, BARE, height=hills(33, 65)), *arguments[1:])
        else:
            shape = {"components": (7, 3), "padding": (10, 3)} if name in GROUPED else {}
            path = cooked(full_project(folder, arguments[0], **shape), *arguments[1:])
        found[name] = DocPackage(path), open_package(path)
    yield found
    for _, real in found.values():
        real.close()


def cases(*names):
    return pytest.mark.parametrize("case", names or CASES)


def stored_lods(doc, ring=0):
    return range(doc.rings[ring].first_lod, doc.terrain.lod_count)


def with_area(positions, indices):
    corners = np.array(positions)[np.reshape(indices, (-1, 3)).astype(int)]
    upward = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 1]
    assert (upward > -1e-9).all()
    return np.reshape(indices, (-1, 3))[upward > 1e-9].tolist(), upward.sum() / 2


def test_the_cases_hold_every_kind_filter_material_and_predicted_format(packages):
    records = [record for doc, _ in packages.values() for record in doc.records]
    assert {record.kind for record in records} == set(KINDS) - {KIND["parts"]}  # see test_part_files.py
    assert {record.filter for record in records} == {0, 1, 2, 3, 4}
    assert {doc.terrain.material for doc, _ in packages.values()} == {0, 1, 2, 3}
    predicted = {FORMATS[record.format]["Format"] for record in records if record.filter == 2}
    assert predicted == {row["Format"] for row in FORMATS.values() if row["Lanes"]}


@cases()
def test_every_record_and_chunk_agrees(packages, case):
    doc, real = packages[case]
    for mine, theirs in zip(doc.records, real.records, strict=True):
        assert vars(mine) == {name: theirs[name] for name in theirs.dtype.names}
        assert doc.read(mine) == bytes(real.read(theirs))
        if mine.format != FORMAT["records"]:
            images = real.images(theirs).items()
            assert doc.levels(mine) == {k: (one.width, one.height, bytes(one.data)) for k, one in images}


@cases()
def test_every_table_has_the_documented_fields(packages, case):
    doc, real = packages[case]
    for record in doc.records:
        if record.format != FORMAT["records"]:
            continue
        mine = doc.table(KINDS[record.kind]["Kind"], record.first_lod)
        theirs = real.grid_table(record.kind, record.first_lod)
        assert theirs.shape == (record.height, record.width)
        for row, other in zip(mine, theirs.ravel(), strict=True):
            assert list(vars(row)) == list(other.dtype.names)
            assert not getattr(row, "reserved", 0)
            for name, value in vars(row).items():
                assert np.array_equal(value.encode() if name == "name" else value, other[name]), name


@cases()
def test_the_file_is_laid_out_as_described(packages, case):
    doc, _ = packages[case]
    assert {"name", "platform", "cooker", "paint", "budget", "advisory"} <= set(json.loads(doc.manifest))
    assert len(doc.manifest) % 8 == 0
    keys = [(one.kind, one.component, one.index, one.first_lod) for one in doc.records]
    assert keys == sorted(set(keys))
    in_file = sorted(doc.records, key=lambda one: (one.offset, one.stored_bytes))
    ends = list(itertools.accumulate((one.stored_bytes for one in in_file), initial=doc.chunks_start))
    assert [one.offset for one in in_file] + [len(doc.data)] == ends
    ranks = [-one.first_lod if one.format else -math.inf for one in in_file if one.stored_bytes]
    assert ranks == sorted(ranks)
    assert all(one.stored_bytes < one.decoded_bytes for one in doc.records if one.filter)


@cases()
def test_records_match_the_table_of_kinds(packages, case):
    doc, _ = packages[case]
    colors = {"rgba8"} | {row["Format"] for number, row in FORMATS.items() if number >= 16} - {"bc5"}
    for record in doc.records:
        row = KINDS[record.kind]
        if record.component == WHOLE:
            assert "terrain" in row["Of"]
        else:
            assert "unit" in row["Of"] or (
                "component" in row["Of"] and record.component in doc.rings[0].units
            )
        allowed = colors if row["Format"].startswith("a colour format") else row["Format"].split(", ")
        assert FORMATS[record.format]["Format"] in allowed
        assert row["Levels"] or (record.first_lod, record.lod_count) == (0, 1)
        if row["Kind"] in LAYOUTS:
            layout = LAYOUTS[row["Kind"]]
            size = layout.version_1_size if doc.header.version == 1 else layout.size
            assert record.decoded_bytes == record.width * record.height * size
    assert {number for number, row in KINDS.items() if row["Present"] == "always"} <= {
        record.kind for record in doc.records
    }
    chains = itertools.groupby(doc.records, lambda one: (one.kind, one.component, one.index))
    for (kind, unit, index), chain in chains:
        records = list(chain)
        levels = [one.first_lod + step for one in records for step in range(one.lod_count)]
        if KINDS[kind]["Levels"] == "LODs":
            assert levels == list(stored_lods(doc, index if unit == WHOLE else doc.ring_of(unit).number))
        elif KINDS[kind]["Levels"] == "mips":
            assert levels == list(range(levels[0], levels[-1] + 1))
            assert doc.levels(records[-1])[levels[-1]][:2] == (1, 1)


@cases()
def test_heights_agree(packages, case):
    doc, real = packages[case]
    terrain = doc.terrain
    for lod in stored_lods(doc):
        quads, whole = doc.quads(lod), real.heights(lod)
        shared = np.array([s * quads + k for s in range(terrain.sections) for k in range(quads + 1)])
        for number in range(math.prod(terrain.components)):
            z, x = (terrain.sections * quads * n for n in divmod(number, terrain.components[0]))
            assert doc.values(number, lod) == whole[np.ix_(z + shared, x + shared)].tolist()
        assert [one.height for one in doc.table("corners")] == whole[::quads, ::quads].ravel().tolist()


@cases()
def test_meshes_agree(packages, case):
    doc, real = packages[case]
    for lod, (number, part) in itertools.product(stored_lods(doc), enumerate(real.components())):
        positions, targets, indices = doc.mesh(number, lod)
        mesh = part.mesh(lod)
        np.testing.assert_allclose(positions, mesh.positions, rtol=0, atol=1e-4)
        np.testing.assert_allclose(targets, mesh.morph_targets, rtol=0, atol=1e-4)
        assert with_area(positions, indices)[0] == with_area(positions, mesh.triangles)[0]
        if doc.terrain.geometry == 1:
            stored = np.array(doc.image("vertices", number, level=lod, code="<HH"))[..., 1].ravel()
            metres = doc.terrain.height_offset + doc.terrain.height_scale * stored
            np.testing.assert_allclose(metres, np.array(targets)[:, 1])


@cases()
def test_shared_buffers_follow_their_recipes(packages, case):
    doc, _ = packages[case]
    for ring, lod in [(one, lod) for one in doc.rings for lod in stored_lods(doc, one.number)]:
        sections, quads, row = ring.sections, doc.quads(lod), doc.table("lods")[lod]
        side, first = doc.side(lod, ring.units[0]), doc.first_vertex(lod, ring.units[0])
        indices = [
            first + (sz * (quads + 1) + z + dz) * side + sx * (quads + 1) + x + dx
            for sz, sx in itertools.product(range(sections), repeat=2)
            for strip in range(0, quads, 7)
            for z in range(quads)
            for x in range(strip, min(strip + 7, quads))
            for dx, dz in [(1, 0), (0, 0), (1, 1), (0, 0), (0, 1), (1, 1)]
        ]
        code = {2: "<H", 4: "<I"}[doc.terrain.index_bytes]
        assert np.ravel(doc.image("indices", WHOLE, ring.number, lod, code=code)).tolist() == indices
        if ring.number == 0:
            assert (row.section_quads, row.first_vertex, row.vertex_count) == (quads, first, side**2)
            assert row.index_count == len(indices)
        next_quads = doc.quads(min(lod + 1, doc.terrain.lod_count - 1))
        assert (
            doc.image("grid_lods", WHOLE, ring.number, lod) == [[(lod, quads, next_quads, 0)] * side] * side
        )


@cases("pc", "pc-even", "android-even", "monochrome")
def test_weights_agree(packages, case):
    doc, real = packages[case]
    for mip in range(doc.terrain.paint_mip, doc.terrain.paint_texels.bit_length() - 1):
        for number, part in enumerate(real.components()):
            mine = doc.weights(number, mip)
            assert mine == {name: weights.tolist() for name, weights in part.weights(mip).items()}
            assert (np.sum(list(mine.values()), axis=0) == 255).all()


@cases("splats", "splats-even", "version-1")
def test_splats_agree(packages, case):
    doc, real = packages[case]
    terrain = doc.terrain
    places = list(itertools.product(real.components(), range(terrain.sections), range(terrain.sections)))
    for mip, (part, x, z) in itertools.product([terrain.paint_mip, terrain.paint_mip + 1], places):
        base, splats = part.splats(x, z, mip)
        mine = doc.splats(part.x * terrain.sections + x, part.z * terrain.sections + z, mip)
        assert mine == (base, [(layer, alpha.tolist()) for layer, alpha in splats])
    pages = {one.page: one for one in doc.table("atlases") if one.kind == KIND["alpha_atlas"]}
    assert doc.table("splats")
    for splat in doc.table("splats"):
        page, record = pages[splat.page], doc.find("alpha_atlas", WHOLE, splat.page, terrain.paint_mip)
        side = page.cell_texels >> terrain.paint_mip
        assert (record.width, record.height) == (page.columns * side, page.rows * side)
        top, left = (side * n for n in divmod(splat.cell, page.columns))
        texels = np.multiply(splat.rectangle, [record.width, record.height] * 2)
        assert texels.tolist() == [left + 0.5, top + 0.5, left + side - 0.5, top + side - 0.5]


@cases("pc", "pc-even", "splats", "groups", "version-1")
def test_each_devices_collision_is_the_ground_transposed(packages, case):
    doc, real = packages[case]
    for device in doc.table("devices"):
        lod = doc.terrain.collision_lod + device.collision_index
        quads, whole = doc.terrain.sections * doc.quads(lod), real.heights(lod)
        assert lod == {"pc-even": 1, "version-1": doc.terrain.collision_lod}.get(case, device.first_lod)
        for number, part in enumerate(real.components()):
            samples = np.array(doc.image("collision", number, device.collision_index, code="<hBB"))
            ground = whole[part.z * quads :, part.x * quads :][: quads + 1, : quads + 1]
            assert len(samples) == doc.heightfield(number, device.collision_index)[0]
            assert (samples[..., 0] + 32768 == ground.T).all()
            assert (samples[..., 1] == part.collision(device.name)["material0"]).all()
            assert (samples[:-1, :-1, 1] & 0x80).all()
            assert not (samples[-1, :, 1:] & 0x7F).any() and not (samples[:, -1, 1:] & 0x7F).any()
            for axis, place in enumerate((part.x, part.z)):
                starts = (place * quads + np.arange(quads)) * doc.terrain.section_quads / doc.quads(lod)
                padding = starts >= doc.ground_size[axis] - 1
                assert (samples[:-1, :-1, 1:].compress(padding, axis) & 0x7F == 127).all()


def drawn_triangles(doc, ring, lod):
    """Each one's three positions and three morph targets."""
    found = []
    for unit in ring.units:
        positions, targets, indices = doc.mesh(unit, lod)
        found += np.hstack([positions, targets])[indices].reshape(-1, 18).round(6).tolist()
    return sorted(found)


@cases(*GROUPED)
def test_the_mesh_is_the_same_whichever_unit_draws_it(packages, case):
    doc, real = packages[case]
    assert len(doc.rings) > 1
    assert [(one.start, one.span, one.units) for one in doc.rings] == [
        (one.start, one.span, one.units) for one in real.rings
    ]
    assert any(doc.find("indices", unit, level=doc.rings[1].first_lod) for unit in doc.rings[1].units)
    for ring in doc.rings[1:]:
        assert ring.first_lod == sum(row.morph_end <= ring.start for row in doc.table("lods")[:-1])
        for lod in stored_lods(doc, ring.number):
            assert drawn_triangles(doc, ring, lod) == drawn_triangles(doc, doc.rings[0], lod)


@cases(*GROUPED)
def test_the_drawn_triangles_cover_the_ground_and_no_padding(packages, case):
    doc, real = packages[case]
    assert doc.ground_size == real.ground_size == doc.terrain.source_size != real.layout.size
    area = sum(with_area(*doc.mesh(unit, 0)[::2])[1] for unit in doc.rings[0].units)
    holes = imagecodecs.imread(Path(real.path).parent.parent / "holes.png")
    assert area == pytest.approx(np.count_nonzero(holes == 0) * math.prod(doc.terrain.cell_size))
