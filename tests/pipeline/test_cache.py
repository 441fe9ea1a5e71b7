import os
import subprocess
import threading

import imagecodecs
import numpy as np
import pytest

from cooker.pipeline import write
from cooker.pipeline.running.cache import Cache
from tests.support import cli, command, full_project, hills, save_png, sets, swatch, write_project

SETTINGS = [
    "mobile_lod_bias=1",
    "mobile_lod_bias=0",
    "heightmap.cell_size=[2.0, 1.25]",
    "heightmap.height_range=[0, 300]",
    "heightmap.flip_x=true",
    "origin=[5, 6, 7]",
    "layout.lod_distance=1.5",
    "layout.lod_count=3",
    "collision.lod=1",
    "lighting.sun_azimuth=250",
    "lighting.sun_elevation=7",
    "lighting.occlusion_cells=5",
    "lighting.resolution=8",
    "material.mask_blend=alpha",
    "material.alpha_size=8",
    "material.paint_size=32",
    "material.color_map=sand.png",
    "material.normal_map=bumps.png",
    'material.mobile_layers=["sand", "grass"]',
    "layers.rock.flip_z=true",
    "layers.rock.uv_scale=0.01",
    "layers.sand.physical_material=soil",
    "layers.grass.tint=[0.1, 0.9, 0.1]",
    "platforms.mine.material=monochrome",
    "platforms.mine.material=weights",
    "platforms.pc.max_layers=2",
    "platforms.pc.texture_lod_bias=1",
]
PROFILES = [
    'color_format = "bc1"',
    "atlas_cell_size = 64",
    "full_resolution_normals = true",
    "index_bits = 32",
]


