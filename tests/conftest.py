import functools
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=30)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would be skipped.")


def _fail_if_skipped(report, config):
    if report.skipped and config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"--no-skips forbids this: {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _fail_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _fail_if_skipped((yield), collector.config)


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("COOKER_CORPUS")
    if not folder:
        pytest.skip("COOKER_CORPUS is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COOKER_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """sample("island", "android", "KEY=VALUE", ...) gives the path of that package, cooked once a run."""
    from tests.support import SAMPLES, cooked

    own = tmp_path_factory.getbasetemp()
    of_the_run = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    @functools.cache
    def cook(name, platform, *settings):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("COOKER_CACHE", str(of_the_run / "samples-cache"))  # test processes share their jobs
            return cooked(SAMPLES[name], platform, *settings, output=tmp_path_factory.mktemp(name))

    return cook


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium with software WebGL, for tests marked `tools`."""
    from playwright.sync_api import sync_playwright

    program = (
        os.environ.get("COOKER_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    assert program, "Install Chromium, or name it in COOKER_CHROMIUM."
    flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-background-networking"]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=flags)
        yield chromium
        chromium.close()


@pytest.fixture
def small_regions(monkeypatch):
    """A region for each component, so that small terrains have borders between jobs."""
    monkeypatch.setattr("cooker.terrain.layout.REGION_VERTICES", 1)
