"""Each device's worst view and working set, found by jobs, so that an edit which cannot move them is free."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from cooker.drawing.scene import Scene
from cooker.drawing.working_set import Holdings
from cooker.drawing.worst_view import Search
from cooker.package.contents import Contents
from cooker.package.manifest import DeviceCosts, Lens
from cooker.pipeline.job import JobResult
from cooker.pipeline.product import LoadedTerrain
from cooker.pipeline.running.fingerprint import digest
from cooker.pipeline.running.results import SpooledResult
from cooker.pipeline.running.runner import Task

Answer = Callable[[], list[SpooledResult]]  # waits for one job


def start_view_searches(terrain: LoadedTerrain, contents: Contents) -> dict[str, list[Answer]]:
    """By device. They need the tables alone, and so can run beside the groups' jobs."""
    started = {}
    for name, device in contents.devices.items():
        scene, lens = Scene.of(contents, device), contents.manifest.lens
        searches = terrain.recall(("searches", scene, lens), partial(_searches, scene, lens))
        started[name] = [_start(terrain, CostJob(search)) for search in searches]
    return started


def measure_costs(
    terrain: LoadedTerrain, contents: Contents, searches: dict[str, list[Answer]]
) -> dict[str, DeviceCosts]:
    """By device."""
    answers = {
        name: [*searches[name], _start(terrain, CostJob(Holdings.of(contents, device)))]
        for name, device in contents.devices.items()
    }
    return {
        name: DeviceCosts(*(figure for answer in own for figure in answer()[0].facts["most"].tolist()))
        for name, own in answers.items()
    }


def _start(terrain: LoadedTerrain, job: "CostJob") -> Answer:
    """Devices and platforms with the same question share its answer."""
    return terrain.once(
        digest(job), lambda: terrain.runner.start("Measuring", [Task(job.label, lambda: job)])
    )


@dataclass(frozen=True)
class CostJob:
    """Facts: the `most` of one figure of a view; or of bytes and of objects held."""

    question: Search | Holdings

    @property
    def label(self) -> str:
        return "worst view" if isinstance(self.question, Search) else "working set"

    def run(self, sizes_only: bool) -> JobResult:
        most = [self.question.run()[0]] if isinstance(self.question, Search) else self.question.most()
        return JobResult(facts={"most": np.array(most, np.int64)})


def _searches(scene: Scene, lens: Lens) -> tuple[Search, Search]:
    return Search.of(scene, lens, "triangles"), Search.of(scene, lens, "draw_calls")
