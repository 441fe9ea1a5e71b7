"""One platform's settings for one terrain, settled and checked."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from cooker.drawing.passes import BLOCK_TILES
from cooker.findings import CookError, Finding, error
from cooker.limits import MAX_16_BIT_VERTICES, MAX_GROUP_SECTIONS, MAX_LODS, MAX_NAME_BYTES, WEIGHT_CHANNELS
from cooker.package.format import Geometry
from cooker.package.kinds import SURFACE_MAPS, Kind, Material
from cooker.package.levels import Device, FinestLevels, Texels, finest_levels
from cooker.package.repacking import Packing
from cooker.package.rings import Ring, component_ring
from cooker.project.groups import GroupPlanner
from cooker.project.held_sizes import held_size_faults, largest_atlas_cell
from cooker.project.paint_size import paint_size_key, paint_texels
from cooker.project.profiles import DeviceSettings, Profile, limits, part_bytes
from cooker.project.schema import Project
from cooker.project.shading import Shading, SourceSides, is_plain, settle_shading
from cooker.surface import blocks
from cooker.terrain.distances import morph_distances, section_diagonal
from cooker.terrain.layout import Grid, Layout, Pair
from cooker.terrain.maps import default_texels
from cooker.terrain.sizes import desktop_lod_distance

_FORMAT_NAMES = {"plain": blocks.PLAIN, "etc2": "etc2_rgb"}
_FAR_LOD = 2  # by default the far field starts where this LOD ends,
_MOBILE_FAR_CELLS = 350  # or on mobile at the first LOD's end beyond so many cells, if that is nearer
_MOBILE_SCREEN, _DESKTOP_SCREEN = 720, 2160  # pixels high
_MOBILE_UNITS_DEEP = 8  # a view through a ring this deep takes about 80 draw calls
_MOBILE_GROUP_MAP, _DESKTOP_GROUP_MAP = 512, 1024  # texels a side, at most


@dataclass(frozen=True)
class Target:
    profile: Profile
    layers: tuple[int, ...]  # the project's layer numbers, in this platform's order
    texels: Texels
    material: Material
    finest: FinestLevels  # that are stored
    devices: tuple[Device, ...]
    morph_starts: tuple[float, ...]  # metres, for each LOD
    morph_ends: tuple[float, ...]
    far_distance: float  # 0 with no far field
    rings: tuple[Ring, ...]
    collision_lods: tuple[int, ...]  # finest first
    shading: Shading
    bias_key: str  # the setting that decides this platform's bias
    part_bytes: int | None  # None for a package of one file
    budget: dict[str, float]
    advisory: dict[str, float]

    @property
    def name(self) -> str:
        return self.profile.name

    @property
    def geometry(self) -> Geometry:
        return Geometry[self.profile.geometry.upper()]

    @property
    def packing(self) -> Packing:
        return Packing(self.profile.compression, self.profile.predicted_filter)

    def group_level(self, kind: Kind) -> int | None:
        """The finest level of a kind that any group has."""
        return self.rings[1].finest.of(kind) if len(self.rings) > 1 else None

    def stores(self, kind: Kind) -> bool:
        """Whether its material has a use for chunks of that kind."""
        return self.material in kind.traits.materials

    @property
    def texture_side(self) -> int:
        """Of the largest layer texture."""
        return self.shading.largest_side

    @property
    def color_format(self) -> str:
        return _FORMAT_NAMES.get(self.profile.color_format, self.profile.color_format)

    @property
    def max_layers(self) -> int | None:
        """Layers a component; splats have no limit."""
        limit = self.profile.max_layers
        return {Material.WEIGHTS: limit, Material.MONOCHROME: min(WEIGHT_CHANNELS, limit)}.get(self.material)


def settle_target(
    profile: Profile,
    project: Project,
    layout: Layout,
    source_size: Pair,
    cell_size: tuple[float, float],
    texture_sides: list[SourceSides],
    mask_texels: int,
    source: Path,
) -> Target:
    """`mask_texels` is what `texels_for_masks` gives. Raises CookError if it cannot be cooked."""
    grid, names = layout.grid, [layer.name for layer in project.layers]
    picked = project.material.mobile_layers if profile.mobile else None
    layers = tuple(names.index(name) for name in picked or names if name in names)
    material = Material[profile.material.upper()] if layers else Material.NONE
    texels = _texels(profile, project, grid, material, mask_texels)
    follows_project = profile.mobile and profile.lod_bias is None
    bias = project.mobile_lod_bias if follows_project else profile.lod_bias or 0

    def finest(device: DeviceSettings) -> FinestLevels:
        biases = bias + device.lod_bias, profile.texture_lod_bias + device.texture_lod_bias
        return finest_levels(
            *biases, grid.lod_count, texels, normals_follow=not profile.full_resolution_normals
        )

    settings = profile.devices or {"high": DeviceSettings()}
    pinned = project.collision.lod
    collides_at = {
        name: finest(one).first_lod if pinned is None else pinned for name, one in settings.items()
    }
    collision_lods = sorted(set(collides_at.values())) if project.collision.enabled else []
    devices = tuple(
        Device(
            **asdict(finest(one)),
            name=name,
            lod_bias=one.lod_bias,
            screen_height=one.screen_height or (_MOBILE_SCREEN if profile.mobile else _DESKTOP_SCREEN),
            collision_index=collides_at[name] - collision_lods[0] if collision_lods else 0,
            plain_shading=is_plain(profile, one),
        )
        for name, one in settings.items()
    )
    diagonal, factor = (
        section_diagonal(grid.section_quads, cell_size),
        _lod_distance(profile, project, grid, source_size),
    )
    starts, ends = (one.tolist() for one in morph_distances(diagonal, factor, MAX_LODS))
    budget, advisory = limits(profile.budget, "budget", source), limits(profile.advisory, "advisory", source)
    target = Target(
        profile=profile,
        layers=layers,
        texels=texels,
        material=material,
        finest=finest(DeviceSettings()),
        devices=devices,
        morph_starts=tuple(starts[: grid.lod_count]),
        morph_ends=tuple(ends[: grid.lod_count]),
        far_distance=_far_distance(profile, project, grid, ends, diagonal) if texels.color_texels else 0,
        rings=(component_ring(layout, finest(DeviceSettings()), texels),),
        collision_lods=tuple(collision_lods),
        shading=settle_shading(profile, project, layers, texture_sides),
        bias_key="mobile_lod_bias" if follows_project else f"platforms.{profile.name}.lod_bias",
        part_bytes=part_bytes(profile, f"platforms.{profile.name}.part_size", source),
        budget=budget,
        advisory={figure: limit for figure, limit in advisory.items() if figure not in budget},
    )
    faults = [
        *_geometry_faults(target, grid, source),
        *_texture_faults(target, project, grid, source),
        *held_size_faults(target, project, grid, source),
    ]
    if faults:
        raise CookError(*faults)
    return replace(target, rings=_rings(target, cell_size))


def _lod_distance(profile: Profile, project: Project, grid: Grid, source_size: Pair) -> float:
    if profile.lod_distance is not None:
        return profile.lod_distance
    if profile.mobile or project.layout.is_stated:
        return project.layout.lod_distance
    return project.layout.lod_distance * desktop_lod_distance(
        grid, source_size, project.heightmap.fit or "pad"
    )


def _far_distance(
    profile: Profile, project: Project, grid: Grid, ends: list[float], diagonal: float
) -> float:
    """As the f32 that a package stores."""
    cell = diagonal / grid.section_quads / math.sqrt(2)
    nearer = (end for end in ends[:_FAR_LOD] if profile.mobile and end > _MOBILE_FAR_CELLS * cell)
    return float(np.float32(project.material.far_distance or next(nearer, ends[_FAR_LOD])))


def _rings(target: Target, cell_size: tuple[float, float]) -> tuple[Ring, ...]:
    """A group has no weights, so painted ground is grouped only in the far field, or else by its tiles."""
    profile, quads = target.profile, target.rings[0].grid.section_quads
    keeps_paint = bool(target.layers) and not target.far_distance
    if not profile.groups or (keeps_paint and not target.stores(Kind.TILES)):
        return target.rings
    return GroupPlanner(
        components=target.rings[0],
        section_metres=(quads * cell_size[0], quads * cell_size[1]),
        morph_ends=target.morph_ends,
        screen_height=max(device.screen_height for device in target.devices),
        earliest=target.far_distance if target.layers else 0.0,
        most_sections=BLOCK_TILES if keeps_paint else MAX_GROUP_SECTIONS,
        largest_map=min(
            profile.max_texture_size, _MOBILE_GROUP_MAP if profile.mobile else _DESKTOP_GROUP_MAP
        ),
        most_units_deep=_MOBILE_UNITS_DEEP if profile.mobile else math.inf,
    ).rings()


def _texels(profile: Profile, project: Project, grid: Grid, material: Material, mask_texels: int) -> Texels:
    settings, lighting, usual = project.material, project.lighting, default_texels(grid.section_quads)
    paint = paint_texels(profile, settings, grid, material, mask_texels)
    has_color = settings.far_field and (paint or settings.color_map)
    return Texels(
        normal_texels=usual if profile.geometry == "buffers" or settings.normal_map else 0,
        paint_texels=paint,
        light_texels=(lighting.resolution or usual) if lighting else 0,
        color_texels=(settings.color_map_size or usual) if has_color else 0,
    )


def name_faults(what: str, name: str, source: Path) -> Iterator[Finding]:
    if not 0 < len(name.encode(errors="replace")) <= MAX_NAME_BYTES or "\0" in name:
        fix = f"Use 1 to {MAX_NAME_BYTES} bytes of UTF-8, with no NUL."
        yield error(
            "bad-value", f'The {what} "{name[:80]}" has a name that a package cannot hold.', fix, source
        )


def _geometry_faults(target: Target, grid: Grid, source: Path) -> Iterator[Finding]:
    profile, lod = target.profile, target.finest.first_lod
    as_texture = profile.geometry == "textures"
    widest = min(profile.max_component_side or 1 << 16, profile.max_texture_size if as_texture else 1 << 16)
    most = MAX_16_BIT_VERTICES if profile.index_bits == 16 else 1 << 32
    fits = [
        one for one in range(grid.lod_count) if grid.vertex_count(one) <= most and grid.side(one) <= widest
    ]
    fix = "Use smaller components; `cooker sizes` lists layouts."
    if fits:
        fix = (
            f"Set {target.bias_key} = {fits[0]}, "
            f"which leaves {grid.vertex_count(fits[0]):,} vertices. Or use smaller components."
        )
    component = f"On {profile.name}, a component of {grid.describe()}"
    if grid.vertex_count(lod) > most:
        message = (
            f"{component} has {grid.vertex_count(lod):,} vertices over its LODs, "
            f"and 16-bit indices reach {most:,}."
        )
        yield error("index-overflow", message, fix, source)
    elif grid.side(lod) > widest:
        message = f"{component} is {grid.side(lod)} vertices a side, and the profile allows {widest}."
        yield error("component-too-large", message, fix, source)
    if as_texture and profile.power_of_two and grid.side(lod).bit_count() > 1:
        message = (
            f"{component} needs a {grid.side(lod)}² height texture, "
            "and the profile allows only powers of two."
        )
        yield error("texture-size", message, 'Use sections of 2ⁿ − 1 quads, or geometry = "buffers".', source)
    for device in target.devices:
        yield from name_faults("device", device.name, source)


def _texture_faults(target: Target, project: Project, grid: Grid, source: Path) -> Iterator[Finding]:
    profile, paint_key = target.profile, f"platforms.{target.name}.texture_lod_bias"
    size_key, bias_fix = paint_size_key(project.material, target.material), f"Raise {paint_key}"
    is_stated = getattr(project.material, size_key) is not None
    paint_fix = f"Lower material.{size_key}, raise {paint_key}" if is_stated else bias_fix
    fixes = {Kind.NORMALS: f"Raise {target.bias_key}", Kind.WEIGHTS: paint_fix}
    sides: dict[str, tuple[int, str]] = {}
    for kind in filter(target.stores, SURFACE_MAPS):
        side = grid.sections * target.texels.of(kind) >> target.finest.of(kind)
        sides[f"{kind.traits.label} map"] = side, fixes.get(kind, bias_fix)
    if target.stores(Kind.ALPHA_ATLAS):
        sides["alpha map"] = target.texels.paint_texels >> target.finest.paint_mip, paint_fix
    for what, (side, fix) in sides.items():
        if side > profile.max_texture_size:
            message = (
                f"On {profile.name}, the {what} would be {side}², "
                f"and the largest texture is {profile.max_texture_size}²."
            )
            yield error("texture-size", message, f"{fix}, or use smaller components.", source)
    if target.stores(Kind.COLOR_ATLAS) and profile.atlas_cell_size > profile.max_texture_size:
        message = (
            f"On {profile.name}, the colour atlas would be {profile.atlas_cell_size}², "
            f"and the largest texture is {profile.max_texture_size}²."
        )
        fix = f"Lower atlas_cell_size to {largest_atlas_cell(target)} or less."
        yield error("texture-size", message, fix, source)
