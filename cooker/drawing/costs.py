"""What a package costs a device at the most."""

from cooker.drawing.scene import Scene
from cooker.drawing.working_set import Holdings
from cooker.drawing.worst_view import Search
from cooker.package.contents import Contents
from cooker.package.format import RECORD
from cooker.package.kinds import Kind
from cooker.package.levels import Device
from cooker.package.manifest import DeviceCosts


def device_costs(contents: Contents, device: Device) -> DeviceCosts:
    """As the cook found them. A version 1 package does not say, so its costs are searched for here."""
    return contents.manifest.costs.get(device.name) or search_costs(contents, device)


def search_costs(contents: Contents, device: Device) -> DeviceCosts:
    scene, lens = Scene.of(contents, device), contents.manifest.lens
    triangles, draw_calls = Search.of(scene, lens, "triangles"), Search.of(scene, lens, "draw_calls")
    held_bytes, objects = Holdings.of(contents, device).most()
    return DeviceCosts(
        triangles.run()[0], draw_calls.run()[0], held_bytes - _part_rows_bytes(contents), objects
    )


def working_set_bytes(contents: Contents, costs: DeviceCosts) -> int:
    """The chunks, their records, and room to join as many indices as the worst view draws."""
    records = len(contents.records) * RECORD.itemsize + _part_rows_bytes(contents)
    return costs.held_bytes + records + 3 * costs.triangles * int(contents.terrain["index_bytes"])


def _part_rows_bytes(contents: Contents) -> int:
    """The table of parts counts with the records, since a cook finds the costs before it splits."""
    return int(contents.records_of(Kind.PARTS)["decoded_bytes"].sum())


def gpu_objects(costs: DeviceCosts) -> int:
    """Those that the chunks make, and a buffer of joined indices for each draw call."""
    return costs.held_objects + costs.draw_calls
