import functools

import pytest

from tests.support import cooked, full_project


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """small(platform, "KEY=VALUE", ..., quads=15): 3×2 components with paint, a hole and light."""

    @functools.cache
    def cook(platform, *settings, quads=15):
        return cooked(full_project(tmp_path_factory.mktemp("small"), quads), platform, *settings)

    return cook
