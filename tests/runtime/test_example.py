"""The example on real OpenGL ES: it draws what `stat` counts and the previewer shows, with no crack."""

import collections
import functools
import json
import re
from typing import NamedTuple

import numpy as np
import pytest

from cooker import open_package
from cooker.drawing.views import Camera, Viewer
from cooker.runtime.files import shader_files
from tests.runtime.c_programs import build, run
from tests.runtime.levels import cook_case
from tests.support import cooked, full_project, near_groups
from tests.viewer.pages import previewing
from tests.viewer.scenes import box, many_layers_project, must_be_ground, seeded_cameras

pytestmark = pytest.mark.tools

WIDTH, HEIGHT = 128, 72
ALL = -1  # as the most changes to make before a frame
# Mesa would otherwise take far longer to optimize a shader than to draw these few pixels with it.
MESA = {"LIBGL_ALWAYS_SOFTWARE": "1", "GALLIVM_PERF": "nopt", "LP_NUM_THREADS": "0"}
ES2 = {"MESA_GLES_VERSION_OVERRIDE": "2.0"}
ISLANDS = ["android", "gles2"]
SMALL = ["pc", "pc sheets", "biased monochrome", "two passes", "two passes of arrays", "pages", "wide"]


class Frame(NamedTuple):
    calls: list  # as gl_flight.c prints them
    rgb: np.ndarray


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    size = f"-DWIDTH={WIDTH}", f"-DHEIGHT={HEIGHT}"
    return build(
        tmp_path_factory, "tests/runtime/gl_flight.c", *size, language="c++", libraries=["EGL", "GLESv2", "m"]
    )


@pytest.fixture(scope="module")
def paths(tmp_path_factory, sample):
    @functools.cache
    def path(name):
        folder = tmp_path_factory.mktemp("case")
        if name == "pc sheets":
            return cooked(full_project(folder, 8, (9, 7), padding=(5, 2)), "pc", *near_groups("pc"))
        if name.startswith("two passes"):
            heights = ["layers.layer1.height=mask1.png"] if "arrays" in name else []
            return cooked(
                many_layers_project(folder, 7)[0], "android", "platforms.android.max_layers=8", *heights
            )
        return sample("island", name) if name in ISLANDS else cook_case(name, folder)

    return path


def with_shaders(folder, change=lambda text: text):
    for name in ("terrain.vert", "terrain.frag"):
        text = shader_files()[name].decode()
        (folder / name).write_text(change(text) if name == "terrain.frag" else text)
    return folder


def fly(program, folder, path, questions, **environment):
    """The frame for each (position, target, most changes)."""
    stdin = np.array([[*position, *(target - position), 60, most] for position, target, most in questions])
    environment |= MESA | {"MESA_SHADER_CACHE_DIR": str(program.parent)}
    done = run(program, path, "high", stdin=stdin.tobytes(), folder=folder, environment=environment)
    pictures = np.fromfile(folder / "frames.ppm", np.uint8).reshape(len(questions), -1)
    pictures = pictures[:, -3 * WIDTH * HEIGHT :].reshape(-1, HEIGHT, WIDTH, 3).astype(int)
    lines = done.stdout.splitlines()
    return [Frame(json.loads(line)[:-1], rgb) for line, rgb in zip(lines, pictures, strict=True)]


def views_of(package, count):
    return [(position, target, ALL) for position, target in seeded_cameras(package, count, seed=3)]


def flight_over(package):
    """So fast, and with so few changes a frame, that chunks are late. It avoids the island's cave."""
    low, high = box(package)
    for step, share in enumerate(np.linspace(0.15, 0.85, 7)):
        x, _, z = low + (high - low) * [share, 0, 0.72]
        position = np.array([x, package.ground_height(x, z, 0) + 60, z])
        yield position, position + np.array([1, -0.5, 0.7]), 6 if step else ALL


@pytest.fixture(scope="module")
def flown(program, paths, tmp_path_factory):
    """flown(name) gives seeded views and then a flight, as (question, frame). One process draws them all."""

    @functools.cache
    def frames(name):
        with open_package(paths(name)) as package:
            views, flight = views_of(package, 5), list(flight_over(package)) if name in ISLANDS else []
        folder, questions = with_shaders(tmp_path_factory.mktemp("gl")), views + flight
        drawn = fly(program, folder, paths(name), questions, **(ES2 if name == "pages" else {}))
        pairs = list(zip(questions, drawn, strict=True))
        return pairs[: len(views)], pairs[len(views) :]

    return frames


def expected_calls(viewer, position, target):
    """As gl_flight.c prints them, sorted."""
    package, camera = viewer.package, Camera(tuple(position), tuple(target))
    draws, calls = viewer.draws(viewer.frame(camera.position), camera), {}
    size = package.grid.section_quads * np.array(package.space.cell_size)
    own_section, passes = np.floor((position[::2] - package.space.origin) / size), collections.Counter()
    columns = draws.sections, draws.lods, draws.units, draws.batches, draws.triangles
    for section, lod, unit, batch, triangles in np.column_stack(columns).tolist():
        ring = package.ring_of(unit)
        first = np.multiply(divmod(unit - ring.first_unit, ring.counts[0])[::-1], ring.grid.sections)
        empty = [ring.grid.sections, *(first - own_section).tolist(), *[0] * 8]
        calls.setdefault((unit, passes[section], batch), empty)[3 + lod] += triangles
        passes[section] += 1
    assert len(calls) == viewer.stats(camera).draw_calls
    return sorted(calls.values())


