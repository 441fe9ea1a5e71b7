"""Seeded packages that have every way of drawing between them, and cameras to look at them."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from cooker.drawing.views import Camera, Viewer
from cooker.terrain.distances import section_edges
from tests.package.test_frozen import FOLDERS
from tests.support import (
    TWO_MAPS,
    blob,
    cooked,
    full_project,
    hills,
    layers_text,
    layout_text,
    near_groups,
    write_project,
)

AWKWARD = ("origin=[100.1,5,-40.7]", "heightmap.cell_size=[0.7,1.3]")


class Case(NamedTuple):
    platform: str
    project: partial | None = None  # writes it into a folder; None for a frozen package of format 1
    settings: tuple[str, ...] = ()

    @property
    def is_lit(self):
        return self.project is None or self.project.func is full_project


def many_layers(folder, sections, count, width=250, depth=190):
    random, names = np.random.default_rng(4), [f"layer{number}" for number in range(count)]
    masks = {
        name: blob(width, depth, *random.uniform(0.2, 0.8, 2) * (width, depth), 70) // 4 for name in names[1:]
    }
    text = layout_text(8, sections) + layers_text(*names)
    return write_project(folder, text, height=hills(width, depth), **masks)


def bare(folder, side):
    return write_project(folder, layout_text(7, 1), height=hills(side))


def _padded(quads):
    return partial(full_project, quads=quads, components=(13, 9), padding=(quads + 3, 2))


def _grouped(platform, project, *settings):
    return Case(platform, project, (*near_groups(platform), *settings))


_SMALL_PAGES = ("platforms.gles2.atlas_cell_size=64", "platforms.gles2.max_texture_size=128")
CASES = {
    "pc": _grouped("pc", _padded(7), *AWKWARD, TWO_MAPS),
    "android": _grouped(
        "android",
        _padded(8),
        *AWKWARD,
        "platforms.android.max_texture_size=32",
        "layers.sand.height=rock_mask.png",
    ),
    "biased monochrome": _grouped(
        "ios", _padded(8), "platforms.ios.material=monochrome", "mobile_lod_bias=1"
    ),
    "empty components": _grouped("gles2", _padded(8), "layout.components=[16,12]"),
    "two weight textures": _grouped(
        "android",
        partial(many_layers, sections=4, count=7),
        "platforms.android.max_layers=8",
        "material.paint_size=32",
    ),
    "pages": _grouped("gles2", partial(many_layers, sections=16, count=12), *_SMALL_PAGES),
    "many pages": _grouped(
        "gles2", partial(many_layers, sections=1, count=12), *_SMALL_PAGES, "material.alpha_size=32"
    ),
    "no far field": _grouped(
        "gles2",
        partial(many_layers, sections=2, count=12),
        *_SMALL_PAGES,
        "material.far_field=false",
    ),
    "wide": _grouped("android", partial(bare, side=420)),
    **{f"format 1 {platform}": Case(platform) for platform in ("pc", "android", "gles2")},
}
DEVICES = [(name, "high") for name in CASES] + [
    (name, "low") for name in CASES if CASES[name].platform != "pc"
]


def cook_case(name, folder):
    platform, project, settings = CASES[name]
    return (
        cooked(project(folder), platform, *settings) if project else FOLDERS[1] / f"level.{platform}.terrain"
    )


# Small enough that groups and alpha pages have parts of their own.
PART_SIZES = {"pc": 6000, "android": 3000, "two weight textures": 9000, "pages": 9000, "no far field": 3000}


def cook_in_parts(name, folder):
    platform, project, settings = CASES[name]
    return cooked(project(folder), platform, *settings, f"platforms.{platform}.part_size={PART_SIZES[name]}")


def seeded_cameras(package, count):
    """Over and beside the terrain, from under the ground to far above it."""
    rng, viewer = np.random.default_rng(6), Viewer(package, package.device(None))
    xs, zs = section_edges(package.layout, package.space)
    for number in range(count):
        x, z = (edges[0] + (edges[-1] - edges[0]) * rng.uniform(-0.2, 1.2) for edges in (xs, zs))
        if number % 5 == 0:
            x, z = rng.choice(xs), rng.choice(zs)
        y = viewer.ground(x, z) + math.exp(rng.uniform(0, 6.5)) - 4
        target = np.add((x, y, z), rng.normal([0, -0.4, 0], [1, 0.4, 1]))
        yield Camera((x, y, z), tuple(target), rng.uniform(30, 100), rng.uniform(0.5, 2))
