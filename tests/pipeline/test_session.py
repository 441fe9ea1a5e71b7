"""Cooks that share a session, as under --watch: the same files as cold cooks, for less work."""

import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest

import cooker
from cooker.package.spool import Spool
from cooker.pipeline.running import stamps
from cooker.pipeline.running.session import Session
from cooker.sources.raster import Raster
from tests.pipeline.editing import EDITS, Level, break_and_mend_a_file, fail_in_the_survey
from tests.support import hills, layout_text, write_project


@pytest.fixture(autouse=True)
def small_regions(monkeypatch):
    monkeypatch.setattr("cooker.terrain.layout.REGION_VERTICES", 28 * 28)
    monkeypatch.setattr("cooker.pipeline.shadow_survey._BAND_ROWS", 16)
    monkeypatch.setattr("cooker.pipeline.hole_survey._BAND_ROWS", 16)
    monkeypatch.setattr("cooker.pipeline.running.changes._MOST_BLOCKS", 20)


@pytest.fixture
def session():
    session = Session(most_bytes=1 << 20)
    yield session
    session.close()


@pytest.fixture
def decoded(monkeypatch):
    """The names of the files that are decoded. Files count as saved long ago, so none is decoded in doubt."""
    names, decode = [], Raster.decode
    monkeypatch.setattr(Raster, "decode", lambda raster: names.append(raster.path.name) or decode(raster))
    monkeypatch.setattr(stamps.Stamp, "is_fresh", lambda _: False)
    return names


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def cook(project, platforms, output="warm", **options):
    return cooker.cook(
        project, platforms, project.parent / output, **{"cache": False, "check": False} | options
    )


def assert_equals_a_cold_cook(warm, project, platforms):
    folder = project.parent
    cold = cook(project, platforms, "cold", threads=1)
    assert warm.findings == cold.findings
    assert [one.devices for one in warm.packages] == [one.devices for one in cold.packages]
    assert files_in(folder / "warm") == files_in(folder / "cold")


@pytest.mark.parametrize(
    ("seed", "platforms", "threads", "options"),
    [
        (0, ["android"], 1, {"parts": True}),
        (1, ["gles2"], 3, {"tiles": True}),
        *(
            pytest.param(
                seed,
                platforms,
                seed % 4 + 1,
                {"tiles": seed % 3 == 0, "parts": seed % 2 == 1},
                marks=pytest.mark.tools,
            )
            for seed, platforms in enumerate([["pc", "gles2"], ["android", "pc"], ["gles2"]], 2)
        ),
    ],
)
def test_after_any_edit_the_files_and_findings_are_those_of_a_cold_cook(
    tmp_path, session, decoded, seed, platforms, threads, options
):
    level, cache = (
        Level(tmp_path, seed, (7, 5) if seed > 1 else (5, 3), **options),
        seed % 2 == 1 and tmp_path / "cache",
    )
    edits = list(level.rng.permutation(EDITS)) if seed > 1 else EDITS[seed::2]
    failures = 0
    for edit in [lambda _: None, *edits]:
        for _ in edit(level) or [None]:
            level.save()
            warm = cook(level.project, platforms, session=session, threads=threads, cache=cache)
            assert_equals_a_cold_cook(warm, level.project, platforms)
            failures += not warm.ok
    assert failures == sum(edit in (break_and_mend_a_file, fail_in_the_survey) for edit in edits)


@pytest.mark.slow
def test_a_stroke_takes_the_same_work_on_a_larger_terrain(tmp_path, session, decoded):
    def work(components):
        level = Level(tmp_path / str(components), 0, components=(components, 6))
        level.keys["lighting.sun_azimuth"] = 90.0
        level.save()
        cold, counts = cook(level.project, ["android"], session=session).stats, []
        for name, file in (("height", "height.r16"), ("rock", "rock.r8")):
            level.images[name][8:11, 8:11] ^= 64
            level.save()
            decoded.clear()
            stats = cook(level.project, ["android"], session=session).stats
            assert decoded == [file]
            assert 0 < stats.misses <= stats.jobs_made < cold.jobs_made / 3
            assert 0 < stats.samples_read < cold.samples_read / 4
            counts.append((stats.jobs_made, stats.samples_read))
        return np.array(counts)

    assert (work(16) <= 1.25 * work(8)).all()


def test_of_a_tile_set_only_the_changed_tile_is_decoded(tmp_path, session, decoded):
    level = Level(tmp_path, 0, components=(2, 2), tiles=True)
    level.keys["heightmap.flip_tile_rows"] = False
    level.save()
    for name, tile in (("height", "height_0_0.png"), ("rock", "rock.r8"), ("height", "height_0_0.png")):
        cook(level.project, ["android"], session=session)
        level.images[name][3, 3] += 1
        level.save()
        decoded.clear()
        cook(level.project, ["android"], session=session)
        assert [name for name in decoded if "{x}" not in name] == [tile]


