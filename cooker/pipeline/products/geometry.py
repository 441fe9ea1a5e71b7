"""Each component's heights at every LOD, the normals that follow from them, and its holes."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from cooker.findings import Finding, warning
from cooker.package.chunks import Level, Packer
from cooker.package.format import Format, Geometry
from cooker.package.kinds import Kind
from cooker.package.spool import Spooled
from cooker.pipeline.groups import group_chunks
from cooker.pipeline.hole_survey import closing_holes, widen_text
from cooker.pipeline.job import JobResult, MapSettings, sheet_name
from cooker.pipeline.product import Product, Recipe, RegionRecipe, Results
from cooker.pipeline.products.shared_buffers import add_indices
from cooker.pipeline.running.results import SpooledResult
from cooker.pipeline.tables import Tables, new_rows
from cooker.pipeline.windows import HeightWindow, RegionWindows
from cooker.terrain import deviation, maps
from cooker.terrain.arrays import Array, Bytes, Flags, Heights
from cooker.terrain.holes import coarse_holes, without_ground
from cooker.terrain.layout import Grid, split_components
from cooker.terrain.mips import morph_heights, section_bounds
from cooker.terrain.normals import compute_normals


class Meshes(Product):
    kinds = (Kind.HEIGHT_TEXTURE, Kind.VERTICES, Kind.NORMALS, Kind.INDICES, Kind.CORNERS, Kind.SECTIONS)

    def survey(self) -> Iterator[Finding]:
        platform = self.target.name
        for device in self.target.devices:
            lod = device.first_lod
            holes, places = closing_holes(self.terrain, lod)
            if holes:
                message = f'On {platform}, the finest LOD of device "{device.name}" is {lod}. {holes} there.'
                fix = f"Lower the bias, or {widen_text(self.grid, lod)}."
                finding = warning("hole-closed-device", message, fix, self.plan.project.heightmap.holes)
                yield replace(finding.at(*places), platform=platform)

    def recipes(self) -> list[Recipe]:
        target = self.target
        settings = MeshSettings(
            self.grid,
            self.plan.cell_size,
            self.sources.space.height_scale,
            target.finest.first_lod,
            target.geometry == Geometry.TEXTURES,
            target.profile.index_bits,
            target.group_level(Kind.VERTICES),
            self._normal_settings(),
        )
        return [settings]

    def _normal_settings(self) -> MapSettings | None:
        """Of the normal maps that come from the heights. With height textures, only groups have them."""
        own = self.map_settings(Kind.NORMALS)
        if self.sources.normal_map is not None:
            return None
        if own.texels:
            return own
        if own.group_mip is None:
            return None
        return replace(own, texels=self.target.rings[1].texels.normal_texels, first_mip=own.group_mip)

    def chunks(self, results: Results) -> Iterable[Spooled]:
        kinds = [Kind.VERTICES]
        if self.sources.holes is not None:
            kinds.append(Kind.INDICES)
        if self.sources.normal_map is None:
            kinds.append(Kind.NORMALS)
        return itertools.chain(
            super().chunks(results), *(group_chunks(self, results, kind) for kind in kinds)
        )

    def fill_tables(self, tables: Tables, results: Results) -> None:
        [regions] = results.values()
        low, high, errors, quads = (
            self._joined(regions, fact) for fact in ("low", "high", "errors", "quads")
        )
        errors *= self.sources.space.height_scale
        corners, sections = self._joined(regions, "corners", extra=1), self.grid.sections
        tables.put(Kind.CORNERS, new_rows(Kind.CORNERS, corners.shape, height=corners))
        for lod in range(self.target.finest.first_lod, self.grid.lod_count):
            rows = new_rows(Kind.SECTIONS, low.shape[1:], low=low[lod], high=high[lod], error=errors[lod])
            rows["index_count"] = 6 * quads[lod]
            tables.put(Kind.SECTIONS, rows, lod)
        tables[Kind.LODS]["max_error"] = errors.max(axis=(1, 2))
        components = tables[Kind.COMPONENTS]
        for region, result in zip(self.plan.regions, regions, strict=True):
            components["has_holes"][region.cells(1)] = result.facts["holed"]
        last_quads = quads[-1].reshape(len(components), sections, -1, sections).sum(axis=(1, 3))
        whole = tables[Kind.LODS]["index_count"][-1]
        components["far_index_count"] = np.where(components["has_holes"], 6 * last_quads, whole)

    def _joined(self, regions: list[SpooledResult], fact: str, extra: int = 0) -> Array:
        """The regions' arrays [..., z, x] over sections, as one."""
        pieces, (across, down) = [result.facts[fact] for result in regions], self.plan.layout.section_counts
        whole = np.empty((*pieces[0].shape[:-2], down + extra, across + extra), pieces[0].dtype)
        for region, piece in zip(self.plan.regions, pieces, strict=True):
            whole[..., *region.cells(self.grid.sections, extra)] = piece
        return whole


