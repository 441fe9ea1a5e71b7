"""Surface maps: a power of two of texels a section, the first and last on its borders."""

from functools import cache

import numpy as np

from cooker.terrain.arrays import Array
from cooker.terrain.resample import Taps, tent_taps

FILTER_UNIT = 256  # what the weights of a filter sum to
_BATCH_VALUES = 1 << 18


def default_texels(section_quads: int) -> int:
    """64 for 63 or 64 quads, and so on."""
    return 1 << (section_quads - 1).bit_length()


def last_section_mip(texels: int) -> int:
    """The mip that has 2 texels a section: the last one whose borders meet."""
    return texels.bit_length() - 2


def texel_positions(first_section: int, count: int, section_quads: int, texels: int) -> Array:
    """Where the texels of `count` sections lie, in quads, with each border once."""
    numbers = np.arange(first_section * (texels - 1), (first_section + count) * (texels - 1) + 1)
    return numbers * section_quads / (texels - 1)


def vertex_taps(sections: int, quads: int, texels: int) -> Taps:
    """Bilinear taps from a LOD's vertices to the texels over the same sections."""
    return tent_taps(texel_positions(0, sections, quads, texels), 1, sections * quads + 1)


def mip_chain(images: Array, sections: int, *, complete: bool = True) -> list[Array]:
    """All mips of component images [..., n, n] of uint8 or uint16, the given one first.

    Without `complete`, the chain stops at 2 texels a section.
    """
    chain = [images]
    while (side := chain[-1].shape[-1]) > (1 if complete else 2 * sections):
        if side > 2 * sections:
            chain.append(filter_sections(chain[-1], _halving_filter(side // sections)))
        else:
            chain.append(average_quarters(chain[-1]))
    return chain


def average_quarters(images: Array) -> Array:
    wide = images.astype(np.uint32)
    rows = wide[..., 0::2, :] + wide[..., 1::2, :]
    halved: Array = ((rows[..., 0::2] + rows[..., 1::2] + 2) >> 2).astype(images.dtype)
    return halved


def filter_sections(images: Array, matrix: Array) -> Array:
    """Apply `matrix` [out, in] to both axes of each section, and round."""
    side = images.shape[-1]
    flat, step, filtered = images.reshape(-1, side, side), max(1, _BATCH_VALUES // side**2), []
    for start in range(0, len(flat), step):
        total = weigh_sections(flat[start : start + step], matrix)
        total += FILTER_UNIT * FILTER_UNIT // 2
        total *= 1 / (FILTER_UNIT * FILTER_UNIT)
        filtered.append(total.astype(images.dtype))
    return np.concatenate(filtered).reshape(*images.shape[:-2], *filtered[0].shape[1:])


def weigh_sections(images: Array, matrix: Array) -> Array:
    """The unrounded sums. They are whole numbers that the float type holds exactly, in any order."""
    new, old = matrix.shape
    side = images.shape[-1]
    rows = matrix.astype(np.float32) @ images.astype(np.float32).reshape(-1, old, side)
    exact = np.float32 if images.dtype == np.uint8 else np.float64
    total: Array = rows.astype(exact, copy=False).reshape(-1, old) @ np.ascontiguousarray(matrix.T, exact)
    return total.reshape(*images.shape[:-2], side // old * new, side // old * new)


@cache
def _halving_filter(texels: int) -> Array:
    return border_keeping_filter(texels, texels // 2, (texels - 1) / (texels // 2 - 1))


def border_keeping_filter(old: int, new: int, radius: float) -> Array:
    """A tent filter [new, old] in whole numbers, whose first and last rows copy the border texel."""
    centres = np.arange(new)[:, None] * (old - 1) / (new - 1)
    tent = np.maximum(0, 1 - np.abs(np.arange(old) - centres) / radius)
    tent[0], tent[-1] = np.eye(old)[[0, -1]]
    running = np.cumsum(tent, axis=1)
    return np.asarray(np.diff(np.rint(running / running[:, -1:] * FILTER_UNIT), prepend=0))