@pytest.mark.parametrize("name", ISLANDS + SMALL)
def test_opengl_gets_the_units_lods_and_calls_that_stat_counts(flown, paths, name):
    with open_package(paths(name)) as package:
        viewer = Viewer(package, package.device("high"))
        for (position, target, _), frame in flown(name)[0]:
            assert sorted(frame.calls) == expected_calls(viewer, position, target)
        sizes = {call[0] for _, frame in flown(name)[0] for call in frame.calls}
        assert len(sizes) > 1 or len(package.rings) == 1, "both groups and components were drawn"


@pytest.mark.parametrize("name", ISLANDS)
def test_the_island_has_no_crack_along_a_flight_while_chunks_are_late(flown, paths, name):
    with open_package(paths(name)) as package:
        viewer, corners, late = Viewer(package, package.device("high")), box(package), 0
        for (position, target, _), frame in flown(name)[1]:
            ground = must_be_ground(corners, position, target, (HEIGHT, WIDTH))
            assert ground.mean() > 0.5 and not (frame.rgb == (255, 0, 255)).all(axis=2)[ground].any()
            late += sorted(frame.calls) != expected_calls(viewer, position, target)
    assert late


@pytest.mark.parametrize("name", ISLANDS + SMALL)
def test_it_looks_as_the_previewer_does(flown, paths, browser, name):
    views = flown(name)[0][:2]
    start = {"size": (WIDTH, HEIGHT), "camera": views[0][0][0], "target": views[0][0][1]}
    with previewing(browser, paths(name), **start) as preview:
        for (position, target, _), frame in views:
            theirs = preview.show(camera=position, target=target)
            difference = np.abs(frame.rgb - theirs.rgb)[~theirs.background].mean()
            assert theirs.background.mean() < 0.8 and difference < 3


def all_highp(text):
    return text.replace("mediump", "highp")


def without_highp(text):
    """As on an ES 2 phone whose fragments have none.

    Mesa does not round a coordinate that goes straight to a sampler, so each is multiplied by a 1 that
    it cannot foresee.
    """
    sample = "#define SAMPLE(image, uv) texture2D(image, (uv) * min(u_sky_color.b + 1.0, 1.0))"
    text, count = re.subn(r"#define SAMPLE texture2D$", sample, text, flags=re.MULTILINE)
    assert count == 1 and "GL_FRAGMENT_PRECISION_HIGH" in text
    return text.replace("GL_FRAGMENT_PRECISION_HIGH", "NO_SUCH_THING")


def test_full_shading_looks_the_same_in_mediump(program, flown, paths, tmp_path):
    """ES 3 always has highp, so a phone lowers only what the shader declares mediump, as Mesa does."""
    questions, lowered = zip(*flown("android")[0][:2], strict=True)
    exact = fly(program, with_shaders(tmp_path, all_highp), paths("android"), questions)
    differences = np.abs([one.rgb - other.rgb for one, other in zip(lowered, exact, strict=True)])
    assert (differences > 0).mean() > 0.01, "Mesa did lower the precision"
    assert differences.max() <= 3


def test_es_2_looks_the_same_with_no_highp_at_all(program, paths, tmp_path):
    """Mesa's ES 2 gives the atlas no mips, so far ground is grain, and any rounding gives other grain."""
    with open_package(paths("gles2")) as package:
        views = views_of(package, 2)
    exact, declared, forced = (
        np.array(
            [one.rgb for one in fly(program, with_shaders(tmp_path, change), paths("gles2"), views, **ES2)]
        )
        for change in (all_highp, str, without_highp)
    )
    assert (forced != declared).mean() > 0.01, "the forcing took effect"
    blurred = (forced - exact).reshape(-1, HEIGHT // 4, 4, WIDTH // 4, 4, 3).mean(axis=(2, 4))
    assert np.abs(forced - exact).mean() < 4 and np.abs(blurred).mean() < 1.5


def test_the_example_flies_saves_its_picture_and_names_what_is_wrong(program, paths, tmp_path):
    def example(path, device="high", code=0):
        environment = MESA | {"MESA_SHADER_CACHE_DIR": str(program.parent)}
        return run(program, path, device, "example", code=code, folder=tmp_path, environment=environment)

    path = paths("wide")
    assert b"the folder that has terrain.vert" in example(path, code=1).stderr
    with_shaders(tmp_path)
    assert re.search(rb"frame 20: \d+ changes, [1-9]\d* draw calls", example(path).stdout)
    assert len(set((tmp_path / "terrain.ppm").read_bytes())) > 50
    assert b"no such device" in example(path, "toaster", code=1).stderr
    assert b"could not be read" in example(tmp_path / "absent.terrain", code=1).stderr
    data = path.read_bytes()
    with open_package(path) as package:
        shared = int(package.records[package.records["component"] == 2**32 - 1][-1]["offset"])
    for damaged, words in [
        (data[:-1], b"copy it again"),
        (data[:8] + b"\x63" + data[9:], b"newer format"),
        (data[:shared] + bytes([data[shared] ^ 1]) + data[shared + 1 :], b"checksum does not match"),
    ]:
        (tmp_path / "damaged.terrain").write_bytes(damaged)
        assert words in example(tmp_path / "damaged.terrain", code=1).stderr
