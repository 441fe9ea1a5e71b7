"""One component of an open package, as arrays."""

from dataclasses import dataclass

import numpy as np

from cooker.limits import NO_LAYER
from cooker.package.contents import Contents, damaged
from cooker.package.format import PHYSX_SAMPLE, WHOLE_TERRAIN, Geometry
from cooker.package.image import Image
from cooker.package.kinds import Kind
from cooker.terrain.arrays import Array, Bytes, Heights
from cooker.terrain.layout import Region
from cooker.terrain.mips import morph_heights


@dataclass(frozen=True)
class Mesh:
    """One LOD of one component."""

    positions: Array  # float64 [N, 3], world metres
    morph_targets: Array  # likewise
    triangles: Array  # [T, 3] in stored order, counted from this LOD's first vertex


@dataclass(frozen=True)
class Component:
    package: Contents
    x: int
    z: int

    @property
    def number(self) -> int:
        return self.z * self.package.component_counts[0] + self.x

    @property
    def record(self) -> np.void:
        """Its row of the components table."""
        row: np.void = self.package.table(Kind.COMPONENTS)[self.number]
        return row

    @property
    def section_cells(self) -> tuple[slice, slice]:
        """Its place in the whole terrain's tables of sections and tiles."""
        return Region(self.x, self.z, 1, 1).cells(self.package.grid.sections)

    def height_texture(self, lod: int) -> Bytes:
        """uint8 [n, n, 4], on vertex-texture platforms."""
        return self.package.image(Kind.HEIGHT_TEXTURE, self.number, lod=lod).elements()

    def vertices(self, lod: int) -> Heights:
        """Height and morph target's height, uint16 [n, n, 2], on any platform."""
        self.package.require_lod(lod)
        if self.package.geometry == Geometry.BUFFERS:
            return self.package.image(Kind.VERTICES, self.number, lod=lod).elements().view("<u2")
        grid = self.package.grid
        coarser = self.heights(min(lod + 1, grid.lod_count - 1))
        return np.stack([self.heights(lod), morph_heights(coarser, grid.sections, grid.quads(lod))], axis=-1)

    def heights(self, lod: int) -> Heights:
        """uint16 [n, n], with each section's own copy of its borders."""
        if self.package.geometry == Geometry.BUFFERS:
            return self.vertices(lod)[..., 0]
        return self.height_texture(lod).view(">u2")[..., 0].astype(np.uint16)

    def indices(self, lod: int) -> Array:
        """[T, 3] as stored: they count from the start of the component's buffer."""
        self.package.require_lod(lod)
        owner = self.number if self.record["has_holes"] else WHOLE_TERRAIN
        data = self.package.cached_image(Kind.INDICES, owner, 0, lod).data
        return np.frombuffer(data, f"<u{self.package.terrain['index_bytes']}").reshape(-1, 3)

    def mesh(self, lod: int) -> Mesh:
        """One LOD's vertices, in the order of its image, and its triangles in their stored order.

        Vertices in the padding are clamped to the ground's edge, and quads wholly in it are left out.
        """
        package = self.package
        grid, space = package.grid, package.space
        values = self.vertices(lod).reshape(-1, 2)
        coordinates = package.cached_image(Kind.GRID, WHOLE_TERRAIN, 0, lod).elements().reshape(-1, 4)
        within, section = coordinates[:, :2], coordinates[:, 2:] + np.array([self.x, self.z]) * grid.sections
        coarser, edge = min(lod + 1, grid.lod_count - 1), np.array(package.ground_size) - 1

        def world(along: Array, heights: Array) -> Array:
            cells = np.minimum((section + along) * grid.section_quads, edge)
            ground = space.origin + cells * np.array(space.cell_size)
            return np.column_stack([ground[:, 0], space.metres(heights), ground[:, 1]])

        stored = self.indices(lod)
        triangles = stored.astype(np.int64) - grid.first_vertex(lod)
        if triangles.size and not 0 <= triangles.min() <= triangles.max() < len(values):
            what = f"component {self.x},{self.z} has indices outside LOD {lod}"
            raise damaged(package.path, what, package.locator.component(self.x, self.z))
        own, target = within / grid.quads(lod), (within >> (coarser - lod)) / grid.quads(coarser)
        on_ground = ((section + np.minimum(own, target)) * grid.section_quads < edge).all(axis=1)
        quads = triangles.reshape(-1, 2, 3)
        kept = quads[on_ground[quads[:, 0, 1]]].reshape(-1, 3)  # by each quad's least corner
        return Mesh(world(own, values[:, 0]), world(target, values[:, 1]), kept.astype(stored.dtype))

    def _mip(self, kind: Kind, lod: int) -> int:
        """The stored mip that serves a LOD: none finer than the first, none past 2 texels a section."""
        mips = self.package.seamless_mips(kind)
        return max(mips.start, min(lod, mips.stop - 1))

    def surface_map(self, kind: Kind, lod: int, index: int = 0) -> Image:
        return self.package.image(kind, self.number, index, self._mip(kind, lod))

    def normals(self, lod: int) -> Bytes:
        """The normals that light the component, uint8 [n, n, 2]: x and z as 128 + round(127 n)."""
        if self.package.terrain["normal_texels"]:
            return self.surface_map(Kind.NORMALS, lod).elements()
        return self.height_texture(lod)[..., 2:]

    def light(self, lod: int) -> Bytes:
        """Sun visibility and ambient light, uint8 [n, n, 2]."""
        return self.surface_map(Kind.LIGHT, lod).elements()

    def map(self, name: str, lod: int = 0) -> Bytes:
        """One of the game's own maps: uint8 [n, n], with each section's own copy of its borders."""
        index, mip, _ = self.package.map_mip(name, lod)
        return self.package.cached_image(Kind.MAP, self.number, index, mip).elements()[..., 0]

    def layers(self) -> list[int]:
        """The numbers of the layers that show anywhere in it."""
        mask = int(self.record["layer_mask"])
        return [layer for layer in range(mask.bit_length()) if mask >> layer & 1]

    def weights(self, lod: int) -> dict[str, Bytes]:
        """uint8 [n, n] for each layer that is present, in the package's order. They sum to 255."""
        package, present = self.package, self.layers()
        mip = self._mip(Kind.WEIGHTS, lod)
        texels = int(package.terrain["paint_texels"]) >> mip
        shape = (texels * package.grid.sections,) * 2
        if package.has_tiles:
            planes = self._composite_splats(mip, texels)
        elif self.record["weight_textures"]:
            textures = range(self.record["weight_textures"])
            channels = np.dstack(
                [self.surface_map(Kind.WEIGHTS, lod, index).elements() for index in textures]
            )
            slots = self.record["slots"][: channels.shape[2]].tolist()
            planes = {layer: channels[..., slot] for slot, layer in enumerate(slots) if layer != NO_LAYER}
        else:
            planes = {layer: np.full(shape, 255, np.uint8) for layer in present}
        return {package.layer_names[layer]: planes.get(layer, np.zeros(shape, np.uint8)) for layer in present}

    def splats(self, section_x: int, section_z: int, lod: int = 0) -> tuple[int, list[tuple[int, Bytes]]]:
        """A tile's base layer, and its splats in drawing order as (layer, alpha map)."""
        package = self.package
        mip = self._mip(Kind.WEIGHTS, lod)
        texels = int(package.terrain["paint_texels"]) >> mip
        tile = package.grid_table(Kind.TILES)[self.section_cells][section_z, section_x]
        first, count, base = tile[["first_splat", "splat_count", "base_layer"]].tolist()
        maps = []
        for _, layer, page, cell in package.table(Kind.SPLATS)[first : first + count].tolist():
            atlas = package.cached_image(Kind.ALPHA_ATLAS, WHOLE_TERRAIN, page, mip).elements()[..., 0]
            row, column = divmod(cell, max(1, atlas.shape[1] // texels))
            alpha = atlas[row * texels : (row + 1) * texels, column * texels : (column + 1) * texels]
            if alpha.shape != (texels, texels):
                what = f"a splat of component {self.x},{self.z} lies outside its atlas"
                raise damaged(package.path, what, package.locator.component(self.x, self.z))
            maps.append((layer, alpha))
        return base, maps

    def _composite_splats(self, mip: int, texels: int) -> dict[int, Bytes]:
        sections = self.package.grid.sections
        planes: dict[int, Bytes] = {}
        for section_z, section_x in np.ndindex(sections, sections):
            base, splats = self.splats(section_x, section_z, mip)
            showing = np.full((texels, texels), 255.0)
            for layer, alpha in [*reversed(splats), (base, np.full((texels, texels), 255, np.uint8))]:
                below = showing * (1 - alpha / 255)
                plane = planes.setdefault(layer, np.zeros((sections * texels,) * 2, np.uint8))
                cells = Region(section_x, section_z, 1, 1).cells(texels)
                plane[cells] += (np.rint(showing) - np.rint(below)).astype(np.uint8)
                showing = below
        return planes

    def collision(self, device: str | None = None) -> Array:
        """A device's PhysX samples [x, z], or the first's, with fields height, material0 and material1."""
        return self.heightfield(self.package.require_collision(device))

    def heightfield(self, lod: int) -> Array:
        """The same for one of the package's `collision_lods`."""
        index = lod - (self.package.collision_lod or 0)
        return self.package.image(Kind.COLLISION, self.number, index).elements().view(PHYSX_SAMPLE)[..., 0]

    def shade_heights(self) -> Array:
        """float32 [z, x]: the height in metres below which a point is in shadow."""
        return self.package.image(Kind.SHADE, self.number).elements().view("<f4")[..., 0]
