"""How many times the fragment shader reads a texture for one pixel, over all passes."""

from dataclasses import dataclass

import numpy as np

from cooker.drawing.passes import NO_PASS, near_batches
from cooker.limits import WEIGHT_CHANNELS
from cooker.package.contents import Contents
from cooker.package.format import Feature, Geometry
from cooker.package.kinds import Kind, Material
from cooker.package.levels import Device

_PLANES, _PATCHES = 3, 3  # that can meet at one pixel
_ALPHA_READS = 2  # a splat's two nearest mips


@dataclass(frozen=True)
class TextureReads:
    usual: int  # near, on level ground that shows the commonest layer alone
    most: int  # near, if all of a component's layers, planes and patches met at one pixel
    far: int | None  # None with no far field


def texture_reads(contents: Contents, device: Device) -> TextureReads:
    texels = contents.texels
    other_maps = np.count_nonzero([texels.light_texels, texels.color_texels]).item()
    # Height LODs that are no mip chain are blended by hand.
    maps = other_maps + (2 if not texels.normal_texels and contents.grid.section_quads % 2 == 0 else 1)
    if contents.material == Material.NONE:
        usual = most = maps
    elif contents.material == Material.MONOCHROME:
        usual = most = maps + 2
    elif contents.has_tiles:
        usual, most = maps + 1, _most_for_tiles(contents, maps)
    else:
        usual, most = _for_weights(contents, device, maps)
    return TextureReads(usual, most, maps if contents.terrain["far_distance"] else None)


def _most_for_tiles(contents: Contents, maps: int) -> int:
    passes = np.count_nonzero(near_batches(contents) != NO_PASS, axis=2)
    splats = contents.grid_table(Kind.TILES)["splat_count"].astype(np.int64)
    return int((passes * maps + 1 + splats * (1 + _ALPHA_READS)).max())


def _for_weights(contents: Contents, device: Device, maps: int) -> tuple[int, int]:
    layers, components = contents.table(Kind.LAYERS), contents.table(Kind.COMPONENTS)
    is_full, as_buffers = contents.shades_fully(device), contents.geometry == Geometry.BUFFERS
    features = [Feature(one if is_full else 0) for one in layers["features"].tolist()]
    has_second = [
        bool(one & Feature.SURFACE or (has_normal and not device.plain_shading))
        for one, has_normal in zip(features, layers["has_normal"].tolist(), strict=True)
    ]

    def reads(textures: int, places: dict[int, int]) -> int:
        """`places` has each layer that shows, and at how many places its textures are read."""
        passes = textures if as_buffers else 1
        if as_buffers and not is_full:
            return passes * (maps + 1 + WEIGHT_CHANNELS)
        # With arrays, each pass blends all the layers.
        times = passes if contents.terrain["layer_arrays"] else 1
        colors, seconds = sum(places.values()), sum(n for layer, n in places.items() if has_second[layer])
        return passes * maps + times * (textures + colors + seconds)

    def most_places(layer: int) -> int:
        planes = _PLANES if Feature.TRIPLANAR in features[layer] else 1
        return planes * (_PATCHES if Feature.DETILE in features[layer] else 1)

    shares, counts = contents.manifest.paint.layer_shares, np.maximum(components["weight_textures"], 1)
    commonest = int(np.argmax([shares.get(name, 0) for name in contents.layer_names]))
    most = max(
        reads(count, {layer: most_places(layer) for layer in range(len(layers)) if mask >> layer & 1})
        for mask, count in set(zip(components["layer_mask"].tolist(), counts.tolist(), strict=True))
    )
    return reads(int(counts.min()), {commonest: 1}), most
