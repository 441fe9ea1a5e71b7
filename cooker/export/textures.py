"""Every texture of a package, as PNG to look at and as KTX2 to upload, with an index."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from cooker.export.documents import Json, document, ring_entry
from cooker.export.ktx2 import encode_ktx2, is_mip_chain
from cooker.export.names import layer_stem, map_stem, ring_folder, unit_stem
from cooker.export.options import Options
from cooker.export.overviews import overviews
from cooker.export.pictures import nearest, picture
from cooker.export.texture_index import channel_layers, material_tables
from cooker.package.format import WHOLE_TERRAIN, format_name
from cooker.package.image import Image
from cooker.package.kinds import Kind, kind_name
from cooker.package.reader import Package
from cooker.sources.encoding import encode_png

INDEX = "textures.json"

_File = tuple[str, Json, bytes]  # its path, its entry in the index, its contents


@dataclass(frozen=True)
class _Texture:
    kind: Kind
    ring: int  # 0 unless it is a group's
    stem: str
    owner: Json
    layers: list[int | None]  # of each channel, where channels are layers
    levels: dict[int, Image]  # finest first


def texture_files(package: Package, options: Options) -> Iterator[tuple[str, bytes]]:
    wanted = 0 if options.lod is None else options.lod_of(package)
    with_png, with_ktx2 = options.texture_format != "ktx2", options.texture_format != "png"
    textures: list[list[Json]] = [[] for _ in package.rings]
    pictures = []
    for texture in _textures(package):
        files = [
            *(_png_files(package, texture, wanted) if with_png else ()),
            *(_ktx2_files(texture) if with_ktx2 else ()),
        ]
        yield from ((path, data) for path, _, data in files)
        listed = [{"file": path, **facts} for path, facts, _ in files]
        textures[texture.ring].append(_describe(package, texture) | {"files": listed})
    for stem, facts, pixels in overviews(package, wanted) if with_png else ():
        path = f"overview/{stem}.png"
        yield path, encode_png(pixels)
        pictures.append({"file": path, **facts, "width": pixels.shape[1], "height": pixels.shape[0]})
    rings = [ring_entry(ring) | {"textures": textures[ring.number]} for ring in package.rings[1:]]
    body = {"overviews": pictures, "textures": textures[0], "rings": rings}
    yield INDEX, document(package, material_tables(package) | body)


def _textures(package: Package) -> Iterator[_Texture]:
    for kind in sorted(kind for kind in Kind if kind.traits.use == "texture" or kind == Kind.MAP):
        chains = groupby(package.records_of(kind), lambda one: (int(one["component"]), int(one["index"])))
        for (component, index), records in chains:
            levels = {lod: image for record in records for lod, image in package.images(record).items()}
            stem, owner = _owner(package, kind, component, index)
            layers = channel_layers(package, kind, component, index)
            ring = package.rings[0] if component == WHOLE_TERRAIN else package.ring_of(component)
            path = f"{ring_folder(ring)}{kind_name(kind)}/{stem}"
            yield _Texture(kind, ring.number, path, owner, layers, levels)


def _owner(package: Package, kind: Kind, component: int, index: int) -> tuple[str, Json]:
    """Whose texture it is: as a file stem, and for the index."""
    counted = kind.traits.index
    if counted == "layer":
        return layer_stem(package, index), {"layer": package.layer_names[index]}
    if kind.traits.owner == "terrain":
        return (f"{counted}{index}", {counted: index}) if counted else ("terrain", {})
    ring = package.ring_of(component)
    place = ring.place(component)
    if counted == "map":
        stem = f"{unit_stem(*place)}_{map_stem(package, index)}"
        return stem, {"component": place, "map": package.map_names[index]}
    if counted:
        return f"{unit_stem(*place)}_t{index}", {"component": place, "index": index}
    return unit_stem(*place), {"group" if ring.number else "component": place}


def _describe(package: Package, texture: _Texture) -> Json:
    finest = next(iter(texture.levels.values()))
    entry = {"kind": kind_name(texture.kind), **texture.owner}
    entry |= {"format": format_name(finest.pixel_format), "srgb": finest.srgb}
    if texture.layers:
        entry["slots"] = [None if layer is None else package.layer_names[layer] for layer in texture.layers]
    return entry


def _facts(texture: _Texture, levels: list[int]) -> Json:
    finest = texture.levels[levels[0]]
    return {"levels": levels, "width": finest.width, "height": finest.height}


def _png_files(package: Package, texture: _Texture, wanted: int) -> Iterator[_File]:
    levels = range(min(texture.levels), max(texture.levels) + 1)
    if texture.kind.traits.texels:
        levels = package.seamless_mips(texture.kind, texture.ring)
    level = nearest(levels, wanted)
    if texture.kind == Kind.MAP:
        level = package.map_mip(texture.owner["map"], wanted)[1]
    pixels, facts = picture(texture.kind, texture.levels[level]), _facts(texture, [level])
    yield f"{texture.stem}.png", facts, encode_png(pixels)
    # A viewer takes the fourth layer for opacity and shows next to nothing, so each also goes alone.
    for channel, layer in enumerate(texture.layers):
        if layer is not None:
            path = f"{texture.stem}_{layer_stem(package, layer)}.png"
            yield path, facts | {"layer": package.layer_names[layer]}, encode_png(pixels[..., channel])


def _ktx2_files(texture: _Texture) -> Iterator[_File]:
    images = list(texture.levels.values())
    if is_mip_chain(images):
        yield f"{texture.stem}.ktx2", _facts(texture, list(texture.levels)), encode_ktx2(images)
    else:
        for lod, image in texture.levels.items():
            yield f"{texture.stem}_lod{lod}.ktx2", _facts(texture, [lod]), encode_ktx2([image])
