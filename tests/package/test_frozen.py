"""The packages and the project file of each released format must open, whole, in every release.

Never cook them again.
"""

import hashlib
import json

import imagecodecs
import numpy as np
import pytest

from cooker import open_package
from cooker.package.kinds import Kind
from tests.package.doc_reader import DocPackage
from tests.support import ROOT, cli, joined, layer_planes

FOLDERS = {version: ROOT / f"tests/fixtures/v{version}" for version in (1, 2)}
# The SHA-256 of each package's decoded chunks, in the order of its table.
DECODED = {version: json.loads((folder / "decoded.json").read_text()) for version, folder in FOLDERS.items()}
KINDS = {
    1: {*range(1, 12), *range(16, 27), *range(32, 37)},
    2: {*range(1, 15), *range(16, 27), 32, 34, 35, 36, 40, 44, 45},
}
FILTERS = {1: {0, 1, 2}, 2: {0, 1, 2, 3, 4}}


def source(version, name):
    return imagecodecs.png_decode((FOLDERS[version] / f"{name}.png").read_bytes())


@pytest.mark.parametrize(("version", "name"), [(one, name) for one in DECODED for name in DECODED[one]])
def test_every_chunk_decodes_as_it_did_and_the_package_verifies(version, name):
    with open_package(FOLDERS[version] / name) as package:
        assert package.header["version"] == version
        decoded = b"".join(map(package.read, package.records))
        assert hashlib.sha256(decoded).hexdigest() == DECODED[version][name]
    assert cli("verify", FOLDERS[version] / name).code == 0


@pytest.mark.parametrize("name", DECODED[2])
def test_the_formats_page_alone_is_enough_to_read_version_2(name):
    doc = DocPackage(FOLDERS[2] / name)
    assert hashlib.sha256(b"".join(map(doc.read, doc.records))).hexdigest() == DECODED[2][name]
    lod = doc.terrain.first_lod
    with open_package(FOLDERS[2] / name) as package:
        for number, part in enumerate(package.components()):
            np.testing.assert_allclose(doc.mesh(number, lod)[0], part.mesh(lod).positions, rtol=0, atol=1e-4)


@pytest.mark.parametrize("name", DECODED[1])
def test_version_1_gives_its_sources(name):
    with open_package(FOLDERS[1] / name) as package:
        collision = np.vstack([part.collision()["height"][part.x :] for part in package.components()])
        assert np.array_equal(collision.T, source(1, "height").astype(int) - 32768)
        alone, rock = source(1, "sand_mask") == 0, joined(layer_planes(package, 0)["rock"], 16)
        assert np.array_equal(rock[alone], source(1, "rock_mask")[alone])


@pytest.mark.parametrize("platform", ["pc", "gles2", "web"])
def test_version_2_gives_its_sources(platform):
    with open_package(FOLDERS[2] / f"level.{platform}.terrain") as package:
        heights = source(2, "height")
        assert np.array_equal(package.heights(0)[: len(heights), : heights.shape[1]], heights)
        assert (len(package.rings) > 1, bool(package.parts)) == (platform != "pc", platform == "web")


@pytest.mark.parametrize("version", FOLDERS)
def test_together_they_hold_the_kinds_and_filters_of_their_version(version):
    kinds, filters = set(), set()
    for name in DECODED[version]:
        with open_package(FOLDERS[version] / name) as package:
            kinds.update(package.records["kind"].tolist())
            filters.update(package.records["filter"].tolist())
    assert kinds == KINDS[version] <= set(Kind)
    assert filters == FILTERS[version]


@pytest.mark.parametrize("version", FOLDERS)
def test_the_project_file_still_means_the_same_terrain(tmp_path, version):
    assert cli("cook", FOLDERS[version] / "level.toml", "-o", tmp_path).code == 0
    for name in DECODED[version]:
        with open_package(FOLDERS[version] / name) as old, open_package(tmp_path / name) as new:
            assert (new.space, new.layout, new.lods, new.material) == (
                old.space,
                old.layout,
                old.lods,
                old.material,
            )
            assert np.array_equal(new.heights(new.lods.start), old.heights(old.lods.start))
            assert np.array_equal(list(layer_planes(new, 0).values()), list(layer_planes(old, 0).values()))
