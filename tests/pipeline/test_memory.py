"""Memory is counted with tracemalloc, under allowances that are made small to suit small terrains."""

import tracemalloc
from importlib import import_module

import imagecodecs
import numpy as np
import pytest

from benchmarks.memory import Case, write_project
from cooker import open_package
from cooker.pipeline.running.runner import Runner
from cooker.project.plan import make_plan
from cooker.terrain.patches import PATCH_VALUES, patches
from tests.support import cli, full_project

MIB = 1 << 20


def shrink_allowances(monkeypatch, divisor):
    for place, names in {
        "terrain.patches": ["PATCH_VALUES"],
        "terrain.resample": ["BAND_PIXELS"],
        "surface.blocks": ["BAND_TEXELS"],
        "surface.repeats": ["BAND_PIXELS", "HELD_VALUES"],
        "pipeline.windows": ["_COPIED_BYTES"],
        "package.chunks": ["BAND_VALUES"],
    }.items():
        module = import_module(f"cooker.{place}")
        for name in names:
            monkeypatch.setattr(module, name, getattr(module, name) // divisor)


def options(settings):
    return [word for setting in settings.split() for word in ("--set", setting)]


def stored_chunks(project, platform, settings):
    run = cli(
        "cook", project, "-p", platform, "-o", project.parent, "--no-cache", "--json", *options(settings)
    )
    with open_package(run.json["packages"][0]["path"]) as package:
        return package.manifest, package.keys.tolist(), [package.stored(one) for one in package.records]


@pytest.mark.parametrize(
    ("platform", "settings"),
    [
        ("pc", "platforms.pc.max_layers=2 platforms.pc.color_format=plain platforms.pc.texture_lod_bias=1"),
        (
            "ios",
            "platforms.ios.material=monochrome material.color_map=grass.png material.normal_map=bumps.png",
        ),
        ("gles2", "material.max_section_layers=2 platforms.gles2.atlas_cell_size=32"),
    ],
)
def test_patches_and_bands_give_the_same_chunks_as_whole_images(tmp_path, monkeypatch, platform, settings):
    project = full_project(tmp_path, components=(2, 1))
    settings += " material.overflow=reduce material.color_map_size=32"
    whole = stored_chunks(project, platform, settings)
    shrink_allowances(monkeypatch, 2048)
    assert len(patches((2, 2), 2, 16, 3)) == 4
    assert stored_chunks(project, platform, settings) == whole


_ONE = "layout.sections=8 layout.section_quads=16 "
_FULL = " ".join(
    ["platforms.pc.color_format=etc2"]
    + [
        f'layers.ground.{key}={{file="texture.png",channel="g"}}'
        for key in ("height", "roughness", "occlusion")
    ]
)


@pytest.mark.parametrize(
    ("case", "labels", "most_mib"),
    [
        (
            Case("", "pc", 129, 64, _ONE + "material.far_field=false", texture_side=4),
            ["coverage", "weights", "collision"],
            3,
        ),
        (Case("", "pc", 129, 2, _ONE + "material.color_map_size=128"), ["far colour"], 6),
        (Case("", "pc", 129, 1, _ONE + "lighting.resolution=128"), ["light"], 8),
        (Case("", "pc", 17, 2, "material.paint_size=16", mask_side=1024), ["coverage", "weights"], 0.5),
        (Case("", "pc", 17, 1, texture_side=1024), ["swatch", "texture"], 4),
        (Case("", "pc", 17, 1, _FULL, texture_side=1024), ["colour and height", "layer surface"], 8),
    ],
)
def test_a_job_takes_memory_for_its_result_and_one_patch(tmp_path, monkeypatch, case, labels, most_mib):
    """Made whole, each of these goes over."""
    import_module("numpy.ma")  # or the first job to call `np.unique` pays a megabyte for it
    peaks, run = {}, Runner._run

    def measured(runner, turns):
        for turn in turns:
            if (label := turn.task.label) in labels:
                tracemalloc.start()
            try:
                run(runner, [turn])
                peaks[label] = max(peaks.get(label, 0), tracemalloc.get_traced_memory()[1] / MIB)
            finally:
                tracemalloc.stop()

    project = write_project(tmp_path, case)
    shrink_allowances(monkeypatch, 32)
    monkeypatch.setattr(Runner, "_run", measured)
    assert (
        cli("cook", project, "-p", "pc", "-o", tmp_path, "--no-cache", "-j", 1, *options(case.settings)).code
        == 0
    )
    assert {label for label, peak in peaks.items() if peak} == set(labels)
    assert max(peaks.values()) < most_mib


@pytest.mark.parametrize("layer_count", [1, 8, 20, 64])
@pytest.mark.parametrize(
    ("sections", "quads", "texels"), [(1, 7, 8), (4, 32, 32), (4, 255, 256), (16, 8, 128)]
)
def test_no_patch_of_any_region_has_more_paint_than_a_job_can_hold(
    tmp_path, layer_count, sections, quads, texels
):
    text = f"[layout]\nsections = {sections}\nsection_quads = {quads}\ncomponents = [30, 30]\n"
    text += f"[material]\ncolor_map_size = {texels}\n"
    (tmp_path / "flat.toml").write_text(
        text + "".join(f'[[layers]]\nname = "{n}"\n' for n in range(layer_count))
    )
    for region in make_plan(tmp_path / "flat.toml", ["pc"]).plan.regions[:3]:
        covered = np.zeros((region.depth * sections, region.width * sections), int)
        for patch in patches(covered.shape, sections, texels, layer_count):
            covered[patch.cells(1)] += 1
            assert np.prod(patch.section_shape) * texels**2 * layer_count <= PATCH_VALUES
        assert (covered == 1).all()


@pytest.mark.parametrize(
    ("key", "value", "largest", "others"),
    [
        ("platforms.pc.atlas_cell_size", 16384, 2048, "platforms.pc.material=splats"),
        ("material.alpha_size", 512, 256, "platforms.pc.material=splats layout.sections=32"),
        ("material.color_map_size", 512, 256, "platforms.pc.color_format=plain"),
        ("lighting.resolution", 512, 256, ""),
        ("lighting.probe_resolution", 255, 128, "layout.sections=32"),
        ("layout.sections", 32, 16, "layout.section_quads=255 platforms.pc.lod_bias=3"),
        ("layout.sections", 16, 8, "layout.section_quads=255"),
    ],
)
def test_a_setting_past_what_can_be_held_is_refused_with_the_largest_that_works(
    tmp_path, key, value, largest, others
):
    text = "[layout]\nsections = 16\nsection_quads = 8\ncomponents = [1, 1]\n"
    text += "[platforms.pc]\nmax_texture_size = 16384\n"
    (project := tmp_path / "flat.toml").write_text(
        text + "".join(f'[[layers]]\nname = "{n}"\n' for n in "abc")
    )
    run = cli("cook", project, "-p", "pc", "-o", tmp_path, "--json", *options(f"{others} {key}={value}"))
    assert run.code == 1
    assert f"Set {key} = {largest} or less" in run.finding("too-large")
    pairs = (setting.split("=") for setting in f"{others} {key}={largest}".split())
    assert make_plan(
        project, ["pc"], {name: int(text) if text.isdigit() else text for name, text in pairs}
    ).plan


def test_a_large_texture_size_is_refused_only_with_textures_that_large(tmp_path):
    project = write_project(tmp_path, Case("", "pc", 17, 1))
    settings = "platforms.pc.texture_size=8192 platforms.pc.material=monochrome"
    assert make_plan(
        project, ["pc"], {"platforms.pc.texture_size": 8192, "platforms.pc.material": "monochrome"}
    ).plan
    (tmp_path / "texture.png").write_bytes(imagecodecs.png_encode(np.zeros((1, 8192, 3), np.uint8)))
    run = cli("validate", project, "-p", "pc", "--json", *options(settings))
    assert "Set platforms.pc.texture_size = 4096 or less" in run.finding("too-large")
