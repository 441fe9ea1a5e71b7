"""What a package's table of records and its small tables say, with no other chunk read."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cooker.findings import CookError, failure
from cooker.package.format import (
    FINEST_LEVEL_FIELDS,
    NONE,
    TABLES,
    WHOLE_TERRAIN,
    Format,
    Geometry,
    Kind,
    Material,
)
from cooker.package.manifest import Manifest
from cooker.terrain.arrays import Array, Flags
from cooker.terrain.layout import Grid, Layout, Pair, Space


@dataclass(frozen=True)
class Device:
    """A class of hardware, and the finest level that it loads of each kind."""

    name: str
    lod_bias: int
    first_lod: int
    normal_mip: int
    paint_mip: int
    light_mip: int
    color_mip: int


def sort_keys(records: Array) -> Array:
    """The table's order, as one number a record: kind, component, index, first LOD."""
    kind, component, index, lod = (
        records[field].astype(np.uint64) for field in ("kind", "component", "index", "first_lod")
    )
    keys: Array = kind << 56 | component << 24 | index << 8 | lod
    return keys


def damaged(path: str, what: str) -> CookError:
    return failure(
        "package-damaged", f"{path} is damaged: {what}.", "Cook it again, or fetch a new copy.", path
    )


class Contents:
    """`records` is the sorted table, and `read` gives the decoded bytes of one of its records."""

    def __init__(
        self, path: str, manifest: Manifest, records: Array, read: Callable[[np.void], bytes]
    ) -> None:
        self.path = path
        self.manifest = manifest
        self.records = records
        self.read = read
        self.keys = sort_keys(records)
        self._tables: dict[tuple[Kind, int], Array] = {}

    def find(
        self, kind: Kind, component: int = WHOLE_TERRAIN, index: int = 0, lod: int = 0
    ) -> np.void | None:
        """The record of the chunk that holds a level, if there is one."""
        key = kind << 56 | int(component) << 24 | int(index) << 8 | int(lod)
        place = int(self.keys.searchsorted(np.uint64(key), side="right")) - 1
        if place < 0 or int(self.keys[place]) >> 8 != key >> 8:
            return None
        record: np.void = self.records[place]
        return record if lod < int(record["first_lod"]) + int(record["lod_count"]) else None

    def records_of(self, kind: Kind) -> Array:
        first, last = self.keys.searchsorted(np.array([kind << 56, (kind + 1) << 56], np.uint64))
        return self.records[first:last]

    def grid_table(self, kind: Kind, lod: int = 0) -> Array:
        """A table's rows as [height, width]; empty if the package has none."""
        if (kind, lod) not in self._tables:
            record = self.find(kind, lod=lod)
            if record is None:
                return np.zeros((0, 0), TABLES[kind])
            rows = np.frombuffer(self.read(record), TABLES[kind])
            self._tables[kind, lod] = rows.reshape(int(record["height"]), int(record["width"]))
        return self._tables[kind, lod]

    def table(self, kind: Kind) -> Array:
        """A table's rows as a flat list."""
        return self.grid_table(kind).ravel()

    @cached_property
    def terrain(self) -> np.void:
        record: np.void = self.table(Kind.TERRAIN)[0]
        return record

    @cached_property
    def grid(self) -> Grid:
        return Grid(*(int(self.terrain[field]) for field in ("section_quads", "sections", "lod_count")))

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.grid, tuple(self.terrain["components"].tolist()))

    @cached_property
    def space(self) -> Space:
        terrain = self.terrain
        scale, offset = float(terrain["height_scale"]), float(terrain["height_offset"])
        return Space(tuple(terrain["cell_size"].tolist()), scale, offset, tuple(terrain["origin"].tolist()))

    @property
    def lods(self) -> range:
        """The LODs that are stored."""
        return range(int(self.terrain["first_lod"]), self.grid.lod_count)

    @property
    def component_counts(self) -> Pair:
        return self.layout.components

    @property
    def geometry(self) -> Geometry:
        return Geometry(int(self.terrain["geometry"]))

    @property
    def material(self) -> Material:
        return Material(int(self.terrain["material"]))

    @property
    def collision_lod(self) -> int | None:
        lod = int(self.terrain["collision_lod"])
        return None if lod == NONE else lod

    @cached_property
    def layer_names(self) -> list[str]:
        return self._names(Kind.LAYERS)

    @cached_property
    def physical_materials(self) -> list[str]:
        return self._names(Kind.PHYSICAL_MATERIALS)

    @cached_property
    def devices(self) -> dict[str, Device]:
        rows = zip(self._names(Kind.DEVICES), self.table(Kind.DEVICES).tolist(), strict=True)
        return {name: Device(name, *row[1:-1]) for name, row in rows}

    def _names(self, kind: Kind) -> list[str]:
        return [name.decode(errors="replace") for name in self.table(kind)["name"].tolist()]

    def device(self, name: str | None = None) -> Device:
        """The device of that name, or else the first."""
        if name is not None and name not in self.devices:
            fix = f"Choose one of: {', '.join(self.devices)}."
            raise failure("unknown-device", f'{self.path} has no device "{name}".', fix, self.path)
        return self.devices[name or next(iter(self.devices))]

    def loaded_by(self, device: Device) -> Flags:
        """Which records' chunks a device keeps in memory."""
        finest = np.zeros(256, np.int32)
        for kind, field in FINEST_LEVEL_FIELDS.items():
            finest[kind] = getattr(device, field)
        ends = self.records["first_lod"].astype(np.int32) + self.records["lod_count"]
        loaded: Flags = ends > finest[self.records["kind"]]
        return loaded

    def level_size(self, record: np.void, lod: int) -> Pair:
        """The (width, height) of one of a chunk's levels."""
        if int(record["kind"]) in (Kind.HEIGHT_TEXTURE, Kind.VERTICES):
            return self.grid.side(lod), self.grid.side(lod)
        width, height, steps = int(record["width"]), int(record["height"]), lod - int(record["first_lod"])
        return (max(1, width >> steps), max(1, height >> steps)) if steps else (width, height)

    def lacks(self, what: str, fix: str) -> CookError:
        return failure("package-lacks", f"{self.path} holds no {what}.", fix, self.path)

    def require_lod(self, lod: int) -> None:
        if lod not in self.lods:
            raise self.lacks(f"LOD {lod}", f"Choose a LOD from {self.lods[0]} to {self.lods[-1]}.")


def kind_name(number: int) -> str:
    return Kind(number).name.lower() if number in set(Kind) else f"kind_{number}"


def format_name(number: int) -> str:
    return Format(number).name.lower()
