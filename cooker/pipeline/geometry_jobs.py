"""Jobs that make meshes and collision."""

from dataclasses import dataclass

import numpy as np

from cooker.package.chunks import Level, Packer
from cooker.package.format import Format, Kind
from cooker.pipeline.job import JobResult, blank_mips
from cooker.surface.paint import Paint
from cooker.terrain import buffers, deviation, maps
from cooker.terrain.arrays import Array, Bytes, Flags, Heights
from cooker.terrain.collision import collision_samples
from cooker.terrain.holes import coarse_holes
from cooker.terrain.layout import Grid, split_components
from cooker.terrain.mips import mip_heights, morph_heights, section_bounds
from cooker.terrain.normals import compute_normals


@dataclass(frozen=True)
class Ground:
    """A region's heights, with one more section on each side where the terrain goes on."""

    heights: Heights
    before: tuple[int, int]  # sections of margin, (z, x)
    sections: tuple[int, int]  # of the region itself, (z, x)

    def mip(self, section_quads: int, quads: int, border: int = 0) -> tuple[Heights, tuple[slice, slice]]:
        """The region at a LOD with up to `border` more vertices all round, and where the region lies in
        that.
        """
        spans, inner = [], []
        for before, count, side in zip(self.before, self.sections, self.heights.shape, strict=True):
            start, last = max(0, before * quads - border), (side - 1) // section_quads * quads
            spans.append(range(start, min(last, (before + count) * quads + border) + 1))
            inner.append(slice(before * quads - start, (before + count) * quads + 1 - start))
        return mip_heights(self.heights, section_quads, quads, spans[0], spans[1]), (inner[0], inner[1])


def _add_indices(
    packer: Packer, grid: Grid, lod: int, bits: int, holes: Flags | None, only: Array | None
) -> None:
    if packer.sizes_only:
        quads = (grid.sections * grid.quads(lod)) ** 2 if holes is None else int(np.count_nonzero(~holes))
        level = Level(6, quads)
    else:
        level = Level.of(buffers.quad_indices(grid, lod, holes).astype(f"uint{bits}")[None])
    packer.add(Kind.INDICES, Format[f"UINT{bits}"], lod, [level], only=only)


@dataclass(frozen=True)
class SharedBuffersJob:
    grid: Grid
    first_lod: int
    index_bits: int

    def run(self, sizes_only: bool) -> JobResult:
        packer = Packer(sizes_only=sizes_only)
        for lod in range(self.first_lod, self.grid.lod_count):
            for kind, make in ((Kind.GRID, buffers.grid_coordinates), (Kind.GRID_LODS, buffers.grid_lods)):
                packer.add(kind, Format.RGBA8, lod, [Level.of(*make(self.grid, lod)[:, None])])
            _add_indices(packer, self.grid, lod, self.index_bits, None, None)
        return JobResult(packer.finish())


@dataclass(frozen=True)
class MeshSettings:
    grid: Grid
    cell_size: tuple[float, float]
    height_scale: float
    first_lod: int
    as_textures: bool
    index_bits: int
    normal_mip: int | None  # the first of the normal map that this job makes, if it makes one


