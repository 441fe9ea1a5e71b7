"""Each variant of the shader, missing parts, Godot's own lights, and what a large terrain holds."""

import numpy as np
import pytest

from cooker import open_package
from cooker.drawing.costs import device_costs, working_set_bytes
from cooker.drawing.views import Camera
from tests.drawing.parts import without_parts
from tests.godot.pictures import SIZE, assert_looks_like, cracks, light_as, previewed
from tests.support import cooked, hills, write_project
from tests.viewer.scenes import box, seeded_cameras

pytestmark = pytest.mark.tools


def overlooking(package):
    """From near a corner, so that it sees near ground and far."""
    low, high = box(package)
    x, _, z = low + (high - low) * 0.25
    y = package.ground_height(x, z, package.lods.start)
    return Camera((x, y + 12, z), (x + 16, y, z + 10))


@pytest.mark.parametrize(
    ("name", "device"),
    [("mips", "high"), ("sheets", "high"), ("sheets", "low"), ("bare", "high"), ("seven layers", "high")],
)
def test_each_kind_of_package_looks_as_in_the_previewer(drawn, browser, world, name, device):
    with open_package(world(name)) as package:
        camera = overlooking(package)
        [picture], light = previewed(browser, package.path, [camera], device)
        drawn.open(package.path, device=f'"{device}"')
        light_as(drawn, light)
        assert_looks_like(drawn, package, camera, picture, device)


@pytest.mark.parametrize("share", [0, 0.4])
def test_no_crack_opens_while_chunks_are_late_or_parts_are_missing(drawn, world, tmp_path, share):
    with open_package(world("rugged")) as package:
        corners, checked = box(package), []
        drawn.open(without_parts(world("rugged"), tmp_path, share))
        for number, (position, target) in enumerate(seeded_cameras(package, 10)):
            camera = Camera(tuple(position), tuple(target))
            drawn.move(camera)
            for wait in (lambda: drawn.pass_frames(2), drawn.settle)[number == 0 :]:
                wait()
                found, share_checked = cracks(corners, camera, drawn.frame(SIZE)[0])
                assert found == 0
                checked.append(share_checked)
        assert np.mean(checked) > 0.4


def test_it_takes_godots_lights_shadows_and_fog(engine, world):
    def brightness():
        return engine.frame(SIZE)[0][SIZE[1] // 2 :].mean()

    with open_package(world("rugged")) as package:
        camera = overlooking(package)
        x, y, z = camera.target
        engine.open(package.path)
        engine.change("environment", {"ambient_light_energy": "0.0"})
        engine.change("sun", {"light_energy": "0.0"})
        engine.look(camera)
        assert brightness() < 2
        engine.add_extra(
            "OmniLight3D",
            {"position": f"Vector3({x}, {y + 6}, {z})", "omni_range": "40.0", "light_energy": "8.0"},
        )
        assert brightness() > 20
        engine.change(
            "sun", {"light_energy": "1.0", "rotation": "Vector3(-1.4, 0, 0)", "shadow_enabled": "true"}
        )
        engine.add_extra("", {})
        in_the_open = brightness()
        engine.add_extra(
            "CSGBox3D", {"position": f"Vector3({x}, {y + 30}, {z})", "size": "Vector3(60, 1, 60)"}
        )
        assert brightness() < in_the_open / 2
        engine.add_extra("", {})
        engine.change("sun", {"shadow_enabled": "false"})
        engine.change(
            "environment",
            {"fog_enabled": "true", "fog_density": "1.0", "fog_light_color": "Color(1, 1, 1, 1)"},
        )
        assert brightness() > 240
        engine.change("environment", {"fog_enabled": "false"})
        engine.change("terrain", {"visible": "false"})
        assert engine.frame(SIZE)[1] == 0


def test_grain_speckles_only_ground_without_textures(drawn, world):
    changes = []
    for name in ("bare", "mips"):
        with open_package(world(name)) as package:
            drawn.open(package.path)
            drawn.change(
                "environment", {"ambient_light_energy": "0.5", "ambient_light_color": "Color(1, 1, 1, 1)"}
            )
            drawn.look(overlooking(package))
        plain = drawn.frame(SIZE)[0]
        drawn.change("terrain", {"grain": "1.0"})
        changes.append(np.abs(drawn.frame(SIZE)[0] - plain).mean())
    assert changes[0] > 2 and changes[1] == 0


def test_on_4033_it_holds_at_most_half_more_than_the_working_set(drawn, tmp_path):
    def held():
        return sum(drawn.memory().values())

    height = np.pad(hills(505, relief=9000), (0, 4033 - 505), mode="reflect")
    project = write_project(tmp_path, '[heightmap]\nfile = "height.png"\n', height=height)
    with open_package(cooked(project, "godot")) as package:
        allowed = 1.5 * working_set_bytes(package, device_costs(package, package.device(None)))
        drawn.close()
        before, most = held(), 0
        drawn.open(package.path)
        for step in range(8):
            x, z = 1400 + 190 * step, 2500 - 140 * step
            drawn.look(Camera((x, package.ground_height(x, z, 0) + 1.8, z), (0, 0, 0)))
            most = max(most, held() - before)
        assert allowed / 4 < most <= allowed
        drawn.close()
        assert held() - before < allowed / 20
