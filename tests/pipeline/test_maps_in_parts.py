"""A map's look-ups while a part is missing: none gives a wrong value, and other ground still answers."""

import numpy as np
import pytest

import cooker
from tests.runtime.c_programs import build, run
from tests.support import cooked, hills, layout_text, write_project
from tests.viewer.in_node import run_script, write_runtime

MAP = '[[maps]]\nname = "tufts"\nsize = 32\nrule = { noise = { size = 12 } }\n'
ASK = """
  const loading = new Loading(await opened(path));
  await loading.settle([-1e6, 0, 0], { followed: places.map(([x, z]) => [x, 0, z]) });
  return places.map(([x, z]) => new LookUps(loading).mapAt("tufts", x, z) ?? null);"""


def level(folder, platform):
    """A package that lacks its first part; places; and their values, NaN on that part's ground."""
    project = write_project(folder, layout_text(15, 2) + MAP, height=hills(121))
    path = cooked(project, platform, f"platforms.{platform}.part_size=65536")
    places = np.random.default_rng(0).uniform(0, 120, (60, 2))
    with cooker.open_package(path) as package:
        values = np.array([package.map_value("tufts", x, z) for x, z in places])
        [part] = package.parts_at(1.0, 1.0)
    part.path.unlink()
    values[(places < part.rectangle[2:]).all(axis=1)] = np.nan
    assert 3 < np.isnan(values).sum() < 40 and np.nanstd(values) > 0.1
    return path, places, values


def test_python_names_the_missing_part(tmp_path):
    path, places, values = level(tmp_path, "android")
    with cooker.open_package(path) as package:
        for (x, z), value in zip(places, values, strict=True):
            if np.isnan(value):
                with pytest.raises(cooker.CookError) as problem:
                    package.map_value("tufts", x, z)
                assert problem.value.findings[0].code == "part-missing"
            else:
                assert package.map_value("tufts", x, z) == value


@pytest.mark.tools
def test_the_c_loader_says_that_it_is_absent(tmp_path, tmp_path_factory):
    path, places, values = level(tmp_path, "android")
    program = build(tmp_path_factory, "tests/runtime/maps_in_parts.c", "-Wno-unused-function")
    text = "".join(f"{x!r} {z!r}\n" for x, z in places.tolist())
    printed = run(program, path, "tufts", stdin=text.encode()).stdout.split()
    np.testing.assert_allclose(np.array(printed, float), values, atol=1e-9)


@pytest.mark.tools
def test_the_javascript_runtime_gives_undefined(tmp_path):
    path, places, values = level(tmp_path, "web")
    found = run_script(write_runtime(tmp_path), ASK, path=path, places=places)
    np.testing.assert_allclose(np.array(found, float), values, atol=1e-9)
