"""`cook` and `validate`, for any number of terrains."""

import gc
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cooker import atomic
from cooker.findings import CookError, Finding, note
from cooker.package.spool import Spool
from cooker.pipeline.decodings import Decodings, KeptDecodings, source_versions
from cooker.pipeline.load import load_sources, require_stated_blend
from cooker.pipeline.options import RunOptions
from cooker.pipeline.planning import LEDGER_NAME, PlannedTerrain, plan_terrains
from cooker.pipeline.running.cache import DEFAULT_BYTES, Cache
from cooker.pipeline.running.fingerprint import digest
from cooker.pipeline.running.fresh_process import keep_freed_memory
from cooker.pipeline.running.receipts import LastCook
from cooker.pipeline.running.runner import Progress, Runner, RunStats
from cooker.pipeline.running.session import FinishedCook, KeptWork, Session
from cooker.pipeline.running.stamps import stamp
from cooker.pipeline.running.workers import workers_for
from cooker.project.discovery import find_sources
from cooker.project.plan import Plan
from cooker.reports.summary import Report

if TYPE_CHECKING:
    from cooker.reports.runs import TerrainRun

PathName = str | os.PathLike[str]


@dataclass
class Outcome:
    packages: list[Report] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    checked: dict[str, list[str]] = field(default_factory=dict)  # each source's platforms
    files: list[Path] = field(default_factory=list)  # all that decide the outcome
    stats: RunStats = field(default_factory=RunStats)
    refused: list[Report] = field(default_factory=list)  # of packages over a limit, which were not written
    terrains: list[PlannedTerrain] = field(default_factory=list)
    pruned: list[Path] = field(default_factory=list)  # the packages that were deleted

    @property
    def ok(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)

    def runs(self) -> "list[TerrainRun]":
        """What became of each source on each of its platforms."""
        from cooker.reports.runs import PlatformRun, TerrainRun

        written = {Path(report.path) for report in self.packages}
        reports = {Path(report.path): report for report in (*self.refused, *self.packages)}

        def run(platform: str, path: Path | None) -> PlatformRun:
            return PlatformRun(platform, path, reports.get(path) if path else None, path in written)

        return [
            TerrainRun(
                str(one.result.source), [run(name, one.paths.get(name)) for name in one.result.platforms]
            )
            for one in self.terrains
        ]


def cook(
    sources: PathName | Iterable[PathName],
    platforms: Sequence[str] = (),
    output: PathName = "cooked",
    *,
    settings: Mapping[str, Any] | None = None,
    threads: int | None = None,
    cache: PathName | bool = True,
    cache_bytes: int = DEFAULT_BYTES,
    scheduler: str | None = None,
    strict: bool = False,
    explain: bool = False,
    force: bool = False,
    prune: bool = False,
    keep_dates: bool = False,
    progress: Progress | None = None,
    check: bool = True,
    session: Session | None = None,
    refused_output: PathName | None = None,
) -> Outcome:
    """Cook project files, bare heightmaps and folders of projects into `output`.

    `settings` are dotted keys, as for `--set`. `cache` is a folder, True for the usual one, or False.
    `force` also replaces files that are not packages. A `session` keeps this cook's work for its next.
    `prune` deletes the packages of levels that are gone. `keep_dates` touches no package that is up to date.
    An error stops that terrain on that platform alone. If there was any, CookError is raised at the end,
    unless `check` is False. A package that is over a limit never reaches `output`; with `refused_output`,
    a scratch folder of the caller's, it is written there under the same relative path, to be looked at.
    """
    arguments = _paths(sources)
    store = Cache(None if cache is True else Path(cache), cache_bytes) if cache is not False else None
    with ExitStack() as stack:
        executor = None
        if scheduler is not None:
            from cooker.pipeline.running.farm import connect

            executor = stack.enter_context(connect(scheduler, threads or usable_cores()))
        options = RunOptions(
            threads=threads or usable_cores(),
            strict=strict,
            force=force,
            explain=explain,
            keep_dates=keep_dates,
            cache=store,
            executor=executor,
            progress=progress,
            session=session,
            refused_output=None if refused_output is None else Path(refused_output),
        )
        outcome = _run(arguments, platforms, settings, Path(output), options)
    try:
        _record_and_prune(outcome, arguments, Path(output), "name" in (settings or {}), prune)
    except CookError as problem:
        outcome.findings += problem.findings
    if check and not outcome.ok:
        raise CookError(*(finding for finding in outcome.findings if finding.severity == "error"))
    return outcome


