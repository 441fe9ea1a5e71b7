"""The real pipeline, run as far as the budgets need, with nothing written."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cooker.findings import Finding
from cooker.package.spool import Spool
from cooker.pipeline.assemble import assemble
from cooker.pipeline.cook import open_runner
from cooker.pipeline.decodings import Decoded, KeptDecodings, source_versions
from cooker.pipeline.jobs import run_jobs
from cooker.pipeline.load import load_sources, require_stated_blend
from cooker.pipeline.options import RunOptions
from cooker.pipeline.planning import PlannedTerrain, plan_terrains
from cooker.pipeline.product import LoadedTerrain
from cooker.pipeline.survey import survey
from cooker.pipeline.tuning.changes import Changes, as_table
from cooker.pipeline.tuning.model import Sample
from cooker.pipeline.write import package_files
from cooker.project.discovery import Source
from cooker.project.plan import Plan
from cooker.project.tables import merged


@dataclass(frozen=True)
class Trial:
    findings: list[Finding]  # all but the budgets'
    samples: dict[str, Sample]  # empty if there is an error

    @property
    def errors(self) -> list[Finding]:
        return [one for one in self.findings if one.severity == "error"]


@dataclass(frozen=True)
class Trials:
    """Of one terrain, whose sources are decoded once for all."""

    source: Path
    platforms: Sequence[str]  # names and paths, as for -p
    settings: Mapping[str, Any]
    options: RunOptions
    _decoded: Decoded = field(default_factory=Decoded)

    def plan(self, changes: Changes) -> PlannedTerrain:
        settings = dict(self.settings)
        for name, table in as_table(changes).items():  # last, so that they override the user's
            settings[name] = merged(settings.pop(name, {}), table)
        options = replace(self.options, validate_only=True)
        return plan_terrains([Source(self.source, Path())], self.platforms, settings, Path(), options)[0]

    def run(
        self, changes: Changes, surveyed: Collection[str], measured: Collection[str], *, cook: bool
    ) -> Trial:
        """Only with `cook` are chunks made, and so the size on disk known.

        An error of a platform that is only `surveyed` keeps none from being `measured`.
        """
        planned, samples = self.plan(changes), {}
        with planned.result.keeping_errors():
            if (plan := planned.result.plan) is not None:
                plan = replace(plan, targets=tuple(one for one in plan.targets if one.name in surveyed))
                samples = self._measure(planned, plan, measured, cook)
        return Trial([one for one in planned.final_findings() if one.platform in (None, *surveyed)], samples)

    def _measure(
        self, planned: PlannedTerrain, plan: Plan, measured: Collection[str], cook: bool
    ) -> dict[str, Sample]:
        options, samples = replace(self.options, validate_only=not cook), {}
        decodings = KeptDecodings(plan, source_versions(plan), self._decoded)
        with closing(Spool()) as spool, open_runner(plan, spool, options) as runner:
            runner.show_progress(f"Loading {plan.name}", 0, 1)
            sources = load_sources(plan, options.threads, planned.result.findings, decodings)
            require_stated_blend(plan, sources)
            terrain = LoadedTerrain(plan, sources, runner)
            targets = [one for one in survey(planned, terrain) if one.target.name in measured]
            if len(targets) < len(measured) or any(planned.is_stopped(one.target) for one in targets):
                return {}
            results = run_jobs(terrain, targets)
            for target in targets:
                assembly = assemble(terrain, target, results)
                size = package_files(assembly, plan.source).total_bytes if cook else None
                samples[target.target.name] = Sample(assembly.contents(str(plan.source)), size)
        return samples
