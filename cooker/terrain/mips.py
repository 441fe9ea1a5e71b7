"""Heights at each LOD, their morph targets and their bounds."""

import numpy as np

from cooker.terrain.arrays import Array, Heights


def mip_heights(heights: Heights, section_quads: int, quads: int, rows: range, columns: range) -> Heights:
    """Sample full-resolution `heights` [z, x] at the given vertices of a LOD with `quads` a section.

    `heights` starts on a section corner. The sample is bilinear, exact, and rounded half up.
    """
    if section_quads % quads == 0:
        step = section_quads // quads
        return heights[::step, ::step][rows.start : rows.stop, columns.start : columns.stop]
    near, far, share = _neighbours(rows, section_quads, quads)
    across = heights[near] * (quads - share)[:, None]
    across += heights[far] * share[:, None]
    near, far, share = _neighbours(columns, section_quads, quads)
    total = across.take(near, axis=1) * (quads - share)
    total += across.take(far, axis=1) * share
    total += quads * quads // 2
    total //= quads * quads
    return np.asarray(total, np.uint16)


def _neighbours(vertices: range, section_quads: int, quads: int) -> tuple[Array, Array, Array]:
    near, share = np.divmod(np.arange(vertices.start, vertices.stop) * section_quads, quads)
    return near, near + (share > 0), share.astype(np.uint32)


def whole_mip(heights: Heights, section_quads: int, quads: int) -> Heights:
    """The mip of a window of whole sections."""
    rows, columns = (range((side - 1) // section_quads * quads + 1) for side in heights.shape)
    return mip_heights(heights, section_quads, quads, rows, columns)


def morph_sources(sections: int, quads: int, next_quads: int) -> Array:
    """Along one side of a component image, the next LOD's vertex that each vertex morphs to."""
    within = np.arange(quads + 1) >> (next_quads < quads)
    return (np.arange(sections)[:, None] * (next_quads + 1) + within).ravel()


def morph_heights(next_images: Heights, sections: int, quads: int) -> Heights:
    """Morph-target heights [..., n, n] for a LOD of `quads`, from the next LOD's component images."""
    sources = morph_sources(sections, quads, next_images.shape[-1] // sections - 1)
    return next_images.take(sources, axis=-1).take(sources, axis=-2)


def section_bounds(shared: Heights, quads: int) -> tuple[Heights, Heights]:
    """The lowest and highest value [sections z, sections x] in a grid that holds each border once."""
    return _per_section(shared, quads, np.minimum), _per_section(shared, quads, np.maximum)


def _per_section(shared: Heights, quads: int, pick: np.ufunc) -> Heights:
    for _ in range(2):
        inner = pick.reduce(shared[:-1].reshape(-1, quads, shared.shape[1]), axis=1)
        shared = pick(inner, shared[quads::quads]).T
    return shared
