"""The keys of a project file. None means that the project does not say."""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct

from cooker.project.rules import RuleSettings
from cooker.sources.settings import Count, HeightmapSettings, Length, Metres, Overlap

Bias = Annotated[int, Meta(ge=0, le=255)]
LodDistance = Annotated[float, Meta(ge=1, le=1000)]
Share = Annotated[float, Meta(ge=0, le=1)]
Factor = Annotated[float, Meta(ge=0, le=16)]
Multiplier = tuple[Factor, Factor, Factor]  # of red, green and blue, in linear light
Point = tuple[Metres, Metres, Metres]
Texels = Literal[2, 4, 8, 16, 32, 64, 128, 256, 512]


class LayoutSettings(Struct, frozen=True):
    section_quads: Literal[7, 8, 15, 16, 31, 32, 63, 64, 127, 128, 255] | None = None
    sections: Literal[1, 2, 4, 8, 16, 32] | None = None
    lod_count: Count | None = None
    lod_distance: LodDistance = 1.0
    components: tuple[Count, Count] | None = None

    @property
    def is_stated(self) -> bool:
        return bool(self.section_quads or self.sections or self.components)


class MaterialSettings(Struct, frozen=True):
    mask_blend: Literal["weight", "alpha"] | None = None
    overflow: Literal["error", "reduce"] = "error"
    max_section_layers: Count | None = None
    mobile_layers: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    paint_size: Texels | None = None
    alpha_size: Texels | None = None
    base_map: str | None = None
    far_field: bool = True
    far_distance: Length | None = None
    color_map: str | None = None
    color_map_size: Texels | None = None
    color_map_tint: Share | None = None
    normal_map: str | None = None
    normal_map_axes: Literal["opengl", "directx", "y-up"] | None = None


class ChannelSettings(Struct, frozen=True):
    """Where a layer's height, roughness or occlusion lies."""

    file: str
    channel: str | None = None
    invert: bool = False  # as for a map of smoothness


class CoverSettings(Struct, frozen=True):
    """The keys that say where a layer or a map lies."""

    noun: ClassVar[str]
    name: str
    mask: str | None = None
    channel: str | None = None
    mask_color: str | None = None
    mask_max: Annotated[int, Meta(ge=1, le=65535)] | None = None
    flip_x: bool = False
    flip_z: bool = False
    shared_borders: bool | None = None
    tile_overlap: Overlap | None = None
    flip_tile_rows: bool | None = None
    rule: RuleSettings | None = None

    @property
    def title(self) -> str:
        return f'{self.noun} "{self.name}"'

    @property
    def mask_role(self) -> str:
        return f"The mask of {self.title}"


class GameMapSettings(CoverSettings, frozen=True):
    noun: ClassVar[str] = "map"
    size: Texels | None = None
    distance: Length = 150.0


class WashSettings(Struct, frozen=True):
    name: str
    multiply: Multiplier
    rule: RuleSettings


class LayerSettings(CoverSettings, frozen=True):
    noun: ClassVar[str] = "layer"
    texture: str | None = None
    uv_scale: Annotated[float, Meta(ge=1e-9, le=1e4)] = 0.25
    physical_material: str | None = None
    normal: str | None = None
    normal_axes: Literal["opengl", "directx"] | None = None
    height: str | ChannelSettings | None = None
    roughness: str | ChannelSettings | None = None
    occlusion: str | ChannelSettings | None = None
    projection: Literal["top", "triplanar"] = "top"
    detile: bool = False
    tint: tuple[Share, Share, Share] | None = None
    multiply: Multiplier | None = None
    washes: tuple[WashSettings, ...] = ()
    texture_size: Literal[4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192] | None = None

    def material_maps(self) -> dict[str, ChannelSettings]:
        """Those of its height, roughness and occlusion that it has, by key."""
        stated = {"height": self.height, "roughness": self.roughness, "occlusion": self.occlusion}
        return {
            key: ChannelSettings(one) if isinstance(one, str) else one
            for key, one in stated.items()
            if one is not None
        }


class CollisionSettings(Struct, frozen=True):
    enabled: bool = True
    lod: Bias | None = None


class LightingSettings(Struct, frozen=True):
    sun_azimuth: Annotated[float, Meta(ge=-360, le=360)] = 135.0
    sun_elevation: Annotated[float, Meta(ge=0.01, le=90)] = 30.0
    resolution: Texels | None = None
    occlusion_cells: Annotated[int, Meta(ge=1, le=1024)] = 64
    probe_resolution: Annotated[int, Meta(ge=1, le=255)] | None = None


class Project(Struct, frozen=True):
    name: Annotated[str, Meta(min_length=1)] | None = None
    extends: str | None = None
    preset: Literal["enfusion"] | None = None
    targets: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    allow: tuple[str, ...] = ()
    mobile_lod_bias: Bias = 0
    origin: Point = (0.0, 0.0, 0.0)
    world_bounds: tuple[Point, Point] | None = None
    heightmap: HeightmapSettings = HeightmapSettings()
    layout: LayoutSettings = LayoutSettings()
    material: MaterialSettings = MaterialSettings()
    layers: tuple[LayerSettings, ...] = ()
    maps: tuple[GameMapSettings, ...] = ()
    collision: CollisionSettings = CollisionSettings()
    lighting: LightingSettings | None = None
    platforms: dict[str, dict[str, Any]] = {}

    @property
    def layers_and_maps(self) -> tuple[CoverSettings, ...]:
        return *self.layers, *self.maps

    @property
    def has_washes(self) -> bool:
        return any(layer.washes for layer in self.layers)

    @property
    def color_tint(self) -> float:
        """How far the far colour tints the near ground. It is how washes get there."""
        if self.material.color_map_tint is not None:
            return self.material.color_map_tint
        return 1.0 if self.has_washes else 0.0


# Not among the keys below, since a file with no scale of its own must be told that it was given this one.
PRESET_HEIGHT_SCALES = {"enfusion": 0.03125}
# What a preset sets, beneath everything that the project says.
PRESETS: dict[str, dict[str, Any]] = {
    "enfusion": {
        "layout": {"section_quads": 32, "sections": 4, "lod_count": 5},
        "material": {"max_section_layers": 5},
    }
}
