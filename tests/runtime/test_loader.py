"""The C loader gives what Python gives: chunks, tables, heights, shade, and what `cooker stat` draws."""

import collections
import hashlib
import math
import re

import numpy as np
import pytest

from cooker import open_package
from cooker.drawing.views import Viewer
from cooker.package.kinds import KINDS as TRAITS_OF
from cooker.runtime.files import loader_header
from cooker.terrain.distances import choose_lods, section_edges, squared_distances
from tests.package.doc_reader import FORMAT, KIND, KINDS, LAYOUTS, DocPackage
from tests.package.test_frozen import DECODED, FOLDERS
from tests.runtime.c_programs import SOME_CAMERA, build, build_guide, run
from tests.runtime.levels import AWKWARD, seeded_cameras
from tests.support import PLATFORMS, cooked, full_project, near_groups
from tests.tamper import with_longer_rows

pytestmark = pytest.mark.tools

SAMPLES = [*(("island", platform) for platform in PLATFORMS), ("tiles", "gles2"), ("valley", "pc")]
SMALL = {
    "pc": (15, "pc", *AWKWARD, "collision.lod=1", "platforms.pc.color_format=plain"),
    "android": (16, "android", *AWKWARD, "mobile_lod_bias=1", "platforms.android.texture_lod_bias=1"),
    "monochrome": (7, "ios", "platforms.ios.material=monochrome"),
    "splats": (8, "gles2", *AWKWARD),
}
DEVICES = [("pc", "high"), *((case, device) for case in list(SMALL)[1:] for device in ("high", "low"))]
Draw = np.dtype([(name, int) for name in ["lod", "visible", "first", "count", "shown", "finest", "far"]])


@pytest.fixture(scope="module")
def probes(tmp_path_factory):
    """The C build is optimized. The C++ one takes the portable code, as a phone does."""
    source = "tests/runtime/probe.c"
    portable = build(tmp_path_factory, source, "-DCT_NO_SIMD", language="c++")
    return build(tmp_path_factory, source, "-O2"), portable


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return {
        name: cooked(
            full_project(tmp_path_factory.mktemp(name), quads, (7, 4), padding=(quads + 2, 1)),
            platform,
            *near_groups(platform),
            *settings,
        )
        for name, (quads, platform, *settings) in SMALL.items()
    }


def assert_same_chunks(probes, path):
    with open_package(path) as package:
        expected = b"".join(package.read(record) for record in package.records)
    for probe in probes:
        same = run(probe, "chunks", path, "high").stdout == expected
        assert same


@pytest.mark.parametrize(("name", "platform"), SAMPLES)
def test_c_and_cpp_decode_every_chunk_of_the_samples_as_python_does(probes, sample, name, platform):
    assert_same_chunks(probes, sample(name, platform))


@pytest.mark.parametrize("case", SMALL)
def test_c_and_cpp_decode_every_chunk_under_other_settings(probes, small, case):
    assert_same_chunks(probes, small[case])


def test_the_constants_are_the_documented_ones(tmp_path_factory, tmp_path):
    numbers = (KIND | FORMAT).items()
    lines = [f"typedef char {name}_is[CT_{name.upper()} == {number} ? 1 : -1];" for name, number in numbers]
    (tmp_path / "constants.c").write_text("\n".join(['#include "cooker_terrain.h"', *lines, ""]))
    assert build(tmp_path_factory, tmp_path / "constants.c", "-c").exists()


def test_its_table_of_kinds_is_the_cookers(probes, small):
    owners, levels = ["terrain", "component", "either"], ["none", "lod", "lods", "mips"]
    biases = [None, "first_lod", "normal_mip", "paint_mip", "light_mip", "color_mip"]
    expected = [
        [
            number,
            1 + owners.index(traits.owner),
            levels.index(traits.levels),
            biases.index(traits.bias),
            {None: 0, "ring": 2}.get(traits.index, 1),
            traits.in_groups,
            traits.row.least_bytes if traits.row else 0,
            sum(1 << one for one in traits.formats),
        ]
        for number, traits in ((number, TRAITS_OF[number].traits) for number in sorted(TRAITS_OF))
    ]
    assert [numbers for _, numbers in printed_tables(probes[0], small["pc"], "high")["kind"]] == expected


@pytest.mark.parametrize("name", DECODED[1])
def test_it_reads_the_frozen_packages(probes, name):
    for probe in probes:
        assert (
            hashlib.sha256(run(probe, "chunks", FOLDERS[1] / name, "high").stdout).hexdigest()
            == DECODED[1][name]
        )


def test_a_loader_of_the_next_version_still_reads_them(tmp_path_factory, tmp_path):
    header = loader_header().decode()
    (tmp_path / "next.h").write_text(
        re.sub(r"#define CT_VERSION (\d+)", r"#define CT_VERSION (\1 + 1)", header)
    )
    engine = build_guide(tmp_path_factory, "-include", tmp_path / "next.h")
    for name in DECODED[1]:
        *_, triangles, _, _ = run(engine, FOLDERS[1] / name, "high", stdin=SOME_CAMERA).stdout.split()
        assert int(triangles) > 0


