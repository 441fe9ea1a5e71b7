"""The most that a streaming device holds, with its camera anywhere."""

from dataclasses import dataclass

import numpy as np

from cooker.drawing.streaming import KEPT, chunk_reaches, makes_gpu_object
from cooker.package.contents import Contents
from cooker.package.levels import Device
from cooker.terrain.arrays import Array

_MOST_CELLS = 1024  # a side of the grid of places
_WORK = 150_000  # rows of that grid that are added to, and so many more for each thing that is held:
_WORK_EACH = 64
_ROWS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class Holdings:
    """Things that are held while the camera is within a radius of a rectangle. It is worst on the ground."""

    terrain: Array  # x0, z0, x1, z1
    rectangles: Array  # [things, 4]
    radii: Array
    amounts: Array  # [things, 2]: bytes, and GPU objects

    @classmethod
    def of(cls, contents: Contents, device: Device, sizes: Array | None = None) -> "Holdings":
        """`sizes` stand in for the records' decoded bytes."""
        sizes = contents.records["decoded_bytes"] if sizes is None else sizes
        reaches = chunk_reaches(contents, device)
        radii = np.maximum(reaches.metres, reaches.level_metres) * np.sqrt(KEPT)
        # Chunks of one unit often come and go together, and are then one thing.
        held = np.flatnonzero(radii > 0)
        held = held[np.lexsort([column[held] for column in (*reaches.rectangles.T, radii)])]
        differs = np.zeros(len(held) - 1, bool)
        for column in (*reaches.rectangles.T, radii):
            differs |= column[held[1:]] != column[held[:-1]]
        firsts = np.flatnonzero(np.append(True, differs))
        amounts = [
            np.add.reduceat(one[held].astype(np.int64), firsts) for one in (sizes, makes_gpu_object(contents))
        ]
        # The first record is the terrain's own, whose rectangle is all of it.
        terrain, things = reaches.rectangles[0].copy(), held[firsts]
        return cls(terrain, reaches.rectangles[things], radii[things], np.column_stack(amounts))

    def most(self) -> tuple[int, int]:
        """Bounds on the bytes and the objects: the most that is in reach of any cell of a grid of places."""
        sides = self.terrain[2:] - self.terrain[:2]
        always = self.radii * self.radii > (sides * sides).sum()
        rectangles = self.rectangles[~always] - np.tile(self.terrain[:2], 2)
        # The cast is for `np.add.at`, which is ten times as slow on a dtype that came out of a pickle.
        radii, amounts = self.radii[~always], self.amounts[~always].astype(np.int64)
        depths = np.minimum(sides[1], rectangles[:, 3] - rectangles[:, 1] + 2 * radii)
        cell = max(sides.max() / _MOST_CELLS, radii.min(initial=sides.max()) / 8)
        while np.ceil(depths / cell).sum() > _WORK + _WORK_EACH * len(radii):
            cell *= 2
        across, down = np.ceil(sides / cell).astype(np.int64).tolist()
        steps = np.zeros((down * (across + 1), 2), np.int64)
        batches = np.cumsum(depths / cell + 2) // _ROWS_AT_ONCE
        for some in np.split(np.arange(len(radii)), np.flatnonzero(np.diff(batches)) + 1):
            counts, starts, ends = _runs(rectangles[some] / cell, radii[some] / cell, across, down)
            for step, amount in zip(steps.T, amounts[some].T.repeat(counts, 1), strict=True):
                np.add.at(step, starts, amount)
                np.subtract.at(step, ends, amount)
        held_bytes, objects = self.amounts[always].sum(axis=0) + [one.cumsum().max() for one in steps.T]
        return int(held_bytes), int(objects)


def _runs(rectangles: Array, radii: Array, across: int, down: int) -> tuple[Array, Array, Array]:
    """How many rows of cells are in reach of each thing, and where its run starts and ends in each of them.

    Lengths are in cells. Cells are counted row by row, with one spare at the end of each row.
    """

    def cell_of(places: Array, count: int) -> Array:
        return np.asarray(np.clip(places, 0, count - 1).astype(np.int64))

    tops, bottoms = cell_of(rectangles[:, 1] - radii, down), cell_of(rectangles[:, 3] + radii, down)
    counts = bottoms - tops + 1
    rows = np.arange(counts.sum()) + np.repeat(tops - (np.cumsum(counts) - counts), counts)
    x0, z0, x1, z1, squares = (one.repeat(counts) for one in (*rectangles.T, radii * radii))
    dz = np.maximum(0, np.maximum(z0 - (rows + 1), rows - z1))
    dx = np.sqrt(np.maximum(0, squares - dz * dz))
    row_starts = rows * (across + 1)
    return counts, row_starts + cell_of(x0 - dx, across), row_starts + cell_of(x1 + dx, across) + 1
