import functools

import pytest

from tests.support import TWO_MAPS, cooked, full_project, near_groups
from tests.viewer.in_node import run_script, write_runtime
from tests.viewer.scenes import cook_world


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """world("android") gives the path of that package of `scenes.WORLDS`, cooked once a run."""
    return functools.cache(lambda name: cook_world(tmp_path_factory.mktemp("world"), name))


@pytest.fixture(scope="session")
def node(tmp_path_factory):
    """node(body, name=value, ...) runs a script with the web runtime: see `run_script`."""
    return functools.partial(run_script, write_runtime(tmp_path_factory.mktemp("runtime")))


@pytest.fixture(scope="session")
def web_level(tmp_path_factory):
    """web_level("KEY=VALUE", ...) gives a small `web` package with holes, padding, groups, light and maps."""

    @functools.cache
    def cook(*settings):
        project = full_project(tmp_path_factory.mktemp("web"), 7, (7, 3), padding=(10, 3))
        return cooked(project, "web", TWO_MAPS, *near_groups("web"), *settings)

    return cook