@dataclass(frozen=True)
class MeshSettings(RegionRecipe):
    label = "geometry"
    grid: Grid
    cell_size: tuple[float, float]
    height_scale: float
    first_lod: int
    as_textures: bool
    index_bits: int
    group_lod: int | None  # the finest that any group has
    normals: MapSettings | None

    def job(self, windows: RegionWindows) -> "GeometryJob":
        return GeometryJob(windows.components, windows.heights(), windows.holes(), windows.ground_cells, self)


@dataclass(frozen=True)
class GeometryJob:
    """Facts, over the region's sections: `low`, `high`, `errors` (in steps) and `quads` by LOD; `corners`.

    Also which components are `holed`.
    """

    components: Array
    heights: HeightWindow
    holes: Flags | None
    ground_cells: tuple[int, int]
    settings: MeshSettings

    def run(self, sizes_only: bool) -> JobResult:
        settings, grid = self.settings, self.settings.grid
        packer = Packer(self.components, sizes_only=sizes_only)
        stored, normal_map = range(settings.first_lod, grid.lod_count), settings.normals
        mapped = (
            range(normal_map.first_mip, maps.last_section_mip(normal_map.texels) + 1)
            if normal_map
            else range(0)
        )
        mips, normals = [], {}
        for lod in range(max(grid.lod_count, mapped.stop)):
            wide, inner = self.heights.wide_mip(grid.section_quads, grid.quads(lod))
            mips.append(wide[inner])
            if not sizes_only and (lod in mapped or (settings.as_textures and lod in stored)):
                cells = grid.section_quads / grid.quads(lod)
                spacing = settings.cell_size[0] * cells, settings.cell_size[1] * cells
                normals[lod] = compute_normals(wide, spacing, settings.height_scale)[:, *inner]
        kind, pixel_format = (
            (Kind.HEIGHT_TEXTURE, Format.HEIGHT_NORMAL)
            if settings.as_textures
            else (Kind.VERTICES, Format.HEIGHT_PAIR)
        )
        levels, sheets = [Level(grid.side(lod), grid.side(lod)) for lod in stored], {}
        if not sizes_only:
            images = {lod: split_components(mips[lod], grid.quads(lod), grid.sections) for lod in stored}
            levels = self._vertices(images, normals)
            sheets = {sheet_name(Kind.VERTICES, lod): images[lod][None] for lod in self._group_lods}
        packer.add_chain(kind, pixel_format, stored.start, levels)
        if normal_map is not None:
            levels = normal_map.blank()
            if not sizes_only:
                chain = self._normal_map(normals, mapped, normal_map.texels)
                levels = [Level.of(*mip) for mip in chain]
                sheets |= normal_map.sheets(Kind.NORMALS, chain, mapped.start)
            if not settings.as_textures:
                packer.add_chain(Kind.NORMALS, Format.RG8, mapped.start, levels)
        facts = self._measure(mips[: grid.lod_count]) | self._cut_holes(packer, sheets)
        return JobResult(packer.finish(), facts, sheets)

    @property
    def _group_lods(self) -> range:
        first, count = self.settings.group_lod, self.settings.grid.lod_count
        return range(count if first is None else first, count)

    def _vertices(self, images: dict[int, Heights], normals: dict[int, Bytes]) -> list[Level]:
        grid, levels = self.settings.grid, []
        for lod, image in images.items():
            if self.settings.as_textures:
                others = [split_components(plane, grid.quads(lod), grid.sections) for plane in normals[lod]]
            else:
                others = [morph_heights(images.get(lod + 1, image), grid.sections, grid.quads(lod))]
            levels.append(Level.of(image, *others))
        return levels

    def _normal_map(self, normals: dict[int, Bytes], mips: range, texels: int) -> list[Bytes]:
        grid, chain = self.settings.grid, []
        for mip in mips:
            planes: Array = normals[mip]
            if grid.quads(mip) + 1 != texels >> mip:
                for axis, sections in enumerate(self.heights.section_shape, 1):
                    planes = maps.vertex_taps(sections, grid.quads(mip), texels >> mip).apply(planes, axis)
                planes = (planes + np.float32(0.5)).astype(np.uint8)
            chain.append(
                np.stack([split_components(one, (texels >> mip) - 1, grid.sections) for one in planes])
            )
        return [*chain[:-1], *maps.mip_chain(chain[-1], grid.sections)]

    def _measure(self, mips: list[Heights]) -> dict[str, Array]:
        grid = self.settings.grid
        stacks = [deviation.sections_last(mip, grid.quads(lod)) for lod, mip in enumerate(mips)]
        bounds = [section_bounds(mip, grid.quads(lod)) for lod, mip in enumerate(mips)]
        low, high = np.array(bounds).swapaxes(0, 1)
        # A section's morph targets are all the vertices of its next LOD.
        low[:-1], high[:-1] = np.minimum(low[:-1], low[1:]), np.maximum(high[:-1], high[1:])
        errors = np.zeros(low.shape)
        ground = deviation.surface(stacks[0], grid.section_quads)
        errors[1:] = deviation.deviations(ground, stacks[1:]).reshape(errors[1:].shape)
        corners = mips[0][:: grid.section_quads, :: grid.section_quads].copy()
        return {"low": low, "high": high, "errors": errors, "corners": corners}

    def _cut_holes(self, packer: Packer, sheets: dict[str, Array]) -> dict[str, Array]:
        """Give components with holes their own indices, and add the sheets from which groups get theirs."""
        grid, (down, across) = self.settings.grid, self.heights.section_shape
        with_ground = [-(-cells // grid.section_quads) for cells in self.ground_cells]
        present = ~without_ground((down, across), 1, with_ground)
        counts = np.array([present * np.uint32(grid.quads(lod) ** 2) for lod in range(grid.lod_count)])
        holed = np.zeros((down // grid.sections, across // grid.sections), bool)
        for lod in range(grid.lod_count) if self.holes is not None else ():
            assert self.holes is not None
            quads, side = grid.quads(lod), grid.sections * grid.quads(lod)
            holes = coarse_holes(self.holes, grid.section_quads, quads)
            absent = without_ground(holes.shape, quads, with_ground)
            counts[lod] -= (
                (holes & ~absent).reshape(down, quads, across, quads).sum(axis=(1, 3), dtype=np.uint32)
            )
            if lod == 0:
                holed = np.asarray((holes & ~absent).reshape(len(holed), side, -1, side).any(axis=(1, 3)))
            by_component = (
                (holes | absent).reshape(len(holed), side, -1, side).swapaxes(1, 2).reshape(-1, side, side)
            )
            if lod in self._group_lods:
                sheets[sheet_name(Kind.INDICES, lod)] = by_component[None]
            for place in np.flatnonzero(holed) if lod >= self.settings.first_lod else ():
                add_indices(
                    packer, grid, lod, self.settings.index_bits, by_component[place], np.array([place])
                )
        return {"quads": counts, "holed": holed}
