"""Small terrains and seeded cameras for the previewer's tests."""

import numpy as np

from cooker.drawing.views import Camera, view_stats
from tests.support import TWO_MAPS, blob, cooked, hills, swatch, write_project

RUGGED = """
origin = [-3000.25, 40.0, 70000.5]

[heightmap]
file = "height.png"
cell_size = [1.3, 0.9]
height_range = [-100.0, 200.0]
fit = "pad"
{holes}

[layout]
section_quads = {quads}
sections = {sections}

[[layers]]
name = "grass"
texture = "grass.png"
uv_scale = 0.11

[[layers]]
name = "rock"
texture = "rock.png"
mask = "rock_mask.png"
uv_scale = 0.07

[lighting]
sun_azimuth = 120.0
sun_elevation = 25.0
"""


def rugged_project(
    folder, quads, components=(12, 10), roughness=200, sections=2, padding=(0, 0), holes=False
):
    """Far from the world's origin, wide enough for several LODs, and so rough that LODs differ."""
    width, depth = np.multiply(components, sections * quads) + 1 - padding
    hole = blob(width - 1, depth - 1, width * 0.6, depth * 0.5, depth * 0.2) // 255 * 255
    noise = np.random.default_rng(5).integers(0, roughness, (depth, width), np.uint16)
    return write_project(
        folder,
        RUGGED.format(quads=quads, sections=sections, holes='holes = "holes.png"' if holes else ""),
        holes=hole,
        height=hills(width, depth) + noise,
        grass=swatch((60, 140, 50)),
        rock=swatch((150, 120, 110), seed=1),
        rock_mask=blob(width, depth, width * 0.3, depth * 0.4, depth * 0.45),
    )


# A small screen makes maps stream, and groups take over, within a small terrain.
_SMALL_SCREENS = [f"devices.{name}.screen_height=108" for name in ("high", "low")]
_NEAR_FAR_FIELD = "material.far_distance=110"
_EMPTY_RIM = "layout.components=[14, 11]"  # whole components are then padding
# By name: the platform, the arguments of `rugged_project`, and settings.
WORLDS = {
    "pc": ("pc", {"quads": 15, "components": (16, 12), "padding": (7, 19)}, [_NEAR_FAR_FIELD]),
    "pc sheets": ("pc", {"quads": 8, "sections": 4, "padding": (11, 3)}, [_NEAR_FAR_FIELD, _EMPTY_RIM]),
    "android": ("android", {"quads": 15, "components": (20, 17), "padding": (22, 1)}, [TWO_MAPS]),
    "gles2": ("gles2", {"quads": 16, "padding": (5, 16)}, []),
    "android holes": ("android", {"quads": 7, "components": (30, 21), "padding": (9, 0), "holes": True}, []),
    "gles2 tiles": (
        "gles2",
        {"quads": 8, "components": (19, 13), "holes": True},
        ["material.far_field=false"],
    ),
    "gles2 blocks": ("gles2", {"quads": 8, "sections": 16, "components": (3, 2), "padding": (70, 0)}, []),
}


def cook_world(folder, name, part_size=None):
    platform, shape, settings = WORLDS[name]
    devices = (f"platforms.{platform}.{one}" for one in ("devices.low.lod_bias=1", *_SMALL_SCREENS))
    parts = [f"platforms.{platform}.part_size={part_size}"] if part_size else []
    return cooked(rugged_project(folder, **shape), platform, *devices, *settings, *parts)


