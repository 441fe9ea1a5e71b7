"""A view's triangles or draw calls as a sum of terms, each with a bound over a rectangle of camera places.

A term counts what lies within a range of distances and in front of the camera. Heights play no part: a
section that is above or below the view is counted as well. So a stroke on the heightmap changes no bound.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from cooker.drawing.headings import HEADINGS, distinct_by_heading, heading_ranges, sums_by_heading
from cooker.drawing.passes import NO_PASS
from cooker.drawing.scene import Scene
from cooker.package.rings import Ring, ring_ends
from cooker.terrain.arrays import Array

_FEWEST_BLOCKS, _MOST_BLOCKS = 6, 48  # a side of what one term looks at
_BLOCKS_AT_ONCE = 1 << 17
_BLOCKS_FOR_ALL = 300  # shared out between the terms of triangles


@dataclass(frozen=True)
class Term:
    """Blocks of sections, each with a weight; or with the draw calls that it is in, which count once."""

    section_metres: tuple[float, float]
    block: int  # sections a side
    inner: float  # a section counts from this distance on the level,
    outer: float  # and up to this one
    weights: Array | None = None  # [z, x]
    calls: Array | None = None  # [z, x, calls], with NO_PASS after the last
    period: int = 1  # in blocks, after which the calls repeat
    # Components of this many sections count only if they are nearer than a distance, or only if they are not.
    component_test: tuple[int, float, bool] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        blocks = self.calls if self.weights is None else self.weights
        assert blocks is not None
        return blocks.shape[0], blocks.shape[1]

    @property
    def is_empty(self) -> bool:
        return not np.any(self.calls != NO_PASS if self.weights is None else self.weights)

    @property
    def rough_size(self) -> float:
        """What a view of a quarter of its reach counts."""
        assert self.weights is not None
        blocks = min(self.weights.size, float(np.prod(self.outer / self.block_metres + 1)))
        return int(self.weights.max()) * blocks

    @property
    def block_metres(self) -> Array:
        return np.multiply(self.section_metres, self.block)

    def window(self, cell_size: Array) -> Array:
        """The most blocks (x, z) that are in reach of a cell."""
        reach = np.minimum((2 * self.outer + cell_size) / self.block_metres + 2, self.shape[::-1])
        return np.asarray(reach.astype(np.int64))

    def bounds(self, corners: Array, size: Array, half_angle: float) -> Array:
        """[cells, HEADINGS], for cameras in cells of one `size` (x, z), given by their least corners."""
        count = max(1, _BLOCKS_AT_ONCE // (int(self.window(size).prod()) + HEADINGS))
        batches = (corners[first : first + count] for first in range(0, len(corners), count))
        return np.concatenate([self._bounds(batch, size, half_angle) for batch in batches])

    def _bounds(self, corners: Array, size: Array, half_angle: float) -> Array:
        window, axes = self.window(size), []
        for axis, count in enumerate(self.shape[::-1]):
            pitch, at = self.block_metres[axis], corners[:, axis, None]
            first = np.clip(np.floor(np.maximum(at - self.outer, 0) / pitch), 0, count - window[axis])
            blocks = first.astype(np.int64) + np.arange(window[axis])
            axes.append((blocks, blocks * pitch - (at + size[axis]), (blocks + 1) * pitch - at))
        (columns, x0, x1), (rows, z0, z1) = axes
        counted = _squares(_gap(x0, x1), _gap(z0, z1)) < self.outer * self.outer
        if self.inner:
            dx, dz = self.section_metres
            counted &= _squares(_widest_gap(x0, x1, dx), _widest_gap(z0, z1, dz)) >= self.inner * self.inner
        if self.component_test is not None:
            counted &= self._passes_component_test(columns, rows, corners, size)
        firsts, lengths = heading_ranges(x0[:, None], x1[:, None], z0[..., None], z1[..., None], half_angle)
        blocks = rows[:, :, None] * self.shape[1] + columns[:, None]
        if self.weights is not None:
            cells = np.arange(len(corners))[:, None, None]
            return sums_by_heading(cells, len(corners), firsts, lengths, self.weights.take(blocks) * counted)
        assert self.calls is not None
        calls = self.calls.reshape(-1, self.calls.shape[2])[blocks[counted]]
        return distinct_by_heading(
            np.nonzero(counted)[0], len(corners), firsts[counted], lengths[counted], calls
        )

    def _passes_component_test(self, columns: Array, rows: Array, corners: Array, size: Array) -> Array:
        assert self.component_test is not None
        sections, distance, nearer = self.component_test
        gaps = []
        for axis, blocks in enumerate((columns, rows)):
            # A block lies in one component, or holds several.
            side, at = self.section_metres[axis] * sections, corners[:, axis, None]
            first, end = blocks * self.block // sections, -(-(blocks + 1) * self.block // sections)
            low, high = first * side - (at + size[axis]), end * side - at
            gaps.append(_gap(low, high) if nearer else _widest_gap(low, high, side))
        squares = _squares(*gaps)
        return np.asarray(squares < distance * distance if nearer else squares >= distance * distance)

    def bounds_anywhere(self, half_angle: float) -> Array | None:
        """[HEADINGS], as on endless ground of the costliest blocks. None if too many are in reach."""
        if self.outer > 2 * _MOST_BLOCKS * self.block_metres.min():
            return None
        if self.weights is not None:
            most = int(self.weights.max())
        else:
            assert self.calls is not None
            most = int(_counts_by_block(self.calls, self.period).max())
        uniform = replace(self, weights=None, calls=None)
        return most * _uniform_bounds(uniform, self.calls is not None, half_angle)


@cache
def _uniform_bounds(term: Term, as_calls: bool, half_angle: float) -> Array:
    """On endless ground where each block weighs 1, or each period of blocks is one call."""
    period = term.period
    if term.component_test is not None:
        period = max(period, term.component_test[0] // term.block)
    metres = term.block_metres * period
    middle = np.ceil(term.outer / metres).astype(np.int64)
    across, down = (2 * middle + 1) * period
    z, x = np.indices((down, across)) // term.period
    filled = (
        replace(term, calls=(z * across + x)[..., None])
        if as_calls
        else replace(term, weights=np.ones_like(z))
    )
    steps = np.clip(np.ceil(metres / term.outer * 48), 1, 16).astype(np.int64)
    corners = (middle + np.indices(steps).reshape(2, -1).T / steps) * metres
    return np.asarray(filled.bounds(corners, metres / steps, half_angle).max(axis=0))


def _gap(low: Array, high: Array) -> Array:
    """The least distance along one axis, where `low` and `high` are the least and greatest offset."""
    return np.asarray(np.maximum(0, np.maximum(low, -high)))


def _widest_gap(low: Array, high: Array, part: float) -> Array:
    """The greatest distance from a camera to the nearest point of one `part` of a block."""
    return np.asarray(np.maximum(0, np.maximum(high, -low) - part))


def _squares(across: Array, down: Array) -> Array:
    return np.asarray((down * down)[:, :, None] + (across * across)[:, None, :])


def _calls_by_block(calls: Array, block: int) -> Array:
    """Calls [z, x, any] as the distinct ones in each square of `block`."""
    down, across = (-(-side // block) for side in calls.shape[:2])
    z, x, _ = np.nonzero(calls != NO_PASS)
    pairs = np.sort((z // block * across + x // block) << 32 | calls[calls != NO_PASS])
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]  # as np.unique, whose hashing is slower
    owners = pairs >> 32
    places = np.arange(len(pairs)) - np.searchsorted(owners, owners)
    joined = np.full((down * across, places.max(initial=0) + 1), NO_PASS, np.int64)
    joined[owners, places] = pairs & 0xFFFFFFFF
    return joined.reshape(down, across, -1)


def _counts_by_block(calls: Array, block: int) -> Array:
    return np.asarray((_calls_by_block(calls, block) != NO_PASS).sum(axis=2))


class TermMaker:
    """The terms of one scene, for cameras at one altitude."""

    def __init__(self, scene: Scene, altitude: float) -> None:
        self.scene, self.altitude = scene, altitude
        x, z = (float(along[-1] - along[0]) / (len(along) - 1) for along in scene.edges)
        self.section_metres = x, z
        self.diagonal = math.sqrt(sum(float(along[-1] - along[0]) ** 2 for along in scene.edges))
        self.components = scene.rings[0].grid.sections
        # Ground is near while it is in ring 0 and its component is nearer than the far field.
        far, end = scene.far_distance, ring_ends(scene.rings)[0]
        self.near_end = min(end, far + self.components * math.sqrt(x * x + z * z)) if far else math.inf
        self.has_far_components = 0 < far < end

    def _level(self, distance: float) -> float:
        """A distance from the camera as one on the level; infinite if no ground lies beyond it."""
        level = math.sqrt(max(0, distance * distance - self.altitude * self.altitude))
        return level if level <= self.diagonal else math.inf

    def _component_test(self, *, nearer: bool) -> tuple[int, float, bool] | None:
        return (
            (self.components, self._level(self.scene.far_distance), nearer)
            if self.has_far_components
            else None
        )

    def triangles(self) -> list[Term]:
        """Within the end of each LOD, a section has that LOD's triangles less those of the next."""
        scene = self.scene
        counts = np.maximum.accumulate(scene.triangles[::-1])[::-1]
        ends = [*scene.morph_ends[scene.first_lod : -1].tolist(), math.inf]
        more_passes = (scene.batches != NO_PASS).sum(axis=2) - 1
        weights: dict[tuple[float, tuple[int, float, bool] | None], Array] = {}
        for end, gained in zip(ends, -np.diff(counts, axis=0, append=0), strict=True):
            for key, added in (
                ((self._level(end), None), gained),
                (
                    (self._level(min(end, self.near_end)), self._component_test(nearer=True)),
                    gained * more_passes,
                ),
            ):
                weights[key] = weights.get(key, 0) + added
        terms = [
            Term(self.section_metres, 1, 0, outer, own, component_test=test)
            for (outer, test), own in weights.items()
            if outer and own.any()
        ]
        # Larger blocks count a little more, which matters less for a term that adds little.
        sizes = [term.rough_size for term in terms]
        return [
            _coarsened(term, min(_MOST_BLOCKS, _FEWEST_BLOCKS + _BLOCKS_FOR_ALL * size / sum(sizes)))
            for term, size in zip(terms, sizes, strict=True)
        ]

    def draw_calls(self) -> list[Term]:
        scene, terms = self.scene, []
        for ring, end in zip(scene.rings, ring_ends(scene.rings), strict=True):
            units = scene.unit_numbers(ring)[..., None]
            whole = np.where(scene.solid[..., None], units, NO_PASS)
            if scene.far_distance and ring.number:
                terms.append(self._calls(ring, end, whole, None))
                continue
            drawn = scene.solid[..., None] & (scene.batches != NO_PASS)
            near = np.full(drawn.shape, NO_PASS, np.int64)
            near[drawn] = np.unique((units << 32 | scene.batches)[drawn], return_inverse=True)[1]
            if self.has_far_components:
                terms += self._near_and_far_calls(end, near, whole)
            else:
                terms.append(self._calls(ring, end, near, None))
        return [term for term in terms if term.inner < term.outer and not term.is_empty]

    def _near_and_far_calls(self, end: float, near: Array, whole: Array) -> list[Term]:
        """A cell that straddles the far distance counts a component both as near and as far.

        So where one first pass covers a whole component, it and the far pass are taken as one call.
        """
        ring = self.scene.rings[0]
        covered = self.scene.by_section(ring, _counts_by_block(near[..., :1], ring.grid.sections) == 1)
        always, only_far = (np.where(one[..., None], whole, NO_PASS) for one in (covered, ~covered))
        near[covered, 0] = NO_PASS
        return [
            self._calls(ring, end, always, None),
            self._calls(ring, min(end, self.near_end), near, self._component_test(nearer=True)),
            self._calls(ring, end, only_far, self._component_test(nearer=False)),
        ]

    def _calls(self, ring: Ring, end: float, calls: Array, test: tuple[int, float, bool] | None) -> Term:
        sections, inner, outer = ring.grid.sections, self._level(ring.start), self._level(end)
        term = Term(
            self.section_metres,
            sections,
            inner,
            outer,
            _counts_by_block(calls, sections),
            component_test=test,
        )
        # A unit of one section is exact as it is. With very many in reach, one more or less is no matter.
        if sections == 1 or term.window(np.zeros(2)).max() > _MOST_BLOCKS // 2:
            return _coarsened(term)
        block = max(1, sections // 8)
        return replace(
            term, block=block, weights=None, calls=_calls_by_block(calls, block), period=sections // block
        )


def _coarsened(term: Term, most_blocks: float = _MOST_BLOCKS) -> Term:
    """With blocks joined two by two until few enough are in reach."""
    while term.window(np.zeros(2)).prod() > most_blocks**2:
        assert term.weights is not None
        padded = np.pad(term.weights, [(0, side % 2) for side in term.shape])
        term = replace(
            term, block=2 * term.block, weights=padded.reshape(len(padded) // 2, 2, -1, 2).sum(axis=(1, 3))
        )
    return term
