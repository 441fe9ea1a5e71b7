"""Where the island's six layers lie, with no more than four in any component."""

import numpy as np

from .fields import Bytes, Field, Flags, blur, grid, noise, ramp, slope, windows_any
from .island_relief import CELL_SIZE, SHAPE

COMPONENT_QUADS = 126
MAX_LAYERS = 4


def stack(coats: dict[str, Field]) -> dict[str, Bytes]:
    """Paint each coat (opacity 0..1) over grass and those before it. The weights sum to 255."""
    left = np.full(next(iter(coats.values())).shape, 255, np.uint8)
    weights = {}
    for name, opacity in reversed(coats.items()):
        weights[name] = np.rint(left * np.clip(opacity, 0, 1)).astype(np.uint8)
        left = left - weights[name]
    return weights | {"grass": left}


def clearance(banned: Flags, seed: int) -> Field:
    """0 all over the banned components, rising to 1 along a ragged line well away from them."""
    z, x = grid(SHAPE)
    distance = np.full(SHAPE, 1e3, np.float32)
    half = COMPONENT_QUADS / 2
    for row, column in (np.argwhere(banned) + 0.5) * COMPONENT_QUADS:
        outside_z, outside_x = np.abs(z - float(row)) - half, np.abs(x - float(column)) - half
        distance = np.minimum(distance, np.hypot(outside_z.clip(0), outside_x.clip(0)))
    setback = 22 + 22 * np.tanh(1.3 * noise(seed, SHAPE, 110, 12, 0.8))
    return ramp(distance - setback, 0, 30)


def paint(heights: Field, room: dict[str, Field]) -> dict[str, Bytes]:
    """Weights from height, slope and shelter. A layer retreats as its `room` falls, and is gone at 0."""
    steep = blur(slope(heights, CELL_SIZE), 0.7)
    hollow, valley = blur(heights, 3) - heights, np.tanh((blur(heights, 14) - heights) / 6)
    broad, fine = noise(20, SHAPE, 170, 25, 0.7), noise(21, SHAPE, 24, 3, 0.4)

    clumps, knolls = noise(22, SHAPE, 9, 2, 0.2), noise(23, SHAPE, 10, 2, 0.3)

    def coat(name: str, liking: Field) -> Field:
        return ramp(liking - 3 * (1 - room[name]) ** 2, 0, 1) * ramp(room[name], 0, 0.2)

    woods = 0.6 + 0.8 * broad + 0.45 * fine + 0.25 * clumps + 1.3 * valley + 1.5 * ramp(steep, 0.1, 0.45)
    woods -= 5 * ramp(heights, 65, 180) + 4 * ramp(heights, 10, 2) + 0.7
    scrub = (0.2 + 0.09 * broad + 0.4 * valley + 0.16 * clumps) * ramp(heights, 3, 14) * room["forest"]
    bare = 2.6 * (steep - 1.12) + 3.4 * ramp(heights, 75, 190) - 0.6 * hollow - 0.4 * valley + 0.25 * fine
    bare += 1.5 * ramp(heights, 26, 6) * ramp(steep, 0.3, 0.6)
    outcrops = (0.3 * (knolls + 0.7 * fine - 0.5 * hollow) + 0.25) * ramp(steep, 0.35, 0.8)
    bare = np.maximum(bare + 0.2 * knolls, outcrops)
    snow = (heights - 165 + 8 * broad) / 24 + 0.9 * hollow + 0.5 * valley - 2.2 * (steep - 0.95)
    beach = ramp(heights + (0.25 * fine + 0.5 * broad) * ramp(heights, 0, 2), 3.2, 1.2)
    return stack(
        {
            "forest": np.maximum(coat("forest", woods), scrub),
            "sand": beach,
            "rock": coat("rock", bare),
            "snow": coat("snow", snow) * ramp(heights, 110, 150),
            "seabed": ramp(heights, 0.05, -0.25),
        }
    )


def layer_counts(weights: dict[str, Bytes]) -> Bytes:
    """How many layers have any weight in each component, borders included."""
    return np.asarray(sum(windows_any(weight > 0, COMPONENT_QUADS) for weight in weights.values()), np.uint8)


def island_weights(heights: Field) -> dict[str, Bytes]:
    """Each layer's weight, [1009, 1009]. A crowded component gives up the least of forest, rock and snow."""
    everywhere = np.ones(SHAPE, np.float32)
    crowded = paint(heights, dict.fromkeys(("forest", "rock", "snow"), everywhere))
    counts = layer_counts(crowded)
    worth = {"forest": 1, "rock": 1.6, "snow": 1}
    banned = {name: np.zeros(counts.shape, bool) for name in worth}
    for row, column in np.argwhere(counts > MAX_LAYERS):
        window = tuple(slice(at * COMPONENT_QUADS, (at + 1) * COMPONENT_QUADS + 1) for at in (row, column))
        cover = {name: int(crowded[name][window].sum()) * worth[name] for name in worth}
        for name in sorted(cover, key=cover.__getitem__)[:2]:
            banned[name][row, column] = True
    weights = paint(heights, {name: clearance(banned[name], 30 + n) for n, name in enumerate(banned)})

    assert (np.sum(list(weights.values()), axis=0) == 255).all(), "weights must sum to 255"
    assert layer_counts(weights).max() <= MAX_LAYERS, f"too many layers:\n{layer_counts(weights)}"
    return weights
