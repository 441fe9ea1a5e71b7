"""The island's tiling textures. None has features near its own size, which would show as repeats."""

import numpy as np

from .fields import Field, ramp
from .patterns import emboss, facets, gradient, grain, normal_map, over, plant, rgb, scatter, stripes


def island_textures() -> dict[str, Field]:
    """Images [256, 256, 3] of 0..1, by name."""
    edge, _ = facets(100, 12, squash=1.5)
    seabed = gradient(0.6 * grain(102, 36, 6) + 1.1 * np.exp(-edge / 1.3) - 0.4, "007c9e 0288aa 0e98b6")

    ripples = stripes(18, 0, 3.2 * grain(110, 60, 22, 1))
    sand = gradient(0.6 * grain(111, 5, 1) + 0.35 * grain(112, 40), "d9c592 e8d8a8 f4e9c4")

    grass = gradient(0.7 * grain(120, 7, 1.5) + 0.5 * grain(121, 40, 6), "4e7630 6c9040 94a856")
    grass = over(grass, rgb("d8d890"), 0.6 * ramp(grain(122, 4), 2.3, 3.2))

    floor = gradient(grain(130, 12), "2a4c26 36582a")
    forest = plant(floor, scatter(131, 20), 8.2, "2f6032 386c32 427434 548238", 132)

    slab_edge, slab_tone = facets(140, 7, squash=1.9)
    chip_edge, chip_tone = facets(143, 16, squash=1.5)
    cracks = np.exp(-slab_edge / 1.1) * ramp(grain(146, 50, 14), -1.2, 0.8)
    relief = 2.6 * np.tanh(slab_edge / 6) + 0.8 * np.tanh(chip_edge / 3) + 0.9 * grain(147, 40, 2.5, 0.9)
    tone = 0.08 * slab_tone + 0.25 * chip_tone + 0.45 * grain(148, 26, 1.5) - 1.5 * cracks + 0.2
    rock = gradient(tone, "585553 858079 aca498")

    drifts = grain(150, 44, 7, 1)
    snow = gradient(0.55 * drifts + 0.35 * grain(151, 4, 1), "dfe8f4 f0f4fa fdfdfe")
    return {
        "seabed": seabed,
        "sand": emboss(sand, 0.2 * ripples),
        "grass": grass,
        "forest": forest,
        "rock": emboss(rock, 0.3 * relief),
        "rock_normal": normal_map(relief),
        "snow": snow,
    }
