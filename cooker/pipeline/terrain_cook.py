"""One terrain's way from its plan to its packages."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from cooker import atomic
from cooker.findings import CookError, Finding
from cooker.package.reader import open_package
from cooker.package.writer import Spool, package_bytes
from cooker.pipeline import receipts
from cooker.pipeline.assemble import Assembly, assemble
from cooker.pipeline.cache import Cache
from cooker.pipeline.load import Sources, load_sources
from cooker.pipeline.paint_survey import PaintSurveyor, require_stated_blend
from cooker.pipeline.products import Order, run_products
from cooker.pipeline.runner import Executor, Progress, Runner, Tally
from cooker.pipeline.survey import hole_findings, survey_shadows
from cooker.project.plan import Plan, Planning
from cooker.project.target import Target
from cooker.reports.budgets import check_budgets
from cooker.reports.summary import Report, summarize


@dataclass(frozen=True)
class Workshop:
    """What all terrains of a run share."""

    threads: int
    strict: bool = False
    cache: Cache | None = None
    executor: Executor | None = None
    progress: Progress | None = None
    explain: bool = False
    tally: Tally = field(default_factory=Tally)


class TerrainCook:
    """With no `paths`, it validates: it goes as far as the findings need, and writes nothing."""

    def __init__(self, planning: Planning, paths: dict[str, Path] | None, workshop: Workshop) -> None:
        self.planning, self.paths, self.workshop = planning, paths, workshop
        self.reports: list[Report] = []
        self.seals: list[str] = []

    def run(self) -> list[Finding]:
        """All of the terrain's findings, its plan's included."""
        planning = self.planning
        if planning.plan is not None:
            with planning.noting():
                self._cook(planning.plan)
        return [replace(finding, source=str(planning.source)) for finding in self._judged(planning.findings)]

    def _judged(self, findings: Iterable[Finding]) -> list[Finding]:
        """Each once, and under --strict with warnings as errors."""
        fails = self.workshop.strict
        return [
            replace(one, severity="error")
            if fails and one.severity == "warning" and one.code not in self.planning.allow
            else one
            for one in dict.fromkeys(findings)
        ]

    def _stopped(self, target: Target) -> bool:
        errors = (one for one in self._judged(self.planning.findings) if one.severity == "error")
        return any(one.platform in (None, target.name) for one in errors)

    def _cook(self, plan: Plan) -> None:
        shop, findings = self.workshop, self.planning.findings
        if shop.progress is not None:
            shop.progress(f"Loading {plan.name}", 0, 1)
        with shop.tally.stage("load"):
            sources = load_sources(plan, shop.threads, findings)
            require_stated_blend(plan, sources)
        paths = [] if self.paths is None else [self.paths[target.name] for target in plan.targets]
        for folder in {path.parent for path in paths}:
            atomic.sweep(folder)
        if shop.cache is None or any(map(self._stopped, plan.targets)):
            self._work(plan, sources, paths)
            return
        with shop.tally.stage("compare"):
            key = receipts.receipt_key(plan, sources, paths, shop.strict, shop.threads)
            earlier = receipts.redeem(shop.cache, key, paths, shop.threads)
        if earlier is not None:
            findings += earlier[0].findings
            shop.tally.hits += earlier[0].jobs
            self.reports = earlier[1]
            return
        known = len(findings)
        runner = self._work(plan, sources, paths)
        if len(self.seals) == len(paths):
            receipts.keep(shop.cache, key, receipts.Receipt(self.seals, findings[known:], len(runner.inputs)))
        reasons = receipts.explain_misses(shop.cache, plan, runner)
        findings += reasons if shop.explain else []

    def _work(self, plan: Plan, sources: Sources, paths: list[Path]) -> Runner:
        shop, sizes_only = self.workshop, self.paths is None
        with closing(Spool(paths[0].parent if paths else None)) as spool:
            runner = Runner(
                spool, shop.threads, shop.tally, shop.cache, shop.executor, sizes_only, shop.progress
            )
            with shop.tally.stage("survey"):
                orders = self._survey(plan, sources, runner)
            try:
                if paths and orders:
                    paths[0].parent.mkdir(parents=True, exist_ok=True)
                with shop.tally.stage("jobs"):
                    results = run_products(plan, sources, orders, runner)
                with shop.tally.stage("assemble"):
                    assemblies = [
                        assemble(plan, sources, *pair, runner) for pair in zip(orders, results, strict=True)
                    ]
            except OSError as problem:
                if not paths:
                    raise
                raise atomic.unwritable(paths[0], problem) from None
            with shop.tally.stage("write"):
                self._deliver(plan, [order.target for order in orders], assemblies, spool)
        return runner

    def _survey(self, plan: Plan, sources: Sources, runner: Runner) -> list[Order]:
        """The platforms that there is more to do for."""
        planning, surveyor, paints = self.planning, PaintSurveyor(plan, sources, runner), {}
        planning.findings += hole_findings(plan, sources)
        for target in plan.targets:
            with planning.noting(target.name):
                paints[target.name] = surveyor.survey(target, planning.findings) if target.layers else None
        if runner.sizes_only:
            targets = [one for one in plan.targets if one.name in paints and (one.budget or one.advisory)]
        else:
            targets = [one for one in plan.targets if not self._stopped(one)]
        shadows = None
        if targets and plan.project.lighting is not None:
            shadows = survey_shadows(plan, sources, targets[0].texels.light, sizes_only=runner.sizes_only)
        return [Order(target, paints[target.name], shadows) for target in targets]

    def _deliver(self, plan: Plan, targets: list[Target], assemblies: list[Assembly], spool: Spool) -> None:
        def deliver(target: Target, assembly: Assembly) -> tuple[list[Finding], tuple[Report, str] | None]:
            normals_follow = not target.profile.full_resolution_normals
            if self.paths is None:
                return check_budgets(
                    assembly.contents(str(plan.source)), None, target.bias_key, normals_follow
                ), None
            path, found = self.paths[target.name], []
            try:
                with (
                    suppress(_OverBudget),
                    atomic.replacing(path, package_bytes(assembly.manifest, assembly.parts, spool)) as draft,
                ):
                    with open_package(draft) as package:
                        found = check_budgets(package, package.file_bytes, target.bias_key, normals_follow)
                        made = replace(summarize(package), path=str(path)), receipts.seal(package)
                    if any(one.severity == "error" for one in self._judged(found)):
                        raise _OverBudget
                    return found, made
            except OSError as problem:
                found += atomic.unwritable(path, problem).findings
            except CookError as problem:
                found += problem.findings
            return found, None

        with ThreadPoolExecutor(self.workshop.threads) as pool:
            for target, (found, made) in zip(targets, pool.map(deliver, targets, assemblies), strict=True):
                self.planning.findings += [
                    replace(one, platform=target.name, file=one.file or str(plan.source)) for one in found
                ]
                if made is not None:
                    self.reports.append(made[0])
                    self.seals.append(made[1])


class _OverBudget(Exception):
    """Leaves the last good package in place."""
