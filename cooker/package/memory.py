"""How many bytes a package's chunks take: on disk, and on a device that loads all that it uses."""

import numpy as np

from cooker.package.contents import Contents
from cooker.package.kinds import kind_name
from cooker.package.levels import Device
from cooker.terrain.arrays import Array


def bytes_by_kind(records: Array, field: str) -> dict[str, int]:
    """The sum of `stored_bytes` or of `decoded_bytes` for each kind that has any."""
    totals = np.bincount(records["kind"], records[field])
    return {kind_name(kind): int(totals[kind]) for kind in np.flatnonzero(totals).tolist()}


def resident_by_kind(contents: Contents, device: Device) -> dict[str, int]:
    return bytes_by_kind(contents.records[contents.loaded_by(device)], "decoded_bytes")


def resident_bytes(contents: Contents, device: Device) -> int:
    return sum(resident_by_kind(contents, device).values())
