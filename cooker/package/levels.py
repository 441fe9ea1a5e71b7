"""Which LODs and mips a bias drops, on a platform and on each of its devices."""

from dataclasses import dataclass

from cooker.package.kinds import Kind
from cooker.terrain.maps import last_section_mip


@dataclass(frozen=True)
class Texels:
    """Texels a section side at mip 0 of each surface map; 0 where there is none."""

    normal_texels: int
    paint_texels: int
    light_texels: int
    color_texels: int

    def of(self, kind: Kind) -> int:
        assert kind.traits.texels is not None
        return int(getattr(self, kind.traits.texels))


@dataclass(frozen=True)
class FinestLevels:
    """The finest level of each kind that a package stores, or that a device loads."""

    first_lod: int
    normal_mip: int
    paint_mip: int
    light_mip: int
    color_mip: int

    def of(self, kind: Kind) -> int:
        return 0 if kind.traits.bias is None else int(getattr(self, kind.traits.bias))


def finest_levels(
    lod_bias: int, texture_bias: int, lod_count: int, texels: Texels, *, normals_follow: bool
) -> FinestLevels:
    """What two biases leave. With `normals_follow`, normals lose a mip for each LOD that the mesh loses."""
    lod = min(lod_bias, lod_count - 1)

    def mip(wanted: int, kind: Kind) -> int:
        return min(wanted, max(0, last_section_mip(texels.of(kind))))

    return FinestLevels(
        first_lod=lod,
        normal_mip=mip(lod if normals_follow else 0, Kind.NORMALS),
        paint_mip=mip(texture_bias, Kind.WEIGHTS),
        light_mip=mip(texture_bias, Kind.LIGHT),
        color_mip=mip(texture_bias, Kind.FAR_COLOR),
    )


@dataclass(frozen=True)
class Device(FinestLevels):
    """A class of hardware, and the finest level that it loads of each kind."""

    name: str
    lod_bias: int
    screen_height: int  # pixels; 0 if it holds every mip at every distance
    collision_index: int  # its heightfields are this many LODs coarser than the terrain's `collision_lod`
    plain_shading: bool
