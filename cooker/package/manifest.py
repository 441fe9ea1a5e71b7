"""The package's JSON manifest: what people and tools want to know, and no game needs."""

from msgspec import UNSET, Struct, UnsetType, json


class PaintFacts(Struct, frozen=True):
    layer_shares: dict[str, float] = {}  # of all paint, before any layer is dropped
    max_layers: int | None = None  # a component
    max_section_layers: int | None = None
    paint_changed: float = 0.0  # the share of paint that `reduce` gave to other layers
    monochrome_errors: dict[str, float] = {}  # RMS in 8-bit sRGB steps, a layer
    layers_kept: dict[str, float] | UnsetType = UNSET  # of each one's own paint, if `reduce` dropped any


class HeightmapFacts(Struct, frozen=True):
    """How the heightmap's file was laid on the grid: flipped first, then resampled, or padded or cropped."""

    flipped: tuple[bool, bool]  # along x and z
    resampled: bool


class Lens(Struct, frozen=True):
    """The cameras for which the worst view is a bound: those that look level from this high."""

    fov: float = 60.0  # vertical, in degrees
    aspect: float = 16 / 9
    camera_height: float = 1.8  # metres above the ground


class DeviceCosts(Struct, frozen=True):
    """Bounds that take a search to find, so the cook keeps them."""

    triangles: int
    draw_calls: int
    held_bytes: int  # of decoded chunks, with the camera anywhere
    held_objects: int  # the buffers and textures that those make


class Manifest(Struct, frozen=True):
    name: str
    platform: str
    cooker: str
    paint: PaintFacts = PaintFacts()
    budget: dict[str, float] = {}
    advisory: dict[str, float] = {}
    lens: Lens = Lens()
    costs: dict[str, DeviceCosts] = {}  # by device
    heightmap: HeightmapFacts | None = None  # None in version 1, and for a terrain with no such file

    def text(self) -> bytes:
        """As it is stored: padded, so that a mapped directory is aligned."""
        text = json.format(json.encode(self), indent=1)
        return text + b" " * (-len(text) % 8)
