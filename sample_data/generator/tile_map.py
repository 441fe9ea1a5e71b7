"""The tile game's map: a base layer for each tile, and the five masks painted over them."""

import numpy as np

from .fields import Bytes, Field, Flags, Line, blur, grid, noise, path_distance, ramp, to_bytes, windows_any

TILES = 50
TILE_QUADS = 31
SHAPE = (TILES * TILE_QUADS + 1,) * 2

# Places are (x, z), in tiles. Land and regions are lines, each with its reach to either side.
LAND = [([(10, -4), (17, 17), (8, 30)], 18.0), ([(26, 8), (33, 12)], 12.5), ([(30, 25), (37, 38)], 7.5)]
REGIONS: list[tuple[str, Line, float]] = [
    ("mountain", [(3, 12), (9, 6), (18, 4)], 3.6),
    ("pines", [(26, 3), (35, 5)], 3.0),
    ("pines", [(-1, 21), (5, 20)], 2.8),
    ("forest", [(2, 31), (5, 38), (10, 41)], 3.4),
    ("forest", [(24, 12), (28, 13)], 2.7),
    ("maples", [(37, 13), (39, 15)], 2.7),
    ("forest", [(23, 27), (26, 31)], 1.2),
    ("maples", [(16.5, 28.5), (17.5, 29)], 1.1),
    ("pines", [(37, 24), (38, 25)], 1.2),
    ("heath", [(-1, 2), (2, 0)], 2.8),
    ("marsh", [(18, 33), (18.5, 35)], 1.9),
    ("desert", [(35, 35), (37, 39)], 3.4),
]
RIVERS: list[Line] = [
    [(12, 8), (15, 13), (15, 18), (20, 23), (21, 29), (25, 36), (26, 42)],
    [(21, 7), (19.5, 12), (15, 18)],
]
TOWNS = [(11, 25), (28, 22), (32, 29), (12, 15), (33, 18), (13, 35), (41, 8)]
ROADS = [
    [(-2, 26), (5, 26), (11, 25), (17, 26), (23, 23), (28, 22), (33, 18), (33, 11), (40, 9)],
    [(12, 15), (10, 20), (11, 25), (11, 30), (13, 35)],
    [(28, 22), (29, 26), (32, 29)],
]
CROPS = ("wheat", "wheat", "ploughland", "vineyard", "orchard")


def spread(tiles: Flags) -> Flags:
    """A flag a tile, as a flag a pixel."""
    index = np.minimum(np.arange(SHAPE[0]) // TILE_QUADS, TILES - 1)
    return np.asarray(tiles[np.ix_(index, index)])


def settle(base: Bytes, free: Flags, numbers: dict[str, int]) -> None:
    """Put houses and fields on the free tiles round each town, and a castle beside the first."""
    rng = np.random.default_rng(420)
    rows, columns = np.nonzero(free)
    for town, (x, z) in enumerate(TOWNS):
        distance = np.hypot(columns + 0.5 - x, rows + 0.5 - z) + rng.random(rows.size)
        for rank, tile in enumerate(np.argsort(distance)[: 44 if town < 2 else 14]):
            name = "village" if rank < (7 if town < 2 else 3) else str(rng.choice(CROPS))
            if distance[tile] < 5.5:
                base[rows[tile], columns[tile]] = numbers["castle" if rank == 0 and town < 2 else name]


def splats_per_tile(masks: dict[str, Bytes]) -> float:
    """The mean number of masks that touch a tile, borders included."""
    return float(sum(windows_any(mask > 0, TILE_QUADS).mean() for mask in masks.values()))


def tile_map(numbers: dict[str, int]) -> tuple[Bytes, dict[str, Bytes]]:
    """The base map [50, 50] of the given layer numbers, and the masks [1551, 1551] by layer name."""
    z, x = grid(SHAPE, 1 / TILE_QUADS)
    z, x = z + 0.33 * noise(400, SHAPE, 220, 70), x + 0.33 * noise(401, SHAPE, 220, 70)
    ragged = noise(402, SHAPE, 150, 22)
    inland: Field = np.max([reach - path_distance(z, x, line) for line, reach in LAND], axis=0)
    inland = blur(inland, 14) + 0.7 * noise(403, SHAPE, 300, 90) + 0.1 * ragged
    river = np.min([path_distance(z, x, line) for line in RIVERS], axis=0) - 0.07 - 0.008 * z
    road = np.min([path_distance(z, x, line) for line in ROADS], axis=0)

    # A region's texture is the base of every tile that it touches; meadow hides what sticks out of it.
    base = np.full((TILES, TILES), numbers["grass"], np.uint8)
    depths = [(name, reach - path_distance(z, x, line) + 0.3 * ragged) for name, line, reach in REGIONS]
    meadow = np.zeros(SHAPE, np.float32)
    tufts = noise(405, SHAPE, 90, 14, 0.7)
    depths.append(("ocean", -0.5 - inland))
    for name, depth in depths:
        base[windows_any(depth > 0, TILE_QUADS)] = numbers[name]
    for name, depth in depths:
        touched = spread(windows_any(depth > 0, TILE_QUADS) & (base == numbers[name]))
        fringe = ramp(blur(touched, 15) * np.exp(0.55 * tufts.clip(-1, 2)), 0.02, 0.16)
        meadow = np.maximum(meadow, fringe * ramp(depth, 0.3, 0))

    busy = windows_any((meadow > 0.5) | (river < 0.1) | (inland < 0.6) | (road < 0.03), TILE_QUADS)
    settle(base, (base == numbers["grass"]) & ~busy, numbers)
    open_grass = ramp(blur(spread(base == numbers["grass"]), 6), 0.75, 1)
    meadow = np.maximum(meadow, ramp(noise(406, SHAPE, 130, 16, 0.8), 0.9, 1.7) * open_grass)

    shallows = np.maximum(ramp(inland, 0.04, -0.08), ramp(river, 0.05, -0.05)) * ramp(inland, -2.0, -0.7)
    beach = ramp(inland + 0.08 * ragged, 0.55, 0.35) * (inland > -0.1)
    masks = {
        "meadow": to_bytes(meadow * (inland > 0)),
        "snow": to_bytes(ramp(depths[0][1] + 0.25 * noise(404, SHAPE, 50, 10), 2.1, 2.7)),
        "beach": to_bytes(beach),
        "shallows": to_bytes(shallows),
        "road": to_bytes(ramp(road, 0.17, 0.09)),
    }

    used = set(base.ravel().tolist()) | {numbers[name] for name, mask in masks.items() if mask.any()}
    assert used == set(numbers.values()), "every layer must be used"
    assert 0.9 <= splats_per_tile(masks) <= 1.05, f"{splats_per_tile(masks)} splats a tile, not about one"
    return base, masks
