"""The C loader draws and streams what the Python rules do, also when chunks are late."""

import collections
import functools
import json
import math
from types import SimpleNamespace

import numpy as np
import pytest

from cooker import open_package
from cooker.drawing.frame import FAR
from cooker.drawing.missing import NOT_READY
from cooker.drawing.streaming import FETCHED, KEPT, NEEDED, chunk_reaches
from cooker.drawing.views import Viewer
from cooker.package.format import WHOLE_TERRAIN
from cooker.package.kinds import TABLES, Kind, Material
from tests.drawing.parts import drawn_skirts
from tests.runtime.c_programs import build, run
from tests.runtime.levels import DEVICES, cook_case, seeded_cameras

pytestmark = pytest.mark.tools

BASE = 0xFFFFFFFF  # as a coat's splat


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    source = "tests/runtime/frames.c"
    return build(tmp_path_factory, source, "-O2"), build(tmp_path_factory, source, language="c++")


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    return functools.cache(lambda name: cook_case(name, tmp_path_factory.mktemp("case")))


@pytest.fixture(params=DEVICES, ids="-".join)
def viewer(request, paths):
    name, device = request.param
    with open_package(paths(name)) as package:
        yield Viewer(package, package.device(device))


def ask(program, viewer, questions):
    """For each (camera, ready or None, held or None), what frames.c answers."""
    package, stdin = viewer.package, b""
    missing = [not part.present for part in package.parts]
    for camera, ready, held in questions:
        view = [*camera.position, viewer.altitude(camera.position), *camera.planes().ravel()]
        lods = np.zeros(package.rings[-1].units.stop) if ready is None else ready
        flags = np.zeros(len(package.records)) if held is None else held
        stdin += np.array(view).tobytes()
        stdin += np.r_[ready is not None, lods, flags, missing].astype(np.uint8).tobytes()
    printed = run(program, package.path, viewer.device.name, stdin=stdin).stdout.decode()
    lines = printed.replace(",null", "").replace("null", "").splitlines()
    assert len(lines) == len(questions)
    return [json.loads(line, object_hook=lambda fields: SimpleNamespace(**fields)) for line in lines]


def sections_indexed(package, call):
    """{(section, LOD): triangles}, by looking up a call's indices in its ring's grid."""
    ring, found = package.rings[call.ring], collections.Counter()
    z, x = divmod(call.unit - ring.first_unit, ring.counts[0])
    for lod, first, count in call.ranges:
        owner = (
            (call.unit, 0) if package.find(Kind.INDICES, call.unit, 0, lod) else (WHOLE_TERRAIN, ring.number)
        )
        data = package.cached_image(Kind.INDICES, *owner, lod).data
        indices = np.frombuffer(data, f"<u{package.terrain['index_bytes']}")[first : first + count]
        grid = package.cached_image(Kind.GRID, WHOLE_TERRAIN, ring.number, lod).elements().reshape(-1, 4)
        places = grid[indices[::3] - ring.grid.first_vertex(lod), 2:] + np.array([x, z]) * ring.grid.sections
        sections, triangles = np.unique(places @ [1, package.layout.section_counts[0]], return_counts=True)
        found.update({(one, lod): n for one, n in zip(sections.tolist(), triangles.tolist(), strict=True)})
    for skirt in call.skirts:
        row, column = np.add(divmod(skirt.section, ring.grid.sections), np.array([z, x]) * ring.grid.sections)
        found[int(row * package.layout.section_counts[0] + column), skirt.lods[0]] += len(skirt.indices) // 3
    return found


def python_calls(draws):
    """Sorted (unit, whether far, place among the passes, [((section, LOD), triangles)])."""
    calls, passes = collections.defaultdict(list), collections.Counter()
    columns = draws.sections, draws.lods, draws.units, draws.batches, draws.triangles
    for section, lod, unit, batch, triangles in np.column_stack(columns).tolist():
        calls[unit, batch == FAR, passes[section], batch].append(((section, lod), triangles))
        passes[section] += 1
    return sorted((*key[:3], sorted(parts)) for key, parts in calls.items())


def assert_same_frame(viewer, camera, ready, answer):
    package, frame = viewer.package, viewer.frame(camera.position, ready)
    assert answer.morphs == np.column_stack([frame.morph_starts, frame.morph_ends]).tolist()
    indexed, passes = [sections_indexed(package, call) for call in answer.calls], collections.Counter()
    for call, parts in zip(answer.calls, indexed, strict=True):
        lods = [lod for _, lod in parts] + [skirt.lods[1] for skirt in call.skirts]
        assert (call.index_count, call.lods) == (3 * parts.total(), [min(lods), max(lods)])
        assert all(passes[section] == call.place for section, _ in parts), "passes come in their order"
        passes.update(section for section, _ in parts)
        for (lod, first, count), following in zip(call.ranges, call.ranges[1:], strict=False):
            assert following[:2] != [lod, first + count], "ranges that follow each other are one"
    found = (
        (call.unit, call.far, call.place, sorted(parts.items()))
        for call, parts in zip(answer.calls, indexed, strict=True)
    )
    draws = viewer.draws(frame, camera)
    assert sorted(found) == python_calls(draws)
    skirts = [(call.unit, skirt.indices) for call in answer.calls for skirt in call.skirts]
    assert sorted(skirts) == drawn_skirts(package, draws)
    if package.has_tiles:
        assert_whole_coats(package, answer.calls, indexed)


