"""One file a product. A new file here is found by itself."""

import pkgutil
from importlib import import_module

from cooker.package.kinds import Kind
from cooker.pipeline.product import Product

# A terrain with no layers and no colour map is spared the time that these take to import.
_OF_COLOR = ("color_atlas", "far_color", "layer_textures", "layers", "monochrome", "splats", "weights")


def product_types(*, has_color: bool) -> list[type[Product]]:
    """In the order that their first kinds have in the table of kinds."""
    for module in pkgutil.iter_modules(__path__):
        if has_color or module.name not in _OF_COLOR:
            import_module(f"{__name__}.{module.name}")
    return sorted(Product.__subclasses__(), key=lambda product: list(Kind).index(product.kinds[0]))
