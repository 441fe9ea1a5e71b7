"""The model: each budgeted figure of a platform, under any changes to the project."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from cooker.drawing.costs import working_set_bytes
from cooker.drawing.scene import Scene
from cooker.drawing.working_set import Holdings
from cooker.drawing.worst_view import Figure, Search
from cooker.limits import MAX_16_BIT_VERTICES, WEIGHT_CHANNELS
from cooker.package.contents import Contents
from cooker.package.kinds import Kind
from cooker.package.levels import Device, FinestLevels
from cooker.package.manifest import DeviceCosts
from cooker.pipeline.running.fingerprint import digest
from cooker.pipeline.tuning.changes import Changes, changed_plan, for_platform
from cooker.pipeline.tuning.forecast import Forecast
from cooker.pipeline.tuning.stored_sizes import StoredSizes
from cooker.project.plan import Plan
from cooker.project.target import Target
from cooker.reports.budgets import FIGURES
from cooker.terrain.layout import Grid

VIEW_FIGURES: tuple[Figure, ...] = ("triangles", "draw_calls")
_METRES_FIGURES = ("error_metres", "collision_gap_metres")


@dataclass(frozen=True)
class Sample:
    """What a real cook, or a real validation, gave for one platform."""

    contents: Contents
    package_bytes: int | None  # None if its chunks were only sized

    def figure(self, name: str) -> float:
        """That of the worst device."""
        if (measure := FIGURES[name].measure) is None:
            assert self.package_bytes is not None
            return self.package_bytes
        return max(measure(self.contents, device) for device in self.contents.devices.values())


@dataclass(frozen=True)
class Variant:
    """One platform under some changes."""

    plan: Plan
    figures: dict[str, float] = field(default_factory=dict)  # those that have been worked out

    @property
    def target(self) -> Target:
        return self.plan.targets[0]


class Model:
    """It gives figures for the platforms that it has samples of, and variants for all of the plan's."""

    def __init__(self, plan: Plan, samples: dict[str, Sample]) -> None:
        self.plan, self.samples = plan, samples
        self.targets = {target.name: target for target in plan.targets}
        self._stored_sizes = {
            name: StoredSizes(one.contents, one.package_bytes)
            for name, one in samples.items()
            if one.package_bytes is not None
        }
        self._by_grid: dict[tuple[str, Grid], Contents] = {}
        self._variants: dict[Hashable, Variant | None] = {}
        self._bounds: dict[bytes, int] = {}  # by the digest of their search
        self._corrections: dict[tuple[str, Grid, str], float] = {}
        self._last: tuple[Variant, Forecast] | None = None  # a large terrain's records are too many to keep
        for name, sample in samples.items():
            self.learn(name, sample)

    def learn(self, platform: str, sample: Sample) -> None:
        """Take the holes and paint of the sample's layout from it, and the worst views that it found."""
        contents = sample.contents
        self._by_grid.setdefault((platform, contents.grid), contents)
        self._last = None
        for variant in filter(None, self._variants.values()):
            variant.figures.clear()
        for name, costs in contents.manifest.costs.items():
            scene = Scene.of(contents, contents.devices[name])
            for figure in VIEW_FIGURES:
                self._bounds[digest(Search.of(scene, contents.manifest.lens, figure))] = getattr(
                    costs, figure
                )

    def correct(self, variant: Variant, figure: str, real: float) -> None:
        """From now on, add to that figure under that layout what the model was short of."""
        key = variant.target.name, variant.plan.layout.grid, figure
        self._corrections[key] = self._corrections.get(key, 0) + real - self.figure(variant, figure)

    def forget_corrections(self) -> None:
        self._corrections.clear()

    def variant(self, platform: str, changes: Changes) -> Variant | None:
        """None if it cannot be cooked."""
        own = for_platform(changes, platform)
        key = platform, frozenset(own.items())
        if key not in self._variants:
            plan = changed_plan(self.plan, self.targets[platform], own)
            self._variants[key] = None if plan is None else Variant(plan)
        return self._variants[key]

    def as_it_is(self, platform: str) -> Variant:
        variant = self.variant(platform, {})
        assert variant is not None
        return variant

    def sample_for(self, variant: Variant) -> Contents:
        name = variant.target.name
        return self._by_grid.get((name, variant.plan.layout.grid), self.samples[name].contents)

    def paint_moved(self, variant: Variant) -> float:
        """The share of the paint that its layout gives to other layers, beyond what the plan's does."""
        if (sample := self.samples.get(variant.target.name)) is None:
            return 0.0
        before, after = (one.manifest.paint for one in (sample.contents, self.sample_for(variant)))
        return max(0.0, after.paint_changed - before.paint_changed)

    def figure(self, variant: Variant, name: str) -> float:
        """That of the worst device."""
        if name not in variant.figures:
            variant.figures[name] = self._work_out(variant, name)
        key = variant.target.name, variant.plan.layout.grid, name
        return variant.figures[name] + self._corrections.get(key, 0)

    def _work_out(self, variant: Variant, name: str) -> float:
        if self._last is None or self._last[0] is not variant:
            self._last = variant, Forecast(self.sample_for(variant), variant.plan, variant.target)
        forecast = self._last[1]
        if name == "package":
            return self._stored_sizes[variant.target.name].of(forecast)
        devices = list(forecast.devices.values())
        if name not in _METRES_FIGURES:
            devices = _costliest(devices)
        return max(self._of_device(forecast, device, name) for device in devices)

    def _of_device(self, forecast: Forecast, device: Device, name: str) -> float:
        if name in VIEW_FIGURES:
            return self._bound(forecast, device, name)
        if name == "working_set":
            triangles, held = self._bound(forecast, device, "triangles"), Holdings.of(forecast, device).most()
            return working_set_bytes(forecast, DeviceCosts(triangles, 0, *held))
        measure = FIGURES[name].measure
        assert measure is not None
        return measure(forecast, device)

    def _bound(self, forecast: Forecast, device: Device, figure: Figure) -> int:
        search = Search.of(Scene.of(forecast, device), forecast.manifest.lens, figure)
        if (key := digest(search)) not in self._bounds:
            self._bounds[key] = search.run()[0]
        return self._bounds[key]

    def is_certain(self, variant: Variant) -> bool:
        """Whether the figures can be trusted, and no survey could refuse it, with no source read."""
        project, grid, before = variant.plan.project, variant.plan.layout.grid, self.plan.layout.grid
        target, old = variant.target, self.targets[variant.target.name]
        most_layers = min(WEIGHT_CHANNELS, target.max_layers or WEIGHT_CHANNELS)
        has_simple_paint = not target.stores(Kind.TILES) and len(project.layers) <= min(
            most_layers, project.material.max_section_layers or most_layers
        )
        has_other_paint = grid != before or target.texels.paint_texels != old.texels.paint_texels
        has_other_pages = target.stores(Kind.TILES) and bool(target.far_distance) != bool(old.far_distance)
        has_other_collision = grid != before or project.collision != self.plan.project.collision
        return not (
            (has_other_paint and not has_simple_paint)
            or has_other_pages
            or (has_other_collision and project.collision.lod and project.heightmap.holes)
            or grid.vertex_count(0) > max(MAX_16_BIT_VERTICES, before.vertex_count(0))
        )


def _costliest(devices: list[Device]) -> list[Device]:
    """Less those that take nothing finer than an earlier one does."""

    def covers(one: Device, other: Device) -> bool:
        return (
            all(getattr(one, level) <= getattr(other, level) for level in FinestLevels.__dataclass_fields__)
            and one.screen_height >= other.screen_height
            and one.plain_shading <= other.plain_shading
        )

    return [
        one for place, one in enumerate(devices) if not any(covers(each, one) for each in devices[:place])
    ]
