"""Small terrains that have, between them, every way in which the add-on draws."""

from functools import partial

from tests.runtime.levels import AWKWARD, bare, many_layers
from tests.support import TWO_MAPS, cooked, full_project, near_groups
from tests.viewer.scenes import rugged_project

_HOLED = partial(full_project, components=(13, 9), padding=(10, 2))
_RUGGED = partial(rugged_project, quads=15, components=(12, 10), padding=(7, 19))
# By name: the profile, what writes the project, and settings, in which $ stands for the profile's table.
WORLDS = {
    "mips": ("godot", partial(_HOLED, quads=7), [*AWKWARD, TWO_MAPS]),
    "sheets": ("godot-mobile", partial(_HOLED, quads=8), [*AWKWARD, "layers.sand.height=rock_mask.png"]),
    "parts": ("godot-mobile", partial(_HOLED, quads=8), [*AWKWARD, TWO_MAPS, "$.part_size=6000"]),
    "bare": ("godot", partial(bare, side=300), ["$.compression=deflate"]),
    "no groups": ("godot", partial(_HOLED, quads=7), ["$.groups=false", "$.part_size=20000"]),
    "seven layers": (
        "godot",
        partial(many_layers, sections=4, count=7),
        ["$.lod_bias=1", "$.full_resolution_normals=true"],
    ),
    "rugged": ("godot", _RUGGED, ["material.far_distance=110", "$.part_size=60000"]),
}


def cook_world(folder, name):
    profile, project, settings = WORLDS[name]
    own = (one.replace("$", f"platforms.{profile}") for one in ["$.devices.low.lod_bias=1", *settings])
    return cooked(project(folder), profile, *near_groups(profile), *own)
