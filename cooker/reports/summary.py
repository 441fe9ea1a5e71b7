"""A package's sizes, memory and costs, as data."""

from dataclasses import dataclass

import numpy as np

from cooker.drawing.costs import device_costs, gpu_objects, working_set_bytes
from cooker.drawing.texture_reads import TextureReads, texture_reads
from cooker.findings import Place
from cooker.package.contents import Contents
from cooker.package.kinds import Kind
from cooker.package.levels import Device
from cooker.package.manifest import Lens
from cooker.package.memory import bytes_by_kind, resident_by_kind
from cooker.package.parts import Rectangle
from cooker.package.reader import Package
from cooker.reports.budgets import BudgetRow, budget_rows
from cooker.terrain.layout import Pair

_UNIQUE_TILE_BYTES = 256 * 256 * 3  # what splatting saves: a 24-bit picture of every tile


@dataclass(frozen=True)
class LodReport:
    lod: int
    section_quads: int
    triangles: int
    max_error_metres: float
    morph_start_metres: float
    morph_end_metres: float
    typical_error_metres: float  # half of the sections have no greater error anywhere
    worst_place: Place | None  # the middle of the section with the greatest; None if there is no error


@dataclass(frozen=True)
class KindReport:
    stored_bytes: int
    memory_bytes: int


@dataclass(frozen=True)
class RingReport:
    start_metres: float
    components_a_side: int
    groups: int
    finest_lod: int


@dataclass(frozen=True)
class PartReport:
    path: str
    file_bytes: int
    rectangle_metres: Rectangle
    present: bool


@dataclass(frozen=True)
class WorstView:
    """No camera that looks level through the report's `lens` costs more."""

    triangles: int
    draw_calls: int


@dataclass(frozen=True)
class DeviceReport:
    """Bytes are payloads: a driver adds its own for each of the GPU objects."""

    lod_bias: int  # its own, on top of the cook's
    finest_lod: int
    working_set_bytes: int
    gpu_objects: int  # of the working set
    worst_view: WorstView
    shading: str  # "full" or "plain"
    texture_reads: TextureReads  # a pixel
    resident_bytes: int
    peak_bytes: int
    max_error_metres: float
    collision_lod: int | None
    collision_gap_metres: float | None
    resident_by_kind: dict[str, int]


@dataclass(frozen=True)
class SplatReport:
    tiles: int
    splats: int
    alpha_maps: int
    unique_tiles_bytes: int
    plain_color_bytes: int
    plain_alpha_bytes: int
    color_atlas_pages: int
    color_atlas_bytes: int
    alpha_atlas_pages: int
    alpha_atlas_bytes: int
    binds_without_atlases: int
    binds_with_atlases: int


@dataclass(frozen=True)
class MaterialReport:
    mode: str
    layers: list[str]
    layer_shares: dict[str, float]
    most_layers_in_a_component: int
    paint_changed: float
    layers_kept: dict[str, float]  # the share of each one's own paint; empty if none was dropped
    monochrome_error: float | None  # RMS in 8-bit sRGB steps, weighted by the layers' shares
    monochrome_errors: dict[str, float]
    splats: SplatReport | None


@dataclass(frozen=True)
class Report:
    path: str
    name: str
    platform: str
    package_bytes: int  # of the root and all parts
    root_bytes: int
    parts: list[PartReport]
    size: Pair
    ground_size: Pair  # without the padding
    source_size: Pair
    layout: dict[str, int]
    components: Pair
    component_count: int
    section_count: int
    cell_size: tuple[float, float]
    world_size: tuple[float, float]
    origin: tuple[float, float]
    height_scale: float
    height_offset: float
    height_span_metres: tuple[float, float]
    lod_bias: int
    lods: list[LodReport]
    rings: list[RingReport]
    kinds: dict[str, KindReport]  # "directory" is the headers, the manifest and the table
    devices: dict[str, DeviceReport]
    material: MaterialReport | None
    collision_lod: int | None
    physical_materials: list[str]
    components_with_holes: int
    far_distance_metres: float | None
    budget: dict[str, float]
    advisory: dict[str, float]
    lens: Lens
    limits: list[BudgetRow]  # each figure that has a budget or an advisory limit