def validate(
    sources: PathName | Iterable[PathName],
    platforms: Sequence[str] = (),
    *,
    settings: Mapping[str, Any] | None = None,
    threads: int | None = None,
    strict: bool = False,
) -> Outcome:
    """Every finding that a cook would give, save a package's size against its budget. Writes nothing."""
    options = RunOptions(threads=threads or usable_cores(), validate_only=True, strict=strict)
    return _run(_paths(sources), platforms, settings, Path(), options)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _paths(sources: PathName | Iterable[PathName]) -> list[Path]:
    return [Path(sources)] if isinstance(sources, str | os.PathLike) else [Path(one) for one in sources]


def _record_and_prune(
    outcome: Outcome, arguments: list[Path], output: Path, are_variants: bool, prune: bool
) -> None:
    """A cook of a folder starts a ledger, for a later one to prune by. Every cook keeps it true."""
    starts_one = prune or any(map(os.path.isdir, arguments))
    if listed := [one for one in outcome.terrains if starts_one or os.path.lexists(one.folder / LEDGER_NAME)]:
        from cooker.pipeline.builds.ledger import record

        record(listed, {Path(report.path) for report in outcome.packages}, are_variants=are_variants)
    if prune and not outcome.ok:
        outcome.findings.append(note("prune-kept", "Nothing was pruned, since the cook has errors."))
    elif prune:
        from cooker.pipeline.builds.pruning import Pruning

        pruning = Pruning(arguments, outcome.terrains, are_variants)
        try:
            pruning.prune(output)
        finally:
            outcome.findings += pruning.findings
            outcome.pruned = pruning.deleted


def _run(
    arguments: list[Path],
    platforms: Sequence[str],
    settings: Mapping[str, Any] | None,
    output: Path,
    options: RunOptions,
) -> Outcome:
    """Plan every terrain, and then cook one at a time."""
    outcome, stage = Outcome(stats=options.stats), options.stats.stage
    wanted = [platforms] if isinstance(platforms, str) else [str(one) for one in platforms]
    with stage("plan"):
        found, outcome.findings = find_sources(arguments)
        terrains = outcome.terrains = plan_terrains(found, wanted, settings, output, options)
    if options.session is not None:
        options.session.keep_only(map(_name, terrains))
    for planned in terrains:
        if planned is not terrains[0]:
            gc.collect(0)  # the last terrain's few cycles hold large arrays
        with _reported(planned, outcome, options), _writing_into(planned.folder, options):
            if (plan := planned.result.plan) is None:
                continue
            if options.session is None:
                spool = Spool(None if options.validate_only else planned.folder)
                with closing(spool), open_runner(plan, spool, options) as runner:
                    outcome.packages += _cook_terrain(planned, plan, options, runner)
            else:
                outcome.packages += _cook_what_changed(planned, plan, options, options.session)
    if options.cache is not None:
        outcome.findings += options.cache.finish()
    return outcome


