"""Every command takes a package in parts, and does what it can when some are missing."""

import json
import shutil
from http import HTTPStatus

import numpy as np
import pytest

from cooker import open_package
from cooker.viewer.server import PreviewServer
from tests.support import cli, cooked, full_project, near_groups, sets

SETTINGS = near_groups("gles2")
IN_PARTS = *SETTINGS, "platforms.gles2.part_size=6 KiB"
CAMERA = "--camera", "20,200,20", "--target", "90,150,40"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return full_project(tmp_path_factory.mktemp("level"), 7, (7, 3), padding=(10, 3))


@pytest.fixture(scope="module")
def single(project):
    return cooked(project, "gles2", *SETTINGS, output=project.parent / "single")


@pytest.fixture(scope="module")
def root(project):
    return cooked(project, "gles2", *IN_PARTS)


@pytest.fixture
def copy(root, tmp_path):
    return shutil.copytree(root.parent, tmp_path / "copy") / root.name


def parts_of(root):
    return sorted(root.with_suffix(".parts").iterdir())


def test_a_report_counts_all_files_and_needs_only_the_root(root, tmp_path):
    [report] = cli("report", root, "--json").json["packages"]
    sizes = {str(path): path.stat().st_size for path in parts_of(root)}
    assert {part["path"]: part["file_bytes"] for part in report["parts"]} == sizes
    assert report["package_bytes"] == root.stat().st_size + sum(sizes.values())
    assert report["package_bytes"] == sum(kind["stored_bytes"] for kind in report["kinds"].values())
    alone = shutil.copy(root, tmp_path)
    assert cli("report", alone, "--json").json["packages"][0]["devices"] == report["devices"]
    run = cli("report", alone, "--html", tmp_path / "page.html")
    assert (run.code, run.out.count("(missing)")) == (0, len(sizes))
    assert f"{len(sizes)} missing" in (tmp_path / "page.html").read_text()


def test_the_budget_counts_all_files(project, root, tmp_path):
    budget = f"platforms.gles2.budget.package={root.stat().st_size + 1000}"
    run = cli("cook", project, "-p", "gles2", "-o", tmp_path, "--json", *sets([*IN_PARTS, budget]))
    assert (run.codes("error"), list(tmp_path.iterdir())) == (["budget-exceeded"], [])


def test_verify_names_missing_parts_and_checks_the_others(single, copy):
    whole, split = cli("verify", single, copy, "--json").json["packages"]
    assert split["sound"] and split["proved"] == whole["proved"]
    first, second, third, *_ = parts_of(copy)
    first.unlink()
    second.unlink()
    run = cli("verify", copy, "--json")
    assert (run.code, run.codes()) == (1, ["part-missing"] * 2)
    assert sorted(run.json["packages"][0]["missing_parts"]) == [str(first), str(second)]
    assert "lacks 2 parts" in cli("verify", copy).out
    third.write_bytes(third.read_bytes()[:-4] + b"flaw")
    run = cli("verify", copy, "--json")
    assert run.codes() == ["part-missing", "part-missing", "package-damaged"]
    assert third.name in run.finding("package-damaged")


def test_diff_finds_no_changed_chunk_between_one_file_and_parts(single, root, copy):
    for pair in ((single, root), (root, single)):
        found = cli("diff", *pair, "--json").json
        assert [found[key] for key in ("components", "groups", "textures", "patch_chunks")] == [[], [], [], 0]
        assert [one["name"] for one in found["settings"]] == ["parts"]
        assert found["download_bytes"] == found["package_bytes"]["new"]
    assert cli("diff", root, copy, "--exit-code").code == 0
    parts_of(copy)[0].unlink()
    assert cli("diff", root, copy, "--json").codes() == ["part-missing"]


def test_stat_names_the_parts_of_a_view_and_needs_only_the_root(single, root, tmp_path):
    paths = single, root, shutil.copy(root, tmp_path)
    whole, split, alone = (cli("stat", path, *CAMERA, "--json").json for path in paths)
    for figure in ("altitude_metres", "triangles", "draw_calls", "gpu_bytes"):
        assert split[figure] == whole[figure]
    assert whole["parts"] == [] and 0 < len(split["parts"]) < len(parts_of(root))
    assert [note["code"] for note in alone["notes"]] == ["part-missing"]
    assert cli("stat", paths[2]).code == 0


@pytest.mark.parametrize("groups", ["true", "false"])
def test_over_a_missing_part_the_ground_is_that_of_the_roots_lod(tmp_path, groups):
    settings = *near_groups("pc"), f"platforms.pc.groups={groups}", "platforms.pc.part_size=9000"
    root = cooked(full_project(tmp_path, 7, (5, 3), padding=(10, 3)), "pc", *settings)
    with open_package(root) as whole, open_package(shutil.copy(root, tmp_path)) as alone:
        lod = whole.rings[-1].finest.first_lod if groups == "true" else 1
        for x, z in np.random.default_rng(0).uniform(-5, (140, 65), (40, 2)).tolist():
            assert alone.known_ground_height(x, z, 0) == whole.ground_height(x, z, lod)
            assert whole.known_ground_height(x, z, 0) == whole.ground_height(x, z, 0)


def test_an_export_is_that_of_the_single_file_and_needs_every_part(single, copy, tmp_path):
    for name, path in (("single", single), ("split", copy)):
        assert cli("export", path, "--as", "glb", "-o", tmp_path / f"{name}.glb").code == 0
    assert (tmp_path / "single.glb").read_bytes() == (tmp_path / "split.glb").read_bytes()
    assert cli("export", copy, "--as", "web", "-o", tmp_path / "site").code == 0
    gone = parts_of(copy)[1]
    gone.unlink()
    run = cli("export", copy, "--as", "heights", "-o", tmp_path / "h.png", "--json")
    assert gone.name in run.finding("part-missing")


def test_the_previewers_server_follows_parts_as_they_go_and_come(copy):
    with PreviewServer(copy) as server:
        snapshot = server.subject.package(None).snapshot()
        part = snapshot.package.parts[1].path
        assert server.answer(f"package.parts/{part.name}") == (HTTPStatus.OK, part)
        homes = snapshot.package.part_numbers(snapshot.package.records).tolist()
        queries = [f"revision={snapshot.revision}&places={homes.index(number)}" for number in (0, 1)]
        chunks = [server.answer("deflated.bin", query) for query in queries]
        assert [status for status, _ in chunks] == [HTTPStatus.OK] * 2
        away = part.rename(copy.with_name("away"))
        for document in ("status.json", "terrain.json"):
            assert json.loads(server.answer(document)[1])["missing_parts"] == [1]
        assert [server.answer("deflated.bin", query)[0] for query in queries] == [200, 503]
        away.rename(part)
        assert [server.answer("deflated.bin", query) for query in queries] == chunks
