"""`cooker tune`, as a user calls it."""

import re
import shlex

import numpy as np
import pytest

from benchmarks.terrains import phone_project
from cooker.reports.changes import Saving
from tests.support import (
    blob,
    cli,
    full_project,
    hills,
    layers_text,
    layout_text,
    save_png,
    sets,
    write_project,
)
from tests.tuning.projects import cook_report, figures_of, seeded_project

pytestmark = pytest.mark.slow


def with_text(project, text):
    project.write_text(project.read_text() + text)
    return project


def test_a_painted_level_that_is_refused_cooks_after_one_tune_with_lod_0_kept(tmp_path):
    budget = "[platforms.android]  # phones\n"
    budget += 'budget = { triangles = 100_000, draw_calls = 40, working_set = "11 MiB" }\n'
    project = with_text(phone_project(tmp_path, 1009), budget)
    assert cli("validate", project, "-p", "android", "--json").codes() == ["budget-exceeded"] * 2
    run = cli("tune", project, "-p", "android", "--write")
    assert run.code == 0 and "saves on android: working set" in run.out and "(was 178 m)" in run.out
    assert budget in project.read_text() and "[platforms.pc]\nlod_distance = 2" in project.read_text()
    report = cook_report(project, "android")
    assert (report.devices["high"].finest_lod, report.devices["high"].collision_lod) == (0, 0)
    assert report.ground_size == (1009, 1009)
    tuned = project.read_bytes()
    run = cli("tune", project, "-p", "android", "--write", "--json").json
    assert (run["fits"], run["written"], run["changes"], project.read_bytes()) == (True, False, [], tuned)
    assert {one["figure"]: one["after"] for one in run["figures"]}.items() <= figures_of(report).items()


@pytest.mark.parametrize(("seed", "figure"), [(2, "resident"), (3, "package")])
def test_its_figures_are_a_cooks_and_without_write_nothing_changes(tmp_path, seed, figure):
    project, platform = seeded_project(tmp_path, seed)
    before, text = figures_of(cook_report(project, platform))[figure], project.read_text()
    budget = {f"platforms.{platform}.budget.{figure}": int(0.8 * before)}
    run = cli("tune", project, "-p", platform, "--json", *sets(f"{key}={one}" for key, one in budget.items()))
    report, [row] = cook_report(project, platform, budget | run.json["settings"]), run.json["figures"]
    assert (run.code, row["before"], project.read_text()) == (0, pytest.approx(before, abs=64), text)
    assert row["after"] == figures_of(report)[figure] and report.lod_bias == 0


def test_when_nothing_fits_it_says_what_comes_nearest_and_writes_nothing(tmp_path):
    project = with_text(full_project(tmp_path), '[platforms.pc.budget]\nresident = "1 KiB"\n')
    text, run = project.read_text(), cli("tune", project, "--write", "--json")
    [row] = run.json["figures"]
    assert (run.code, run.json["written"], project.read_text()) == (1, False, text)
    assert 1024 < row["after"] < row["before"] / 4 and "With the nearest" in run.finding("budget-exceeded")


def test_what_comes_nearest_gives_up_no_lod_for_one_draw_call_and_names_the_other_targets(tmp_path):
    project, platform = seeded_project(tmp_path, 3)
    run = cli("tune", project, "-p", platform, "--json", "--set", f"platforms.{platform}.budget.draw_calls=3")
    [row] = run.json["figures"]
    assert 3 < row["after"] < row["before"] / 2 and not any("lod_bias" in key for key in run.json["settings"])
    assert "must also suit pc and gles2" in run.finding("budget-exceeded")


def test_each_step_lowers_a_figure_that_is_over_or_says_that_it_gives_detail_back(tmp_path):
    """It fits only with coarser maps, a bias and a nearer far field, none of which saves a call alone."""
    project = with_text(phone_project(tmp_path, 1009), "[layout]\nsection_quads = 32\nsections = 4\n")
    project.write_text(project.read_text().replace("[heightmap]", '[heightmap]\nfit = "pad"'))
    run = cli("tune", project, "-p", "android", "--set", "platforms.android.budget.draw_calls=5")
    steps = run.out.split("\n\n")[:-2]
    assert run.code == 0 and len(steps) > 1
    assert [one for one in steps if not re.search("saves on.*draw calls|gives back", one)] == []


def test_a_saving_that_rounding_would_hide_is_given_as_a_difference():
    assert str(Saving("pc", "resident", (2 << 20) + 512, 2 << 20)) == "resident by 512 B"


