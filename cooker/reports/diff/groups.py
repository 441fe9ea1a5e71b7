"""In what the groups of two packages differ."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cooker.package.image import Image
from cooker.package.kinds import SURFACE_MAPS, Kind
from cooker.package.reader import Package
from cooker.package.rings import Ring
from cooker.reports.diff.heights import heights_differ
from cooker.reports.diff.patch import Fingerprints
from cooker.reports.strips import left_out
from cooker.terrain.arrays import Flags
from cooker.terrain.holes import without_ground
from cooker.terrain.layout import Pair

_ASPECTS = {
    Kind.VERTICES: "heights",
    **{kind: kind.traits.group for kind in SURFACE_MAPS if kind.traits.in_groups},
    Kind.INDICES: "holes",
}


@dataclass(frozen=True)
class GroupChange:
    ring: int  # in the new package
    group: Pair
    changes: list[str]


@dataclass(frozen=True)
class _Group:
    prints: Fingerprints
    ring: Ring
    place: Pair

    @property
    def package(self) -> Package:
        return self.prints.package

    @property
    def unit(self) -> int:
        return self.ring.units[self.place[1] * self.ring.counts[0] + self.place[0]]

    def chain(self, kind: Kind) -> dict[int, Image]:
        return self.package.chain(kind, self.unit)

    def undrawn(self, lod: int) -> Flags:
        grid = self.ring.grid
        if (own := self.package.find(Kind.INDICES, self.unit, lod=lod)) is not None:
            indices = np.frombuffer(self.package.read(own), f"<u{self.package.terrain['index_bytes']}")
            return left_out(grid, lod, indices)
        with_ground = np.subtract(self.package.ground_steps(), np.multiply(self.place, grid.sections))
        return without_ground((grid.sections * grid.quads(lod),) * 2, grid.quads(lod), with_ground[::-1])


def group_changes(old: Fingerprints, new: Fingerprints) -> Iterator[GroupChange]:
    """For packages of one grid: groups of one span and place, at the levels that both hold."""
    by_span = {ring.span: ring for ring in old.package.rings}
    for ring in new.package.rings[1:]:
        if (old_ring := by_span.get(ring.span)) is None:
            continue
        for z, x in np.ndindex(*np.minimum(old_ring.counts, ring.counts)[::-1]):
            before, after = _Group(old, old_ring, (x, z)), _Group(new, ring, (x, z))
            if changes := [aspect for kind, aspect in _ASPECTS.items() if _differ(kind, before, after)]:
                yield GroupChange(ring.number, (x, z), changes)


def _differ(kind: Kind, old: _Group, new: _Group) -> bool:
    spaces = old.package.space, new.package.space
    same_chunks = old.prints.of((kind,), old.unit) == new.prints.of((kind,), new.unit)
    if same_chunks and (kind != Kind.VERTICES or spaces[0] == spaces[1]):
        return False
    if kind == Kind.INDICES:
        first = max(one.ring.finest.first_lod for one in (old, new))
        lods = range(first, min(one.package.lods.stop for one in (old, new)))
        return any((old.undrawn(lod) != new.undrawn(lod)).any() for lod in lods)
    before, after = old.chain(kind), new.chain(kind)
    pairs = [(before[level], after[level]) for level in before.keys() & after.keys()]
    if kind == Kind.VERTICES:
        values = ([image.elements().view("<u2") for image in pair] for pair in pairs)
        return any(heights_differ(spaces[0], one, spaces[1], other) for one, other in values)
    return any(one != other for one, other in pairs) if pairs else True
