"""What a package holds: its records, its tables, and its chunks as images."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from cooker.findings import CookError, Place, error, failure
from cooker.package.format import BLOCKS, NO_COLLISION, WHOLE_TERRAIN, Feature, Format, Geometry
from cooker.package.image import Image
from cooker.package.kinds import KINDS, Kind, Material, kind_name
from cooker.package.levels import Device, FinestLevels, Texels
from cooker.package.manifest import Manifest
from cooker.package.places import Locator
from cooker.package.rings import Ring, component_ring
from cooker.terrain.arrays import Array, Flags
from cooker.terrain.layout import Grid, Layout, Pair, Space
from cooker.terrain.maps import last_section_mip


def _fields_of(shape: type[Any], row: np.void) -> dict[str, Any]:
    """The values in a table's row for the fields of a dataclass."""
    return {field.name: row[field.name].item() for field in fields(shape)}


def sort_keys(records: Array) -> Array:
    """The table's order, as one number a record: kind, component, index, first LOD."""
    kind, component, index, lod = (
        records[field].astype(np.uint64) for field in ("kind", "component", "index", "first_lod")
    )
    keys: Array = kind << 56 | component << 24 | index << 8 | lod
    return keys


def damaged(path: str, what: str, place: Place | None = None) -> CookError:
    message, fix = f"{path} is damaged: {what}.", "Cook it again, or fetch a new copy."
    if place is None:
        return failure("package-damaged", message, fix, path)
    return CookError(error("package-damaged", f"{message} That is around {place}.", fix, path).at(place))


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

    @cached_property
    def cached_image(self) -> Callable[[Kind, int, int, int], Image]:
        """`image`, for chunks that many components share."""
        return lru_cache(maxsize=32)(self.image)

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

    def span(self, kind: Kind, component: int | None = None, index: int | None = None) -> slice:
        """Where the records of a kind lie in `records`: all, or one component's, or those of one index."""
        start = kind << 56 | (component or 0) << 24 | (index or 0) << 8
        length = 1 << 56 if component is None else 1 << 24 if index is None else 1 << 8
        return slice(*self.keys.searchsorted(np.array([start, start + length], np.uint64)).tolist())

    def records_of(self, kind: Kind, component: int | None = None, index: int | None = None) -> Array:
        return self.records[self.span(kind, component, index)]

    def grid_table(self, kind: Kind, lod: int = 0) -> Array:
        """A table's rows as [height, width]; empty if the package has none."""
        if (kind, lod) not in self._tables:
            record, row = self.find(kind, lod=lod), kind.traits.row
            if record is None or row is None:
                return np.zeros((0, 0), kind.row_type)
            height, width = int(record["height"]), int(record["width"])
            self._tables[kind, lod] = row.parse(self.read(record), height * width).reshape(height, width)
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
        return Grid(**_fields_of(Grid, self.terrain))

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.grid, tuple(self.terrain["components"].tolist()))

    @cached_property
    def space(self) -> Space:
        terrain = self.terrain
        scale, offset = float(terrain["height_scale"]), float(terrain["height_offset"])
        return Space(tuple(terrain["cell_size"].tolist()), scale, offset, tuple(terrain["origin"].tolist()))

    @cached_property
    def locator(self) -> Locator:
        space, source_size = self.space, tuple(self.terrain["source_size"].tolist())
        return Locator(
            self.layout, space.cell_size, space.origin, self.ground_size, source_size, self.manifest.heightmap
        )

    @cached_property
    def texels(self) -> Texels:
        return Texels(**_fields_of(Texels, self.terrain))

    @cached_property
    def finest(self) -> FinestLevels:
        """The finest levels that are stored."""
        return FinestLevels(**_fields_of(FinestLevels, self.terrain))

    @cached_property
    def rings(self) -> tuple[Ring, ...]:
        rings = [component_ring(self.layout, self.finest, self.texels)]
        for row in self.table(Kind.RINGS):
            levels = {
                field: int(row[field]) for field in ("first_lod", "normal_mip", "light_mip", "color_mip")
            }
            texels = replace(self.texels, normal_texels=int(row["normal_texels"]))
            start, span = float(row["start"]), int(row["span"])
            rings.append(rings[-1].followed_by(start, span, replace(self.finest, **levels), texels))
        return tuple(rings)

    def ring_numbers(self, records: Array) -> Array:
        """The ring that each record serves; 0 for what serves them all."""
        own = (
            np.searchsorted([ring.first_unit for ring in self.rings], records["component"], side="right") - 1
        )
        by_ring = np.isin(records["kind"], [kind for kind in Kind if kind.traits.index == "ring"])
        return np.where(records["component"] != WHOLE_TERRAIN, own, np.where(by_ring, records["index"], 0))

    def ring_of(self, unit: int) -> Ring:
        return next(ring for ring in reversed(self.rings) if unit >= ring.first_unit)

    @property
    def ground_size(self) -> Pair:
        """Vertices of the heightmap's own ground. The rest of the layout is padding."""
        across, down = self.terrain["ground_size"].tolist()
        return (across, down) if across else self.layout.size

    def ground_extent(self, steps: int = 1) -> Array:
        """The ground's sides (x, z), in steps of which a section has so many. They may end in a fraction."""
        return np.asarray(np.subtract(self.ground_size, 1) * steps / self.grid.section_quads)

    def ground_steps(self, steps: int = 1) -> Pair:
        """How many whole such steps cover the ground."""
        across, down = np.ceil(self.ground_extent(steps)).astype(int).tolist()
        return across, down

    @property
    def ground_components(self) -> Pair:
        """How many components hold any ground."""
        across, down = (-(-count // self.grid.sections) for count in self.ground_steps())
        return across, down

    def seamless_mips(self, kind: Kind, ring: int = 0) -> range:
        """A surface map's stored mips down to 2 texels a section: those whose borders meet."""
        finest, texels = (
            (self.rings[ring].finest, self.rings[ring].texels) if ring else (self.finest, self.texels)
        )
        return range(finest.of(kind), last_section_mip(texels.of(kind)) + 1)

    @property
    def lods(self) -> range:
        """The LODs that are stored."""
        return range(self.finest.first_lod, self.grid.lod_count)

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
    def has_tiles(self) -> bool:
        """Whether its paint is a base layer and splats for each section, rather than weights."""
        return self.material in Kind.TILES.traits.materials

    @property
    def collision_lod(self) -> int | None:
        lod = int(self.terrain["collision_lod"])
        return None if lod == NO_COLLISION else lod

    @property
    def collision_lods(self) -> list[int]:
        """Those at which it has heightfields, finest first."""
        indices = sorted({0, *(device.collision_index for device in self.devices.values())})
        return [] if self.collision_lod is None else [self.collision_lod + index for index in indices]

    def collision_gap(self, device: Device) -> float | None:
        """The most, in metres, by which what a device draws and what it collides with differ."""
        if self.collision_lod is None:
            return None
        if self.collision_lod + device.collision_index == device.first_lod:
            return 0.0
        return float(self.table(Kind.LODS)["collision_gap"][device.first_lod])

    @cached_property
    def layer_names(self) -> list[str]:
        return self._names(Kind.LAYERS)

    @cached_property
    def map_names(self) -> list[str]:
        return self._names(Kind.MAPS)

    def map_mip(self, name: str, lod: int) -> tuple[int, int, int]:
        """A map's index, the mip that serves a LOD, and that mip's texels a section: 2 or more."""
        if name not in self.map_names:
            listed = ", ".join(self.map_names)
            fix = (
                f"Choose one of: {listed}." if listed else "Add it to the project's [[maps]] and cook again."
            )
            raise self.lacks(f'map "{name}"', fix)
        index = self.map_names.index(name)
        texels = int(self.table(Kind.MAPS)["texels"][index])
        mip = max(0, min(lod, last_section_mip(texels)))
        return index, mip, texels >> mip

    @cached_property
    def physical_materials(self) -> list[str]:
        return self._names(Kind.PHYSICAL_MATERIALS)

    @cached_property
    def devices(self) -> dict[str, Device]:
        rows = zip(self._names(Kind.DEVICES), self.table(Kind.DEVICES), strict=True)
        return {name: replace(Device(**_fields_of(Device, row)), name=name) for name, row in rows}

    def _names(self, kind: Kind) -> list[str]:
        return [name.decode(errors="replace") for name in self.table(kind)["name"].tolist()]

    def device(self, name: str | None = None) -> Device:
        """The device of that name, or else the first."""
        if name is not None and name not in self.devices:
            fix = f"Choose one of: {', '.join(self.devices)}."
            raise failure("unknown-device", f'{self.path} has no device "{name}".', fix, self.path)
        return self.devices[name or next(iter(self.devices))]

    def within_levels(self, levels: FinestLevels) -> Flags:
        """Which records hold one of those levels or a coarser one. A later cooker's kinds are left out."""
        finest = np.full(256, np.iinfo(np.int32).max)
        finest[list(Kind)] = [levels.of(kind) for kind in Kind]
        ends = self.records["first_lod"].astype(np.int32) + self.records["lod_count"]
        return np.asarray(ends > finest[self.records["kind"]])

    def used_by(self, device: Device) -> Flags:
        """Which records' chunks a device may need, wherever its camera goes."""
        others = (self.records["kind"] == Kind.COLLISION) & (self.records["index"] != device.collision_index)
        return np.asarray(self.within_levels(device) & ~others & ~self._of_other_shading(device))

    def layers_with(self, features: Feature) -> Array:
        """The numbers of the layers that have any of these."""
        return np.flatnonzero(self.table(Kind.LAYERS)["features"] & features.value)

    def shades_fully(self, device: Device) -> bool:
        """Whether it draws with TERRAIN_FULL_SHADING."""
        has_any = self.terrain["color_tint"] or self.table(Kind.LAYERS)["features"].any()
        return bool(has_any) and not device.plain_shading

    def _of_other_shading(self, device: Device) -> Flags:
        kinds = self.records["kind"]
        if device.plain_shading:
            return np.isin(kinds, (Kind.LAYER_NORMAL, Kind.LAYER_COLOR_HEIGHT, Kind.LAYER_SURFACE))
        replaced = np.isin(self.records["index"], self.layers_with(Feature.HEIGHT))
        return np.asarray((kinds == Kind.LAYER_COLOR) & replaced)

    def loaded_by(self, device: Device) -> Flags:
        """Which of those an engine loads if it holds the whole terrain, and so draws components alone."""
        return np.asarray(self.used_by(device) & (self.ring_numbers(self.records) == 0))

    def level_size(self, record: np.void, lod: int) -> Pair:
        """The (width, height) of one of a chunk's levels."""
        if KINDS[int(record["kind"])].traits.levels == "lods":
            side = self.ring_of(int(record["component"])).grid.side(lod)
            return side, side
        width, height, steps = int(record["width"]), int(record["height"]), lod - int(record["first_lod"])
        return (max(1, width >> steps), max(1, height >> steps)) if steps else (width, height)

    def images(self, record: np.void) -> dict[int, Image]:
        """The levels in one chunk that is not a table, by their numbers."""
        data, pixel_format = self.read(record), Format(int(record["format"]))
        lods = range(int(record["first_lod"]), int(record["first_lod"]) + int(record["lod_count"]))
        coarsest_first = KINDS[int(record["kind"])].traits.use == "vertex buffer"
        images, start = {}, 0
        for lod in reversed(lods) if coarsest_first else lods:
            width, height = self.level_size(record, lod)
            stop = start + BLOCKS[pixel_format].image_bytes(width, height)
            images[lod] = Image(pixel_format, bool(record["srgb"]), width, height, data[start:stop])
            start = stop
        return {lod: images[lod] for lod in lods}

    def image(self, kind: Kind, component: int = WHOLE_TERRAIN, index: int = 0, lod: int = 0) -> Image:
        record = self.find(kind, component, index, lod)
        if record is None:
            raise self.lacks(f"{kind_name(kind)} at level {lod}", "`cooker report` shows what it holds.")
        return self.images(record)[lod]

    def chain(self, kind: Kind, component: int = WHOLE_TERRAIN, index: int = 0) -> dict[int, Image]:
        """Every stored level of one texture or buffer, finest first."""
        records = self.records_of(kind, component, index)
        return {lod: image for record in records for lod, image in self.images(record).items()}

    def lacks(self, what: str, fix: str) -> CookError:
        return failure("package-lacks", f"{self.path} holds no {what}.", fix, self.path)

    def require_collision(self, device: str | None = None) -> int:
        """The LOD of a device's collision, or of the first's."""
        if self.collision_lod is None:
            raise self.lacks("collision", "Remove `enabled = false` from [collision] and cook again.")
        return self.collision_lod + self.device(device).collision_index

    def require_lod(self, lod: int) -> None:
        if lod not in self.lods:
            raise self.lacks(f"LOD {lod}", f"Choose a LOD from {self.lods[0]} to {self.lods[-1]}.")
