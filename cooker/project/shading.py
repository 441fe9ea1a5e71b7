"""What a platform keeps of each layer's material, and at which sizes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cooker.findings import Finding, note
from cooker.limits import WEIGHT_CHANNELS
from cooker.package.format import Feature
from cooker.project.profiles import DeviceSettings, Profile
from cooker.project.schema import LayerSettings, Project

SourceSides = dict[str, int]  # the longest side of each of a layer's images, by its key

_LEAST_SIDE = 4  # one block
_SURFACE_KEYS = {Feature.NORMAL: "normal", Feature.ROUGHNESS: "roughness", Feature.OCCLUSION: "occlusion"}


@dataclass(frozen=True)
class Look:
    """One layer. A side is that of the texture of that kind, or 0 if the layer has none."""

    features: Feature
    color_side: int
    normal_side: int
    color_height_side: int
    surface_side: int


@dataclass(frozen=True)
class Shading:
    looks: tuple[Look, ...]  # in the platform's order of layers
    color_tint: float
    layer_arrays: bool  # whether full shading reads array textures

    @property
    def largest_side(self) -> int:
        sides = (
            (one.color_side, one.normal_side, one.color_height_side, one.surface_side) for one in self.looks
        )
        return max(map(max, sides), default=_LEAST_SIDE)


def is_plain(profile: Profile, device: DeviceSettings) -> bool:
    return (device.shading or profile.shading) == "plain"


def _all_are_plain(profile: Profile) -> bool:
    return all(is_plain(profile, one) for one in profile.devices.values() or [DeviceSettings()])


def _shades_fully(profile: Profile) -> bool:
    """Whether any of its devices does."""
    return profile.material == "weights" and not _all_are_plain(profile)


def _asked(layer: LayerSettings) -> Feature:
    asks = {
        Feature.HEIGHT: layer.height,
        Feature.NORMAL: layer.normal,
        Feature.ROUGHNESS: layer.roughness,
        Feature.OCCLUSION: layer.occlusion,
        Feature.TRIPLANAR: layer.projection == "triplanar",
        Feature.DETILE: layer.detile,
    }
    return Feature(sum(feature for feature, stated in asks.items() if stated))


def _kept(profile: Profile, layer: LayerSettings) -> Feature:
    if not _shades_fully(profile):
        return Feature(0)
    return _asked(layer) if profile.detail_normals else _asked(layer) & ~Feature.NORMAL


def settle_shading(
    profile: Profile, project: Project, layers: tuple[int, ...], sources: list[SourceSides]
) -> Shading:
    """`layers` are the project's layer numbers, by which `sources` go too."""
    features = [_kept(profile, project.layers[number]) for number in layers]
    tint = project.color_tint if layers and _shades_fully(profile) else 0.0
    as_textures = profile.geometry == "textures"
    has_heights = any(Feature.HEIGHT in one for one in features)
    # Blending by height takes the heights of all passes' layers, for which there are too few samplers.
    arrays = as_textures or (has_heights and min(len(layers), profile.max_layers) > WEIGHT_CHANNELS)
    # Where the shader needs nothing else, `layer_normal` is sharper than `layer_surface` and no larger.
    normals_alone = as_textures and not tint and all(one in Feature.NORMAL for one in features)

    def look(number: int, kept: Feature) -> Look:
        def side(*keys: str) -> int:
            longest = max(_LEAST_SIDE, *(sources[number].get(key, 1) for key in keys))
            most = project.layers[number].texture_size or profile.texture_size
            return min(most, profile.texture_size, profile.max_texture_size, 1 << (longest - 1).bit_length())

        if normals_alone:
            return Look(Feature(0), side("texture"), side("normal") if kept else 0, 0, 0)
        if arrays and has_heights:
            kept |= Feature.HEIGHT
        surface_keys = [key for feature, key in _SURFACE_KEYS.items() if feature in kept]
        color_height_side = side("texture", "height") if Feature.HEIGHT in kept else 0
        return Look(kept, side("texture"), 0, color_height_side, side(*surface_keys) if surface_keys else 0)

    looks = [look(number, kept) for number, kept in zip(layers, features, strict=True)]
    if as_textures:
        looks = _with_one_side(_with_one_side(looks, "color_side"), "normal_side")
    if arrays:
        looks = _with_one_side(_with_one_side(looks, "color_height_side"), "surface_side")
    return Shading(tuple(looks), tint, arrays and (bool(tint) or any(one.features for one in looks)))


def _with_one_side(looks: list[Look], field: str) -> list[Look]:
    """All textures of one kind as large as the largest, as the slices of an array are."""
    largest: Any = max((getattr(look, field) for look in looks), default=0)
    return [replace(look, **{field: largest}) if getattr(look, field) else look for look in looks]


def left_out(profile: Profile, project: Project, layers: tuple[int, ...], source: Path) -> Iterator[Finding]:
    """A note of what the project asks for and the platform does not store."""
    owners: dict[str, list[str]] = {}
    for layer in (project.layers[number] for number in layers):
        for feature in (_asked(layer) & ~_kept(profile, layer)).words():
            owners.setdefault(feature, []).append(layer.name)
    parts = [f"{feature} ({', '.join(names)})" for feature, names in owners.items()]
    if project.color_tint and layers and not _shades_fully(profile):
        parts.append("washes on the near ground" if project.has_washes else "color_map_tint")
    if not parts:
        return
    needs = {
        'material = "weights"': profile.material != "weights",
        'shading = "full"': _all_are_plain(profile),
        "detail_normals = true": "normal" in owners and not profile.detail_normals,
    }
    settings = " and ".join(setting for setting, is_lacking in needs.items() if is_lacking)
    fix = f"If it has OpenGL ES 3 or better, set {settings} under [platforms.{profile.name}]."
    message = f"On {profile.name}, the package leaves out: {'; '.join(parts)}."
    yield replace(note("shading-left-out", message, fix, source), platform=profile.name)
