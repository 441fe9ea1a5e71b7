import contextlib
import functools

import pytest

from tests.godot.engine import started
from tests.godot.worlds import cook_world


@pytest.fixture(scope="session")
def headless(tmp_path_factory):
    with started(tmp_path_factory.mktemp("headless")) as engine:
        yield engine


@pytest.fixture(scope="session")
def with_renderer(tmp_path_factory):
    """with_renderer("mobile") gives an engine that draws so, started once a run."""
    with contextlib.ExitStack() as engines:
        yield functools.cache(
            lambda name: engines.enter_context(started(tmp_path_factory.mktemp(name), name))
        )


@pytest.fixture
def drawn(with_renderer):
    return with_renderer("gl_compatibility")


@pytest.fixture(params=["forward_plus", "mobile", "gl_compatibility"])
def engine(request, with_renderer):
    return with_renderer(request.param)


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """world("mips") gives the path of that package of `worlds.WORLDS`, cooked once a run."""
    return functools.cache(lambda name: cook_world(tmp_path_factory.mktemp("world"), name))
