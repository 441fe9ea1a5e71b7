"""What one camera draws and holds."""

import math
from dataclasses import dataclass

import numpy as np

from cooker.drawing.frame import FAR, Draws, Frame
from cooker.drawing.missing import best_lods
from cooker.drawing.scene import Scene
from cooker.drawing.streaming import FETCHED, chunk_reaches, makes_gpu_object
from cooker.package.kinds import Kind
from cooker.package.levels import Device
from cooker.package.reader import Package
from cooker.terrain.arrays import Array, Flags

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Camera:
    position: Point
    target: Point
    fov_degrees: float = 60.0  # vertical
    aspect: float = 16 / 9

    def planes(self) -> Array:
        """Inward normals [5, 3] of the planes through the camera. Looking straight down, −z is up."""
        forward = np.subtract(self.target, self.position, dtype=np.float64)
        forward /= math.sqrt(forward @ forward)
        level = math.hypot(forward[0], forward[2])
        right = np.array([-forward[2], 0, forward[0]]) / level if level > 1e-9 else np.array([1.0, 0, 0])
        up = np.cross(right, forward)
        tall = forward * math.tan(math.radians(self.fov_degrees) / 2)
        return np.array(
            [forward, tall * self.aspect + right, tall * self.aspect - right, tall + up, tall - up]
        )


@dataclass(frozen=True)
class ViewStats:
    device: str
    camera: Camera
    altitude_metres: float
    triangles: int
    draw_calls: int
    components: int  # that have a section in view
    far_components: int  # those of them that show only far colour
    groups: int  # that are drawn
    sections_per_lod: dict[str, int]
    streamed_bytes: int  # as stored, of all that a device fetches for this place
    streamed_memory_bytes: int  # the same, decoded
    gpu_bytes: int  # the buffers and textures among those
    gpu_objects: int
    parts: list[str]  # the paths of those that this place needs, missing ones too
    missing_parts: int  # of the whole package
    coarsened_sections: int  # in view, and drawn at a coarser LOD because their part is missing


class Viewer:
    """Looks at a package as one device does, with the parts that are on disk now."""

    def __init__(self, package: Package, device: Device) -> None:
        self.package, self.device, self.scene = package, device, Scene.of(package, device)
        tables = np.stack(
            [package.grid_table(Kind.SECTIONS, lod) for lod in range(device.first_lod, package.lods.stop)]
        )
        self._lows, self._highs = package.space.metres(tables["low"]), package.space.metres(tables["high"])
        self.missing = ~package.is_present(package.records)
        self._best = best_lods(package, device, self.missing) if self.missing.any() else None

    def ground(self, x: float, z: float) -> float:
        """The height from which altitude counts."""
        return self.package.known_ground_height(x, z, self.device.first_lod)

    def altitude(self, position: Point) -> float:
        return position[1] - self.ground(position[0], position[2])

    def frame(self, position: Point, ready: Array | None = None) -> Frame:
        return Frame(self.scene, position[0], position[2], self.altitude(position), ready, self._best)

    def draws(self, frame: Frame, camera: Camera) -> Draws:
        low, high = (
            np.take_along_axis(ends, frame.lods[None] - self.device.first_lod, 0)[0]
            for ends in (self._lows, self._highs)
        )
        # A section's box takes in the LODs to which its skirts lead.
        z, x, side = np.nonzero(frame.skirts) if frame.coarsened.any() else np.zeros((3, 0), int)
        rows = frame.skirts[z, x, side] - self.device.first_lod
        np.minimum.at(low, (z, x), self._lows[rows, z, x])
        np.maximum.at(high, (z, x), self._highs[rows, z, x])
        return frame.draws(in_view(self.scene, camera.position, camera.planes(), low, high))

    def stats(self, camera: Camera) -> ViewStats:
        package, (x, _, z), altitude = self.package, camera.position, self.altitude(camera.position)
        frame = self.frame(camera.position)
        draws = self.draws(frame, camera)
        components = self.scene.unit_numbers(package.rings[0]).ravel()[draws.sections]
        lods = draws.lods[np.unique(draws.sections, return_index=True)[1]]
        wanted = chunk_reaches(package, self.device).demands(x, z, altitude) < FETCHED
        held, homes = wanted & ~self.missing, np.unique(package.part_numbers(package.records[wanted]))
        records, seen = package.records[held], len(np.unique(components))
        on_gpu = np.isin(
            records["kind"], [kind for kind in Kind if kind.traits.use not in ("table", "samples")]
        )
        return ViewStats(
            device=self.device.name,
            camera=camera,
            altitude_metres=altitude,
            triangles=int(draws.triangles.sum()),
            draw_calls=draws.call_count,
            components=seen,
            far_components=seen - len(np.unique(components[draws.batches != FAR])),
            groups=len(np.unique(draws.units[draws.units >= package.layout.component_count])),
            sections_per_lod={str(lod): int((lods == lod).sum()) for lod in package.lods},
            streamed_bytes=int(records["stored_bytes"].sum(dtype=np.int64)),
            streamed_memory_bytes=int(records["decoded_bytes"].sum(dtype=np.int64)),
            gpu_bytes=int(records["decoded_bytes"][on_gpu].sum(dtype=np.int64)),
            gpu_objects=int(makes_gpu_object(package)[held].sum()),
            parts=[str(package.parts[one].path) for one in homes if one >= 0],
            missing_parts=len(package.missing_parts()),
            coarsened_sections=int(frame.coarsened.ravel()[np.unique(draws.sections)].sum()),
        )


def in_view(scene: Scene, position: Point, planes: Array, low: Array, high: Array) -> Flags:
    """Which sections' boxes, from `low` to `high` metres, lie wholly outside none of the planes."""
    x, z = scene.edges[0] - position[0], scene.edges[1] - position[2]
    inside = np.ones(low.shape, bool)
    for nx, ny, nz in planes.tolist():
        across, down = (x[1:] if nx > 0 else x[:-1]) * nx, (z[1:] if nz > 0 else z[:-1]) * nz
        inside &= across[None, :] + ((high if ny > 0 else low) - position[1]) * ny + down[:, None] >= 0
    return inside


def view_stats(package: Package, device: Device, camera: Camera) -> ViewStats:
    return Viewer(package, device).stats(camera)
