"""A package's tables while its products fill them."""

from collections.abc import Iterable
from dataclasses import asdict

import numpy as np

from cooker.limits import NO_LAYER
from cooker.package.chunks import Chunks, Packer
from cooker.package.format import NO_COLLISION
from cooker.package.kinds import TABLES, Kind
from cooker.package.manifest import PaintFacts
from cooker.project.plan import Plan
from cooker.project.target import Target
from cooker.terrain.arrays import Array
from cooker.terrain.layout import Space


def new_rows(kind: Kind, shape: int | tuple[int, ...], **fields: object) -> Array:
    rows = np.zeros(shape, kind.row_type)
    for name, values in fields.items():
        rows[name] = values
    return rows


def stored_names(names: Iterable[str]) -> list[bytes]:
    return [name.encode(errors="replace") for name in names]


class Tables:
    """It starts with what the plan alone decides. Products add tables, and set their fields in these."""

    def __init__(self, plan: Plan, target: Target, space: Space) -> None:
        self.paint_facts = PaintFacts()
        self.rows: dict[tuple[Kind, int], Array] = {}  # by kind and LOD
        self.put(Kind.TERRAIN, _terrain_row(plan, target, space))
        self.put(Kind.LODS, _lod_rows(plan, target))
        self.put(Kind.DEVICES, _device_rows(target))
        self.put(Kind.RINGS, _ring_rows(target))
        self.put(Kind.COMPONENTS, new_rows(Kind.COMPONENTS, plan.layout.components[::-1], slots=NO_LAYER))

    def __getitem__(self, kind: Kind) -> Array:
        return self.rows[kind, 0]

    def put(self, kind: Kind, rows: Array, lod: int = 0) -> None:
        self.rows[kind, lod] = rows

    def append(self, kind: Kind, rows: Array) -> None:
        self.put(kind, np.concatenate([self.rows.get((kind, 0), rows[:0]), rows]))

    def pack(self) -> Chunks:
        packer = Packer()
        for kind, lod in sorted(self.rows, key=lambda key: (TABLES.index(key[0]), key[1])):
            packer.add_table(kind, self.rows[kind, lod], lod)
        return packer.finish()


def _terrain_row(plan: Plan, target: Target, space: Space) -> Array:
    return new_rows(
        Kind.TERRAIN,
        1,
        **asdict(space),
        **asdict(plan.layout.grid),
        **asdict(target.finest),
        **asdict(target.texels),
        far_distance=target.far_distance,
        components=plan.layout.components,
        source_size=plan.fitting.source_size,
        ground_size=plan.fitting.ground_size,
        geometry=target.geometry,
        material=target.material,
        index_bytes=target.profile.index_bits // 8,
        collision_lod=NO_COLLISION,
    )


def _lod_rows(plan: Plan, target: Target) -> Array:
    grid, lods = plan.layout.grid, range(plan.layout.grid.lod_count)
    return new_rows(
        Kind.LODS,
        len(lods),
        section_quads=[grid.quads(lod) for lod in lods],
        first_vertex=[grid.first_vertex(lod) for lod in lods],
        vertex_count=[grid.side(lod) ** 2 for lod in lods],
        index_count=[6 * (grid.sections * grid.quads(lod)) ** 2 for lod in lods],
        morph_start=target.morph_starts,
        morph_end=target.morph_ends,
    )


def _ring_rows(target: Target) -> Array:
    rows = [
        (
            ring.start,
            ring.span,
            ring.texels.normal_texels,
            *(ring.finest.of(kind) for kind in (Kind.VERTICES, Kind.NORMALS, Kind.LIGHT, Kind.FAR_COLOR)),
        )
        for ring in target.rings[1:]
    ]
    return np.array(rows, Kind.RINGS.row_type)


def _device_rows(target: Target) -> Array:
    rows = (asdict(device) | {"name": stored_names([device.name])} for device in target.devices)
    return np.concatenate([new_rows(Kind.DEVICES, 1, **fields) for fields in rows])
