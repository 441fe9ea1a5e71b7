"""What a change costs the eye: as a number to compare by, and in words."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from cooker.package.format import BLOCKS, Feature
from cooker.package.kinds import Kind
from cooker.package.levels import Device
from cooker.pipeline.job import format_of
from cooker.pipeline.tuning.model import Variant
from cooker.terrain.layout import Grid
from cooker.terrain.maps import default_texels

_UNSEEN = 0.05  # of a halving, such as lies between 63 and 64 quads
_MOST_CELLS_A_TEXEL = 8
_GROWTH = 3  # each halving costs this many times the one before

# How fine something is, where only ratios count; and that in words. None if there is no such thing.
_Reading = tuple[float, str] | None


@dataclass(frozen=True)
class _Aspect:
    sentence: str  # with a place for the reading
    weight: float  # of its first halving
    read: Callable[[Variant, Device], _Reading]


def _metres_text(metres: float) -> str:
    return f"{metres:,.0f} m" if metres >= 10 else f"{metres:.2g} m"


def _mesh(variant: Variant, device: Device) -> _Reading:
    return 0.5**device.first_lod, f"LOD {device.first_lod}"


def _collision(variant: Variant, device: Device) -> _Reading:
    if not variant.target.collision_lods:
        return None
    lod = variant.target.collision_lods[0] + device.collision_index
    apart = abs(lod - device.first_lod)
    return 0.5**apart, f"at LOD {lod} under LOD {device.first_lod}" if apart else "what is drawn"


def _map(kind: Kind, variant: Variant, device: Device) -> _Reading:
    plan, texels = variant.plan, variant.target.texels.of(kind) >> device.of(kind)
    section_metres = plan.layout.grid.section_quads * max(plan.cell_size)
    return (texels / section_metres, _metres_text(section_metres / texels)) if texels else None


def _within_terrain(variant: Variant, metres: float) -> float:
    """A distance gains nothing past the terrain's diagonal."""
    (across, down), cell_size = variant.plan.fitting.ground_size, variant.plan.cell_size
    return min(metres, math.hypot(across * cell_size[0], down * cell_size[1]))


def _lod_distance(variant: Variant, device: Device) -> _Reading:
    metres = variant.target.morph_ends[0]
    return _within_terrain(variant, metres), _metres_text(metres)


def _far_distance(variant: Variant, device: Device) -> _Reading:
    metres = variant.target.far_distance
    reading = _within_terrain(variant, metres or math.inf), _metres_text(metres) if metres else "no distance"
    return reading if variant.target.layers else None


def _textures(variant: Variant, device: Device) -> _Reading:
    target = variant.target
    side = target.profile.atlas_cell_size if target.stores(Kind.TILES) else target.texture_side
    return (side, f"{side}²") if target.layers else None


def _color_format(variant: Variant, device: Device) -> _Reading:
    target = variant.target
    block = BLOCKS[format_of(target.color_format)]
    has_color = target.layers or target.texels.color_texels
    return (block.size_bytes / block.side**2, target.profile.color_format) if has_color else None


def _shading(variant: Variant, device: Device) -> _Reading:
    shading = variant.target.shading
    has_normals = any(Feature.NORMAL in look.features or look.normal_side for look in shading.looks)
    has_others = shading.color_tint or any(look.features & ~Feature.NORMAL for look in shading.looks)
    if device.plain_shading or not (has_normals or has_others):
        return 1, "colours alone"
    return (4, "full shading") if has_normals else (2, "full shading without normal maps")


def _groups(variant: Variant, device: Device) -> _Reading:
    """No eye sees it, but a frame takes longer whether or not a budget says so."""
    return (2, "in groups") if variant.target.profile.groups else (1, "a component a call")


# The ground under the player's feet weighs more than all else can add up to.
_ASPECTS = (
    _Aspect("the nearest ground is drawn at {}", 4000, _mesh),
    _Aspect("collision is {}", 2000, _collision),
    _Aspect("distant ground is drawn {}", 30, _groups),
    _Aspect("layers have {}", 4, _shading),
    _Aspect("paint has a texel each {}", 4, partial(_map, Kind.WEIGHTS)),
    _Aspect("layer textures are {}", 3, _textures),
    _Aspect("normals have a texel each {}", 3, partial(_map, Kind.NORMALS)),
    _Aspect("the mesh first coarsens at {}", 2, _lod_distance),
    _Aspect("layers give way to the far colour at {}", 2, _far_distance),
    _Aspect("baked light has a texel each {}", 1.5, partial(_map, Kind.LIGHT)),
    _Aspect("the far colour has a texel each {}", 1, partial(_map, Kind.FAR_COLOR)),
    _Aspect("colours are stored as {}", 1, _color_format),
)


@dataclass(frozen=True)
class _Difference:
    aspect: _Aspect
    device: Device
    halvings: float  # negative if it is finer now
    before: str
    after: str


def _differences(before: Variant, after: Variant) -> Iterator[_Difference]:
    for aspect in _ASPECTS:
        for old_device, device in zip(before.target.devices, after.target.devices, strict=True):
            old, new = aspect.read(before, old_device), aspect.read(after, device)
            if old and new and abs(halvings := math.log2(old[0] / new[0])) > _UNSEEN:
                yield _Difference(aspect, device, halvings, old[1], new[1])


def least_texels(grid: Grid) -> int:
    """A section side, below which no map of paint, light or colour is taken."""
    return max(2, default_texels(grid.section_quads) // _MOST_CELLS_A_TEXEL)


def loss(before: Variant, after: Variant) -> float:
    """The mean over its devices. What has become finer makes up for nothing.

    It is infinite if settings that each shrink a map have together taken it below `least_texels`.
    """
    least = least_texels(after.plan.layout.grid)
    for kind in (Kind.WEIGHTS, Kind.LIGHT, Kind.FAR_COLOR):
        old, new = (one.target.texels.of(kind) >> one.target.finest.of(kind) for one in (before, after))
        if 0 < new < least and (new < old or not old):
            return math.inf
    worse = (one for one in _differences(before, after) if one.halvings > 0)
    total = sum(one.aspect.weight * (_GROWTH**one.halvings - 1) / (_GROWTH - 1) for one in worse)
    return float(total) / len(after.target.devices)


def effects(before: Variant, after: Variant) -> list[str]:
    """A phrase for each thing that looks different, as the first device that it touches sees it."""
    phrases: dict[_Aspect, str] = {}
    for one in _differences(before, after):
        device = "" if one.device == after.target.devices[0] else f' on device "{one.device.name}"'
        phrases.setdefault(one.aspect, f"{one.aspect.sentence.format(one.after)}{device} (was {one.before})")
    return list(phrases.values())
