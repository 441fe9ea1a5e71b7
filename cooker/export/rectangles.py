"""Choosing a few rectangles that cover as much as they can of a grid's gain."""

import numpy as np

from cooker.terrain.arrays import Array

Rectangle = tuple[slice, slice]  # rows, columns

_SEARCH_SIDE = 128  # the exhaustive search takes the cube of this

# Each round's weight on losses, and whether a rectangle may move anywhere. With a weight of 1 from the
# start, the first rectangles swallow losses that no later one can give back.
_ROUNDS = ((4, False), (2, False), (1, True), (1, False))


def choose_rectangles(gain: Array, most: int) -> list[Rectangle]:
    """At most `most` rectangles of integer `gain` [z, x], whose union has a large sum. They may overlap.

    Each round fits every rectangle again among the others, then adds the best for what is still uncovered.
    """
    chosen: list[Rectangle] = []
    for loss_weight, roaming in _ROUNDS:
        cover = _Cover(gain.astype(np.int64) * np.where(gain < 0, loss_weight, 1))
        for cells in chosen:
            cover.change(cells, +1)
        for place in reversed(range(len(chosen))):
            cover.change(chosen[place], -1)
            chosen[place] = cover.best([chosen[place], *([_search(cover.left)] if roaming else [])])
            if cover.worth(chosen[place]) > 0:
                cover.change(chosen[place], +1)
            else:
                del chosen[place]
        while len(chosen) < most and cover.left.max() > 0:
            # The best single cell always gains, even where the search's coarser grid shows nothing.
            row, column = divmod(int(cover.left.argmax()), gain.shape[1])
            chosen.append(cover.best([_search(cover.left), (slice(row, row + 1), slice(column, column + 1))]))
            cover.change(chosen[-1], +1)
    return chosen


class _Cover:
    """`left` is the gain of the cells that no rectangle covers, and 0 elsewhere."""

    def __init__(self, gain: Array) -> None:
        self._gain = gain
        self._depth = np.zeros(gain.shape, np.int32)
        self.left = gain.copy()

    def change(self, cells: Rectangle, by: int) -> None:
        self._depth[cells] += by
        self.left[cells] = np.where(self._depth[cells] > 0, 0, self._gain[cells])

    def worth(self, cells: Rectangle) -> int:
        return int(self.left[cells].sum())

    def best(self, starts: list[Rectangle]) -> Rectangle:
        return max((_fit(self.left, start) for start in starts), key=self.worth)


def _search(gain: Array) -> Rectangle:
    """The rectangle with the greatest sum, among those made of whole blocks of a coarser grid."""
    steps = [-(-side // _SEARCH_SIDE) for side in gain.shape]
    blocks = gain
    for axis, step in enumerate(steps):
        blocks = np.add.reduceat(blocks, np.arange(0, gain.shape[axis], step), axis)
    tops, bottoms = np.triu_indices(len(blocks) + 1, 1)
    running, best = np.zeros((2, len(tops)), np.int64)
    for sums in np.pad(blocks.cumsum(axis=0), [(1, 0), (0, 0)]).T:  # Kadane's scan, of all bands at once
        np.maximum(running, 0, out=running)
        running += sums[bottoms] - sums[tops]
        np.maximum(best, running, out=best)
    top, bottom = int(tops[best.argmax()]), int(bottoms[best.argmax()])
    columns = _best_span(blocks[top:bottom].sum(axis=0))
    return slice(top * steps[0], bottom * steps[0]), slice(columns.start * steps[1], columns.stop * steps[1])


def _fit(gain: Array, start: Rectangle) -> Rectangle:
    """Take the best columns for its rows and the best rows for its columns, until nothing improves."""
    rows, columns = start
    total = int(gain[start].sum())
    while True:
        columns = _best_span(gain[rows].sum(axis=0))
        rows = _best_span(gain[:, columns].sum(axis=1))
        before, total = total, int(gain[rows, columns].sum())
        if total <= before:
            return rows, columns


def _best_span(values: Array) -> slice:
    """The run of at least one value with the greatest sum, with no needless value at either end."""
    sums = np.pad(values.cumsum(), (1, 0))
    stop = int((sums[1:] - np.minimum.accumulate(sums[:-1])).argmax()) + 1
    return slice(stop - 1 - int(sums[:stop][::-1].argmin()), stop)