def test_a_bare_heightmap_gets_options_to_cook_with(tmp_path):
    source = save_png(tmp_path / "h.png", hills(253))
    arguments = source, "-p", "android", "--set", "platforms.android.budget.triangles=30000"
    run = cli("tune", *arguments)
    assert cli("validate", *arguments).code == 1
    assert cli("validate", *arguments, *shlex.split(run.out.splitlines()[-1])).code == 0
    assert "`cooker init" in cli("tune", *arguments, "--write", "--json").finding("setting-conflict")


def test_it_writes_over_inherited_keys_and_keeps_the_budget_of_a_platform_that_was_not_named(tmp_path):
    studio = layout_text(63, 2) + "[platforms.android.budget]\ntriangles = 50000\n"
    base = write_project(tmp_path, studio, "studio", height=hills(253))
    resident = figures_of(cook_report(base, "pc"))["resident"]
    project = write_project(tmp_path, f'extends = "studio.toml"\nplatforms.pc.budget.resident = {resident}\n')
    assert cli("tune", project, "-p", "android", "--write").code == 0
    assert (cli("validate", project).code, base.read_text()) == (0, studio)


def test_it_writes_a_layout_over_one_that_states_its_components(tmp_path):
    text = layout_text(63, 2) + "components = [2, 2]  # by hand\n[platforms.pc.budget]\ntriangles = 70000\n"
    project = write_project(tmp_path, text, height=hills(253))
    assert cli("tune", project, "-p", "pc", "--write").code == 0
    assert "]  # by hand" in project.read_text() and cli("validate", project, "-p", "pc").code == 0


def test_a_profile_that_gets_a_table_is_listed_in_the_targets(tmp_path):
    profile = write_project(
        tmp_path / "profiles", 'extends = "android"\nbudget.resident = "400 KiB"\n', "handheld"
    )
    project = write_project(tmp_path / "levels", layout_text(63, 2), height=hills(253))
    assert cli("tune", project, "-p", profile, "--write").code == 0
    assert '"../profiles/handheld.toml"]' in project.read_text()
    assert [cli("validate", project, *own).code for own in ([], ["-p", profile])] == [0, 0]


def test_a_layout_whose_components_have_too_many_layers_comes_with_reducing_them(tmp_path):
    """The first component has four layers, and a fifth starts just past its edge."""
    masks = {name: blob(253, 253, 100, z, 20) for name, z in zip("bcd", (20, 60, 100), strict=True)}
    masks["e"] = np.zeros((253, 253), np.uint8)
    masks["e"][30:90, 127:140] = 255
    text = layout_text(63, 2) + layers_text(*"abcde") + "[platforms.android.budget]\ntriangles = 100000\n"
    project = write_project(tmp_path, text, height=hills(253), **masks)
    assert "layout" not in cli("validate", project, "-p", "android", "--json").finding("budget-exceeded")
    run = cli("tune", project, "-p", "android", "--write")
    assert 'overflow = "reduce"' in project.read_text() and "of the paint goes to other layers" in run.out
    assert "lod_bias" not in project.read_text() and cli("validate", project).code == 0


def test_collision_is_not_made_so_coarse_that_a_hole_closes(tmp_path):
    holes = np.zeros((126, 126), np.uint8)
    holes[10, 10] = 255
    text = layout_text(63, 2, 'file = "height.png"\nholes = "holes.png"')
    project = write_project(tmp_path, text, height=hills(127), holes=holes)
    limit = figures_of(cook_report(project, "pc"))["resident"] - 20_000
    run = cli("tune", project, "-p", "pc", "--json", "--set", f"platforms.pc.budget.resident={limit}")
    assert run.code == 0 and "collision.lod" not in run.json["settings"]


def test_an_error_budget_is_met_by_a_lesser_bias_and_advisory_limits_only_under_strict(tmp_path):
    project = with_text(full_project(tmp_path), "[platforms.ios]\nadvisory.error_metres = 0\n")
    assert "nothing to tune" in cli("tune", project, "-p", "ios").err
    run = cli("tune", project, "-p", "ios", "--strict", "--json", "--set", 'allow=["hole-closed-device"]')
    assert run.json["settings"] == {"platforms.ios.devices.low.lod_bias": 0}


def test_other_errors_are_reported_as_by_validate(tmp_path):
    project = write_project(tmp_path, layout_text(63, 2))
    assert cli("tune", project, "--json").codes() == ["file-missing"]
