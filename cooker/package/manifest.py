"""The package's JSON manifest: what people and tools want to know, and no game needs."""

from msgspec import Struct


class PaintFacts(Struct, frozen=True):
    layer_shares: dict[str, float] = {}  # of all paint, before any layer is dropped
    max_layers: int | None = None  # a component
    max_section_layers: int | None = None
    paint_changed: float = 0.0  # the share of paint that `reduce` gave to other layers
    monochrome_errors: dict[str, float] = {}  # RMS in 8-bit sRGB steps, a layer


class Manifest(Struct, frozen=True):
    name: str
    platform: str
    cooker: str
    paint: PaintFacts = PaintFacts()
    budget: dict[str, float] = {}
    advisory: dict[str, float] = {}
