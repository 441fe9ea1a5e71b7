"""`cooker view PROJECT`, and `cooker view PACKAGE` beside a `cook --watch`."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from cooker import cook
from cooker.pipeline.preview import PreviewCook
from cooker.pipeline.running.notices import Notices
from cooker.pipeline.running.session import Session
from cooker.reports.cook_state import posted_state
from cooker.viewer.server import PreviewServer
from tests.support import cli, command, cooked, hills, write_project
from tests.viewer.pages import DESKTOP, PHONE, at_both_sizes, opened, running
from tests.viewer.scenes import crowded_project

BARE_LEVEL = '[heightmap]\nfile = "height.png"\n'
OVER_BUDGET = "[platforms.pc.budget]\ntriangles = 10\n"


@contextmanager
def viewing(project, *platforms):
    """A project's server, and a call that cooks as a save would."""
    folder = project.parent
    preview = PreviewCook(project, platforms, {}, folder / "cooked", folder / "scratch", {"threads": 1})
    with (
        closing(preview),
        closing(Session()) as session,
        running(PreviewServer(lambda: preview.state)) as server,
    ):
        yield server, lambda: preview.run(session)


def status(server, platform=""):
    return json.loads(server.answer("status.json", f"platform={platform}")[1])


@contextmanager
def started(*arguments, **options):
    with subprocess.Popen(command(*arguments), stderr=subprocess.DEVNULL, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.slow
def test_refused_packages_are_shown_and_never_reach_the_output(tmp_path):
    project = crowded_project(tmp_path, OVER_BUDGET + "[platforms.android.budget]\ntriangles = 10\n")
    with viewing(project, "gles2", "android", "pc") as (server, save):
        save()
        standings = {name: status(server, name)["standing"] for name in status(server)["platforms"]}
        assert standings == {"gles2": "current", "android": "layers dropped", "pc": "over budget"}
        assert [path.name for path in tmp_path.glob("cooked/*")] == ["level.gles2.terrain"]
        shown = status(server)
        own = [one for one in shown["findings"] if one["applies"] and one["severity"] == "error"]
        assert shown["platform"] == "android"
        assert [one["code"] for one in own] == ["layer-overflow", "budget-exceeded"]
        assert own[0]["places"] == [{"component": [2, 1], "metres": [170, -8], "pixel": [35, 7]}]

        crowded_project(tmp_path, "[platforms.android]\nmax_layers = 8\n")
        assert save().ok and status(server, "android")["revision"] != shown["revision"]
        assert {status(server, name)["standing"] for name in standings} == {"current"}


def test_a_notice_is_up_during_a_cook_and_after_a_failure_and_no_longer(tmp_path):
    project = write_project(tmp_path, f'name = "Isle"\n{BARE_LEVEL}', height=hills(16))
    package, text, seen = cooked(project, "pc"), project.read_text(), []

    def once(session):
        seen.append(posted_state(package))
        return cook(project, ["pc"], package.parent, check=False, session=session)

    with closing(Notices()) as notices, closing(Session()) as session:
        project.write_text(text + "cell_size = = 2")  # so that it never learns the package's name
        notices.around(once, session)
        state = posted_state(package)
        assert (state.doing, state.packages["pc"].standing) == (None, "old")
        assert [one.code for one in state.findings] == ["project-syntax"]
        assert posted_state(package.with_name("other.pc.terrain")) is None

        project.write_text(text)
        notices.around(once, session)
        assert seen[1].doing and list(package.parent.iterdir()) == [package]

        project.write_text(text + OVER_BUDGET)
        notices.around(once, session)
        assert "budget-exceeded" in [one.code for one in posted_state(package).findings]
    assert list(package.parent.iterdir()) == [package]


def test_view_explains_a_wrong_command_line(tmp_path):
    assert "file-missing" in cli("view", tmp_path / "none.toml", "--no-open").err
    assert "is a folder" in cli("view", tmp_path, "--no-open").err
    with_options = cli("view", tmp_path / "a.pc.terrain", "-p", "pc", "--no-open")
    assert with_options.code == 2 and "name its project" in with_options.err


@pytest.mark.tools
def test_one_command_cooks_watches_and_shows_and_leaves_nothing(browser, tmp_path):
    project = write_project(tmp_path / "art", BARE_LEVEL + "height_range = [0, 100]\n", height=hills(32))
    (tmp_path / "temporary").mkdir()
    environment = {**os.environ, "TMPDIR": str(tmp_path / "temporary")}
    options = {"stdout": subprocess.PIPE, "env": environment, "cwd": project.parent}
    with started("view", "level.toml", "-p", "android", "--no-open", **options) as process:
        url = process.stdout.readline().strip()
        with opened(browser, url, camera=(16, 70, 20), target=(16, 50, 10)) as preview:
            assert preview.show().counts["altitude"] < 30
            with preview.page.expect_event("load", timeout=120_000):
                project.write_text(BARE_LEVEL + "height_range = [100, 200]\n")
            frame, (camera, target) = preview.show(), preview.place
            assert frame.counts["altitude"] == pytest.approx(20) and not frame.background.all()
            assert (camera - target).tolist() == pytest.approx([0, 20, 10]) and camera[::2].tolist() == [
                16,
                20,
            ]
            assert list(tmp_path.glob("temporary/*/cooked/*.terrain"))
            process.terminate()
            preview.page.locator("#problem", has_text="has stopped").wait_for()
        if sys.platform != "win32":  # where nothing can catch that
            assert process.wait(60) == 0 and list(tmp_path.glob("temporary/*")) == []
    assert sorted(path.name for path in project.parent.iterdir()) == ["height.png", "level.toml"]


@pytest.mark.tools
def test_beside_a_watch_the_page_says_that_its_picture_is_old_and_why(browser, tmp_path):
    project = write_project(tmp_path, BARE_LEVEL, height=hills(32))
    package = cooked(project, "android")
    watch = "cook", project, "-p", "android", "-o", package.parent, "--watch"
    with started(*watch, stdout=subprocess.DEVNULL) as process, running(PreviewServer(package)) as server:
        for size in (DESKTOP, PHONE):
            with opened(browser, server.url, size=size) as preview:
                old = preview.page.locator("#problem", has_text="This picture is old")
                project.write_text(BARE_LEVEL + "cel_size = 2\n")
                old.wait_for(timeout=120_000)
                assert "cel_size" in old.inner_text() and not preview.show().background.all()
                if size == DESKTOP:
                    project.write_text(BARE_LEVEL)
                    preview.until(lambda: list(package.parent.iterdir()) == [package])
                else:
                    process.kill()
                old.wait_for(state="hidden")
    assert list(package.parent.iterdir()) == [package]


@pytest.mark.tools
@at_both_sizes
def test_the_page_follows_a_projects_cooks_and_flies_to_a_finding(browser, tmp_path, size):
    project = crowded_project(tmp_path, OVER_BUDGET)
    text = project.read_text()
    with (
        viewing(project, "pc", "android") as (server, save),
        opened(browser, server.url, size=size) as preview,
    ):
        page = preview.page
        page.locator("#cooking", has_text="Cooking").wait_for()
        project.write_text(text + "= 1")
        save()
        page.locator("#problem", has_text="nothing to show yet").wait_for()
        assert page.is_hidden("#cooking") and "project-syntax" in page.text_content("#findings")

        project.write_text(text)
        save()
        page.locator("#refused", has_text="Refused on pc: over budget").wait_for()
        assert not preview.show().background.all() and page.is_hidden("#problem")
        preview.open_panel()
        with page.expect_event("load"):
            page.locator(".finding", has_text="<b>ice").click()
        page.locator("#refused", has_text="Refused on android: too many layers").wait_for()
        assert preview.landed()[1][::2] == pytest.approx([170, -8])
        pin = page.locator("#pins .error.chosen").bounding_box()
        assert (pin["x"], pin["y"] + pin["height"]) == pytest.approx(preview.on_screen(), abs=2)
        assert "max_layers" in page.inner_text("#findings .chosen .more")
        marked = preview.show().rgb
        assert ((marked[..., 0] > 150) & (marked[..., 1:].max(axis=2) < 110)).mean() > 0.002

        project.write_text(text.replace("cell_size", "cel_size"))
        save()
        page.locator("#problem", has_text="This picture is old").wait_for()
        assert "cel_size" in page.inner_text("#problem") and page.locator("#pins *").count() == 0
        plain = preview.show().rgb
        assert not ((plain[..., 0] > 150) & (plain[..., 1:].max(axis=2) < 110)).any()
        assert preview.complaints == []
