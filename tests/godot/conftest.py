import functools

import pytest

from tests.godot.engine import started
from tests.godot.worlds import cook_world


@pytest.fixture(scope="session")
def headless(tmp_path_factory):
    with started(tmp_path_factory.mktemp("headless")) as engine:
        yield engine


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    with started(tmp_path_factory.mktemp("drawn"), "gl_compatibility") as engine:
        yield engine


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """world("mips") gives the path of that package of `worlds.WORLDS`, cooked once a run."""
    return functools.cache(lambda name: cook_world(tmp_path_factory.mktemp("world"), name))
