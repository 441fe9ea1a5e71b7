"""The model against real cooks, and the advice that comes from it."""

import re
import subprocess
import sys
import tomllib

import pytest

import cooker
from cooker.pipeline.tuning.model import Model, Sample
from cooker.pipeline.tuning.packages import package_savings
from cooker.project.plan import make_plan
from tests.support import ROOT, cli, full_project, hills, layout_text, save_png, sets, write_project
from tests.tuning.projects import cook_report, figures_of, seeded_project


def followed(fix):
    """Each piece of advice as settings, and whether it claims to fit."""
    for keys, verdict in re.findall(r"With ((?:[\w.]+ = \S+ )+)it (\w+)", fix):
        pairs = (pair.split(" = ") for pair in keys.strip().split(", "))
        yield {key: tomllib.loads(f"v = {value}")["v"] for key, value in pairs}, verdict == "fits"


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_under_one_layout_the_model_is_exact_save_for_the_packages_size(tmp_path, seed):
    project, platform = seeded_project(tmp_path, seed)
    table = "platforms", platform
    changes = {
        (*table, "lod_bias"): 1,
        (*table, "texture_lod_bias"): 1,
        (*table, "texture_size"): 64,
        (*table, "lod_distance"): 1.5,
        ("material", "far_distance"): 120,
        ("collision", "lod"): 0,
    }
    with cooker.open_package(cook_report(project, platform).path) as package:
        model = Model(make_plan(project, [platform]).plan, {platform: Sample(package, package.package_bytes)})
        variant = model.variant(platform, changes)
        names = "package", "resident", "working_set", "triangles", "draw_calls", "error_metres"
        expected = {name: model.figure(variant, name) for name in names}
    real = figures_of(cook_report(project, platform, {".".join(key): one for key, one in changes.items()}))
    assert real == {**expected, "package": pytest.approx(expected["package"], rel=0.15)}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, 2, 3])
def test_each_piece_of_advice_lowers_the_figure_that_it_is_given_for(tmp_path, seed):
    project, platform = seeded_project(tmp_path, seed)
    before, cooks, tried = figures_of(cook_report(project, platform)), {}, 0
    limits = {name: int(0.8 * value) for name, value in before.items() if name != "error_metres"}
    budget = {f"platforms.{platform}.budget": limits}
    outcome = cooker.cook(project, [platform], tmp_path / "cooked", settings=budget, threads=1, check=False)
    findings = [one for one in outcome.findings if one.code == "budget-exceeded"]
    for (name, limit), finding in zip(limits.items(), findings, strict=True):
        for settings, claims_to_fit in followed(finding.fix):
            if str(settings) not in cooks:
                cooks[str(settings)] = figures_of(cook_report(project, platform, settings))
            after, tried = cooks[str(settings)][name], tried + 1
            assert after < before[name] and (after <= limit or not claims_to_fit), (name, settings)
    assert tried >= 6


@pytest.mark.slow
@pytest.mark.parametrize("seed", [2, 1])
def test_the_savings_of_a_package_alone_come_true(tmp_path, seed):
    project, platform = seeded_project(tmp_path, seed)
    report = cook_report(project, platform)
    with cooker.open_package(report.path) as package:
        changes = package_savings(package)
    assert 3 <= len(changes) <= 5
    for change in changes[:3]:
        real = figures_of(cook_report(project, platform, change.settings))
        for saving in change.saves:
            assert saving.before == figures_of(report)[saving.figure]
            assert real[saving.figure] == pytest.approx(saving.after, rel=0.15)
            assert (real[saving.figure] < saving.before) == (saving.share > 0)


@pytest.mark.slow
def test_the_page_of_a_cook_gives_the_savings_of_a_refused_package(tmp_path):
    project, page = full_project(tmp_path, components=(1, 1)), tmp_path / "page.html"
    over = "platforms.pc.budget.triangles=1"
    assert cli("cook", project, "-p", "pc", "-o", tmp_path, "--html", page, "--set", over).code == 1
    assert re.search(r"What would save most.*pc \(refused\).*platforms.pc.lod_bias = 1", page.read_text())


@pytest.mark.slow
def test_a_packages_savings_try_smaller_sections_and_break_no_budget_that_is_kept(tmp_path):
    project = write_project(tmp_path, layout_text(63, 2), height=hills(505))

    def savings(settings):
        with cooker.open_package(cook_report(project, "android", settings).path) as package:
            return {line for change in package_savings(package) for line in change.lines}

    assert {"platforms.android.lod_bias = 1", "layout.section_quads = 32"} <= savings({})
    error = figures_of(cook_report(project, "android"))["error_metres"]
    assert "platforms.android.lod_bias = 1" not in savings({"platforms.android.budget.error_metres": error})


def test_a_package_of_version_1_has_no_savings():
    with cooker.open_package(ROOT / "tests/fixtures/v1/level.android.terrain") as package:
        assert package_savings(package) == []


@pytest.mark.slow
def test_a_terrain_with_no_layers_gets_no_advice_on_textures(tmp_path):
    source = save_png(tmp_path / "bare.png", hills(253))
    run = cli("validate", source, "-p", "android", "--set", "platforms.android.budget.resident=1", "--json")
    fix = run.finding("budget-exceeded")
    assert "mobile_lod_bias" in fix and "texture" not in fix and "that is --set" in fix


@pytest.mark.slow
def test_advice_breaks_no_other_budget(tmp_path):
    project, budget = full_project(tmp_path, quads=31), "platforms.pc.budget."
    over = ["validate", project, "-p", "pc", "--json", "--set", f"{budget}triangles=20000"]
    assert "lod_bias" in cli(*over).finding("budget-exceeded")
    assert "lod_bias" not in cli(*over, *sets([f"{budget}error_metres=0"])).finding("budget-exceeded")


@pytest.mark.slow
def test_a_cook_that_fits_imports_nothing_for_advice(tmp_path):
    code = (
        "import sys, cooker; cooker.cook(sys.argv[1], ['android'], sys.argv[2], cache=False); "
        "print([one for one in sys.modules if any(word in one for word in ('tuning', 'advice', 'editing'))])"
    )
    command = [sys.executable, "-c", code, save_png(tmp_path / "h.png", hills(64)), tmp_path]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == "[]"
