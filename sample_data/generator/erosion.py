"""Rivers that cut valleys into rising land, and the rain and rockfall that weather it."""

import numpy as np
from numpy.typing import NDArray

from .fields import Field, Flags, blur, grid, noise, resize, sample

Indices = NDArray[np.intp]
MAX_SLOPE = 0.85
NEIGHBOURS = [(dz, dx) for dz in (-1, 0, 1) for dx in (-1, 0, 1) if dz or dx]


def downhill(heights: Field, outlets: Flags, rng: np.random.Generator) -> tuple[Indices, Field]:
    """For each cell, flattened: the lower neighbour that it drains to (or itself), and how far that is."""
    rows, columns = heights.shape
    padded = np.pad(heights, 1, mode="edge")
    steepest = np.zeros(heights.shape, np.float32)
    offset = np.zeros(heights.shape, np.intp)
    for dz, dx in NEIGHBOURS:
        drop = heights - padded[1 + dz : 1 + dz + rows, 1 + dx : 1 + dx + columns]
        # Chance keeps rivers from running along the grid's eight directions.
        drop *= (0.25 + rng.random(heights.shape, np.float32)) / (dz * dz + dx * dx) ** 0.5
        offset[drop > steepest] = dz * columns + dx
        steepest = np.maximum(steepest, drop)
    offset[outlets] = 0
    offset[[0, -1]] = offset[:, [0, -1]] = 0
    steps = np.abs(offset.ravel())
    return np.arange(heights.size) + offset.ravel(), np.where((steps == 1) | (steps == columns), 1, 2**0.5)


def catchment(receivers: Indices) -> Field:
    """How many cells drain through each one. Every pass doubles the distance looked upstream."""
    area = np.ones(receivers.size)
    source = np.flatnonzero(receivers != np.arange(receivers.size))
    target = np.full(receivers.size, -1)
    target[source] = receivers[source]
    while source.size:
        area += np.bincount(target[source], area[source], receivers.size)
        target[source] = target[target[source]]
        source = source[target[source] >= 0]
    return area


def carve(heights: Field, uplift: Field, cell_size: float, steps: int, rate: float, seed: int) -> Field:
    """Lift the land and cut it by the stream power law, toward slopes of `uplift` / catchment^0.33.

    Cells with no uplift are outlets, and keep their height.
    """
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        receivers, run = downhill(heights, uplift <= 0, rng)
        pull = rate * (catchment(receivers) * cell_size**2 + 150) ** 0.33 / (run * cell_size)
        pull[receivers == np.arange(receivers.size)] = 0
        lift = rate * uplift.ravel()
        # Hillsides slide before they grow steeper than this, which keeps summits from becoming needles.
        lift = np.where(pull > 0, np.minimum(lift, MAX_SLOPE * pull * run * cell_size), lift)
        # The implicit step is new = own + share × new[receiver], solved by doubling as well.
        own, share = (heights.ravel() + lift) / (1 + pull), pull / (1 + pull)
        while share.max() > 1e-4:
            own, share = own + share * own[receivers], share * share[receivers]
            receivers = receivers[receivers]
        heights = own.reshape(heights.shape).astype(np.float32)
    return heights


def slump(heights: Field, max_drop: float, steps: int) -> Field:
    """Let ground slide wherever it falls more than `max_drop` from one cell to the next."""
    heights = heights.copy()
    for _ in range(steps):
        for view in (heights, heights.T):
            drop = np.diff(view, axis=0)
            moved = 0.25 * (drop - np.clip(drop, -max_drop, max_drop))
            view[:-1] += moved
            view[1:] -= moved
    return heights


def rain(heights: Field, cell_size: float, showers: int, seed: int) -> Field:
    """Roll drops down the land above 0 m: they scour gullies, and leave fans where they slow."""
    rng = np.random.default_rng(seed)
    rows, columns = heights.shape
    land = np.argwhere(heights[:-1, :-1] > 2).astype(np.float32)
    for _ in range(showers):
        z, x = (rng.choice(land, len(land) // 24) + rng.random((len(land) // 24, 2), np.float32)).T
        rise_z, rise_x = np.gradient(heights, cell_size)
        speed_z, speed_x, load = np.zeros((3, z.size), np.float32)
        change = np.zeros(heights.size, np.float32)
        level = sample(heights, z, x)
        for _ in range(40):
            cell = np.rint(z).astype(np.intp) * columns + np.rint(x).astype(np.intp)
            speed_z, speed_x = 0.6 * speed_z - rise_z.flat[cell], 0.6 * speed_x - rise_x.flat[cell]
            speed = np.hypot(speed_z, speed_x) + 1e-6
            z, x = np.clip(z + speed_z / speed, 0, rows - 1), np.clip(x + speed_x / speed, 0, columns - 1)
            before, level = level, sample(heights, z, x)
            taken = 0.1 * (0.5 * np.maximum(before - level, 0) - load)
            load += taken
            np.subtract.at(change, cell, taken)
        heights = heights + blur(np.clip(change.reshape(heights.shape), -0.6, 0.35), 0.8)
    return heights


def mountains(uplift: Field, cell_size: float, seed: int) -> Field:
    """Ridges and branching valleys grown from `uplift`, coarse to fine. Sides are 8 n + 1 pixels."""
    heights = blur(uplift, 40)[::8, ::8] * 20
    for stride, steps, rate in ((8, 160, 1.5), (4, 60, 0.7), (2, 20, 0.4)):
        lift = uplift[::stride, ::stride]
        z, x = grid(lift.shape)
        wander_z, wander_x = (0.6 * noise(seed + stride + axis, lift.shape, 14, 4) for axis in (0, 1))
        heights = sample(resize(heights, lift.shape), z + wander_z, x + wander_x) * (lift > 0)
        heights = carve(heights, lift, cell_size * stride, steps, rate, seed + stride)
    return blur(resize(heights, uplift.shape), 1.2)