def assert_whole_coats(package, calls, indexed):
    """Over its passes each near tile gets its base and then its splats, from its calls' pages."""
    tiles, splats, layers = (package.table(kind) for kind in (Kind.TILES, Kind.SPLATS, Kind.LAYERS))
    across, painted = package.layout.section_counts[0], collections.defaultdict(list)
    for call, parts in zip(calls, indexed, strict=True):
        counts = collections.Counter(z * across + x for x, z, _, _ in call.coats)
        assert set(counts) == (set() if call.far else {section for section, _ in parts})
        assert max(counts.values(), default=0) <= 4
        for x, z, layer, splat in call.coats:
            painted[z * across + x].append((layer, splat))
            page = tiles["alpha_page"][z * across + x] if splat == BASE else splats["page"][splat]
            assert (call.color_page, call.alpha_page) == (layers["page"][layer] // 2 * 2, page)
    for section, coats in painted.items():
        first, count, base = tiles[section][["first_splat", "splat_count", "base_layer"]].tolist()
        assert coats == [(base, BASE), *((splats["layer"][one], one) for one in range(first, first + count))]


def demands_at(viewer, camera):
    x, _, z = camera.position
    return chunk_reaches(viewer.package, viewer.device).demands(x, z, viewer.altitude(camera.position))


def test_draws_and_demands_are_pythons_and_add_up_to_what_stat_says(programs, viewer):
    package, cameras = viewer.package, list(seeded_cameras(viewer.package, 20))
    questions, is_table = (
        [(camera, None, None) for camera in cameras],
        np.isin(package.records["kind"], TABLES),
    )
    answers = ask(programs[0], viewer, questions)
    assert answers == ask(programs[1], viewer, questions)
    for camera, answer in zip(cameras, answers, strict=True):
        assert_same_frame(viewer, camera, None, answer)
        demands, stats = demands_at(viewer, camera), viewer.stats(camera)
        assert (answer.demands, answer.limits) == (demands.tolist(), [NEEDED, FETCHED, KEPT])
        wanted = np.flatnonzero((demands < FETCHED) & ~is_table).tolist()
        assert sorted(one[:2] for one in answer.fetched) == [[number, demands[number]] for number in wanted]
        table_bytes = package.records["stored_bytes"][is_table & (demands < FETCHED)].sum()
        assert table_bytes + sum(one[2] for one in answer.fetched) == stats.streamed_bytes
        assert len(answer.calls) == stats.draw_calls
        assert sum(call.index_count for call in answer.calls) == 3 * stats.triangles
    calls = [call for answer in answers for call in answer.calls]
    assert {call.ring for call in calls} == set(range(len(package.rings)))


def test_late_units_shorten_lods_and_find_stand_ins_as_in_python(programs, viewer):
    package, random, questions = viewer.package, np.random.default_rng(2), []
    finest = np.concatenate(
        [[max(ring.finest.first_lod, viewer.device.first_lod)] * len(ring.units) for ring in package.rings]
    )
    for camera in seeded_cameras(package, 24):
        late, missing = random.random((2, len(finest))) < random.choice([0.02, 0.2, 0.7], (2, 1))
        ready = np.where(late, random.integers(finest, package.lods.stop), finest)
        questions.append((camera, np.where(missing, NOT_READY, ready), None))
    answers = ask(programs[0], viewer, questions)
    for (camera, ready, _), answer in zip(questions, answers, strict=True):
        assert_same_frame(viewer, camera, ready, answer)
    assert len({str(answer.morphs) for answer in answers}) > 1


def test_with_just_the_needed_chunks_nothing_is_late(programs, viewer):
    cameras = list(seeded_cameras(viewer.package, 12))
    held = [(camera, None, demands_at(viewer, camera) < NEEDED) for camera in cameras]
    whole = ask(programs[0], viewer, held)
    ready = [(camera, np.array(answer.ready), None) for camera, answer in zip(cameras, whole, strict=True)]
    for streamed, expected in zip(ask(programs[0], viewer, ready), whole, strict=True):
        assert (streamed.morphs, streamed.calls) == (expected.morphs, expected.calls)


def textures_read(package, device, ring, unit, is_far):
    """As (kind, owner, index)."""
    maps = [(kind, unit, 0) for kind in (Kind.NORMALS, Kind.LIGHT, Kind.FAR_COLOR) if ring.texels.of(kind)]
    layers, shared = package.table(Kind.LAYERS), []
    if is_far or package.material == Material.NONE:
        return maps
    if package.has_tiles:
        side, (z, x) = ring.grid.sections, divmod(unit - ring.first_unit, ring.counts[0])
        for tile in package.grid_table(Kind.TILES)[z * side :, x * side :][:side, :side].ravel():
            splats = package.table(Kind.SPLATS)[tile["first_splat"] :][: tile["splat_count"]]
            shared += [
                (Kind.COLOR_ATLAS, layers["page"][one]) for one in [tile["base_layer"], *splats["layer"]]
            ]
            shared += [(Kind.ALPHA_ATLAS, page) for page in splats["page"]]
    else:
        part = package.components()[unit]
        maps += [(Kind.WEIGHTS, unit, index) for index in range(part.record["weight_textures"])]
        if package.material == Material.MONOCHROME:
            shared = [(Kind.MONOCHROME, part.record["palette"])]
        else:
            used = package.records[package.used_by(device)][["kind", "index"]].tolist()
            of_layers = [kind for kind in Kind if kind.traits.index == "layer"]
            shared = [(kind, one) for kind in of_layers for one in part.layers() if (kind, one) in used]
    return maps + [(kind, WHOLE_TERRAIN, int(index)) for kind, index in set(shared)]


def plain_ready_lod(viewer, held, unit, is_far):
    package, ring = viewer.package, viewer.package.ring_of(unit)
    textures = textures_read(package, viewer.device, ring, unit, is_far)
    if not all(held[package.span(*texture)][-1] for texture in textures):
        return NOT_READY
    buffers = [(kind, unit, 0) for kind in (Kind.VERTICES, Kind.HEIGHT_TEXTURE, Kind.INDICES)]
    buffers += [(kind, WHOLE_TERRAIN, ring.number) for kind in (Kind.GRID, Kind.GRID_LODS)]
    if not len(package.records_of(Kind.INDICES, unit)):
        buffers.append((Kind.INDICES, WHOLE_TERRAIN, ring.number))
    lod = max(ring.finest.first_lod, viewer.device.first_lod)
    for span in (package.span(*one) for one in buffers):
        missing = package.records[span][~held[span]]
        lod = max([lod, *(missing["first_lod"] + missing["lod_count"]).tolist()])
    return lod if lod in package.lods else NOT_READY


def test_a_unit_is_ready_when_it_holds_all_that_it_reads(programs, viewer):
    package, random = viewer.package, np.random.default_rng(3)
    used, far = package.used_by(viewer.device), viewer.scene.far_distance
    shares = [0.0, 0.02, 0.02, 0.05, 0.05, 0.1]
    questions = [
        (camera, None, used & (random.random(len(used)) >= share))
        for camera, share in zip(seeded_cameras(package, len(shares)), shares, strict=True)
    ]
    for (camera, _, held), answer in zip(questions, ask(programs[0], viewer, questions), strict=True):
        (x, _, z), (xs, zs) = camera.position, viewer.scene.unit_edges(package.rings[0])
        for unit in random.permutation(len(answer.ready))[:40].tolist():
            is_far = far > 0
            if far and unit < package.layout.component_count:
                row, column = divmod(unit, len(xs) - 1)
                nearest = np.clip(x, *xs[column : column + 2]), np.clip(z, *zs[row : row + 2])
                is_far = math.hypot(x - nearest[0], z - nearest[1], viewer.altitude(camera.position)) >= far
            assert answer.ready[unit] == plain_ready_lod(viewer, held, unit, is_far)


def test_a_frame_asks_about_few_of_a_large_terrains_units(programs, paths):
    with open_package(paths("wide")) as package:
        viewer, ready = Viewer(package, package.device("high")), np.zeros(package.rings[-1].units.stop)
        answers = ask(programs[0], viewer, [(camera, ready, None) for camera in seeded_cameras(package, 10)])
    assert 0 < max(answer.asked for answer in answers) < len(ready) / 3


def test_the_cases_hold_what_they_are_meant_to(paths):
    with open_package(paths("pages")) as pages, open_package(paths("no far field")) as near:
        for package in (pages, near):
            assert package.table(Kind.LAYERS)["page"].max() >= 2
            assert package.table(Kind.SPLATS)["page"].max() >= 2
            assert package.table(Kind.TILES)["splat_count"].max() > 4
        assert len(near.rings) > 1 and not near.terrain["far_distance"]
    with open_package(paths("many pages")) as package:
        assert package.table(Kind.SPLATS)["page"].max() > 128, "the loader looks at them in runs of 64"
    with open_package(paths("two weight textures")) as package:
        assert package.table(Kind.COMPONENTS)["weight_textures"].max() > 1
    with open_package(paths("android")) as package:
        owners = package.records_of(Kind.INDICES)["component"]
        assert len(package.rings) > 2 and np.isin(package.rings[1].units, owners).any()