def summarize(package: Package) -> Report:
    layout, space, lods = package.layout, package.space, package.table(Kind.LODS)
    stored, memory = (bytes_by_kind(package.records, field) for field in ("stored_bytes", "decoded_bytes"))
    kinds = {name: KindReport(stored[name], memory.get(name, 0)) for name in stored}
    kinds["directory"] = KindReport(package.package_bytes - sum(stored.values()), 0)
    finest = package.grid_table(Kind.SECTIONS, package.lods.start)
    across, down = package.ground_size
    span = space.metres(np.array([finest["low"].min(), finest["high"].max()]))

    def device_report(device: Device) -> DeviceReport:
        resident, costs = resident_by_kind(package, device), device_costs(package, device)
        return DeviceReport(
            lod_bias=device.lod_bias,
            finest_lod=device.first_lod,
            working_set_bytes=working_set_bytes(package, costs),
            gpu_objects=gpu_objects(costs),
            worst_view=WorstView(costs.triangles, costs.draw_calls),
            shading="plain" if device.plain_shading else "full",
            texture_reads=texture_reads(package, device),
            resident_bytes=sum(resident.values()),
            peak_bytes=int(
                package.records["decoded_bytes"][package.within_levels(package.finest)].sum(dtype=np.int64)
            ),
            max_error_metres=float(lods["max_error"][device.first_lod]),
            collision_lod=None if package.collision_lod is None else package.require_collision(device.name),
            collision_gap_metres=package.collision_gap(device),
            resident_by_kind=resident,
        )

    return Report(
        path=package.path,
        name=package.manifest.name,
        platform=package.manifest.platform,
        package_bytes=package.package_bytes,
        root_bytes=package.file_bytes,
        parts=[
            PartReport(str(one.path), one.file_bytes, one.rectangle, one.present) for one in package.parts
        ],
        size=layout.size,
        ground_size=package.ground_size,
        source_size=tuple(package.terrain["source_size"].tolist()),
        layout={"section_quads": layout.grid.section_quads, "sections": layout.grid.sections},
        components=layout.components,
        component_count=layout.component_count,
        section_count=finest.size,
        cell_size=space.cell_size,
        world_size=((across - 1) * space.cell_size[0], (down - 1) * space.cell_size[1]),
        origin=space.origin,
        height_scale=space.height_scale,
        height_offset=space.height_offset,
        height_span_metres=tuple(span.tolist()),
        lod_bias=package.lods.start,
        lods=[_lod_report(package, lod) for lod in package.lods],
        rings=[
            RingReport(one.start, one.span, len(one.units), one.finest.first_lod) for one in package.rings[1:]
        ],
        kinds=kinds,
        devices={name: device_report(device) for name, device in package.devices.items()},
        material=_material_report(package, memory),
        collision_lod=package.collision_lod,
        physical_materials=package.physical_materials,
        components_with_holes=int(np.count_nonzero(package.table(Kind.COMPONENTS)["has_holes"])),
        far_distance_metres=float(package.terrain["far_distance"]) or None,
        budget=package.manifest.budget,
        advisory=package.manifest.advisory,
        lens=package.manifest.lens,
        limits=list(budget_rows(package, package.package_bytes)),
    )


def _lod_report(contents: Contents, lod: int) -> LodReport:
    sections, row = contents.grid_table(Kind.SECTIONS, lod), contents.table(Kind.LODS)[lod]
    across, down = contents.ground_steps()
    errors = sections["error"][:down, :across].ravel()
    (z, x), middle = divmod(int(errors.argmax()), across), len(errors) // 2
    return LodReport(
        lod=lod,
        section_quads=contents.grid.quads(lod),
        triangles=int(sections["index_count"].sum(dtype=np.int64)) // 3,
        max_error_metres=float(row["max_error"]),
        morph_start_metres=float(row["morph_start"]),
        morph_end_metres=float(row["morph_end"]),
        typical_error_metres=float(np.partition(errors, middle)[middle]),
        worst_place=contents.locator.section(x, z) if errors.any() else None,
    )


def _material_report(contents: Contents, memory: dict[str, int]) -> MaterialReport | None:
    if not contents.layer_names:
        return None
    paint = contents.manifest.paint
    errors = paint.monochrome_errors
    squares = sum(paint.layer_shares.get(name, 0) * one * one for name, one in errors.items())
    return MaterialReport(
        contents.material.name.lower(),
        contents.layer_names,
        paint.layer_shares,
        int(np.bitwise_count(contents.table(Kind.COMPONENTS)["layer_mask"]).max()),
        paint.paint_changed,
        paint.layers_kept or {},
        abs(squares) ** 0.5 if errors else None,
        errors,
        _splat_report(contents, memory) if contents.has_tiles else None,
    )


def _splat_report(contents: Contents, memory: dict[str, int]) -> SplatReport:
    tiles, splats, atlases, layers = map(contents.table, (Kind.TILES, Kind.SPLATS, Kind.ATLASES, Kind.LAYERS))
    (across, down), with_ground = (
        contents.ground_steps(),
        np.zeros(contents.layout.section_counts[::-1], bool),
    )
    with_ground[:down, :across] = True
    tiles, splats = tiles[with_ground.ravel()], splats[with_ground.ravel().repeat(tiles["splat_count"])]
    counts = tiles["splat_count"].astype(np.int64)
    color, alpha = (atlases[atlases["kind"] == kind] for kind in (Kind.COLOR_ATLAS, Kind.ALPHA_ATLAS))
    alpha_side = int(contents.terrain["paint_texels"]) >> int(contents.terrain["paint_mip"])
    # The whole map drawn tile by tile, binding a texture only when it differs from the one that is bound.
    drawn = np.insert(splats["layer"], np.cumsum(counts) - counts, tiles["base_layer"])
    cells = splats["page"].astype(np.int64) << 32 | splats["cell"]
    binds = [
        int(np.count_nonzero(np.diff(sequence.astype(np.int64), prepend=-1)))
        for sequence in (drawn, cells, layers["page"][drawn], splats["page"])
    ]
    return SplatReport(
        tiles=len(tiles),
        splats=len(splats),
        alpha_maps=int(alpha["cells_used"].sum()),
        unique_tiles_bytes=len(tiles) * _UNIQUE_TILE_BYTES,
        plain_color_bytes=len(layers) * int(color["cell_texels"][0]) ** 2 * 3,
        plain_alpha_bytes=len(tiles) * alpha_side**2,
        color_atlas_pages=len(color),
        color_atlas_bytes=memory.get("color_atlas", 0),
        alpha_atlas_pages=len(alpha),
        alpha_atlas_bytes=memory.get("alpha_atlas", 0),
        binds_without_atlases=binds[0] + binds[1],
        binds_with_atlases=binds[2] + binds[3],
    )