def many_layers_project(folder, count):
    """Flat ground on which every one of `count` plain-coloured layers shows in one component."""
    rng = np.random.default_rng(count)
    text = "[heightmap]\nfile = 'height.png'\n[layout]\nsection_quads = 31\nsections = 1\n"
    text += "[material]\nmask_blend = 'weight'\n"
    images = {"height": np.full((32, 32), 32768, np.uint16)}
    colors = rng.integers(70, 200, (count, 3))
    for layer, color in enumerate(colors):
        text += f"[[layers]]\nname = 'layer{layer}'\ntexture = 'color{layer}.png'\nmask = 'mask{layer}.png'\n"
        images[f"color{layer}"] = np.full((8, 8, 3), color, np.uint8)
        images[f"mask{layer}"] = blob(32, 32, 4 + layer % 4 * 8, 4 + layer // 4 * 8, 7)
    return write_project(folder, text, **images), colors


def box(package):
    """The ground's least and greatest corner."""
    heights = package.space.metres(package.heights(package.lods.start))
    x, z = package.space.origin
    width, depth = (np.array(package.ground_size) - 1) * package.space.cell_size
    return np.array([x, heights.min(), z]), np.array([x + width, heights.max(), z + depth])


def seeded_cameras(package, count, seed=0):
    """Over the terrain, from just above the ground to high up, looking from level to steeply down."""
    rng = np.random.default_rng(seed)
    low, high = box(package)
    for _ in range(count):
        x, _, z = rng.uniform(low + (high - low) * 0.1, high - (high - low) * 0.1)
        altitude = np.exp(rng.uniform(np.log(4), np.log((high - low)[0] / 2)))
        position = np.array([x, package.ground_height(x, z, package.lods.start) + altitude, z])
        heading, slope = rng.uniform(0, 2 * np.pi), rng.uniform(0.1, 1.3)
        yield position, position + np.array([np.sin(heading), -np.tan(slope), np.cos(heading)])


def from_above(package, fill=1.0):
    """Settings that look straight down from far away, so that the terrain's depth fills the view's height."""
    low, high = box(package)
    middle, height = (low + high) / 2, (high - low)[2] * 20
    fov = 2 * np.degrees(np.arctan((high - low)[2] / 2 / fill / height))
    return {"camera": middle + np.array([0, height, 0]), "target": middle, "fov": fov}


def must_be_ground(corners, position, target, shape):
    """The pixels whose rays reach the terrain's lowest level inside its rim, and so cannot miss it."""
    low, high = corners
    forward = (target - position) / np.linalg.norm(target - position)
    right = np.cross(forward, [0, 1, 0])
    right /= np.linalg.norm(right)
    rows, columns = (np.indices(shape) + 0.5 - np.array(shape)[:, None, None] / 2) / shape[0] * 2 / np.sqrt(3)
    rays = forward + columns[..., None] * right - rows[..., None] * np.cross(right, forward)
    reach = (low[1] - position[1]) / rays[..., 1]
    places = (position + rays * reach[..., None])[..., ::2]
    return (reach > 0) & ((places > low[::2] + 1) & (places < high[::2] - 1)).all(axis=2)


def assert_counts_agree(package, frame, device, position, target):
    stats = view_stats(package, package.device(device), Camera(tuple(position), tuple(target)))
    assert (frame.counts["triangles"], frame.counts["drawCalls"]) == (stats.triangles, stats.draw_calls)
    assert (sum(frame.issued), len(frame.issued)) == (stats.triangles, stats.draw_calls)
    assert frame.counts["sectionsPerLod"][package.lods.start :] == list(stats.sections_per_lod.values())
    return stats


def crowded_project(folder, more=""):
    """3×2 components of 28 m. Only 2,1 has five layers, the last a spot at x = 170 m, z = -8 m."""
    text = "origin = [100.0, 0.0, -50.0]\n[heightmap]\nfile = 'height.png'\ncell_size = 2.0\nflip_z = true\n"
    text += "height_range = [-100.0, 100.0]\n[layout]\nsection_quads = 7\nsections = 2\n"
    text += "[[layers]]\nname = 'grass'\ntint = [0.2, 0.6, 0.2]\n"
    spots = {"rock": (20, 12, 14), "sand": (31, 18, 3), "mud": (39, 25, 3), "<b>ice": (35, 21, 3)}
    images = {"height": hills(43, 29)}
    for number, (name, spot) in enumerate(spots.items()):
        text += f"[[layers]]\nname = '{name}'\ntint = [0.{number}, 0.5, 0.5]\nmask = 'mask{number}.png'\n"
        images[f"mask{number}"] = blob(43, 29, *spot)
    return write_project(folder, text + more, **images)
