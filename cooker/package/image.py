"""One level of a chunk, as the GPU takes it."""

from dataclasses import dataclass

import numpy as np

from cooker.package.format import BLOCKS, Format
from cooker.terrain.arrays import Bytes


@dataclass(frozen=True)
class Image:
    pixel_format: Format
    srgb: bool
    width: int
    height: int
    data: bytes

    def elements(self) -> Bytes:
        """The bytes as [height, width, bytes an element], for a format that has no blocks."""
        shape = self.height, self.width, BLOCKS[self.pixel_format].size_bytes
        return np.frombuffer(self.data, np.uint8).reshape(shape)
