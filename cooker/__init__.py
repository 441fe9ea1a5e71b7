"""Cook heightmaps, layer masks and textures into one GPU-ready package per platform."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cooker.findings import CookError, Finding, Place
    from cooker.package.reader import open_package
    from cooker.pipeline.cook import cook, validate

__version__ = "0.1.0"
__all__ = ["CookError", "Finding", "Place", "cook", "open_package", "validate"]

# Imported on first use, so that `cooker --help` never waits for NumPy.
_HOMES = {
    "CookError": "cooker.findings",
    "Finding": "cooker.findings",
    "Place": "cooker.findings",
    "cook": "cooker.pipeline.cook",
    "open_package": "cooker.package.reader",
    "validate": "cooker.pipeline.cook",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cooker' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
