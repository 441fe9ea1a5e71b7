"""The raw buffers, drawn as their JSON says."""

import numpy as np
import pytest

from cooker import open_package
from tests.export.exported import export, files_in, read_json


@pytest.mark.parametrize(("platform", "quads"), [("pc", 15), ("android", 15), ("gles2", 16)])
def test_the_files_draw_the_packages_triangles(small, tmp_path, platform, quads):
    path = small(platform, "origin=[100,5,-40]", quads=quads)
    index = read_json(export(path, "buffers", tmp_path) / "buffers.json")
    grid = np.fromfile(tmp_path / index["streams"]["grid"]["file"], np.uint8).reshape(-1, 4)
    grid_lods = np.fromfile(tmp_path / index["streams"]["grid_lods"]["file"], np.uint8).reshape(-1, 4)
    assert index["index_type"] == ("uint32" if platform == "pc" else "uint16")
    assert 0 < sum("indices" in entry for entry in index["components"]) < 6
    with open_package(path) as package:
        assert [one["lod"] for one in index["lods"]] == list(reversed(package.lods))
        for entry in index["components"]:
            heights = np.fromfile(tmp_path / entry["vertices"], "<u2").reshape(-1, 2)
            metres = index["height_offset"] + index["height_scale"] * heights
            along = grid[:, 2:] + grid[:, :2] / grid_lods[:, 1:2]
            ground = entry["corner"] + along * quads * np.array(index["cell_size"])
            listing = entry.get("indices", index["indices"])
            indices = np.fromfile(tmp_path / listing["file"], index["index_type"])
            assert listing["lods"][-1]["section_starts"][-1] == len(indices)
            for level, span in zip(index["lods"], listing["lods"], strict=True):
                mesh = package.component(*entry["component"]).mesh(span["lod"])
                drawn, wanted = indices[span["first_index"] :][: span["index_count"]], mesh.triangles.ravel()
                assert np.array_equal(drawn - level["first_vertex"], wanted)
                assert np.allclose(ground[drawn], mesh.positions[wanted][:, ::2])
                assert np.allclose(metres[drawn, 0], mesh.positions[wanted, 1])
                assert np.allclose(metres[drawn, 1], mesh.morph_targets[wanted, 1])
                sections = np.repeat(np.arange(4), np.diff(span["section_starts"]))
                assert np.array_equal(grid[drawn, 3] * 2 + grid[drawn, 2], sections)


def test_pc_gets_the_vertices_that_phones_store(small, tmp_path):
    pc, phone = (export(small(name), "buffers", tmp_path / name) / "vertices" for name in ("pc", "android"))
    assert len(files_in(pc)) == 6
    assert all((pc / name).read_bytes() == (phone / name).read_bytes() for name in files_in(phone))


def test_a_coarser_lod_is_a_prefix(small, tmp_path):
    whole = export(small("android"), "buffers", tmp_path / "whole")
    coarse = export(small("android"), "buffers", tmp_path / "coarse", "--lod", 1)
    for name in files_in(whole) - {"buffers.json"}:
        full, part = (whole / name).read_bytes(), (coarse / name).read_bytes()
        assert 0 < len(part) < len(full)
        assert full.startswith(part)
