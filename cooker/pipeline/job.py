"""What all jobs have in common."""

from dataclasses import dataclass, field
from typing import Protocol

from cooker.package.chunks import Chunks, Level, Packer
from cooker.package.format import Format
from cooker.surface import blocks
from cooker.surface.color import rgba
from cooker.terrain.arrays import Array, Bytes


@dataclass(frozen=True)
class JobResult:
    chunks: Chunks = field(default_factory=lambda: Packer().finish())
    facts: dict[str, Array] = field(default_factory=dict)  # small arrays of plain numbers


class Job(Protocol):
    """A frozen dataclass whose fields alone decide its result, so that it can run anywhere or not at all."""

    def run(self, sizes_only: bool) -> JobResult:
        """With `sizes_only`, chunks are sized and not made; facts that budgets need stay exact."""


def format_of(name: str) -> Format:
    return Format[name.upper()]


def blank_mips(width: int, height: int) -> list[Level]:
    """A complete chain with nothing in it."""
    return [
        Level(max(1, width >> mip), max(1, height >> mip)) for mip in range(max(width, height).bit_length())
    ]


def texture_levels(mips: list[Bytes], name: str, *, srgb: bool, quick: bool = False) -> list[Level]:
    """Planar mips [channels, count, h, w] in a texture format."""
    if not blocks.is_compressed(name):
        return [Level.of(*(rgba(mip).transpose(3, 0, 1, 2) if name == blocks.PLAIN else mip)) for mip in mips]
    return [
        Level(
            mip.shape[3], mip.shape[2], encoded=blocks.encode_blocks(rgba(mip), name, srgb=srgb, quick=quick)
        )
        for mip in mips
    ]
