import re

import pytest

from tests.support import cli, full_project, hills, save_png, sets


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return full_project(tmp_path_factory.mktemp("budgets"), quads=63, components=(2, 2))


def figures(project, output, platform, bias):
    """Each budgeted figure of the worst device."""
    report = cli("cook", project, "-p", platform, "-o", output, "--mobile-lod-bias", bias, "--json").json[
        "packages"
    ][0]
    devices = report["devices"].values()
    return {
        "package": report["package_bytes"],
        "resident": max(device["resident_bytes"] for device in devices),
        "working_set": max(device["working_set_bytes"] for device in devices),
        "triangles": max(device["worst_view"]["triangles"] for device in devices),
        "draw_calls": max(device["worst_view"]["draw_calls"] for device in devices),
        "error_metres": max(device["max_error_metres"] for device in devices),
    }


@pytest.mark.parametrize("figure", ["package", "resident", "working_set", "triangles"])
def test_over_budget_keeps_the_old_package_and_names_the_smallest_bias_that_fits(project, tmp_path, figure):
    limit = figures(project, tmp_path, "android", 2)[figure]
    limit += limit // 10 if figure == "package" else 0  # the advice on that one is an estimate
    old = (tmp_path / "level.android.terrain").read_bytes()
    arguments = (
        "cook",
        project,
        "-p",
        "android",
        "-o",
        tmp_path,
        "--json",
        "--set",
        f"platforms.android.budget.{figure}={limit}",
    )
    run = cli(*arguments)
    assert (run.code, run.codes("error"), run.json["packages"]) == (1, ["budget-exceeded"], [])
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]
    assert re.search(
        r"budget of .* Most goes to .* With mobile_lod_bias = 2 it (fits|comes).* error is \d\.\d+ m",
        run.finding("budget-exceeded"),
    )
    assert [cli(*arguments, "--mobile-lod-bias", bias).code for bias in (1, 2)] == [1, 0]


@pytest.mark.parametrize("platform", ["android", "gles2"])
def test_validate_knows_each_figure_exactly_save_the_packages_size(project, tmp_path, platform):
    known = figures(project, tmp_path, platform, 1)
    arguments = "validate", project, "-p", platform, "--mobile-lod-bias", 1, "--json"
    run = cli(*arguments, *sets(f"platforms.{platform}.budget.{key}={value}" for key, value in known.items()))
    assert run.codes("error") == []
    assert "package budget" in next(
        one["message"] for one in run.json["notes"] if one["code"] == "budget-unchecked"
    )
    less = {key: value - (0.001 if key == "error_metres" else 1) for key, value in known.items()}
    run = cli(*arguments, *sets(f"platforms.{platform}.budget.{key}={value}" for key, value in less.items()))
    assert run.codes("error") == ["budget-exceeded"] * 5
    assert 'on device "low"' in run.json["findings"][-1]["message"]
    assert "With mobile_lod_bias = 0 it fits" in run.json["findings"][-1]["fix"]


def test_when_no_one_setting_fits_it_names_those_that_help(project):
    run = cli("validate", project, "-p", "pc", "--set", "platforms.pc.budget.resident=1 KiB", "--json")
    assert run.finding("budget-exceeded").count("it is still over, at") == 3


def test_the_gap_to_the_collision_is_zero_until_its_lod_is_pinned(project):
    budget = "platforms.android.budget.collision_gap_metres=0.001"
    assert cli("validate", project, "-p", "android", "--set", budget, "--json").codes("error") == []
    run = cli("validate", project, "-p", "android", *sets([budget, "collision.lod=0"]), "--json")
    assert re.search(
        r'on device "low".* It draws LOD 1, and collides with LOD 0. .* With no collision.lod it fits',
        run.finding("budget-exceeded"),
    )


@pytest.mark.slow
def test_the_advisory_figures_are_on_the_view_and_not_on_the_whole_map(tmp_path):
    source = save_png(tmp_path / "large.png", hills(1537))
    assert cli("validate", source, "--json").codes() == []
    large_sections = ["-p", "android", "--json", "--set", "layout={section_quads = 128, sections = 1}"]
    run = cli("validate", source, *large_sections)
    assert (run.code, run.codes()) == (0, ["budget-advisory"])
    assert "With mobile_lod_bias = 1 it fits" in run.finding("budget-advisory")
    assert cli("validate", source, *large_sections, "--mobile-lod-bias", 1).codes() == []