def _cook_terrain(
    planned: PlannedTerrain,
    plan: Plan,
    options: RunOptions,
    runner: Runner,
    decodings: Decodings | None = None,
) -> list[Report]:
    """Load, survey, jobs, assemble and write. The reports are of the packages that are now up to date."""
    stage = options.stats.stage
    with stage("load"):
        runner.show_progress(f"Loading {plan.name}", 0, 1)
        sources = load_sources(plan, options.threads, planned.result.findings, decodings)
        require_stated_blend(plan, sources)
    last_cook = LastCook(planned, plan, sources, options)
    if reports := last_cook.find_up_to_date():
        return reports

    # Not before: these take longer to import than it takes to find that nothing has changed.
    from cooker.pipeline import assemble, jobs, product, survey, write

    with stage("compare"):
        terrain = product.LoadedTerrain(plan, sources, runner)
    with stage("survey"):
        targets = survey.survey(planned, terrain)
    if targets and not options.validate_only:
        planned.folder.mkdir(parents=True, exist_ok=True)
    with stage("jobs"):
        results = jobs.run_jobs(terrain, targets)
    with stage("assemble"):
        assemblies = [assemble.assemble(terrain, target, results) for target in targets]
    if runner.kept is not None:
        runner.kept.is_complete = bool(assemblies)
    del sources, terrain, targets, results  # writing a large package's directory needs their room
    if options.validate_only:
        write.check_unwritten(planned, assemblies)
        return []
    with stage("write"):
        written = write.write_packages(planned, assemblies, runner.spool, options.threads)
    last_cook.record_cook(written, runner)
    return [package.report for package in written]


def _cook_what_changed(
    planned: PlannedTerrain, plan: Plan, options: RunOptions, session: Session
) -> list[Report]:
    """Nothing is read if the plan, the sources' files and the packages are as the last cook left them."""
    name, findings, versions = _name(planned), planned.result.findings, source_versions(plan)
    inputs = digest((plan, findings, options.strict)), versions
    if (last := session.finished.get(name)) is not None and last.holds_for(inputs):
        findings += last.findings
        options.stats.hits += last.jobs
        return last.reports
    planned_findings = len(findings)
    with session.working_on(name) as kept, open_runner(plan, kept.results.spool, options, kept) as runner:
        reports = _cook_terrain(planned, plan, options, runner, KeptDecodings(plan, versions, kept.decoded))
    if len(reports) == len(plan.targets):
        lasting = [one for one in findings[planned_findings:] if one.code != "cache-miss"]
        parts = (Path(part.path) for report in reports for part in report.parts)
        stamps = {path: stamp(path) for path in (*planned.paths.values(), *parts)}
        session.finished[name] = FinishedCook(inputs, stamps, reports, lasting, len(runner.inputs))
    return reports


def _name(planned: PlannedTerrain) -> tuple[Path, Path]:
    return planned.result.source, planned.folder


@contextmanager
def _reported(planned: PlannedTerrain, outcome: Outcome, options: RunOptions) -> Iterator[None]:
    """An error ends this terrain alone. Afterwards, all its findings are in the outcome."""
    with planned.result.keeping_errors():
        yield
    outcome.findings += planned.final_findings()
    outcome.checked[str(planned.result.source)] = planned.result.platforms
    outcome.files += planned.result.files
    outcome.refused += planned.refused


@contextmanager
def _writing_into(folder: Path, options: RunOptions) -> Iterator[None]:
    """The spool's file lies there too."""
    if not options.validate_only:
        atomic.sweep(folder)
    try:
        yield
    except (OSError, UnicodeError) as problem:
        raise atomic.unwritable(folder, problem) from None


@contextmanager
def open_runner(
    plan: Plan, spool: Spool, options: RunOptions, kept: KeptWork | None = None
) -> Iterator[Runner]:
    keep_freed_memory()
    with ExitStack() as stack:
        executor = options.executor
        if executor is None and not options.validate_only:
            executor = workers_for(plan, options.threads, watched=kept is not None)
            if executor is not None:
                stack.callback(executor.close)
        runner = Runner(
            spool,
            options.threads,
            options.stats,
            options.cache,
            executor,
            options.validate_only,
            options.progress,
            kept,
        )
        yield stack.enter_context(runner)