def test_a_damaged_part_is_written_again(tmp_path, session, decoded):
    level = Level(tmp_path, 0, components=(2, 2), parts=True)
    level.save()
    cook(level.project, ["android"], session=session)
    before = files_in(tmp_path / "warm")
    next((tmp_path / "warm").glob("*/*")).write_bytes(b"damaged")
    assert cook(level.project, ["android"], session=session).stats.misses == 0
    assert files_in(tmp_path / "warm") == before


def test_a_file_that_is_saved_unchanged_makes_no_job_but_the_costs(tmp_path, session, decoded):
    level = Level(tmp_path, 0, components=(3, 2))
    level.save()
    cook(level.project, ["gles2"], session=session)
    os.utime(tmp_path / "height.r16", (1, 1))
    stats = cook(level.project, ["gles2"], session=session).stats
    assert stats.misses == 0 and set(stats.job_seconds) <= {"worst view", "working set"}


def test_an_interrupted_cook_leaves_the_session_right(tmp_path, session, decoded):
    level = Level(tmp_path, 0)
    level.save()
    cook(level.project, ["android"], session=session)
    for place, stage in enumerate(("Surveying", "Cooking", "Grouping")):

        def interrupt(doing, done, total, stage=stage):
            if doing.startswith(stage):
                raise KeyboardInterrupt

        for name in ("height", "rock"):
            level.images[name][20 * place :][:9, 20:50] ^= 128
        level.save()
        with pytest.raises(KeyboardInterrupt):
            cook(level.project, ["android"], session=session, progress=interrupt)
    assert_equals_a_cold_cook(cook(level.project, ["android"], session=session), level.project, ["android"])


def test_what_is_kept_does_not_grow_with_the_strokes(tmp_path, session, monkeypatch):
    spools, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **given: spools.append(make(**given)) or spools[-1])
    monkeypatch.setattr("cooker.pipeline.running.results.Spool", lambda folder: Spool(folder, held_bytes=0))
    (tmp_path / "warm").mkdir()
    sizes = []
    for seed in range(12):
        text = layout_text(7, 2) + f"[collision]\nlod = {seed % 3}\n"
        project = write_project(tmp_path, text, height=hills(29, seed=seed))
        warm = cook(project, ["pc"], session=session)
        [work] = session._work.values()
        spooled = sum(os.fstat(file.fileno()).st_size for file in spools if not file.closed)
        sizes.append((spooled, len(work.decoded.values.values), len(work.answers._kept.values)))
    assert len(spools) > 2 and (np.max(sizes, axis=0) <= np.multiply(sizes[0], (2.1, 1, 1))).all()
    assert_equals_a_cold_cook(warm, project, ["pc"])


def test_in_a_folder_only_the_changed_terrain_is_read_and_few_are_kept(tmp_path, decoded):
    def save(name, seed):
        text = layout_text(7, 2, f'file = "{name}.png"')
        write_project(tmp_path / "levels", text, name, **{name: hills(57, seed=seed)})

    def run():
        decoded.clear()
        outcome = cooker.cook(tmp_path / "levels", ["pc"], tmp_path / "warm", cache=False, session=session)
        assert [Path(one.path).name[0] for one in outcome.packages] == ["a", "b", "c"]
        return outcome.stats.misses

    session = Session(most_bytes=0)
    for seed, name in enumerate("abc"):
        save(name, seed)
    run()
    assert len(session._work) == 1
    assert run() == 0 and decoded == []
    save("a", 7)
    assert run() > 0 and decoded == ["a.png"]
    (tmp_path / "warm/b.pc.terrain").write_bytes(b"")
    assert run() > 0 and decoded == ["b.png"]
    shutil.rmtree(tmp_path / "warm")
    run()
    session.close()
    cooker.cook(tmp_path / "levels", ["pc"], tmp_path / "cold", cache=False)
    assert files_in(tmp_path / "warm") == files_in(tmp_path / "cold")


@pytest.mark.parametrize(
    ("written", "age", "trusted"), [(0.5, 0.001, False), (0.5, 1, True), (0, 1, False), (0, 3, True)]
)
def test_a_file_is_not_trusted_while_another_write_could_get_its_time(monkeypatch, written, age, trusted):
    moment = round((1000 + written) * 10**9)
    monkeypatch.setattr(stamps, "stamp", lambda path: stamps.Stamp((1, 2), 3, moment, moment))
    monkeypatch.setattr(stamps.time, "time_ns", lambda: moment + round(age * 10**9))
    assert (stamps.version_of(Path("a")) == stamps.version_of(Path("a"))) == trusted
