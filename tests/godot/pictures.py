"""Godot's pictures beside the previewer's."""

from pathlib import Path

import numpy as np

from cooker.drawing.views import view_stats
from tests.viewer.pages import previewing
from tests.viewer.scenes import must_be_ground

SIZE = (192, 108)
_LIGHT = "async () => (await previewer).renderer.atmosphere.uniforms(false, 0)"


def is_background(rgb):
    return (rgb[..., 0] > 240) & (rgb[..., 1] < 15) & (rgb[..., 2] > 240)


def cracks(corners, camera, rgb):
    """The pixels that show the background and should not, and the share of the frame that was checked."""
    ground = must_be_ground(corners, np.array(camera.position), np.array(camera.target), rgb.shape[:2])
    return int((is_background(rgb) & ground).sum()), ground.mean()


def previewed(browser, path, cameras, device="high"):
    """The previewer's pictures, and its light."""
    with previewing(
        browser, Path(path), size=SIZE, camera=cameras[0].position, target=cameras[0].target
    ) as preview:
        frames = [preview.show(camera=one.position, target=one.target, device=device) for one in cameras]
        return [frame.rgb for frame in frames], preview.page.evaluate(_LIGHT)


def _color(linear):
    """As Godot takes it: sRGB, and an energy."""
    energy = max(linear)
    red, green, blue = 1.055 * (np.array(linear) / energy) ** (1 / 2.4) - 0.055
    return f"Color({red}, {green}, {blue}, 1)", str(energy)


def light_as(engine, light):
    (sun, sun_energy), (sky, sky_energy) = _color(light["u_sun_color"]), _color(light["u_sky_color"])
    x, y, z = light["u_sun_direction"]
    turned = f"Vector3({-np.arcsin(y / np.linalg.norm([x, y, z]))}, {np.arctan2(x, z)}, 0)"
    engine.change("sun", {"light_color": sun, "light_energy": sun_energy, "rotation": turned})
    engine.change("environment", {"ambient_light_color": sky, "ambient_light_energy": sky_energy})


def assert_looks_like(engine, package, camera, expected, device="high"):
    """Within 6/255 on average over the ground, in at most twice the draw calls of `stat`."""
    engine.look(camera)
    rgb, draw_calls = engine.frame(SIZE)
    ground = ~is_background(expected)
    assert ground.mean() > 0.4 and (is_background(rgb) == ground).mean() < 0.005
    difference = np.abs(rgb - expected)[ground].mean()
    counted = view_stats(package, package.device(device), camera).draw_calls
    print(f"{difference:.2f}/255 from the previewer; {draw_calls} draw calls for {counted}")
    assert difference < 6
    assert counted <= draw_calls <= 2 * counted
