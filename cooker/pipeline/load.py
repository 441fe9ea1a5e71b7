"""Load: decoding a plan's sources."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from cooker.findings import CookError, Finding, error, failure, note
from cooker.pipeline.decodings import Decodings
from cooker.pipeline.tracked import Tracked, tracked_if_any
from cooker.project.images import in_role
from cooker.project.plan import Plan, bounds_faults
from cooker.project.schema import PRESET_HEIGHT_SCALES
from cooker.sources import images
from cooker.sources.heights.defect_warnings import placed_findings
from cooker.sources.heights.diagnosis import diagnose
from cooker.sources.heights.heightmap import Heightmap, load_heightmap
from cooker.sources.heights.scaling import PresetStep, scale_for_values
from cooker.sources.raster import Remarks
from cooker.surface.farfield import NormalAxes, guess_normal_axes
from cooker.terrain.arrays import Array, Bytes, Heights
from cooker.terrain.layout import Space

if TYPE_CHECKING:
    from cooker.pipeline.load_images import LayerImages, MapImages

T = TypeVar("T")
_GUESS_SAMPLES = 256
_NEARLY_TWICE = 1.75


@dataclass(frozen=True)
class Sources:
    """All that the sources say, decoded and not yet fitted."""

    heights: Tracked
    space: Space
    layers: tuple["LayerImages", ...]
    holes: Tracked | None
    bases: Tracked | None  # a layer number for each tile
    color_map: Tracked | None
    normal_map: Tracked | None
    normal_axes: NormalAxes
    maps: tuple["MapImages", ...] = ()

    def arrays(self) -> list[Tracked]:
        values = (value for holder in (self, *self.layers, *self.maps) for value in vars(holder).values())
        return [value for value in values if isinstance(value, Tracked)]


def load_sources(
    plan: Plan, threads: int, findings: list[Finding], decodings: Decodings | None = None
) -> Sources:
    """Adds warnings and notes to `findings`. Raises CookError with the errors of all files."""
    with ThreadPoolExecutor(threads) as pool:
        return _Loader(plan, pool, findings, decodings or Decodings()).load()


def require_stated_blend(plan: Plan, sources: Sources) -> None:
    layers = zip(plan.project.layers, sources.layers, strict=True)
    masks = [one.mask.whole() for keys, one in layers if one.mask is not None and keys.rule is None]
    if plan.project.material.mask_blend is not None or not masks:
        return
    along = (np.arange(_GUESS_SAMPLES) + 0.5) / _GUESS_SAMPLES
    total = sum(
        mask[np.ix_(*((along * side).astype(int) for side in mask.shape))] / np.iinfo(mask.dtype).max
        for mask in masks
    )
    if (typical := float(np.median(total))) >= _NEARLY_TWICE:
        raise failure(
            "mask-blend",
            f"The masks mostly sum to {typical:.2f} × 255, "
            "so the two ways to blend them give very different paint.",
            'Under [material], set mask_blend = "alpha" if each layer is painted over those before it, '
            'or mask_blend = "weight" if the masks are shares of a whole.',
            plan.source,
            key="material.mask_blend",
        )


class _Loader:
    def __init__(
        self, plan: Plan, pool: ThreadPoolExecutor, findings: list[Finding], decodings: Decodings
    ) -> None:
        self.plan, self.pool, self.findings, self.decodings = plan, pool, findings, decodings
        self.errors: list[Finding] = []

    def load(self) -> Sources:
        material = self.plan.project.material
        if not (self.plan.project.layers_and_maps or self.plan.tilings):
            return self._load_heights_alone()

        from cooker.pipeline.load_images import ImageLoader

        pending = self.pool.submit(self._heightmap)
        image_loader = ImageLoader(self.plan, self.pool, self.findings, self.errors, self.decodings)
        heightmap = self._attempt(pending.result)
        space = None if heightmap is None else self._space(heightmap)
        layers, maps, holes = image_loader.layers(), image_loader.maps(), image_loader.holes()
        bases = self._attempt(partial(in_role, "material.base_map", self._bases))
        color_map, normal_map = image_loader.color_map(), image_loader.normal_map()
        if self.errors or heightmap is None or space is None:
            raise CookError(*self.errors)
        axes = material.normal_map_axes or (
            "opengl" if normal_map is None else self._axes(normal_map, heightmap.values)
        )
        return Sources(
            Tracked("heights", heightmap.values),
            space,
            layers,
            tracked_if_any("holes", holes),
            tracked_if_any("base map", bases),
            tracked_if_any("colour map", color_map),
            tracked_if_any("normal map", normal_map),
            axes,
            maps,
        )

    def _load_heights_alone(self) -> Sources:
        heightmap = self._heightmap()
        space, axes = self._space(heightmap), self.plan.project.material.normal_map_axes or "opengl"
        if self.errors:
            raise CookError(*self.errors)
        return Sources(Tracked("heights", heightmap.values), space, (), None, None, None, None, axes)

    def _attempt(self, action: Callable[[], T]) -> T | None:
        try:
            return action()
        except CookError as problem:
            self.errors += problem.findings
            return None

    def _heightmap(self) -> Heightmap:
        settings, (across, down) = self.plan.project.heightmap, self.plan.fitting.source_size
        if settings.file is None:
            return self._flat(across, down)
        load = partial(load_heightmap, Path(settings.file), settings, self._preset_step())
        heightmap = self._of_heightmap("samples", load)
        if heightmap.values.shape != (down, across):
            raise failure(
                "file-unreadable", f"{settings.file} changed while it was read.", "Cook again.", settings.file
            )
        return heightmap

    def _of_heightmap(self, what: object, make: Callable[[], T]) -> T:
        settings = self.plan.project.heightmap
        if settings.file is None:
            return make()
        return self.decodings.once(settings.file, (what, settings, self._preset_step()), make)

    def _preset_step(self) -> PresetStep | None:
        preset = self.plan.project.preset
        return None if preset is None else PresetStep(preset, PRESET_HEIGHT_SCALES[preset])

    def _flat(self, across: int, down: int) -> Heightmap:
        """Ground at 0 m, or as near as the height range allows."""
        scale = scale_for_values(
            self.plan.source, self.plan.project.heightmap, self._preset_step(), Remarks()
        )
        value = min(65535, max(0, round(-scale.offset / scale.step)))
        return Heightmap(
            np.broadcast_to(np.uint16(value), (down, across)), scale.step, scale.offset, value, value
        )

    def _space(self, heightmap: Heightmap) -> Space:
        plan, (x, y, z) = self.plan, self.plan.project.origin
        space = Space(plan.cell_size, heightmap.height_scale, heightmap.height_offset + y, (x, z))
        self.findings += placed_findings(heightmap, plan.locator.sample)
        if (file := plan.project.heightmap.file) is not None:
            own_cells = (
                plan.cell_size[0] / plan.fitting.stretch(0),
                plan.cell_size[1] / plan.fitting.stretch(1),
            )
            self.findings += self._of_heightmap(
                ("diagnosis", own_cells, plan.locator),
                partial(diagnose, heightmap, own_cells, Path(file), plan.locator.sample),
            )
        ends = np.array([heightmap.low, heightmap.high])
        if plan.project.heightmap.fit == "crop":
            kept = heightmap.values[: plan.layout.size[1], : plan.layout.size[0]]
            ends = self._of_heightmap(("ends", kept.shape), lambda: np.array([kept.min(), kept.max()]))
        low, high = space.metres(ends).tolist()
        wide, deep = (
            (side - 1) * cell for side, cell in zip(plan.fitting.ground_size, plan.cell_size, strict=True)
        )
        message = (
            f"{plan.name} is {wide:.7g} m × {deep:.7g} m, "
            f"with heights from {low:.3f} m to {high:.3f} m (a span of {high - low:.3f} m)."
        )
        self.findings.append(note("extent", message, file=plan.source))
        self.errors += bounds_faults(plan.project, 1, low, high, plan.source)
        return space

    def _bases(self) -> Bytes | None:
        file, count = self.plan.project.material.base_map, len(self.plan.project.layers)
        if file is None:
            return None
        load = partial(images.load_numbers, Path(file), self.plan.tilings[file])
        numbers = self.decodings.once(file, "numbers", load)
        if overlay := self.plan.overlays.get(file):
            numbers = overlay.numbers(numbers, self._section_middles(0), self._section_middles(1))
        if numbers.max() >= count:
            z, x = np.argwhere(numbers >= count)[0].tolist()
            place = self.plan.locator.section(x, z)
            message = (
                f"{file} gives section {x},{z} the number {numbers[z, x]}, "
                f"but the layers are numbered 0 to {count - 1}. It lies {place.in_component}."
            )
            fix = "Paint layer numbers, not colours, or add the layer."
            raise CookError(error("layer-unknown", message, fix, file).at(place))
        spare = [
            (0, max(0, want - has))
            for want, has in zip(self.plan.layout.section_counts[::-1], numbers.shape, strict=True)
        ]
        across, down = self.plan.layout.section_counts
        return np.pad(numbers, spare, mode="edge")[:down, :across].astype(np.uint8)

    def _section_middles(self, axis: int) -> Array:
        """In the heightmap's own vertices. Padding takes after the heightmap's edge."""
        layout, fitting = self.plan.layout, self.plan.fitting
        middles = (np.arange(layout.section_counts[axis]) + 0.5) * layout.grid.section_quads
        return np.asarray(np.minimum(middles * fitting.stretch(axis), fitting.source_size[axis] - 1))

    def _axes(self, normal_map: Array, heights: Heights) -> NormalAxes:
        along = np.linspace(0, 1, _GUESS_SAMPLES)
        (rows, columns), (z, x) = (
            [np.rint(along * (side - 1)).astype(int) for side in image.shape[:2]]
            for image in (normal_map, heights)
        )
        fall = (
            heights[np.ix_(np.maximum(z - 1, 0), x)].astype(np.float64)
            - heights[np.ix_(np.minimum(z + 1, z[-1]), x)]
        )
        axes = guess_normal_axes(normal_map[np.ix_(rows, columns)], fall)
        file = self.plan.project.material.normal_map
        self.findings.append(
            note(
                "guess",
                f'{file}: took normal_map_axes = "{axes}".',
                "Set it under [material] to override.",
                file,
                key="material.normal_map_axes",
            )
        )
        return axes
