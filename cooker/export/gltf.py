"""Building a binary glTF 2.0 file: its lists of objects, and one buffer."""

import io
import struct
from collections import defaultdict, deque

import msgspec

from cooker import __version__
from cooker.export.documents import GENERATOR, Json
from cooker.terrain.arrays import Array

MAX_BYTES = 2**32 - 1  # the header holds the file's length in 32 bits

_COMPONENT_TYPES = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
_ARRAY_BUFFER, _ELEMENT_ARRAY_BUFFER = 34962, 34963


class Builder:
    """Each `add` gives the number by which other objects refer to the new one."""

    def __init__(self) -> None:
        self._lists: dict[str, list[Json]] = defaultdict(list)  # glTF forbids empty ones
        self._pieces: deque[bytes] = deque()
        self._length = 0

    def add(self, list_name: str, item: Json) -> int:
        self._lists[list_name].append(item)
        return len(self._lists[list_name]) - 1

    def add_attribute(self, values: Array, *, bounds: bool = False) -> int:
        """Vectors [count, 2 or 3], as 32-bit floats. Positions need `bounds`."""
        floats = values.astype("<f4")
        limits = {"min": floats.min(axis=0).tolist(), "max": floats.max(axis=0).tolist()} if bounds else {}
        return self._add_accessor(floats, _ARRAY_BUFFER, {"type": f"VEC{floats.shape[1]}", **limits})

    def add_indices(self, triangles: Array) -> int:
        """In 16 bits where they fit. glTF forbids a type's greatest value, which restarts a strip."""
        indices = triangles.ravel().astype("<u2" if triangles.max() < 0xFFFF else "<u4")
        return self._add_accessor(indices, _ELEMENT_ARRAY_BUFFER, {"type": "SCALAR"})

    def add_png(self, name: str, data: bytes) -> int:
        view = self._add_view(data, {})
        return self.add("images", {"name": name, "mimeType": "image/png", "bufferView": view})

    def _add_accessor(self, values: Array, target: int, fields: Json) -> int:
        view = self._add_view(values.tobytes(), {"target": target})
        layout = {"componentType": _COMPONENT_TYPES[values.dtype.str], "count": len(values)}
        return self.add("accessors", {"bufferView": view, **layout, **fields})

    def _add_view(self, data: bytes, fields: Json) -> int:
        view = {"buffer": 0, "byteOffset": self._length, "byteLength": len(data), **fields}
        self._pieces += [data, bytes(-len(data) % 4)]
        self._length += len(data) + -len(data) % 4
        return self.add("bufferViews", view)

    def finish(self, scene_name: str) -> bytes:
        """The file, with every node in its one scene. This empties the builder's buffer."""
        scene = self.add("scenes", {"name": scene_name, "nodes": list(range(len(self._lists["nodes"])))})
        if self._length:
            self.add("buffers", {"byteLength": self._length})
            self._pieces.appendleft(struct.pack("<I4s", self._length, b"BIN\0"))
        asset = {"version": "2.0", "generator": f"{GENERATOR} {__version__}"}
        text = msgspec.json.encode({"asset": asset, "scene": scene, **self._lists})
        text += b" " * (-len(text) % 4)
        total = 20 + len(text) + sum(map(len, self._pieces))
        file = io.BytesIO()
        file.write(struct.pack("<4sIII4s", b"glTF", 2, total, len(text), b"JSON") + text)
        while self._pieces:  # letting go of each, so that gigabytes are not held twice
            file.write(self._pieces.popleft())
        return file.getvalue()
