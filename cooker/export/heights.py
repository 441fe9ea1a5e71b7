"""The whole terrain at one LOD, as a 16-bit heightmap."""

from cooker.export.options import Options
from cooker.package.reader import Package
from cooker.sources.encoding import encode_heightmap


def heightmap_file(package: Package, options: Options) -> bytes:
    return encode_heightmap(package.heights(options.lod_of(package)), options.suffix)
