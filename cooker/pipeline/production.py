"""From loaded sources to packages: survey, jobs, assemble, and the check before each rename."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from cooker import atomic
from cooker.findings import CookError, Finding
from cooker.package.reader import open_package
from cooker.package.writer import Spool, package_bytes
from cooker.pipeline.assemble import Assembly, assemble
from cooker.pipeline.load import Sources
from cooker.pipeline.paint_survey import PaintSurveyor
from cooker.pipeline.products import Order, run_products
from cooker.pipeline.receipts import seal
from cooker.pipeline.runner import Runner
from cooker.pipeline.survey import hole_findings, survey_shadows
from cooker.pipeline.workshop import Workshop
from cooker.project.plan import Plan, Planning
from cooker.project.target import Target
from cooker.reports.budgets import check_budgets
from cooker.reports.summary import Report, summarize

_Delivery = tuple[list[Finding], tuple[Report, str] | None]


@dataclass
class Production:
    """With no `paths`, it goes as far as the findings need, and writes nothing."""

    planning: Planning
    plan: Plan
    sources: Sources
    paths: list[Path]
    shop: Workshop
    reports: list[Report] = field(default_factory=list)
    seals: list[str] = field(default_factory=list)

    def run(self) -> Runner:
        plan, shop, folder = self.plan, self.shop, self.paths[0].parent if self.paths else None
        with closing(Spool(folder)) as spool:
            runner = Runner(
                spool, shop.threads, shop.tally, shop.cache, shop.executor, not self.paths, shop.progress
            )
            with shop.tally.stage("survey"):
                orders = self._survey(runner)
            try:
                if folder is not None and orders:
                    folder.mkdir(parents=True, exist_ok=True)
                with shop.tally.stage("jobs"):
                    results = run_products(plan, self.sources, orders, runner)
                with shop.tally.stage("assemble"):
                    assemblies = [
                        assemble(plan, self.sources, *pair, runner)
                        for pair in zip(orders, results, strict=True)
                    ]
            except OSError as problem:
                raise atomic.unwritable(folder or Path(), problem) from None
            targets = [order.target for order in orders]
            with shop.tally.stage("write"), ThreadPoolExecutor(shop.threads) as pool:
                deliveries = list(pool.map(partial(self._deliver, spool), targets, assemblies))
        for target, (found, made) in zip(targets, deliveries, strict=True):
            self.planning.findings += [
                replace(one, platform=target.name, file=one.file or str(plan.source)) for one in found
            ]
            if made is not None:
                self.reports.append(made[0])
                self.seals.append(made[1])
        return runner

    def _survey(self, runner: Runner) -> list[Order]:
        """The platforms that there is more to do for."""
        planning, plan, paints = self.planning, self.plan, {}
        surveyor = PaintSurveyor(plan, self.sources, runner)
        planning.findings += hole_findings(plan, self.sources)
        for target in plan.targets:
            with planning.noting(target.name):
                paints[target.name] = surveyor.survey(target, planning.findings) if target.layers else None
        if runner.sizes_only:
            targets = [one for one in plan.targets if one.name in paints and (one.budget or one.advisory)]
        else:
            targets = [one for one in plan.targets if not self.shop.stops(planning, one)]
        shadows = None
        if targets and plan.project.lighting is not None:
            shadows = survey_shadows(
                plan, self.sources, targets[0].texels.light, sizes_only=runner.sizes_only
            )
        return [Order(target, paints[target.name], shadows) for target in targets]

    def _deliver(self, spool: Spool, target: Target, assembly: Assembly) -> _Delivery:
        check = partial(
            check_budgets, bias_key=target.bias_key, normals_follow=not target.profile.full_resolution_normals
        )
        if not self.paths:
            return check(assembly.contents(str(self.plan.source)), None), None
        path = self.paths[self.plan.targets.index(target)]
        try:
            pieces = package_bytes(assembly.manifest, assembly.parts, spool)
            with atomic.replacing(path, pieces) as draft, open_package(draft) as package:
                found = check(package, package.file_bytes)
                if any(one.severity == "error" for one in self.shop.judged(found, self.planning.allow)):
                    raise CookError(*found)  # which leaves the last good package in place
                return found, (replace(summarize(package), path=str(path)), seal(package))
        except OSError as problem:
            return list(atomic.unwritable(path, problem).findings), None
        except CookError as problem:
            return list(problem.findings), None
