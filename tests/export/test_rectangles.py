from itertools import combinations

import numpy as np
import pytest

from cooker.export.rectangles import choose_rectangles


def union(shape, rectangles):
    covered = np.zeros(shape, bool)
    for cells in rectangles:
        covered[cells] = True
    return covered


@pytest.mark.parametrize("seed", range(12))
def test_one_rectangle_is_the_best_there_is(seed):
    rng = np.random.default_rng(seed)
    gain = rng.integers(-9, 9, rng.integers(1, 11, 2))
    rows, columns = (list(combinations(range(side + 1), 2)) for side in gain.shape)
    best = max(gain[top:bottom, left:right].sum() for top, bottom in rows for left, right in columns)
    assert gain[union(gain.shape, choose_rectangles(gain, 1))].sum() == max(best, 0)


def test_shapes_finer_than_the_search_grid_are_found_exactly():
    gain = np.full((401, 299), -1)
    for cells in (np.s_[13:190, 21:50], np.s_[90:111, 3:298], np.s_[400:, 298:], np.s_[250:390, 101:102]):
        gain[cells] = 1
    rectangles = choose_rectangles(gain, 64)
    assert len(rectangles) == 4
    assert np.array_equal(union(gain.shape, rectangles), gain > 0)


def test_more_rectangles_gain_more():
    z, x = np.mgrid[:90, :90]
    gain = np.where(np.hypot(x - 40, z - 50) < 30, 1, -1)
    totals = []
    for most in (1, 4, 16):
        rectangles = choose_rectangles(gain, most)
        assert len(rectangles) <= most
        totals.append(gain[union(gain.shape, rectangles)].sum())
    assert totals[0] < totals[1] < totals[2]
    assert totals[2] > 0.95 * (gain > 0).sum()


def test_no_gain_gives_no_rectangle():
    assert choose_rectangles(np.zeros((5, 7), int), 9) == []


def test_a_large_rectangle_does_not_swallow_what_two_would_avoid():
    gain = np.ones((20, 50), int)
    gain[:, 20:30] = -1
    assert np.array_equal(union(gain.shape, choose_rectangles(gain, 2)), gain > 0)
