"""Arrays and a package's textures as small pictures inside a page."""

import base64
from collections.abc import Sequence

import numpy as np

from cooker.package.format import format_name
from cooker.package.image import Image
from cooker.package.kinds import Kind
from cooker.package.reader import Package
from cooker.reports.html.markup import Html
from cooker.surface.blocks import decode_texture
from cooker.terrain.arrays import Array, Bytes


def data_address(pixels: Bytes, *, photo: bool = False) -> Html:
    """Grey [h, w] or colour [h, w, 3] as a data: address. A `photo` may lose detail to save bytes."""
    import imagecodecs

    pixels = np.array(pixels, np.uint8, order="C")  # a copy has ordinary strides even on an axis of length 1
    data = (
        imagecodecs.jpeg8_encode(pixels, level=88, subsampling="444")
        if photo
        else imagecodecs.png_encode(pixels)
    )
    return Html(f"data:image/{'jpeg' if photo else 'png'};base64,{base64.b64encode(data).decode()}")


def resized(image: Array, width: int, height: int) -> Array:
    """[h, w] or [h, w, channels] as float32 of another size."""
    from PIL import Image as Picture

    if image.ndim == 3:
        return np.dstack([resized(plane, width, height) for plane in np.moveaxis(image, -1, 0)])
    picture = Picture.fromarray(np.ascontiguousarray(image, np.float32))
    return np.asarray(picture.resize((width, height), Picture.Resampling.BILINEAR))


def ramp(values: Array, colors: Sequence[str]) -> Array:
    """Values from 0 to 1 as sRGB [..., 3] from 0 to 255, between evenly spaced colours such as "#80a0ff"."""
    stops = np.array([list(bytes.fromhex(color[1:])) for color in colors])
    return np.stack(
        [np.interp(values, np.linspace(0, 1, len(colors)), channel) for channel in stops.T], axis=-1
    )


def decoded(image: Image) -> Bytes:
    return decode_texture(image.data, format_name(image.pixel_format), image.width, image.height)


def thumbnail(package: Package, kind: Kind, index: int, longest: int) -> Bytes:
    """The largest mip of a shared texture that has at most `longest` texels a side: [h, w, channels]."""
    records = package.records_of(kind)
    levels = [
        (record, mip)
        for record in records[records["index"] == index]
        for mip in range(record["first_lod"], record["first_lod"] + record["lod_count"])
    ]
    record, mip = next((one for one in levels if max(package.level_size(*one)) <= longest), levels[-1])
    pixels = decoded(package.images(record)[mip])
    step = -(-max(pixels.shape[:2]) // longest)
    return pixels[::step, ::step]


def layer_swatches(package: Package, side: int) -> list[Bytes]:
    """One repeat of each layer as this platform draws it: sRGB [h, w, 3] of about `side` texels."""
    layers, components = package.table(Kind.LAYERS), package.table(Kind.COMPONENTS)
    pages: dict[int, Bytes] = {}
    swatches = []
    for number, layer in enumerate(layers):
        tint = layer["tint"]
        swatch = (tint * 255).astype(np.uint8).reshape(1, 1, 3)
        if package.find(Kind.LAYER_COLOR, index=number) is not None:
            swatch = thumbnail(package, Kind.LAYER_COLOR, number, side)[..., :3]
        elif package.has_tiles:
            page = int(layer["page"])
            if page not in pages:
                pages[page] = thumbnail(package, Kind.COLOR_ATLAS, page, 4 * side)
            size = np.tile(pages[page].shape[1::-1], 2)
            left, top, right, bottom = np.rint(np.clip(layer["rectangle"], 0, 1) * size).astype(int)
            if right > left and bottom > top:
                swatch = pages[page][top:bottom, left:right, :3]
        elif len(users := np.argwhere(components["slots"][:, :4] == number)):
            component, channel = users[0]
            greys = thumbnail(package, Kind.MONOCHROME, int(components["palette"][component]), side)
            swatch = (greys[..., channel, None] * tint).astype(np.uint8)
        swatches.append(swatch)
    return swatches
