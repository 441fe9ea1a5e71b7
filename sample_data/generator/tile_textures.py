"""The tile game's twenty textures, each a tile wide."""

import numpy as np

from .fields import Field, ramp
from .patterns import emboss, facets, gradient, grain, offsets, over, plant, rgb, scatter, stripes


def mottle(seed: int, colours: str) -> Field:
    """Plain ground in the given colours."""
    return gradient(0.55 * grain(seed, 8) + 0.45 * grain(seed + 1, 50, 8), colours)


def specks(image: Field, seed: int, colour: str, rarity: float = 2.2) -> Field:
    """Sprinkle flowers or pebbles."""
    return over(image, rgb(colour), ramp(grain(seed, 12, 6), rarity, rarity + 0.4))


def box(row: float, column: float, half_height: float, half_width: float) -> Field:
    """Opacity of a rectangle."""
    z, x = offsets(row, column)
    return ramp(np.maximum(np.abs(z) - half_height, np.abs(x) - half_width), 1, -1)


def hedged(crop: Field, seed: int) -> Field:
    """Put a hedge round a field, so that the tile's straight edge looks meant."""
    edge = np.maximum(*np.abs(np.broadcast_arrays(*offsets(128, 128))))
    return over(crop, mottle(seed, "3f6a2e 6b9640"), ramp(edge + 1.5 * grain(seed, 24, 8), 115, 119))


def building(image: Field, row: float, column: float, half: tuple[int, int], colour: str) -> Field:
    """Draw a gabled roof and its shadow."""
    across = offsets(row, column)[int(half[0] > half[1])] + np.zeros(image.shape[:2])
    roof = rgb(colour) * (1 - 0.16 * np.sign(across) + 0.04 * np.sin(across * 1.3))[..., None]
    return over(image * (1 - 0.4 * box(row + 7, column + 7, *half))[..., None], roof, box(row, column, *half))


def peaks(seed: int) -> Field:
    """The relief of four ridged summits."""
    cones = []
    for turn, point in enumerate(scatter(seed, 2, 0.22)):
        z, x = offsets(*point)
        spurs = np.abs(np.sin(2.5 * np.arctan2(z, x) + turn))
        cones.append(-np.hypot(z, x) * (1 + 0.45 * spurs))
    return np.asarray(0.24 * np.max(cones, axis=0) + 0.6 * grain(seed, 60, 7, 1))


def village() -> Field:
    """Four cottages among trees."""
    image = plant(mottle(300, "7ca04c a4ac62"), np.array([[125, 130], [20, 125], [130, 20]]), 17, "4f8438", 1)
    for row, column, half, colour in (
        (60, 62, (26, 40), "c4593a"),
        (66, 188, (38, 25), "d0784a"),
        (190, 68, (38, 26), "b04c38"),
        (192, 186, (24, 38), "c9683f"),
    ):
        image = building(image, row, column, half, colour)
    return image


def castle() -> Field:
    """A keep inside a wall with four towers."""
    image = mottle(310, "7ba446 93b556") * (1 - 0.4 * box(136, 136, 92, 92))[..., None]
    image = over(image, mottle(312, "b9b6ae dedad0"), box(128, 128, 92, 92))
    image = over(image, mottle(314, "80745c 9c8e70"), box(128, 128, 72, 72))
    for row, column in ((44, 44), (44, 212), (212, 44), (212, 212)):
        z, x = offsets(row, column)
        cone = rgb("4c6494") * (1 - 0.2 * (z + x) / (np.hypot(z, x) + 1))[..., None]
        image = over(image, cone, ramp(np.hypot(z, x), 29, 27))
    return building(image, 126, 126, (32, 44), "4c6494")


def tile_textures() -> dict[str, Field]:
    """Images [256, 256, 3] of 0..1, by layer name."""
    grass = mottle(200, "64943e 78a448 8cb254")
    swell = stripes(5, 0, 8 * grain(202, 90, 36, 1))
    crests = ramp(swell, 0.75, 1) * ramp(grain(203, 70, 30), 0, 1.2)
    shimmer = 1.5 * np.exp(-facets(204, 6)[0] / 2) + 0.3 * grain(206, 50, 10)
    crags = peaks(210)
    dunes = stripes(4, 0, 9 * grain(214, 130, 60, 1))
    pools = ramp(grain(216, 70, 26, 0.8), 0.4, 0.6)
    heather = ramp(grain(218, 36, 10), -0.2, 1.0)
    vines = ramp(stripes(9, 1) + 0.3 * grain(220, 14, 6), -0.4, 0.1)
    return {
        "grass": grass,
        "ocean": over(mottle(222, "1f6098 256ca4 2b78ae"), rgb("62a6cc"), 0.5 * crests),
        "forest": plant(mottle(224, "2f5628 416c30"), scatter(1, 6), 27, "3c7832 4e8c38 6ba042", 2),
        "pines": plant(mottle(226, "35542e 4a6a38"), scatter(3, 8), 19, "1f5038 2a6240 38744a", 4, spikes=8),
        "maples": plant(mottle(228, "5c5c2a 7a7032"), scatter(5, 6), 26, "7c9438 c8a038 cc7c30 b45a2c", 6),
        "mountain": emboss(mottle(230, "7e7a74 918b82 a49d90"), 1.6 * crags),
        "marsh": over(specks(mottle(232, "567c44 7c9650"), 234, "b4b068", 1.6), rgb("4c9ca4"), pools),
        "heath": over(mottle(236, "7c8c4c 98a05c"), mottle(238, "8c6490 b888b8"), 0.8 * heather),
        "desert": emboss(mottle(240, "dcb872 e8c884"), 2.2 * dunes),
        "wheat": hedged(emboss(mottle(242, "d8b448 eed070"), 0.4 * stripes(16, 1)), 244),
        "ploughland": hedged(emboss(mottle(246, "7c5a3a 9a7448"), 1.2 * stripes(12, 0)), 244),
        "vineyard": hedged(over(mottle(248, "a08850 b89c64"), mottle(250, "487c30 74a440"), vines), 244),
        "orchard": hedged(plant(mottle(252, "94b454 acc464"), scatter(7, 4, 0), 19, "4c8c38 649c3c", 8), 244),
        "village": village(),
        "castle": castle(),
        "meadow": specks(specks(mottle(254, "82a846 98b854 aec464"), 256, "d8d870"), 257, "dce8c0", 2.6),
        "snow": emboss(mottle(258, "d0dcea e6eef6"), 0.55 * crags),
        "beach": specks(mottle(260, "dfcc94 f0e2b4"), 262, "c4b080"),
        "road": specks(mottle(264, "b89c6c d4bc8c"), 266, "948060", 1.8),
        "shallows": gradient(shimmer - 0.5, "3498b8 44acc4 7cd0d8"),
    }
