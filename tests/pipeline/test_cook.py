import json
import shutil

import imagecodecs
import numpy as np
import pytest
import tifffile

import cooker
from cooker import CookError, open_package
from cooker.package.chunks import coarseness
from cooker.package.kinds import Kind
from cooker.package.spool import Spool
from tests.support import (
    PLATFORMS,
    blob,
    cli,
    cooked,
    full_project,
    hills,
    layers_text,
    layout_text,
    save_png,
    sets,
    write_project,
)


@pytest.mark.parametrize(
    "name", ["panda3d/heightfield.png", "unrealheightmap/heightmap_16bit.png", "gameplay3d/heightmap.r16"]
)
def test_real_heightmaps_cook_bare_and_come_back_exactly(tmp_path, monkeypatch, corpus, name):
    monkeypatch.chdir(tmp_path)
    data = (corpus / name).read_bytes()
    source = (
        imagecodecs.png_decode(data) if name.endswith("png") else np.frombuffer(data, "<u2").reshape(256, 256)
    )
    assert cli("cook", corpus / name).code == 0
    for platform in PLATFORMS:
        with open_package(f"cooked/{(corpus / name).stem}.{platform}.terrain") as package:
            assert np.array_equal(package.heights(0)[: len(source), : len(source)], source)


def test_every_corpus_heightmap_gives_its_probes_and_range(tmp_path, corpus):
    entries = [
        one for one in json.loads((corpus / "manifest.json").read_text()) if one["kind"] == "heightmap"
    ]
    assert len(entries) > 15
    for entry in entries:
        settings = [f"heightmap.{key}={value}" for key, value in entry["settings"].items()]
        with open_package(cooked(corpus / entry["path"], "pc", *settings, output=tmp_path)) as package:
            heights, slack = package.heights(0).astype(float), float(entry["path"].endswith("exr"))
            if entry["unit"] == "metres":
                heights, slack = package.space.metres(heights), package.space.height_scale / 2 + 2e-4
            assert package.terrain["source_size"].tolist() == entry["size"]
        found = [heights.min(), heights.max(), *(heights[z, x] for x, z, _ in entry["probes"])]
        assert found == pytest.approx([*entry["range"], *(y for *_, y in entry["probes"])], abs=slack), entry[
            "path"
        ]


@pytest.mark.parametrize(
    ("size", "layout", "fitted"),
    [
        ((253, 253), (63, 2), [253, 253]),
        ((128, 255), (32, 4), [129, 257]),
        ((256, 256), (32, 4), [257, 257]),
        ((4100, 20), (63, 2), [4159, 127]),
        ((33, 20), (32, 1), [33, 33]),
        ((2, 2), (7, 1), [8, 8]),
    ],
)
def test_the_default_layout_is_the_cheapest_to_draw_and_says_so(tmp_path, size, layout, fitted):
    heights = hills(*size)
    run = cli("cook", save_png(tmp_path / "h.png", heights), "-p", "gles2", "-o", tmp_path, "--json")
    report = run.json["packages"][0]
    assert (tuple(report["layout"].values()), report["size"], report["source_size"]) == (
        layout,
        fitted,
        list(size),
    )
    assert ("Padded" in run.err) == (fitted != list(size))
    assert "with heights from" in run.err
    with open_package(report["path"]) as package:
        assert np.array_equal(
            package.heights(0), np.pad(heights, [(0, fitted[1] - size[1]), (0, fitted[0] - size[0])], "edge")
        )


@pytest.mark.parametrize("key", ["layout.lod_count=7", "collision.lod=6", "material.base_map=base.png"])
def test_a_project_that_counts_on_large_sections_gets_them(tmp_path, key):
    text = '[heightmap]\nfile = "h.png"\nheight_range = [0, 9]\n[[layers]]\nname = "a"\ntint = [0, 1, 0]'
    project = write_project(tmp_path, text, h=hills(257), base=np.zeros((4, 4), np.uint8))
    with open_package(cooked(project, "gles2", key)) as package:
        assert (package.grid.section_quads, package.grid.sections) == (64, 2)


def test_pc_keeps_the_detail_of_large_sections_and_a_platform_can_set_its_own(tmp_path):
    def lod_ends(platform, *settings):
        with open_package(cooked(source, platform, *settings)) as package:
            return package.table(Kind.LODS)["morph_end"][:3]

    source = save_png(tmp_path / "h.png", hills(257))
    large_sections = lod_ends("pc", "layout={section_quads = 64, sections = 2}")
    assert lod_ends("pc") == pytest.approx(large_sections)
    assert lod_ends("ios") == pytest.approx(large_sections / 2)
    assert lod_ends("ios", "platforms.ios.lod_distance=4") == pytest.approx(large_sections * 2)


