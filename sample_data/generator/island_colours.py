"""The island's colour map: each layer's mean colour, varied over distances longer than its texture."""

import numpy as np

from .fields import Bytes, Field, blur, noise, ramp
from .island_relief import SHAPE
from .patterns import over, rgb

GAMMA = 2.2


def island_colours(heights: Field, weights: dict[str, Bytes], textures: dict[str, Field]) -> Field:
    """sRGB, [1009, 1009, 3] of 0..1."""
    ridge, bump = np.tanh((heights - blur(heights, 10)) / 4), np.tanh(heights - blur(heights, 2))
    broad, patches = noise(40, SHAPE, 140, 20, 0.6), noise(41, SHAPE, 20, 2, 0.3)
    specks = noise(42, SHAPE, 6, 1.5, 0)
    beds = np.sin(heights / 1.9 + 1.2 * broad) * np.sin(heights / 5.3 + 0.3 * patches)

    def varied(name: str, light: Field, *washes: tuple[str, Field]) -> Field:
        colour = (textures[name] ** GAMMA).mean(axis=(0, 1)) ** (1 / GAMMA) * np.ones((*SHAPE, 1))
        for wash, opacity in washes:
            colour = over(colour, rgb(wash), opacity)
        return np.asarray(colour * (1 + light)[..., None])

    colours = {
        "grass": varied(
            "grass",
            0.075 * specks + 0.04 * patches + 0.1 * bump,
            ("7c784a", 0.7 * ramp(0.5 * broad + 0.6 * patches + ridge, -0.2, 1.8)),
            ("3e582e", 0.7 * ramp(0.5 * broad + 0.6 * patches + ridge, 0, -1.6)),
        ),
        "forest": varied(
            "forest", 0.09 * specks + 0.1 * bump, ("5c6630", 0.4 * ramp(patches - 0.5 * broad, 0.2, 2))
        ),
        "rock": varied(
            "rock",
            0.1 * beds + 0.14 * bump + 0.05 * specks - 0.03,
            ("867a60", 0.4 * ramp(broad + 0.5 * patches, 0, 2)),
            ("4a504c", 0.4 * ramp(ridge + 0.2 * patches, 0.1, -1)),
        ),
        "sand": varied("sand", 0.015 * patches, ("a8966e", 0.6 * ramp(heights, 0.7, 0.1))),
        "snow": varied("snow", 0.008 * patches),
        "seabed": varied(
            "seabed",
            0.008 * patches,
            ("28a4b0", 0.7 * ramp(blur(heights > 0, 20) * (1 + 0.25 * broad), 0, 0.5)),
            ("78c8b8", 0.6 * ramp(heights, -2.3, -0.2)),
        ),
    }
    linear = sum(colours[name] ** GAMMA * (weight / 255)[..., None] for name, weight in weights.items())
    return np.asarray(linear ** (1 / GAMMA))
