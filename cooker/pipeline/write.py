"""The last step: each package is written, read back, held against its budgets, and only then renamed."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from cooker import atomic
from cooker.findings import CookError, Finding, note
from cooker.package.contents import Contents
from cooker.package.kinds import Kind
from cooker.package.parts_folder import PartsFolder
from cooker.package.reader import open_package
from cooker.package.spool import Spool
from cooker.package.writer import PackageFiles, in_parts, one_file
from cooker.pipeline.assemble import Assembly
from cooker.pipeline.planning import PlannedTerrain
from cooker.pipeline.running.receipts import WrittenPackage, package_digest
from cooker.project.target import Target
from cooker.reports.budgets import budget_rows, unchecked_notes
from cooker.reports.summary import Report, summarize
from cooker.reports.text import size_text


@dataclass(frozen=True)
class _Attempt:
    findings: list[Finding]
    package: WrittenPackage | None = None
    refused: Report | None = None


class _OverLimitError(CookError):
    """Raised so that a draft is not renamed."""

    def __init__(self, findings: list[Finding], report: Report) -> None:
        super().__init__(*findings)
        self.report = report


def check_unwritten(planned: PlannedTerrain, assemblies: list[Assembly]) -> None:
    """For a validation: add the budgets' findings, save that on a package's size."""
    for assembly in assemblies:
        contents = assembly.contents(str(planned.result.source))
        _add_findings(planned, assembly.target, _budget_findings(planned, contents, None))


def write_packages(
    planned: PlannedTerrain, assemblies: list[Assembly], spool: Spool, threads: int
) -> list[WrittenPackage]:
    """Those that could be written and are within their budgets. The others keep their last good file."""
    with ThreadPoolExecutor(threads) as pool:
        attempts = list(pool.map(partial(_write, planned, spool), assemblies))
    for assembly, attempt in zip(assemblies, attempts, strict=True):
        _add_findings(planned, assembly.target, attempt.findings)
    planned.refused.extend(attempt.refused for attempt in attempts if attempt.refused is not None)
    return [attempt.package for attempt in attempts if attempt.package is not None]


def package_files(assembly: Assembly, path: Path) -> PackageFiles:
    if (part_bytes := assembly.target.part_bytes) is None:
        return one_file(assembly.manifest, assembly.chunks)
    return in_parts(assembly.contents(str(path)), assembly.chunks, part_bytes, assembly.target.packing)


def _write(planned: PlannedTerrain, spool: Spool, assembly: Assembly) -> _Attempt:
    path = planned.paths[assembly.target.name]
    files = package_files(assembly, path)
    try:
        with atomic.locked(path):
            try:
                return _replace(planned, assembly.target, files, spool)
            except BaseException:
                planned.parts_folder(path).tidy()
                raise
    except (OSError, UnicodeError) as problem:
        return _Attempt(list(atomic.unwritable(path, problem).findings))
    except _OverLimitError as problem:
        unkept = (
            _keep_copy(planned.refused_folder / path.name, files, spool) if planned.refused_folder else []
        )
        return _Attempt([*problem.findings, *unkept], refused=problem.report)
    except CookError as problem:
        return _Attempt(list(problem.findings))


def _keep_copy(path: Path, files: PackageFiles, spool: Spool) -> list[Finding]:
    """Write a refused package to another place. Findings say why that could not be done."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic.replacing(path, files.root.pieces(spool)):
            PartsFolder(path, follow_link=False).write(files.parts, spool)
    except (OSError, UnicodeError) as problem:
        return list(atomic.unwritable(path, problem).findings)
    except CookError as problem:
        return list(problem.findings)
    return []


def _replace(planned: PlannedTerrain, target: Target, files: PackageFiles, spool: Spool) -> _Attempt:
    """New parts have new names, so the old package stays whole until the root is renamed."""
    path = planned.paths[target.name]
    folder = planned.parts_folder(path)
    with atomic.replacing(path, files.root.pieces(spool)) as draft, open_package(draft) as package:
        findings = _budget_findings(planned, package, package.package_bytes) + _oversize_findings(
            target, files, package
        )
        if any(one.severity == "error" for one in planned.judge(findings)):
            package.path = str(path)
            raise _OverLimitError(findings, summarize(package))
        folder.write(files.parts, spool)
        unused = folder.unused(files.parts)
        package.path = str(path)  # from which its parts have their paths
        written = WrittenPackage(summarize(package), package_digest(package))
    if unused:
        atomic.flush_folder(path.parent)
    folder.delete(unused)
    return _Attempt(findings, written)


def _oversize_findings(target: Target, files: PackageFiles, contents: Contents) -> list[Finding]:
    sizes = [part.file_bytes for part in files.parts.values()]
    if target.part_bytes is None or (largest := max(sizes, default=0)) <= target.part_bytes:
        return []
    x, z = contents.table(Kind.PARTS)["ground"][sizes.index(largest)].tolist()[:2]
    place = contents.locator.component(x // contents.grid.sections, z // contents.grid.sections)
    message = (
        f"On {target.name}, the largest part is {size_text(largest)}, over the part_size of "
        f"{size_text(target.part_bytes)}, because a component is never split. It starts {place.in_component}."
    )
    return [note("part-oversize", message, "Raise part_size, or use smaller components.").at(place)]


def _budget_findings(planned: PlannedTerrain, contents: Contents, package_bytes: int | None) -> list[Finding]:
    findings = unchecked_notes(contents.manifest) if package_bytes is None else []
    if not (over := [row for row in budget_rows(contents, package_bytes) if row.over]):
        return findings
    from cooker.pipeline.tuning.savings import budget_findings  # a cook that fits pays nothing for advice

    assert planned.result.plan is not None
    return [*budget_findings(planned.result.plan, contents, package_bytes, over), *findings]


def _add_findings(planned: PlannedTerrain, target: Target, findings: list[Finding]) -> None:
    source = str(planned.result.source)
    planned.result.findings += [
        replace(one, platform=target.name, file=one.file or source) for one in findings
    ]
