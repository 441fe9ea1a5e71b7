"""Khronos's glTF validator and ktx-parse, on what the exports write."""

import hashlib
import json
import math
import subprocess
from pathlib import Path

import numpy as np
import pytest

from cooker import open_package
from cooker.export.ktx2 import encode_ktx2
from cooker.package.format import BLOCKS, Format
from cooker.package.image import Image
from tests.export.exported import bare, export, ktx2_levels, read_json, read_png
from tests.support import PLATFORMS

pytestmark = pytest.mark.tools

COOKS = [
    (platform, material, quads)
    for platform in PLATFORMS
    for material in ("weights", "monochrome", "splats")
    for quads in (15, 16)
]
# Vulkan's name, the colour model, and each sample's (channel, first bit, bits).
FORMATS = {
    "r8": ("R8_{}", 1, [(0, 0, 8)]),
    "rg8": ("R8G8_{}", 1, [(0, 0, 8), (1, 8, 8)]),
    "rgba8": ("R8G8B8A8_{}", 1, [(0, 0, 8), (1, 8, 8), (2, 16, 8), (15, 24, 8)]),
    "height_normal": ("R8G8B8A8_{}", 1, [(0, 0, 8), (1, 8, 8), (2, 16, 8), (15, 24, 8)]),
    "bc1": ("BC1_RGB_{}_BLOCK", 128, [(0, 0, 64)]),
    "bc5": ("BC5_{}_BLOCK", 132, [(0, 0, 64), (1, 64, 64)]),
    "bc7": ("BC7_{}_BLOCK", 134, [(0, 0, 128)]),
    "etc1": ("ETC2_R8G8B8_{}_BLOCK", 161, [(2, 0, 64)]),
    "etc2_rgb": ("ETC2_R8G8B8_{}_BLOCK", 161, [(2, 0, 64)]),
    "etc2_rgba": ("ETC2_R8G8B8A8_{}_BLOCK", 161, [(15, 0, 64), (2, 64, 64)]),
    "astc_4x4": ("ASTC_4x4_{}_BLOCK", 162, [(0, 0, 128)]),
    "astc_6x6": ("ASTC_6x6_{}_BLOCK", 162, [(0, 0, 128)]),
    "astc_8x8": ("ASTC_8x8_{}_BLOCK", 162, [(0, 0, 128)]),
}


def inspect(paths):
    script, listing = Path(__file__).with_name("inspect.mjs"), json.dumps([str(path) for path in paths])
    done = subprocess.run(["node", script], input=listing, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def vulkan_name(name, srgb):
    return "VK_FORMAT_" + FORMATS[name][0].format("SRGB" if srgb else "UNORM")


def hashes(levels):
    return [hashlib.sha256(data).hexdigest() for data in levels]


@pytest.fixture(scope="module")
def packages(small):
    return [small(one, f"platforms.{one}.material={material}", quads=quads) for one, material, quads in COOKS]


def test_the_validator_accepts_every_model(packages, small, padded, tmp_path):
    corner = np.zeros((60, 90), np.uint8)
    corner[:30, :30] = 255
    unusual = [
        small("android", "mobile_lod_bias=1"),
        small("pc", "origin=[100,5,-40]"),
        bare(tmp_path / "corner", holes=corner),
        bare(tmp_path / "void", holes=np.full((60, 90), 255, np.uint8)),
        bare(tmp_path / "wide", quads=127, components=(1, 1)),
    ]
    cases = [(path, 0) for path in [*packages, *unusual]] + [(path, -1) for path in packages[:2]]
    paths, triangles = [], []
    for path, place in cases:
        with open_package(path) as package:
            lod = package.lods[place]
            triangles.append(sum(len(part.indices(lod)) for part in package.components()))
        paths.append(export(path, "glb", tmp_path / f"{len(paths)}.glb", "--lod", lod))
    paths.append(export(padded("android"), "glb", tmp_path / "padded.glb"))
    triangles.append(2 * np.count_nonzero(read_png(padded("android").parent.parent / "holes.png") == 0))
    for report, count in zip(inspect(paths), triangles, strict=True):
        assert (report["issues"]["numErrors"], report["issues"]["numWarnings"]) == (0, 0), report["issues"]
        assert report["info"]["totalTriangleCount"] == count


def test_ktx_parse_reads_every_exported_texture(packages, tmp_path):
    listed = []
    for number, package in enumerate(packages):
        folder = export(package, "textures", tmp_path / str(number), "--format", "ktx2")
        for texture in read_json(folder / "textures.json")["textures"]:
            listed += [(folder / one["file"], texture, one) for one in texture["files"]]
    assert len({texture["kind"] for _, texture, _ in listed}) == 11
    for (path, texture, one), found in zip(listed, inspect(path for path, *_ in listed), strict=True):
        assert found["format"] == vulkan_name(texture["format"], texture["srgb"])
        assert (found["pixelWidth"], found["pixelHeight"]) == (one["width"], one["height"])
        assert found["levelCount"] == len(one["levels"])
        assert [level["sha256"] for level in found["levels"]] == hashes(ktx2_levels(path.read_bytes()))


def test_every_format_is_described_and_aligned(tmp_path):
    rng = np.random.default_rng(0)
    cases = [(name, False) for name in FORMATS]
    cases += [(name, True) for name in FORMATS if name not in ("r8", "rg8", "height_normal", "bc5")]
    chains = []
    for number, (name, srgb) in enumerate(cases):
        form = Format[name.upper()]
        sizes = [(max(1, 32 >> k), max(1, 8 >> k)) for k in range(6)]
        chains.append(
            [Image(form, srgb, *size, rng.bytes(BLOCKS[form].image_bytes(*size))) for size in sizes]
        )
        (tmp_path / f"{number}.ktx2").write_bytes(encode_ktx2(chains[-1]))
    reports = inspect(tmp_path / f"{number}.ktx2" for number in range(len(cases)))
    for (name, srgb), chain, found in zip(cases, chains, reports, strict=True):
        block, (descriptor,) = BLOCKS[chain[0].pixel_format], found["dataFormatDescriptor"]
        assert found["format"] == vulkan_name(name, srgb)
        assert [found[key] for key in ("typeSize", "pixelDepth", "layerCount", "faceCount")] == [1, 0, 0, 1]
        assert list(found["keyValue"]) == ["KTXorientation", "KTXwriter"]
        assert [level["sha256"] for level in found["levels"]] == hashes(image.data for image in chain)
        offsets = [level["offset"] for level in found["levels"]]
        assert offsets == sorted(offsets, reverse=True)
        assert not any(offset % math.lcm(block.size_bytes, 4) for offset in offsets)
        assert (descriptor["colorModel"], descriptor["transferFunction"]) == (FORMATS[name][1], 1 + srgb)
        assert descriptor["texelBlockDimension"] == [block.side - 1, block.side - 1, 0, 0]
        assert descriptor["bytesPlane"] == [block.size_bytes, *[0] * 7]
        linear_alpha = {15: 0x1F} if srgb else {}
        assert [
            (one["channelType"], one["bitOffset"], one["bitLength"] + 1) for one in descriptor["samples"]
        ] == [(linear_alpha.get(channel, channel), *bits) for channel, *bits in FORMATS[name][2]]