def test_longer_rows_read_the_same(probes, small, tmp_path):
    later = with_longer_rows(small["splats"], tmp_path / "later.terrain", 3)
    before, after = (printed_tables(probes[0], path, "low") for path in (small["splats"], later))
    assert all(after[kind] == before[kind] != [] for kind in (set(KIND) & set(LAYOUTS)) - {"parts", "maps"})


def outside_calls(factory, source, *flags):
    listed = run("nm", "-u", build(factory, source, "-c", *flags)).stdout.decode()
    return {name for name in re.findall(r"U _?(\w+)", listed) if not re.match("_|mem|str", name)}


def test_below_a_scene_it_calls_nothing_but_zstd_and_string_functions(tmp_path_factory, tmp_path):
    header = loader_header().decode()
    (tmp_path / "loader.c").write_text(header[: header.index("/* ---- A scene's types")] + "#endif\n")
    flags = ["-fkeep-inline-functions", "-DCT_NO_SIMD"]  # or the compiler's own _mm_malloc is kept too
    zstd = {"ZSTD_decompressDCtx", "ZSTD_findFrameCompressedSize", "ZSTD_getFrameContentSize", "ZSTD_isError"}
    assert outside_calls(tmp_path_factory, tmp_path / "loader.c", *flags) == zstd


def test_it_builds_with_no_libzstd_and_no_maths_library(tmp_path_factory, tmp_path):
    (tmp_path / "loader.c").write_bytes(loader_header())
    (tmp_path / "zstd.h").write_text("#error there is no libzstd\n")
    flags = ["-fkeep-inline-functions", "-DCT_NO_SIMD", "-DCT_NO_ZSTD", f"-I{tmp_path}"]
    files = {"fopen", "setvbuf", "fseek", "ftell", "fread", "fclose"}
    called = outside_calls(tmp_path_factory, tmp_path / "loader.c", *flags)
    assert called == {"malloc", "free", "qsort", "snprintf", *files}


def printed_tables(probe, path, device):
    """{label: [(name, numbers)]}."""
    rows = collections.defaultdict(list)
    for line in run(probe, "tables", path, device).stdout.decode().splitlines():
        label, name, numbers = line.split("\t")
        rows[label].append((name, [float(number) for number in numbers.split()]))
    return rows


def flattened(row):
    fields = [value for name, value in vars(row).items() if name not in ("name", "reserved")]
    return getattr(row, "name", ""), [float(number) for field in fields for number in np.ravel(field)]


@pytest.mark.parametrize(("case", "device"), DEVICES)
def test_tables_and_the_chunks_that_a_device_loads_agree(probes, small, case, device):
    rows, doc = printed_tables(probes[0], small[case], device), DocPackage(small[case])
    first_lod = next(one.first_lod for one in doc.table("devices") if one.name == device)
    for kind in set(KIND) & set(LAYOUTS):
        levels = range(first_lod, doc.terrain.lod_count) if kind == "sections" else [0]
        assert rows[kind] == [flattened(row) for level in levels for row in doc.table(kind, level)], kind
    with open_package(small[case]) as package:
        loaded, used = package.loaded_by(package.device(device)), package.used_by(package.device(device))
        ground_end = Viewer(package, package.device(device)).scene.ground_end
    assert rows["ground_end"] == [("", list(ground_end))]
    assert [numbers for _, numbers in rows["loads"]] == np.column_stack([loaded, used]).tolist()
    assert 0 < loaded.sum() < used.sum()


@pytest.mark.parametrize("case", SMALL)
def test_levels_are_found_and_placed(probes, small, case):
    rows = printed_tables(probes[0], small[case], "high")
    printed = iter(rows["level"])
    with open_package(small[case]) as package:
        for record in package.records[package.records["format"] != FORMAT["records"]]:
            data = bytes(package.read(record))
            for _, image in sorted(package.images(record).items()):
                *described, start, size = map(int, next(printed)[1])
                assert described == [record["offset"], image.srgb, image.width, image.height]
                assert data[start : start + size] == bytes(image.data), KINDS[record["kind"]]
        assert {numbers[0] for _, numbers in rows["buffer"]} == set(range(len(package.rings)))
        for _, numbers in rows["buffer"]:
            number, lod, *sizes = map(int, numbers)
            ring = package.rings[number]
            assert sizes == [4 * ring.grid.first_vertex(lod), 4 * package.grid.vertex_count(lod)]


