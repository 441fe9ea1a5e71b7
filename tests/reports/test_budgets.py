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
    views = [cli("stat", report["path"], "--device", name, "--json").json for name in report["devices"]]
    return {
        "package": report["package_bytes"],
        "resident": max(device["resident_bytes"] for device in report["devices"].values()),
        "triangles": max(view["triangles"] for view in views),
        "draw_calls": max(view["most_draw_calls"]["draw_calls"] for view in views),
        "error_metres": max(device["max_error_metres"] for device in report["devices"].values()),
    }


@pytest.mark.parametrize("figure", ["package", "resident", "triangles"])
def test_over_budget_keeps_the_old_package_and_names_the_smallest_bias(project, tmp_path, figure):
    limit = figures(project, tmp_path, "android", 2)[figure] + 50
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
        r"over the budget of .* Most goes to .* mobile_lod_bias = 2 is the smallest .* error of \d\.\d+ m",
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
    assert run.codes("error") == ["budget-exceeded"] * 4
    assert 'on device "low"' in run.json["findings"][-1]["message"]
    assert "mobile_lod_bias = 0 is the largest bias that fits" in run.json["findings"][-1]["fix"]


def test_when_no_bias_fits_it_says_so(project):
    run = cli("validate", project, "-p", "pc", "--set", "platforms.pc.budget.resident=1 KiB", "--json")
    assert "No bias fits: even platforms.pc.lod_bias = 5" in run.finding("budget-exceeded")


def test_the_advisory_figures_pass_1009_and_tell_2049_its_bias(tmp_path, sample):
    assert (
        cli("report", sample("island", "android"), "--json").json["packages"][0]["devices"]["high"][
            "resident_bytes"
        ]
        < 40 << 20
    )
    assert cli("validate", save_png(tmp_path / "small.png", hills(1009)), "--json").codes() == []
    source = save_png(tmp_path / "large.png", hills(2049))
    run = cli("validate", source, "--json")
    assert (run.code, run.codes()) == (0, ["budget-advisory"] * 3)
    assert "mobile_lod_bias = 1 is the smallest" in run.finding("budget-advisory")
    assert cli("validate", source, "--mobile-lod-bias", 1, "--json").codes() == []
