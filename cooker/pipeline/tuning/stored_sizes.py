"""How large a forecast package would be on disk, from how well a real one's chunks were compressed."""

import math

import numpy as np

from cooker.package.contents import Contents
from cooker.package.format import RECORD, WHOLE_TERRAIN
from cooker.package.kinds import Kind
from cooker.terrain.arrays import Array

_BUFFERS = [kind for kind in Kind if kind.traits.levels == "lod"]
_STEPS, _MIDDLE = 256, 128  # a record's fineness lies in this range, in quarters of a doubling


class StoredSizes:
    """Chunks of one kind compress alike if they are equally fine, and both hold one level or both several."""

    def __init__(self, sample: Contents, package_bytes: int) -> None:
        classes, sizes = _classes(sample)
        stored, decoded = (
            np.bincount(classes, one, 256 * 2 * _STEPS).reshape(256, 2, _STEPS)
            for one in (sample.records["stored_bytes"], sizes)
        )
        self._shares = np.ones(stored.shape)
        for kind in np.flatnonzero(decoded.any(axis=(1, 2))):
            for several in (0, 1):
                row = kind, several if decoded[kind, several].any() else 1 - several
                known = np.flatnonzero(decoded[row])
                shares = stored[row][known] / decoded[row][known]
                self._shares[kind, several] = np.interp(np.arange(_STEPS), known, shares)
        self._other_bytes = package_bytes - self._chunk_bytes(sample)  # the headers and the manifest

    def of(self, contents: Contents) -> int:
        return self._chunk_bytes(contents) + self._other_bytes

    def _chunk_bytes(self, contents: Contents) -> int:
        """With their records."""
        classes, sizes = _classes(contents)
        return round(float((self._shares.ravel()[classes] * sizes).sum())) + len(sizes) * RECORD.itemsize


def _classes(contents: Contents) -> tuple[Array, Array]:
    """Each record's place in an array [kind, whether it has several levels, fineness], and its size.

    That size leaves out the padding, which compresses to nothing.
    """
    records, rings = contents.records, contents.ring_numbers(contents.records)
    is_map = (records["component"] != WHOLE_TERRAIN) & ~np.isin(records["kind"], _BUFFERS)
    quads = np.array([ring.grid.component_quads for ring in contents.rings])
    cells = np.array([math.prod(ring.counts) for ring in contents.rings]) * quads**2
    ground_shares = math.prod(side - 1 for side in contents.ground_size) / cells
    doublings = np.log2(
        np.where(is_map, records["width"] / quads[rings], np.sqrt(records["decoded_bytes"] + 1))
    )
    # An alpha page is as fine as its mip, whatever its size.
    doublings = np.where(records["kind"] == Kind.ALPHA_ATLAS, -records["first_lod"].astype(int), doublings)
    rows = 2 * records["kind"].astype(int) + (records["lod_count"] > 1)
    classes = rows * _STEPS + np.rint(4 * doublings).astype(int) + _MIDDLE
    return classes, records["decoded_bytes"] * np.where(is_map, ground_shares[rings], 1)