@pytest.mark.parametrize(("case", "device"), [("pc", "high"), ("splats", "high"), ("splats", "low")])
def test_heightfields_are_the_documented_ones_and_lie_on_the_mesh(probes, small, case, device):
    fields, doc = printed_tables(probes[0], small[case], device)["heightfield"], DocPackage(small[case])
    with open_package(small[case]) as package:
        index = package.device(device).collision_index
        lod, quads = package.collision_lod + index, package.grid.quads(package.collision_lod + index)
        assert (index > 0) == (device == "low")
        for part, (_, field) in zip(package.components(), fields, strict=True):
            rows, columns, height_scale, row_scale, column_scale, *position = field
            scales = [height_scale, row_scale, column_scale]
            assert (rows, scales, position) == doc.heightfield(part.number, index)
            heights, values = part.collision(device)["height"], part.heights(lod)
            assert heights.shape == (rows, columns)
            far = [(rows - 1) * row_scale, heights[-1, -1] * height_scale, (columns - 1) * column_scale]
            corners = np.add(position, [[0, heights[0, 0] * height_scale, 0], far])
            expected = [
                doc.position(part.number, lod, 0, 0, 0, 0, int(values[0, 0])),
                doc.position(part.number, lod, quads, quads, 1, 1, int(values[-1, -1])),
            ]
            np.testing.assert_allclose(corners, expected, rtol=0, atol=1e-4)


def printed_views(probe, path, device, views):
    """For views [N, 19]: (ground, rough ground, sun) and the sections' draws, component by component."""
    lines = run(probe, "views", path, device, stdin=np.array(views, float).tobytes()).stdout.splitlines()
    assert len(lines) == 2 * len(views)
    return [
        ([float(word) for word in first.split()], np.array(second.split(), int).view(Draw))
        for first, second in zip(lines[::2], lines[1::2], strict=True)
    ]


def by_component(doc, per_section):
    (x, z), sections = doc.terrain.components, doc.terrain.sections
    return np.reshape(per_section, (z, sections, x, sections)).swapaxes(1, 2).reshape(x * z, -1)


@pytest.mark.parametrize(("case", "device"), DEVICES)
def test_components_alone_show_the_sections_that_python_shows(probes, small, case, device):
    doc, seen = DocPackage(small[case]), set()
    holed = np.array([[row.has_holes] for row in doc.table("components")])
    with open_package(small[case]) as package:
        viewer, cameras = Viewer(package, package.device(device)), list(seeded_cameras(package, 100))
        first_lod = viewer.device.first_lod
        views = [[*camera.position, math.nan, *camera.planes().ravel()] for camera in cameras]
        printed = printed_views(probes[0], small[case], device, views)
        for camera, ((ground, rough, sun), draws) in zip(cameras, printed, strict=True):
            (x, y, z), frame = camera.position, viewer.frame(camera.position)
            assert y - ground == pytest.approx(viewer.altitude(camera.position), abs=1e-9)
            assert rough == pytest.approx(package.ground_height(x, z, package.lods[-1]), abs=1e-9)
            assert sun == pytest.approx(package.sun_visibility(x, y, z), abs=1e-5)
            draws = draws.reshape(len(holed), -1)
            visible = np.isin(np.arange(frame.lods.size), viewer.draws(frame, camera).sections)
            assert (draws["lod"] == by_component(doc, frame.lods)).all()
            assert (draws["visible"] == by_component(doc, visible)).all()
            assert (draws["shown"][:, 0] == draws["visible"].sum(axis=1)).all()
            assert (draws["finest"][:, 0] == draws["lod"].min(axis=1)).all()
            assert (draws["far"][:, 0] == by_component(doc, frame.far).all(axis=1)).all()
            for lod, triangles in enumerate(viewer.scene.triangles, first_lod):
                count = np.where(holed, 3 * by_component(doc, triangles), 6 * doc.quads(lod) ** 2)
                assert (draws["count"] == count)[draws["lod"] == lod].all()
                assert (draws["first"] == count.cumsum(axis=1) - count)[draws["lod"] == lod].all()
            seen |= {*draws["lod"].ravel(), "sun" if sun == 1 else "shade"}
    assert seen >= {*range(first_lod, package.lods.stop)[:3], "sun", "shade"}


def test_lods_agree_to_the_last_bit_where_one_ends(probes, small):
    doc, rng, views = DocPackage(small["pc"]), np.random.default_rng(1), []
    ends = np.array([lod.morph_end for lod in doc.table("lods")])
    with open_package(small["pc"]) as package:
        edges = section_edges(package.layout, package.space)
    for _ in range(100):
        x, z = (rng.uniform(one[0], one[-1]) for one in edges)
        squares, end = squared_distances(edges, x, z, 0.0), rng.choice(ends[:-1])
        altitude = math.sqrt(end**2 - rng.choice(squares[squares < end**2]))
        views += [[x, 0, z, altitude + step * math.ulp(altitude), *[0] * 15] for step in (-1, 0, 1)]
    for (x, _, z, altitude, *_), (_, draws) in zip(
        views, printed_views(probes[0], small["pc"], "high", views), strict=True
    ):
        expected = choose_lods(squared_distances(edges, x, z, altitude), ends, 0)
        assert (draws["lod"] == by_component(doc, expected).ravel()).all()
