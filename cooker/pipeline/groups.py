"""The groups' chunks, put together from the coarse levels that a product's jobs made for the components."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from cooker.package.chunks import Level, Packer
from cooker.package.format import Format
from cooker.package.kinds import Kind
from cooker.package.rings import Ring
from cooker.package.spool import Spool, Spooled
from cooker.pipeline.job import JobResult, MapSettings, format_of, sheet_name, texture_levels
from cooker.pipeline.product import Product, Results
from cooker.pipeline.products.shared_buffers import add_indices
from cooker.pipeline.running.results import SpooledResult
from cooker.pipeline.running.runner import Task
from cooker.terrain.arrays import Array
from cooker.terrain.holes import without_ground
from cooker.terrain.layout import Grid, Pair, Region
from cooker.terrain.maps import last_section_mip, mip_chain
from cooker.terrain.mips import morph_heights

_JOB_TEXELS, _JOB_GROUPS = 1024, 4  # the most along a side of one job's square, if it has several groups
_Pieces = list[tuple[Region, SpooledResult]]


def group_chunks(
    product: Product, results: Results, kind: Kind, color_format: str = "rg8"
) -> Iterator[Spooled]:
    """One kind's chunks for every group, from the sheets of a product that has at most one recipe.

    The jobs start at once, and are waited for when the first chunk is asked for.
    """
    terrain, plan, target = product.terrain, product.plan, product.target
    if not results:
        return iter(())
    [(recipe, regions)] = results.items()
    pieces = [(region, result) for region, result in zip(plan.regions, regions, strict=True) if result.sheets]

    def task(ring: Ring, groups: Region, under: _Pieces) -> Task:
        batch = _Batch(
            kind,
            ring,
            groups,
            plan.layout.components,
            plan.ground_sections,
            target.profile.index_bits if kind == Kind.INDICES else None,
            color_format,
            tuple((repr(region), result.key) for region, result in under),
        )
        make = partial(batch.job, under, terrain.runner.spool)
        return Task(f"group {kind.traits.label}", make, groups, question=batch, stand_in=batch)

    def start() -> Callable[[], list[SpooledResult]]:
        tasks = (
            task(ring, groups, under)
            for ring in target.rings[1:]
            for groups, under in _batches(ring, kind, pieces).items()
        )
        return terrain.runner.start("Grouping", tasks)

    return _when_finished(terrain.once((kind, recipe, target.rings, color_format), start))


def _when_finished(finish: Callable[[], list[SpooledResult]]) -> Iterator[Spooled]:
    for result in finish():
        yield result.chunks


def _batches(ring: Ring, kind: Kind, pieces: _Pieces) -> dict[Region, _Pieces]:
    """The groups of each job, and the pieces that lie under them."""
    grid, first, (across, down) = ring.grid, ring.finest.of(kind), ring.counts
    texels = grid.sections * ring.texels.of(kind) >> first if kind.traits.texels else grid.side(first)
    side = min(_JOB_GROUPS, max(1, _JOB_TEXELS // texels))
    under: dict[tuple[int, int], _Pieces] = {
        (x, z): [] for z in range(0, down, side) for x in range(0, across, side)
    }
    for region, result in pieces:
        rows, columns = (
            range(span.start // (ring.span * side) * side, -(-span.stop // ring.span), side)
            for span in region.cells(1)
        )
        for corner in itertools.product(columns, rows):
            under[corner].append((region, result))
    return {Region(x, z, min(side, across - x), min(side, down - z)): own for (x, z), own in under.items()}


@dataclass(frozen=True)
class _Batch:
    """All that decides the job of some groups, so that its result can be found with no sheet read."""

    kind: Kind
    ring: Ring
    groups: Region
    component_counts: Pair
    ground_sections: Pair
    index_bits: int | None
    color_format: str
    regions: tuple[tuple[str, bytes], ...]  # under the groups, each with the key of its job

    def job(self, under: _Pieces, spool: Spool) -> "GroupMeshJob | GroupHolesJob | GroupMapJob":
        kind, ring = self.kind, self.ring
        units = ring.first_unit + self.groups.component_numbers(ring.counts[0])
        grid, first = ring.grid, ring.finest.of(kind)
        levels = range(first, grid.lod_count)
        if kind.traits.texels:
            levels = range(first, last_section_mip(ring.texels.of(kind)) + 1)
        found = (_images(self, level, under, spool) for level in levels)
        images = tuple(one for one in found if one is not None)
        if kind == Kind.VERTICES:
            return GroupMeshJob(units, images, grid, first)
        if kind == Kind.INDICES:
            assert self.index_bits is not None
            corners = np.column_stack(np.divmod(units - ring.first_unit, ring.counts[0])) * grid.sections
            with_ground = np.clip(self.ground_sections[::-1] - corners, 0, grid.sections)
            return GroupHolesJob(units, images, with_ground, grid, first, self.index_bits)
        settings = MapSettings(grid.sections, ring.texels.of(kind), first)
        return GroupMapJob(kind, units, images, settings, self.color_format)


def _images(batch: _Batch, level: int, pieces: _Pieces, spool: Spool) -> Array | None:
    """One level of some groups, [channels, groups, n, n]; None if no region under them has a sheet of it.

    A region with no sheet gives zeros. Past the last component the edge repeats, so that no mip darkens.
    """
    kind, ring, groups, components = batch.kind, batch.ring, batch.groups, batch.component_counts
    left, top = groups.x * ring.span, groups.z * ring.span
    right = min(components[0], left + groups.width * ring.span)
    bottom = min(components[1], top + groups.depth * ring.span)
    whole, side = None, 0
    for region, result in pieces:
        x0, x1 = max(left, region.x), min(right, region.x + region.width)
        z0, z1 = max(top, region.z), min(bottom, region.z + region.depth)
        if stored := result.sheets.get(sheet_name(kind, level)):
            sheet = spool.read_array(stored)
            side = sheet.shape[-1]
            if whole is None:
                whole = np.zeros((len(sheet), bottom - top, side, right - left, side), sheet.dtype)
            by_place = sheet.reshape(len(sheet), region.depth, region.width, side, side).swapaxes(2, 3)
            whole[:, z0 - top : z1 - top, :, x0 - left : x1 - left] = by_place[
                :, z0 - region.z : z1 - region.z, :, x0 - region.x : x1 - region.x
            ]
    if whole is None:
        return None
    joined, n = whole.reshape(len(whole), (bottom - top) * side, -1), ring.span * side
    missing = groups.depth * n - joined.shape[1], groups.width * n - joined.shape[2]
    padded = np.pad(joined, [(0, 0), (0, missing[0]), (0, missing[1])], "edge") if any(missing) else joined
    return padded.reshape(-1, groups.depth, n, groups.width, n).swapaxes(2, 3).reshape(len(whole), -1, n, n)


@dataclass(frozen=True)
class GroupMeshJob:
    units: Array
    heights: tuple[Array, ...]  # [1, groups, n, n] for each LOD
    grid: Grid
    first_lod: int

    def run(self, sizes_only: bool) -> JobResult:
        grid, packer = self.grid, Packer(self.units, sizes_only=sizes_only)
        lods = range(self.first_lod, grid.lod_count)
        levels = [Level(grid.side(lod), grid.side(lod)) for lod in lods]
        if not sizes_only:
            targets = (*self.heights[1:], self.heights[-1])
            levels = [
                Level.of(own[0], morph_heights(target[0], grid.sections, grid.quads(lod)))
                for lod, own, target in zip(lods, self.heights, targets, strict=True)
            ]
        packer.add_chain(Kind.VERTICES, Format.HEIGHT_PAIR, self.first_lod, levels)
        return JobResult(packer.finish())


@dataclass(frozen=True)
class GroupHolesJob:
    """Gives indices of their own to the groups that have holes."""

    units: Array
    holes: tuple[Array, ...]  # [1, groups, n, n] for each LOD; or nothing
    sections_with_ground: Array  # [groups, (z, x)]
    grid: Grid
    first_lod: int
    index_bits: int

    def run(self, sizes_only: bool) -> JobResult:
        grid, packer = self.grid, Packer(self.units, sizes_only=sizes_only)
        for place, with_ground in enumerate(self.sections_with_ground.tolist()):
            holes = {lod: batch[0, place] for lod, batch in enumerate(self.holes, self.first_lod)}
            absent = {
                lod: without_ground(own.shape, grid.quads(lod), with_ground) for lod, own in holes.items()
            }
            if any((own & ~absent[lod]).any() for lod, own in holes.items()):
                for lod, own in holes.items():
                    add_indices(packer, grid, lod, self.index_bits, own | absent[lod], np.array([place]))
        return JobResult(packer.finish())


@dataclass(frozen=True)
class GroupMapJob:
    kind: Kind
    units: Array
    mips: tuple[Array, ...]  # [channels, groups, n, n], down to 2 texels a section
    settings: MapSettings
    color_format: str

    def run(self, sizes_only: bool) -> JobResult:
        settings, packer = self.settings, Packer(self.units, sizes_only=sizes_only)
        levels = settings.blank()
        if not sizes_only:
            mips = [*self.mips[:-1], *mip_chain(self.mips[-1], settings.sections)]
            levels = texture_levels(self.kind, mips, self.color_format, quick=True)
        packer.add_chain(self.kind, format_of(self.color_format), settings.first_mip, levels)
        return JobResult(packer.finish())