def packages(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.terrain")}


def cook(project, output, *options):
    run = cli("cook", project, "-o", output, "--json", *options)
    assert run.code == 0, run.err
    return run


def rewrite_unseen(path, data):
    """New bytes, with the old time."""
    before = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def edit_image(rng, path):
    image = imagecodecs.png_decode(path.read_bytes())
    z, x = (int(rng.integers(side)) for side in image.shape[:2])
    image[max(0, z - 5) : z + 5, max(0, x - 5) : x + 5] = 255 if path.stem == "holes" else rng.integers(256)
    rewrite_unseen(path, imagecodecs.png_encode(image))


def edit_heights(rng, path):
    """At or beside a component's border or corner. The file keeps its size."""
    heights = np.frombuffer(path.read_bytes(), "<u2").reshape(61, 91).copy()
    z, x = (
        np.clip(30 * rng.integers(4) + rng.choice([0, 0, -1, 1, 15, -15, 7]), 0, side - 1)
        for side in heights.shape
    )
    heights[z, x] += rng.integers(1, 9000)
    rewrite_unseen(path, heights.tobytes())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_an_incremental_cook_equals_a_cold_one_after_any_edit(tmp_path, small_regions, seed):
    rng, project, profile = np.random.default_rng(seed), full_project(tmp_path), tmp_path / "mine.toml"
    (tmp_path / "height.r16").write_bytes(hills(91, 61).astype("<u2").tobytes())
    lines = ['extends = "gles2"', f"texture_lod_bias = {seed % 2}"]
    profile.write_text("\n".join(lines))
    settings = ["heightmap.file=height.r16", "heightmap.size=[91, 61]", "material.overflow=reduce"]
    pending, hits = SETTINGS[seed::3], 0
    edits = (
        ["setting"] * len(pending)
        + ["heights"] * 4
        + ["rock_mask", "sand_mask", "holes", "grass", "bumps", "profile"]
    )
    for edit in ["nothing", *rng.permutation(edits)]:
        if edit == "setting":
            settings.append(pending.pop())
        elif edit == "heights":
            edit_heights(rng, tmp_path / "height.r16")
        elif edit == "profile":
            profile.write_text("\n".join([*lines, *rng.choice(PROFILES, 2, replace=False)]))
        elif edit != "nothing":
            edit_image(rng, tmp_path / f"{edit}.png")
        options = "-p", "pc", "-p", profile, *sets(settings)
        hits += cook(project, tmp_path / "warm", *options, "--cache", tmp_path / "cache").json["cache"][
            "hits"
        ]
        cook(project, tmp_path / "cold", *options, "--no-cache")
        assert packages(tmp_path / "warm") == packages(tmp_path / "cold"), (edit, settings)
    assert hits > 400


def test_a_texture_recooks_no_geometry_and_a_cook_says_why_it_missed(tmp_path):
    project, options = full_project(tmp_path), ("-p", "pc", "--cache", tmp_path / "cache", "--explain")
    cold = cook(project, tmp_path, *options)
    assert cold.json["cache"]["hits"] == 0
    again = cook(project, tmp_path, *options)
    assert again.json["cache"] == {"hits": cold.json["cache"]["misses"], "misses": 0}
    assert (again.json["packages"], again.json["findings"]) == (cold.json["packages"], cold.json["findings"])
    save_png(tmp_path / "sand.png", swatch((1, 2, 3)))
    notes = [
        one["message"]
        for one in cook(project, tmp_path, *options).json["notes"]
        if one["code"] == "cache-miss"
    ]
    assert notes == [
        "level: 1 far colour job missed the cache: swatches changed.",
        "level: 1 swatch job missed the cache: texture changed.",
        "level: 1 texture job missed the cache: texture changed.",
    ]


def test_the_cache_serves_other_projects_and_platforms(tmp_path):
    options = "--cache", tmp_path / "cache"
    cook(save_png(tmp_path / "a.png", hills(127)), tmp_path, "-p", "ios", *options)
    assert (
        cook(save_png(tmp_path / "b.png", hills(127)), tmp_path, "-p", "android", *options).json["cache"][
            "misses"
        ]
        == 0
    )


def test_a_damaged_or_missing_package_is_made_again(tmp_path):
    project = full_project(tmp_path)
    path = tmp_path / "level.pc.terrain"
    cook(project, tmp_path, "-p", "pc")
    good = path.read_bytes()
    rewrite_unseen(path, good[:-9] + bytes([good[-9] ^ 1]) + good[-8:])
    cook(project, tmp_path, "-p", "pc")
    assert path.read_bytes() == good
    path.unlink()
    assert cook(project, tmp_path, "-p", "pc").json["cache"]["misses"] == 0
    assert path.read_bytes() == good


def test_entries_that_are_damaged_in_mid_cook_are_misses(tmp_path, small_regions):
    project, cache, done = full_project(tmp_path), tmp_path / "cache", threading.Event()
    cook(project, tmp_path / "cold", "-p", "gles2", "--cache", cache)
    originals = {path: path.read_bytes() for path in cache.rglob("*.cooked")}

    def spoil():
        rng, paths = np.random.default_rng(0), sorted(originals)
        while not done.wait(0.002):
            path, other = rng.choice(paths, 2)
            data, at = originals[path], int(rng.integers(len(originals[path])))
            harm = [data[:at], data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :], originals[other], None][
                rng.integers(4)
            ]
            try:
                path.unlink() if harm is None else path.write_bytes(harm)
            except OSError:
                continue

    thread = threading.Thread(target=spoil)
    thread.start()
    try:
        runs = [cook(project, tmp_path / str(turn), "-p", "gles2", "--cache", cache) for turn in range(4)]
    finally:
        done.set()
        thread.join()
    assert sum(run.json["cache"]["misses"] for run in runs) > 0
    assert all(packages(tmp_path / str(turn)) == packages(tmp_path / "cold") for turn in range(4))


@pytest.mark.slow
def test_two_cooks_share_a_cache_and_a_folder(tmp_path):
    project = full_project(tmp_path, quads=63)
    cook(project, tmp_path / "cold", "--no-cache")
    arguments = command("cook", project, "-o", tmp_path / "both", "--cache", tmp_path / "cache")
    cooks = [
        subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for _ in range(2)
    ]
    assert [one.wait() for one in cooks] == [0, 0]
    assert {path.name: path.read_bytes() for path in (tmp_path / "both").iterdir()} == packages(
        tmp_path / "cold"
    )


def test_an_unwritable_cache_is_a_warning(tmp_path):
    project = full_project(tmp_path)
    run = cook(project, tmp_path, "-p", "pc", "--cache", project / "cache")
    assert run.codes() == ["cache-unwritable"]
    assert len(run.json["packages"]) == 1


