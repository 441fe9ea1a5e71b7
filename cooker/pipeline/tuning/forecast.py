"""The records and tables that a cook would give under other settings, worked out with no source read.

Sizes follow from the plan. What the sources decide, such as holes and paint, comes from a sample: a real
package of the same terrain. tests/tuning/test_model.py holds the result against real cooks.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cooker.package.chunks import Level, Packer, join_records
from cooker.package.contents import Contents, sort_keys
from cooker.package.format import RECORD, WHOLE_TERRAIN, Format, Geometry
from cooker.package.kinds import SURFACE_MAPS, Kind
from cooker.package.rings import Ring
from cooker.pipeline.job import blank_mips, format_of
from cooker.pipeline.products.color_atlas import page_rows
from cooker.pipeline.products.shared_buffers import add_indices
from cooker.pipeline.tables import Tables, new_rows
from cooker.project.maps import map_texels
from cooker.project.plan import Plan
from cooker.project.target import Target
from cooker.surface import atlas, blocks
from cooker.terrain.arrays import Array
from cooker.terrain.holes import without_ground
from cooker.terrain.maps import default_texels

_FIXED_TABLES = (Kind.LAYERS, Kind.PHYSICAL_MATERIALS, Kind.MAPS)


class Forecast(Contents):
    """It has no chunks to read, and no stored sizes.

    Under another layout than the sample's, holes take no triangles away, and splats are left out.
    """

    def __init__(self, sample: Contents, plan: Plan, target: Target) -> None:
        maker = _Maker(sample, plan, target)
        self._rows = {key: np.atleast_2d(rows) for key, rows in maker.tables.rows.items() if rows.size}
        records = join_records([_table_records(self._rows), *maker.records()])
        super().__init__(
            sample.path, sample.manifest, records.take(np.argsort(sort_keys(records))), sample.read
        )

    def grid_table(self, kind: Kind, lod: int = 0) -> Array:
        return self._rows.get((kind, lod), np.zeros((0, 0), kind.row_type))


def _table_records(tables: dict[tuple[Kind, int], Array]) -> Array:
    records = np.zeros(len(tables), RECORD)
    records["kind"], records["first_lod"] = np.array(list(tables)).T
    records["height"], records["width"] = np.array([rows.shape for rows in tables.values()]).T
    records["component"], records["lod_count"] = WHOLE_TERRAIN, 1
    records["decoded_bytes"] = [rows.nbytes for rows in tables.values()]
    return records


@dataclass(frozen=True)
class _Maker:
    sample: Contents
    plan: Plan
    target: Target

    @property
    def _same_layout(self) -> bool:
        return self.plan.layout == self.sample.layout

    @cached_property
    def tables(self) -> Tables:
        sample, target, layout = self.sample, self.target, self.plan.layout
        tables = Tables(self.plan, target, sample.space)
        for kind in _FIXED_TABLES:
            tables.put(kind, sample.table(kind).copy())
        tables.put(Kind.COMPONENTS, self._components())
        tables.put(Kind.CORNERS, new_rows(Kind.CORNERS, tuple(n + 1 for n in layout.section_counts[::-1])))
        for lod in range(target.finest.first_lod, layout.grid.lod_count):
            tables.put(Kind.SECTIONS, self._sections(lod), lod)
        errors = sample.table(Kind.LODS)["max_error"]
        tables[Kind.LODS]["max_error"] = errors.take(range(layout.grid.lod_count), mode="clip")
        if target.collision_lods:
            tables[Kind.TERRAIN]["collision_lod"] = lod = target.collision_lods[0]
            tables[Kind.LODS]["collision_gap"] = self._gaps(lod, tables[Kind.LODS]["max_error"])
        if target.stores(Kind.LAYER_COLOR):
            tables[Kind.LAYERS]["features"] = [look.features for look in target.shading.looks]
            tables[Kind.TERRAIN]["color_tint"] = target.shading.color_tint
        if target.stores(Kind.TILES):
            self._put_splats(tables)
        return tables

    def _components(self) -> Array:
        """Under another layout, each has holes and weight textures if any that it overlaps has."""
        sample, layout = self.sample, self.plan.layout
        if self._same_layout:
            return sample.grid_table(Kind.COMPONENTS)
        rows, scale = new_rows(Kind.COMPONENTS, layout.components[::-1]), layout.grid.component_quads
        for field in ("has_holes", "weight_textures"):
            most = sample.grid_table(Kind.COMPONENTS)[field]
            for axis, count in enumerate(rows.shape):
                starts, ends = (
                    np.minimum(
                        (np.arange(count) * scale + cell) // sample.grid.component_quads, most.shape[axis] - 1
                    )
                    for cell in (0, scale - 1)
                )
                most = np.maximum(np.maximum.reduceat(most, starts, axis), most.take(ends, axis))
            rows[field] = most
        return rows

    def _sections(self, lod: int) -> Array:
        if self._same_layout and lod in self.sample.lods:
            return self.sample.grid_table(Kind.SECTIONS, lod)
        return new_rows(Kind.SECTIONS, self._has_ground.shape, index_count=self._whole_index_counts(lod))

    @cached_property
    def _has_ground(self) -> Array:
        return ~without_ground(self.plan.layout.section_counts[::-1], 1, self.plan.ground_sections[::-1])

    def _whole_index_counts(self, lod: int) -> Array:
        return np.asarray(self._has_ground * (6 * self.plan.layout.grid.quads(lod) ** 2))

    def _gaps(self, collision_lod: int, errors: Array) -> Array:
        if self._same_layout and collision_lod == self.sample.collision_lod:
            return self.sample.table(Kind.LODS)["collision_gap"]
        return np.asarray(np.maximum(errors, errors[collision_lod]))  # exact if either LOD is 0

    def _put_splats(self, tables: Tables) -> None:
        sample, layers = self.sample, tables[Kind.LAYERS]
        layers["page"] = np.arange(len(layers)) // self._color_pages[0].cells_used
        tables.put(Kind.ATLASES, page_rows(Kind.COLOR_ATLAS, self._color_pages, 0, 0))
        tables.put(Kind.TILES, new_rows(Kind.TILES, self._has_ground.shape))
        if self._same_layout:
            tables.put(Kind.TILES, sample.grid_table(Kind.TILES))
            tables.put(Kind.SPLATS, sample.table(Kind.SPLATS))
            atlases = sample.table(Kind.ATLASES)
            tables.append(Kind.ATLASES, atlases[atlases["kind"] == Kind.ALPHA_ATLAS])

    @property
    def _color_pages(self) -> list[atlas.Page]:
        profile = self.target.profile
        return atlas.color_pages(len(self.target.layers), profile.atlas_cell_size, profile.max_texture_size)

    def records(self) -> Iterator[Array]:
        shared = Packer(sizes_only=True)
        for ring in self.target.rings:
            self._add_shared_buffers(shared, ring)
            units = Packer(np.arange(ring.units.start, ring.units.stop), sizes_only=True)
            self._add_mesh_and_maps(units, ring)
            if ring.number == 0:
                self._add_weights(units)
                self._add_samples(units)
            yield units.finish().records
            yield from self._indices_with_holes(ring)
        for kind, index, name, size, first_mip in self._textures():
            shared.add_chain(kind, format_of(name), first_mip, blank_mips(*size), index=index)
        yield shared.finish().records

    def _add_shared_buffers(self, packer: Packer, ring: Ring) -> None:
        for lod in range(ring.finest.first_lod, ring.grid.lod_count):
            side = ring.grid.side(lod)
            for kind in (Kind.GRID, Kind.GRID_LODS):
                packer.add(kind, Format.RGBA8, lod, [Level(side, side)], index=ring.number)
            add_indices(packer, ring.grid, lod, self.target.profile.index_bits, ring=ring.number)

    def _add_mesh_and_maps(self, packer: Packer, ring: Ring) -> None:
        grid, first_lod = ring.grid, ring.finest.first_lod
        as_texture = ring.number == 0 and self.target.geometry == Geometry.TEXTURES
        mesh = Kind.HEIGHT_TEXTURE if as_texture else Kind.VERTICES
        levels = [Level(grid.side(lod), grid.side(lod)) for lod in range(first_lod, grid.lod_count)]
        packer.add_chain(mesh, mesh.traits.formats[0], first_lod, levels)
        for kind in SURFACE_MAPS:
            if kind.traits.in_groups and ring.texels.of(kind):
                name = self.target.color_format if kind == Kind.FAR_COLOR else "rg8"
                packer.add_chain(kind, format_of(name), ring.finest.of(kind), _map_levels(ring, kind))

    def _add_weights(self, packer: Packer) -> None:
        ring, counts = self.target.rings[0], self.tables[Kind.COMPONENTS]["weight_textures"].ravel()
        for index in range(counts.max()):
            levels, only = _map_levels(ring, Kind.WEIGHTS), np.flatnonzero(counts > index)
            packer.add_chain(
                Kind.WEIGHTS, Format.RGBA8, ring.finest.paint_mip, levels, index=index, only=only
            )

    def _add_samples(self, packer: Packer) -> None:
        """Heightfields, shade and the game's maps."""
        grid, project, lods = self.plan.layout.grid, self.plan.project, self.target.collision_lods
        for lod in lods:
            side = grid.sections * grid.quads(lod) + 1
            packer.add(Kind.COLLISION, Format.PHYSX_SAMPLE, 0, [Level(side, side)], index=lod - lods[0])
        if project.lighting is not None:
            cells = project.lighting.probe_resolution or default_texels(grid.section_quads) // 4
            side = grid.sections * cells + 1
            packer.add(Kind.SHADE, Format.FLOAT32, 0, [Level(side, side)])
        for index, one in enumerate(project.maps):
            side = grid.sections * map_texels(one, grid)
            packer.add_chain(Kind.MAP, Format.R8, 0, blank_mips(side, side), index=index)

    def _indices_with_holes(self, ring: Ring) -> Iterator[Array]:
        """A unit that has a hole has indices of its own at every LOD."""
        holed = self.tables[Kind.COMPONENTS]["has_holes"]
        if not holed.any():
            return
        lods, bits = range(ring.finest.first_lod, ring.grid.lod_count), self.target.profile.index_bits
        counts = {lod: _by_unit(self._sections(lod)["index_count"], ring.grid.sections) for lod in lods}
        if ring.number and self._same_layout and lods.start in self.sample.lods:  # small holes have closed
            holed = counts[lods.start] < _by_unit(self._whole_index_counts(lods.start), ring.grid.sections)
        else:
            holed = _by_unit(holed, ring.span)
        places = np.flatnonzero(holed)
        for lod in lods:
            packer = Packer(ring.first_unit + places, sizes_only=True)
            add_indices(packer, ring.grid, lod, bits)
            records = packer.finish().records
            records["decoded_bytes"] = counts[lod][places] * bits // 8
            yield records

    def _textures(self) -> Iterator[tuple[Kind, int, str, tuple[int, int], int]]:
        """The kind, index, format, finest size and first mip of each texture that no unit owns."""
        target, name = self.target, self.target.color_format
        if target.stores(Kind.LAYER_COLOR):
            for layer, look in enumerate(target.shading.looks):
                textures = (
                    (Kind.LAYER_COLOR, name, look.color_side),
                    (Kind.LAYER_NORMAL, blocks.for_normals(name), look.normal_side),
                    (Kind.LAYER_COLOR_HEIGHT, blocks.with_alpha(name), look.color_height_side),
                    (Kind.LAYER_SURFACE, blocks.with_alpha(name), look.surface_side),
                )
                yield from ((kind, layer, own, (side, side), 0) for kind, own, side in textures if side)
        for palette in np.unique(self.sample.records_of(Kind.MONOCHROME)["index"]).tolist():
            yield Kind.MONOCHROME, palette, blocks.with_alpha(name), (target.texture_side,) * 2, 0
        if target.stores(Kind.TILES):
            cell, mip = target.profile.atlas_cell_size, target.finest.paint_mip
            for index, page in enumerate(self._color_pages):
                size = page.columns * cell, page.rows * cell
                yield Kind.COLOR_ATLAS, index, blocks.for_atlas(name), size, 0
            texels, pages = target.texels.paint_texels >> mip, self.tables[Kind.ATLASES]
            shapes = pages[pages["kind"] == Kind.ALPHA_ATLAS][["columns", "rows"]].tolist()
            for index, (columns, rows) in enumerate(shapes):
                yield Kind.ALPHA_ATLAS, index, "r8", (columns * texels, rows * texels), mip


def _map_levels(ring: Ring, kind: Kind) -> list[Level]:
    side = ring.grid.sections * ring.texels.of(kind) >> ring.finest.of(kind)
    return blank_mips(side, side)


def _by_unit(values: Array, side: int) -> Array:
    """Sums over each square of so many values a side, as a flat list."""
    sums = values.astype(np.int64)
    for axis, count in enumerate(values.shape):
        sums = np.add.reduceat(sums, np.arange(0, count, side), axis)
    return sums.ravel()