@dataclass(frozen=True)
class GeometryJob:
    """Facts, over the region's sections: `low`, `high`, `errors` (in steps) and `quads` by LOD; `corners`."""

    components: Array
    heights: Ground
    holes: Flags | None
    settings: MeshSettings

    def run(self, sizes_only: bool) -> JobResult:
        settings, grid = self.settings, self.settings.grid
        packer = Packer(self.components, sizes_only=sizes_only)
        texels = maps.default_texels(grid.section_quads)
        stored = range(settings.first_lod, grid.lod_count)
        mapped = (
            range(0)
            if settings.normal_mip is None
            else range(settings.normal_mip, maps.last_section_mip(texels) + 1)
        )
        mips, normals = [], {}
        for lod in range(max(grid.lod_count, mapped.stop)):
            wide, inner = self.heights.mip(grid.section_quads, grid.quads(lod), border=1)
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
        levels = (
            [Level(grid.side(lod), grid.side(lod)) for lod in stored]
            if sizes_only
            else self._vertices(mips, normals)
        )
        packer.add_chain(kind, pixel_format, stored.start, levels)
        if mapped:
            side = grid.sections * texels >> mapped.start
            levels = blank_mips(side, side) if sizes_only else self._normal_map(normals, mapped, texels)
            packer.add_chain(Kind.NORMALS, Format.RG8, mapped.start, levels)
        facts = {**self._measure(mips[: grid.lod_count]), "quads": self._cut_holes(packer)}
        return JobResult(packer.finish(), facts)

    def _vertices(self, mips: list[Heights], normals: dict[int, Bytes]) -> list[Level]:
        grid = self.settings.grid
        stored = range(self.settings.first_lod, grid.lod_count)
        images = {lod: split_components(mips[lod], grid.quads(lod), grid.sections) for lod in stored}
        levels = []
        for lod in stored:
            if self.settings.as_textures:
                others = [split_components(plane, grid.quads(lod), grid.sections) for plane in normals[lod]]
            else:
                others = [morph_heights(images[min(lod + 1, stored[-1])], grid.sections, grid.quads(lod))]
            levels.append(Level.of(images[lod], *others))
        return levels

    def _normal_map(self, normals: dict[int, Bytes], mips: range, texels: int) -> list[Level]:
        grid, chain = self.settings.grid, []
        for mip in mips:
            planes: Array = normals[mip]
            if grid.quads(mip) + 1 != texels >> mip:
                for axis, sections in enumerate(self.heights.sections, 1):
                    planes = maps.vertex_taps(sections, grid.quads(mip), texels >> mip).apply(planes, axis)
                planes = (planes + np.float32(0.5)).astype(np.uint8)
            chain.append([split_components(plane, (texels >> mip) - 1, grid.sections) for plane in planes])
        smallest = maps.mip_chain(np.stack(chain[-1]), grid.sections)[1:]
        return [Level.of(*planes) for planes in (*chain, *map(list, smallest))]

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

    def _cut_holes(self, packer: Packer) -> Array:
        """Give components with holes their own indices. Returns the quads left in each section, by LOD."""
        grid, (down, across) = self.settings.grid, self.heights.sections
        counts = np.empty((grid.lod_count, down, across), np.uint32)
        for lod in range(grid.lod_count):
            quads = grid.quads(lod)
            counts[lod] = quads * quads
            if self.holes is None:
                continue
            holes = coarse_holes(self.holes, grid.section_quads, quads)
            counts[lod] -= holes.reshape(down, quads, across, quads).sum(axis=(1, 3), dtype=np.uint32)
            if lod == 0:
                holed = np.argwhere(holed_components(counts[0], grid)).tolist()
            if lod >= self.settings.first_lod:
                side = grid.sections * quads
                for z, x in holed:
                    own = holes[z * side : (z + 1) * side, x * side : (x + 1) * side]
                    place = np.array([z * (across // grid.sections) + x])
                    _add_indices(packer, grid, lod, self.settings.index_bits, own, place)
        return counts


def holed_components(quads: Array, grid: Grid) -> Flags:
    """From the quads that each section [z, x] has at LOD 0."""
    by_component = quads.reshape(-1, grid.sections, quads.shape[1] // grid.sections, grid.sections)
    return np.asarray((by_component < grid.section_quads**2).any(axis=(1, 3)))


@dataclass(frozen=True)
class CollisionJob:
    """Facts: `gaps`, in steps, to the mesh of each LOD; left out at LOD 0, where they are the LODs'
    errors.
    """

    components: Array
    heights: Ground
    holes: Flags | None
    paint: Paint | None
    materials: tuple[int, ...]  # of each layer
    grid: Grid
    lod: int

    def run(self, sizes_only: bool) -> JobResult:
        grid, packer = self.grid, Packer(self.components, sizes_only=sizes_only)
        quads = grid.quads(self.lod)
        side = grid.sections * quads
        if sizes_only:
            packer.add(Kind.COLLISION, Format.PHYSX_SAMPLE, 0, [Level(side + 1, side + 1)])
            return JobResult(packer.finish())
        materials = (
            None if self.paint is None else np.array(self.materials, np.uint8)[self.paint.dominant_layers()]
        )
        holes = None if self.holes is None else coarse_holes(self.holes, grid.section_quads, quads)
        samples = collision_samples(self.heights.mip(grid.section_quads, quads)[0], side, materials, holes)
        packer.add(Kind.COLLISION, Format.PHYSX_SAMPLE, 0, [Level.of(*samples)])
        return JobResult(packer.finish(), {"gaps": self._gaps()} if self.lod else {})

    def _gaps(self) -> Array:
        grid = self.grid
        stacks = [
            deviation.sections_last(self.heights.mip(grid.section_quads, grid.quads(lod))[0], grid.quads(lod))
            for lod in range(grid.lod_count)
        ]
        ground = deviation.surface(stacks[self.lod], grid.section_quads)
        gaps: Array = deviation.deviations(ground, stacks).max(axis=1)
        return gaps
