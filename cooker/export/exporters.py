"""The table of exports. Each is a pure function from an open package to files' bytes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from cooker.export import buffers, collision, glb, heights, shade_boxes, textures
from cooker.export.documents import GENERATOR
from cooker.export.options import Options
from cooker.package.reader import Package


@dataclass(frozen=True)
class FileExporter:
    make: Callable[[Package, Options], bytes]
    suffixes: tuple[str, ...]  # the first is the default
    label: str  # ends the name of a file that is written into a folder


@dataclass(frozen=True)
class FolderExporter:
    make: Callable[[Package, Options], Iterable[tuple[str, bytes]]]  # paths are relative, with /
    index: str  # the file by which a folder is known to hold an earlier export,
    mark: bytes = f'"generator": "{GENERATOR}'.encode()  # and what that file holds
    outdated: str = ""  # a pattern for files that are of no use once the next export is written


def _web_files(package: Package, _: Options) -> Iterable[tuple[str, bytes]]:
    from cooker.viewer.site import site_files

    return site_files(package)


EXPORTERS: dict[str, FileExporter | FolderExporter] = {
    "heights": FileExporter(heights.heightmap_file, (".png", ".r16", ".tif", ".tiff"), "heights_lod{lod}"),
    "textures": FolderExporter(textures.texture_files, textures.INDEX),
    "buffers": FolderExporter(buffers.buffer_files, buffers.INDEX),
    "collision": FolderExporter(collision.collision_files, collision.INDEX),
    "shade-boxes": FileExporter(shade_boxes.shade_boxes_file, (".json",), "shade_boxes"),
    "glb": FileExporter(glb.glb_file, (".glb",), "lod{lod}"),
    "web": FolderExporter(
        _web_files,
        "index.html",
        f'"generator" content="{GENERATOR}'.encode(),
        outdated="package.parts/*",
    ),
}