def test_the_least_recently_used_go_first_and_only_our_own(tmp_path):
    cache = Cache(tmp_path, max_bytes=3500)
    keys = [bytes([number]) * 32 for number in range(4)]
    for key in keys:
        cache.write(key, [bytes(1000)])
    for age, entry in enumerate(sorted(cache.entries(), key=lambda entry: entry.path)):
        os.utime(entry.path, (age, age))
    (tmp_path / "0/notes.txt").write_text("mine")
    assert cache.read(keys[0]) == bytes(1000)
    assert cache.finish() == []
    assert [cache.read(key) is not None for key in keys] == [True, False, True, True]
    assert cli("cache", "info", "--cache", tmp_path, "--json").json["entries"] == 3
    assert cli("cache", "clear", "--cache", tmp_path, "--json").json["deleted"] == 3
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["notes.txt"]


def test_a_cook_keeps_the_cache_under_its_cap(tmp_path):
    cook(full_project(tmp_path), tmp_path, "--cache", tmp_path / "cache", "--cache-size", "40 KiB")
    assert 0 < cli("cache", "info", "--cache", tmp_path / "cache", "--json").json["bytes"] <= 40 * 1024


@pytest.fixture
def scans(monkeypatch):
    """Gets an item for each scan of a cache."""
    seen, entries = [], Cache.entries
    monkeypatch.setattr(Cache, "entries", lambda cache: seen.append(cache) or entries(cache))
    return seen


def test_a_folder_run_scans_the_cache_once(tmp_path, scans):
    for seed in range(2):
        folder = tmp_path / "levels" / str(seed)
        write_project(folder, '[heightmap]\nfile = "height.png"\n', height=hills(17, 17, seed))
    run = cook(
        tmp_path / "levels", tmp_path, "-p", "pc", "--cache", tmp_path / "cache", "--cache-size", "100"
    )
    assert len(run.json["packages"]) == 2
    assert len(scans) == 1


def test_cooks_scan_a_shared_cache_only_when_it_may_be_over_its_cap(tmp_path, scans):
    scanned = []
    for number in range(12):
        cache = Cache(tmp_path, max_bytes=10_500)
        cache.write(bytes([number]) * 32, [bytes(996)])
        if number != 5:  # that cook is killed
            cache.finish()
        scanned.append(len(scans))
        assert sum(path.stat().st_size for path in tmp_path.rglob("*.cooked")) <= 10_500
    assert scanned == [1] * 10 + [2, 2]


@pytest.mark.parametrize("log", [b"", b"torn", (1).to_bytes(16, "little")], ids=["empty", "torn", "old"])
def test_a_size_log_that_cannot_be_trusted_brings_a_scan(tmp_path, scans, log):
    (tmp_path / "cooked.sizes").write_bytes(log)
    cache = Cache(tmp_path)
    for number in range(2):
        cache.write(bytes([number]) * 32, [b"result"])
        cache.finish()
    assert len(scans) == 1


@pytest.mark.parametrize("cache_state", ["empty", "full", "damaged and unwritable"])
def test_chunks_that_wait_in_the_caches_files_outlast_their_deletion(tmp_path, monkeypatch, cache_state):
    project, cache = full_project(tmp_path), tmp_path / "cache"

    def package(name, *options):
        assert cli("cook", project, "-p", "android", "-o", tmp_path / name, *options).code == 0
        return next((tmp_path / name).glob("*.terrain")).read_bytes()

    expected = package("first", *(["--no-cache"] if cache_state == "empty" else ["--cache", cache]))
    if cache_state == "damaged and unwritable":
        for entry in cache.rglob("*.cooked"):
            entry.write_bytes(bytes(entry.stat().st_size))
        (cache / "writing").rmdir()
        (cache / "writing").touch()
    borrowed, write_packages = [], write.write_packages

    def clear_and_write(planned, assemblies, spool, threads):
        borrowed.append(spool._borrowed_count)
        for entry in cache.rglob("*.cooked"):
            entry.unlink()
        return write_packages(planned, assemblies, spool, threads)

    monkeypatch.setattr("cooker.package.spool.LEAST_BORROWED_BYTES", 1)
    monkeypatch.setattr(write, "write_packages", clear_and_write)
    assert package("second", "--cache", cache) == expected
    assert bool(borrowed[0]) == (cache_state != "damaged and unwritable" and os.name != "nt")
