"""What the drawing rules need of a package, apart from its heights."""

from dataclasses import dataclass

import numpy as np

from cooker.drawing.passes import near_batches
from cooker.package.contents import Contents
from cooker.package.kinds import Kind
from cooker.package.levels import Device
from cooker.package.rings import Ring
from cooker.terrain.arrays import Array, Flags
from cooker.terrain.distances import section_edges


@dataclass(frozen=True)
class Scene:
    """As one device sees it. Arrays over sections are [z, x], and pairs are (x, z)."""

    edges: tuple[Array, Array]  # of the sections, in the world
    ground_end: tuple[float, float]  # in the world; the padding starts here
    ground_sections: tuple[int, int]  # how many do not lie wholly in the padding
    rings: tuple[Ring, ...]
    first_lod: int
    quads: Array  # a section side, of every LOD
    morph_starts: Array
    morph_ends: Array
    far_distance: float  # 0 with no far field
    triangles: Array  # [LOD − first_lod, z, x]
    batches: Array  # from `near_batches`

    @classmethod
    def of(cls, contents: Contents, device: Device) -> "Scene":
        space, lods = contents.space, contents.table(Kind.LODS)
        x, z = np.add(space.origin, np.subtract(contents.ground_size, 1) * space.cell_size).tolist()
        counts = [
            contents.grid_table(Kind.SECTIONS, lod)["index_count"]
            for lod in range(device.first_lod, len(lods))
        ]
        return cls(
            section_edges(contents.layout, space),
            (x, z),
            contents.layout.sections_under(contents.ground_size),
            contents.rings,
            device.first_lod,
            lods["section_quads"].astype(np.int64),
            lods["morph_start"].astype(np.float64),
            lods["morph_end"].astype(np.float64),
            float(contents.terrain["far_distance"]),
            np.stack(counts).astype(np.int64) // 3,
            near_batches(contents),
        )

    @property
    def solid(self) -> Flags:
        """Which sections have anything to draw. Holes only shrink with distance."""
        return np.asarray(self.triangles[-1] > 0)

    def unit_edges(self, ring: Ring) -> tuple[Array, Array]:
        """Those at the rim end with the terrain's last section."""
        x, z = (np.append(along[: -1 : ring.grid.sections], along[-1]) for along in self.edges)
        return x, z

    def by_section(self, ring: Ring, of_units: Array) -> Array:
        """An array over a ring's units [z, x], as one over the sections."""
        rows, columns = (np.arange(side) // ring.grid.sections for side in self.triangles.shape[1:])
        return np.asarray(of_units[np.ix_(rows, columns)])

    def unit_numbers(self, ring: Ring) -> Array:
        """Of each section."""
        return self.by_section(ring, np.array(ring.units).reshape(ring.counts[::-1]))
