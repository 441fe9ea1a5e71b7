"""What a product is: one thing that a cook makes, with its survey, its jobs and its rows in the tables.

Each is one file in products/. docs/architecture.md walks through adding one.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar, cast

from cooker.findings import Finding
from cooker.package.kinds import Kind
from cooker.package.spool import Spooled
from cooker.pipeline.job import Job, MapSettings
from cooker.pipeline.load import Sources
from cooker.pipeline.running.fingerprint import outline_digest
from cooker.pipeline.running.results import SpooledResult
from cooker.pipeline.running.runner import Runner
from cooker.pipeline.tables import Tables
from cooker.pipeline.tracked import Tracked, recording
from cooker.pipeline.windows import RegionWindows
from cooker.project.plan import Plan
from cooker.project.target import Target
from cooker.terrain.arrays import Array

T = TypeVar("T")


class RegionRecipe(ABC):
    """A frozen dataclass that makes a job for each region. Platforms with equal recipes share the jobs."""

    label: ClassVar[str]  # for --timings and --explain

    @abstractmethod
    def job(self, windows: RegionWindows) -> Job: ...


class TerrainRecipe(ABC):
    """The same, for one job that serves the whole terrain."""

    label: ClassVar[str]

    @abstractmethod
    def job(self, sources: Sources) -> Job: ...


Recipe = RegionRecipe | TerrainRecipe
Results = Mapping[Recipe, list[SpooledResult]]  # a region recipe's are in the order of the plan's regions


@dataclass(frozen=True)
class LoadedTerrain:
    """What the products of all of a terrain's platforms share."""

    plan: Plan
    sources: Sources
    runner: Runner
    _surveys: dict[Hashable, Any] = field(default_factory=dict)
    _tracked_names: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        if (kept := self.runner.kept) is not None:
            kept.answers.start_cook(outline_digest((self.plan, self.sources)))
            for tracked in self.sources.arrays():
                kept.answers.changes.compare(tracked)

    def track(self, name: str, array: Array) -> Tracked:
        """A survey's array [z, x, ...] for a recipe. A change in it remakes only the jobs that read it."""
        self._tracked_names[name] += 1
        tracked = Tracked(f"survey of {name} {self._tracked_names[name]}", array)
        if self.runner.kept is not None:
            self.runner.kept.answers.changes.compare(tracked)
        return tracked

    def recall(self, question: object, work: Callable[[], T]) -> T:
        """Work that is no job. In a session it is done again only if a task with that question would be."""
        if self.runner.kept is None:
            return work()
        answers, key = self.runner.kept.answers, outline_digest(question)
        if (answer := answers.get(key)) is None:
            with recording() as reads:
                answer = (work(),)
            answers.put(key, answer, reads)
        return cast(T, answer[0])

    def once(self, key: Hashable, survey: Callable[[], T]) -> T:
        """Platforms that ask the same question get the same object, so that their recipes are equal."""
        if key not in self._surveys:
            self._surveys[key] = survey()
        return cast(T, self._surveys[key])


class Product:
    """One is made for each platform whose material has the product's first kind."""

    kinds: ClassVar[tuple[Kind, ...]]

    def __init__(self, terrain: LoadedTerrain, target: Target) -> None:
        self.terrain, self.target = terrain, target
        self.plan, self.sources, self.grid = terrain.plan, terrain.sources, terrain.plan.layout.grid

    def map_settings(self, kind: Kind) -> MapSettings:
        """The shape that one of the surface maps has on this platform."""
        target = self.target
        group_mip = target.group_level(kind) if kind.traits.in_groups else None
        return MapSettings(self.grid.sections, target.texels.of(kind), target.finest.of(kind), group_mip)

    def survey(self) -> Iterable[Finding]:
        """What the whole terrain shows before any job runs. It may also raise CookError."""
        return ()

    def recipes(self) -> Iterable[Recipe]:
        """Asked only if the survey found no error. With none, the platform has no such data."""
        return ()

    def fill_tables(self, tables: Tables, results: Results) -> None:
        """`results` are of its own recipes alone."""

    def chunks(self, results: Results) -> Iterable[Spooled]:
        return [result.chunks for of_recipe in results.values() for result in of_recipe]