def test_crop_and_resample(tmp_path, small_regions):
    z, x = np.mgrid[:70, :100]
    ramp = (300 * x + 200 * z).astype(np.uint16)
    project = write_project(tmp_path, layout_text(15, 2, 'file = "height.png"\ncell_size = 2'), height=ramp)
    with open_package(cooked(project, "pc", "heightmap.fit=crop")) as package:
        assert np.array_equal(package.heights(0), ramp[:61, :91])
    with open_package(cooked(project, "pc", "heightmap.fit=resample")) as package:
        assert package.component(2, 1).mesh(0).positions[-1, ::2].tolist() == pytest.approx([198, 138])
        assert np.abs(package.heights(0) - (330 * x + 230 * z)[:61, :91]).max() == 0


def test_a_dem_below_sea_level_is_padded_with_no_cliff(tmp_path):
    metres = (hills(90, 50) / 100 - 700).astype(np.float32)
    tifffile.imwrite(tmp_path / "dem.tif", metres)
    with open_package(cooked(tmp_path / "dem.tif", "pc")) as package:
        heights = package.space.metres(package.heights(0))
    assert heights == pytest.approx(np.pad(metres, [(0, 79), (0, 39)], "edge"), abs=1e-3)


def test_the_same_bytes_come_from_any_threads_folder_and_spool(tmp_path, monkeypatch, small_regions):
    project = full_project(tmp_path / "first")
    assert cli("cook", project, "-j", 1, "--no-cache", "-o", tmp_path / "one").code == 0
    monkeypatch.chdir(shutil.copytree(project.parent, tmp_path / "else whére"))
    monkeypatch.setattr("cooker.pipeline.cook.Spool", lambda folder: Spool(folder, held_bytes=9000))
    assert cli("cook", "level.toml", "-j", 2, "--no-cache", "-o", tmp_path / "two").code == 0
    one, two = (
        {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()} for name in ("one", "two")
    )
    assert len(one) == 4
    assert one == two


def test_chunks_lie_coarse_to_fine(tmp_path):
    with open_package(cooked(full_project(tmp_path, quads=31), "android")) as package:
        assert (
            np.diff(coarseness(package.records[np.argsort(package.records["offset"], kind="stable")])) <= 0
        ).all()
        assert package.records_of(Kind.VERTICES)["lod_count"][:2].tolist() == [1, 4]


def test_platforms_that_need_the_same_chunks_share_the_jobs(tmp_path):
    source = save_png(tmp_path / "h.png", hills(127))
    counts = [
        cli("cook", source, *platforms, "--no-cache", "-o", tmp_path, "--json").json["cache"]["misses"]
        for platforms in (["-p", "ios"], ["-p", "ios", "-p", "android", "-p", "gles2"], [])
    ]
    assert counts == [9, 9, 12]


def test_from_python(tmp_path):
    project = full_project(tmp_path)
    outcome = cooker.cook(project, ["ios"], tmp_path / "out", settings={"mobile_lod_bias": 1}, cache=False)
    assert [(report.platform, report.lod_bias) for report in outcome.packages] == [("ios", 1)]
    with pytest.raises(CookError, match="nope"):
        cooker.cook(project, ["nope"], tmp_path / "out")
    assert not cooker.validate(project, settings={"collision.lod": 9}).ok


def test_enfusion_blocks_tiles_and_lods(tmp_path):
    text = 'preset = "enfusion"\n[heightmap]\nfile = "height.png"\n'
    project = write_project(tmp_path, text, height=hills(1025, 513))
    report = cli("cook", project, "-p", "android", "-o", tmp_path, "--json").json["packages"][0]
    assert (report["section_count"], report["component_count"], report["height_scale"]) == (512, 32, 0.03125)
    assert [lod["section_quads"] for lod in report["lods"]] == [32, 16, 8, 4, 2]
    write_project(tmp_path, text, height=hills(512))
    assert "512 faces need 513 vertices" in cli("validate", project, "--json").finding("size-mismatch")


def test_six_layers_in_an_enfusion_block_is_a_finding_that_names_it(tmp_path):
    masks = {name: blob(129, 129, 72 + 4 * place, 48, 4) for place, name in enumerate("abcde")}
    text = 'preset = "enfusion"\n[heightmap]\nfile = "height.png"\nheight_range = [0, 99]\n' + layers_text(
        "ground", *masks
    )
    run = cli("validate", write_project(tmp_path, text, height=hills(129), **masks), "-p", "pc", "--json")
    assert run.codes("error") == ["layer-overflow"]
    assert "block 2,1 has 6 layers, and the limit is 5" in run.finding("layer-overflow")


@pytest.mark.parametrize(
    ("settings", "codes"),
    [
        ([], []),
        (["origin=[0, 0, 10]"], ["origin-not-zero"]),
        (["world_bounds=[[0, 0, 0], [128, 2000, 128]]"], []),
        (["world_bounds=[[0, 0, 0], [127, 2000, 128]]"], ["out-of-bounds"]),
        (["world_bounds=[[0, 0, 0], [128, 1000, 128]]"], ["out-of-bounds"]),
    ],
)
def test_origin_and_world_bounds(tmp_path, settings, codes):
    project = write_project(
        tmp_path, 'preset = "enfusion"\n[heightmap]\nfile = "height.png"\n', height=hills(129, relief=9000)
    )
    assert cli("validate", project, "--json", *sets(settings)).codes() == codes
