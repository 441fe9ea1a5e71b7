"""Every variant of the shaders, as a version and its defines without `TERRAIN_`."""

import itertools

from cooker.runtime.files import shader_files

SOURCES = {name: shader_files()[name].decode("ascii") for name in ("terrain.vert", "terrain.frag")}
GEOMETRIES = [
    ("100", []),
    ("300 es", []),
    *(("300 es", [one, *more]) for one in ("HEIGHT_MIPS", "HEIGHT_SHEET") for more in ([], ["NORMAL_MAP"])),
]
MATERIALS = [
    [],
    *([one] for one in ("FAR", "WEIGHTS", "MONOCHROME")),
    *([one, *more] for one in ("SPLATS", "SPLAT_BATCH") for more in ([], ["ATLAS_MIPS"])),
]
SWITCHES = ["EXTENT", "LIGHT", "FADE", "DECODE_SRGB", "ENCODE_SRGB"]
FULL_OPTIONS = ["LAYER_ARRAYS", "TRIPLANAR", "DETILE", "TINT"]


def bases():
    for (version, geometry), material in itertools.product(GEOMETRIES, MATERIALS):
        yield version, geometry + material
        if geometry and material == ["WEIGHTS"]:
            yield version, geometry + material + ["DETAIL_NORMALS"]


def full_variants():
    """Each mix of full shading's own options, with all the switches or none; and the far program."""
    for (version, geometry), count in itertools.product(GEOMETRIES[1:4], range(len(FULL_OPTIONS) + 1)):
        for chosen in itertools.combinations(FULL_OPTIONS, count):
            yield version, [*geometry, "WEIGHTS", "FULL_SHADING", *chosen, *SWITCHES[: 5 * (count % 2)]]
    yield "300 es", ["FAR", "FULL_SHADING"]


def variants():
    for (version, flags), count in itertools.product(bases(), range(len(SWITCHES) + 1)):
        for chosen in itertools.combinations(SWITCHES, count):
            yield version, flags + list(chosen)
    yield from full_variants()
