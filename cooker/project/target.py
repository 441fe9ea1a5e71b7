"""One platform's settings for one terrain, settled and checked."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cooker.findings import CookError, Finding, error
from cooker.project.profiles import DeviceSettings, Profile, limits
from cooker.project.schema import Project
from cooker.surface import blocks
from cooker.surface.monochrome import CHANNELS
from cooker.terrain.layout import Grid, Pair
from cooker.terrain.maps import default_texels, last_section_mip
from cooker.terrain.sizes import MAX_16_BIT_VERTICES

NAME_BYTES = 63
_FORMAT_NAMES = {"plain": blocks.PLAIN, "etc2": "etc2_rgb"}


@dataclass(frozen=True)
class Texels:
    """Texels a section side at mip 0 of each surface map; 0 where there is none."""

    normal: int
    paint: int
    light: int
    color: int


@dataclass(frozen=True)
class Levels:
    """The finest level of each kind that is stored, or that a device loads."""

    first_lod: int
    normal_mip: int
    paint_mip: int
    light_mip: int
    color_mip: int


@dataclass(frozen=True)
class Target:
    profile: Profile
    layers: tuple[int, ...]  # the project's layer numbers, in this platform's order
    texels: Texels
    levels: Levels
    devices: dict[str, tuple[int, Levels]]  # each one's own bias, and what it loads
    texture_side: int
    bias_key: str  # the setting that decides this platform's bias
    budget: dict[str, float]
    advisory: dict[str, float]

    @property
    def name(self) -> str:
        return self.profile.name

    @property
    def material(self) -> str | None:
        return self.profile.material if self.layers else None

    @property
    def color_format(self) -> str:
        return _FORMAT_NAMES.get(self.profile.color_format, self.profile.color_format)

    @property
    def max_layers(self) -> int | None:
        """Layers a component; splats have no limit."""
        if self.material == "monochrome":
            return min(CHANNELS, self.profile.max_layers)
        return self.profile.max_layers if self.material == "weights" else None


def settle_target(
    profile: Profile, project: Project, grid: Grid, texture_sides: list[Pair], source: Path
) -> Target:
    """`texture_sides` is the longest side of each layer's texture and normal map.

    Raises CookError if it cannot be cooked.
    """
    material, lighting = project.material, project.lighting
    names = [layer.name for layer in project.layers]
    picked = material.mobile_layers if profile.mobile else None
    layers = tuple(names.index(name) for name in picked or names if name in names)
    usual = default_texels(grid.section_quads)
    has_color = material.far_field and bool(layers or material.color_map)
    texels = Texels(
        normal=usual if profile.geometry == "buffers" or material.normal_map else 0,
        paint=((profile.material == "splats" and material.alpha_size) or usual) if layers else 0,
        light=(lighting.resolution or usual) if lighting else 0,
        color=(material.color_map_size or usual) if has_color else 0,
    )
    follows_project = profile.mobile and profile.lod_bias is None
    bias = project.mobile_lod_bias if follows_project else profile.lod_bias or 0

    def levels(device: DeviceSettings) -> Levels:
        lod = min(bias + device.lod_bias, grid.lod_count - 1)
        paint = profile.texture_lod_bias + device.texture_lod_bias
        wanted = (0 if profile.full_resolution_normals else lod, paint, paint, paint)
        sizes = (texels.normal, texels.paint, texels.light, texels.color)
        return Levels(
            lod, *(min(mip, max(0, last_section_mip(size))) for mip, size in zip(wanted, sizes, strict=True))
        )

    stored = 1 + (profile.detail_normals and profile.material == "weights")
    longest = max((max(texture_sides[layer][:stored]) for layer in layers), default=4)
    budget = limits(profile.budget, "budget", source)
    target = Target(
        profile,
        layers,
        texels,
        levels(DeviceSettings()),
        {
            name: (one.lod_bias, levels(one))
            for name, one in (profile.devices or {"high": DeviceSettings()}).items()
        },
        min(profile.texture_size, profile.max_texture_size, max(4, 1 << (longest - 1).bit_length())),
        "mobile_lod_bias" if follows_project else f"platforms.{profile.name}.lod_bias",
        budget,
        {
            key: value
            for key, value in limits(profile.advisory, "advisory", source).items()
            if key not in budget
        },
    )
    if faults := [*_geometry_faults(target, grid, source), *_texture_faults(target, grid, source)]:
        raise CookError(*faults)
    return target


def name_faults(what: str, name: str, source: Path) -> Iterator[Finding]:
    if not 0 < len(name.encode(errors="replace")) <= NAME_BYTES or "\0" in name:
        fix = f"Use 1 to {NAME_BYTES} bytes of UTF-8, with no NUL."
        yield error(
            "bad-value", f'The {what} "{name[:80]}" has a name that a package cannot hold.', fix, source
        )


def _geometry_faults(target: Target, grid: Grid, source: Path) -> Iterator[Finding]:
    profile, lod = target.profile, target.levels.first_lod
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
    for name in target.devices:
        yield from name_faults("device", name, source)


def _texture_faults(target: Target, grid: Grid, source: Path) -> Iterator[Finding]:
    texels, levels, profile = target.texels, target.levels, target.profile
    paint_key = f"platforms.{profile.name}.texture_lod_bias"
    splats = target.material == "splats"
    sides = {
        "normal map": (grid.sections * texels.normal >> levels.normal_mip, target.bias_key),
        "weight texture": (0 if splats else grid.sections * texels.paint >> levels.paint_mip, paint_key),
        "light map": (grid.sections * texels.light >> levels.light_mip, paint_key),
        "colour map": (grid.sections * texels.color >> levels.color_mip, paint_key),
        "smallest alpha atlas": (splats * 4 * texels.paint >> levels.paint_mip, paint_key),
        "colour atlas": (splats * profile.atlas_cell_size, None),
    }
    for what, (side, key) in sides.items():
        if side > profile.max_texture_size:
            message = (
                f"On {profile.name}, the {what} would be {side}², "
                f"and the largest texture is {profile.max_texture_size}²."
            )
            fix = f"Raise {key}, or use smaller components." if key else "Lower atlas_cell_size."
            yield error("texture-size", message, fix, source)
