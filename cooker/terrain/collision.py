"""Heightfield samples as PhysX takes them."""

import numpy as np

from cooker.terrain.arrays import Array, Bytes, Flags, Heights
from cooker.terrain.layout import split_components

TESSELLATION_FLAG = 0x80  # cut each quad from (row, column) to (row + 1, column + 1)
HOLE_MATERIAL = 127


def collision_samples(
    heights: Heights, component_quads: int, materials: Bytes | None, holes: Flags | None
) -> tuple[Array, Bytes, Bytes]:
    """Heights, material0 and material1 of each component, all [count, x, z]: PhysX's rows run along X.

    `materials` is [2, z, x], a quad each: the triangle that holds (x + 1, z), then the other one.
    """
    signed = split_components(heights, component_quads, 1).swapaxes(1, 2) ^ np.uint16(0x8000)
    planes = np.zeros((2, *signed.shape), np.uint8)
    if materials is not None or holes is not None:
        quads = np.zeros((2, len(heights) - 1, heights.shape[1] - 1), np.uint8)
        if materials is not None:
            quads[:] = materials
        if holes is not None:
            quads[:, holes] = HOLE_MATERIAL
        blocks = quads.reshape(2, -1, component_quads, quads.shape[2] // component_quads, component_quads)
        by_component = blocks.transpose(0, 1, 3, 4, 2).reshape(2, -1, component_quads, component_quads)
        planes[:, :, :-1, :-1] = by_component
    planes[0] |= TESSELLATION_FLAG
    return np.ascontiguousarray(signed), planes[0], planes[1]
