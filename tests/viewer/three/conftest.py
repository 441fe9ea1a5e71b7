import functools
import shutil
from pathlib import Path

import pytest

from tests.support import cli
from tests.viewer.pages import Preview, running
from tests.viewer.three.stage import PAGE, Site, Stage


@pytest.fixture(scope="session")
def shared_stage(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("three")
    (folder / "index.html").write_text(PAGE)
    assert cli("runtime", "--for", "three", "-o", folder).code == 0
    shutil.copy(Path(__file__).with_name("stage.js"), folder)
    with running(Site(folder)) as site, browser.new_page() as page:
        stage = Stage(Preview(page), site)
        page.goto(site.url)
        yield stage


@pytest.fixture
def stage(shared_stage):
    """Any complaint of the browser or of three.js fails the test."""
    shared_stage.preview.complaints.clear()
    yield shared_stage
    shared_stage.run("close();")
    assert shared_stage.preview.complaints == []


@pytest.fixture(scope="session")
def deflated(tmp_path_factory):
    """deflated(path) gives the same package without zstd."""

    @functools.cache
    def export(path):
        folder = tmp_path_factory.mktemp("deflated")
        assert cli("export", path, "--as", "web", "-o", folder).code == 0
        return folder / "package.terrain"

    return export
