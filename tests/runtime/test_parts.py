"""The C loader reads a package in parts, and draws what the Python rules do when some are missing."""

import contextlib
import functools
import json

import numpy as np
import pytest

from cooker import open_package
from cooker.drawing.missing import NOT_READY, best_lods
from cooker.drawing.streaming import NEEDED
from cooker.drawing.views import Viewer
from tests.drawing.parts import without_parts
from tests.runtime.c_programs import SANITIZERS, build, run
from tests.runtime.levels import PART_SIZES, cook_in_parts, seeded_cameras
from tests.runtime.test_frames import ask, assert_same_frame, demands_at, plain_ready_lod

pytestmark = pytest.mark.tools


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    return functools.cache(lambda name: cook_in_parts(name, tmp_path_factory.mktemp("case")))


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return build(tmp_path_factory, "tests/runtime/frames.c", "-O1")


@contextlib.contextmanager
def viewing(root, folder, share, device=0):
    with open_package(without_parts(root, folder / str(share), share)) as package:
        yield Viewer(package, list(package.devices.values())[device])


@pytest.mark.parametrize("name", PART_SIZES)
def test_calls_and_skirts_are_pythons_also_when_chunks_are_late(frames, roots, tmp_path, name):
    random, skirts = np.random.default_rng(2), 0
    for share, device in ((0.15, 0), (0.5, 0), (0.3, -1), (1, 0)):
        with viewing(roots(name), tmp_path, share, device) as viewer:
            package, questions = viewer.package, []
            best = best_lods(package, viewer.device, viewer.missing)[1]
            for number, camera in enumerate(seeded_cameras(package, 20)):
                late, absent = random.random((2, len(best))) < random.choice([0, 0.02, 0.2], (2, 1))
                ready = np.where(late, np.maximum(best, random.choice(package.lods, len(best))), best)
                questions.append((camera, np.where(absent, NOT_READY, ready) if number % 2 else None, None))
            for (camera, ready, _), answer in zip(questions, ask(frames, viewer, questions), strict=True):
                assert_same_frame(viewer, camera, ready, answer)
                skirts += sum(len(call.skirts) for call in answer.calls)
    assert skirts > 20


@pytest.mark.parametrize("name", PART_SIZES)
def test_nothing_stays_late_once_the_needed_chunks_that_are_there_are_held(frames, roots, tmp_path, name):
    with viewing(roots(name), tmp_path, 0.4) as viewer:
        cameras = list(seeded_cameras(viewer.package, 20))
        held = [(camera, None, (demands_at(viewer, camera) < NEEDED) & ~viewer.missing) for camera in cameras]
        whole = ask(frames, viewer, held)
        ready = [(camera, np.array(one.ready), None) for camera, one in zip(cameras, whole, strict=True)]
        for streamed, expected in zip(ask(frames, viewer, ready), whole, strict=True):
            assert (streamed.morphs, streamed.calls) == (expected.morphs, expected.calls)
        package, best = viewer.package, best_lods(viewer.package, viewer.device, viewer.missing)
        for unit in np.random.default_rng(3).permutation(best.shape[1])[:40].tolist():
            for is_far in {True, bool(package.ring_of(unit).number and viewer.scene.far_distance)}:
                assert best[int(is_far), unit] == plain_ready_lod(viewer, ~viewer.missing, unit, is_far)


def test_it_finds_names_checks_and_reads_parts_as_the_reader_does(tmp_path_factory, roots, tmp_path):
    program = build(tmp_path_factory, "tests/runtime/parts.c", *SANITIZERS)
    root = without_parts(roots("pages"), tmp_path / "with.dot", 0.3)
    with open_package(root) as package:
        places = [(*one.position[::2], 9.0 * (n % 4)) for n, one in enumerate(seeded_cameras(package, 20))]
        present = [part for part in package.parts if part.present]
        cut, other, not_a_part, flipped = present[:4]
        for part, change in (
            (cut, lambda data: data[:-1]),
            (other, lambda data: data[:8] + bytes(16) + data[24:]),
            (not_a_part, lambda data: bytes(8) + data[8:]),
            (flipped, lambda data: data[:-1] + bytes([data[-1] ^ 1])),
        ):
            part.path.write_bytes(change(part.path.read_bytes()))
        found = json.loads(run(program, root, stdin=np.array(places).tobytes()).stdout)
        errors = {cut: "LENGTH", other: "CHECKSUM", not_a_part: "MAGIC"}
        checks = [errors.get(part, "OK" if part.present else "MISSING") for part in package.parts]
        assert found["parts"] == [
            [part.path.as_posix(), part.start, part.file_bytes, check]
            for part, check in zip(package.parts, checks, strict=True)
        ]
        assert found["near"] == [[package.parts.index(one) for one in package.parts_at(*at)] for at in places]
        assert len({str(numbers) for numbers in found["near"]}) > 5
        for record, (number, plain, status) in zip(package.records, found["chunks"], strict=True):
            part = package.part_of(record)
            assert (number, plain) == ((package.parts.index(part), "MISSING") if part else (-1, "OK"))
            if part == flipped and record["offset"] + record["stored_bytes"] == part.start + part.file_bytes:
                assert status == "CHECKSUM"
            else:
                assert status == (
                    "LENGTH" if part == cut else "OK" if not part or part.present else "MISSING"
                )
