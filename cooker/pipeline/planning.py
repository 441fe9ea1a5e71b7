"""Plan: each terrain of a run, and where its packages go."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cooker.findings import Finding, error, failure
from cooker.outputs import Protection
from cooker.package.format import MAGIC
from cooker.package.parts import parts_folder
from cooker.package.parts_folder import PartsFolder, is_link
from cooker.pipeline.options import RunOptions
from cooker.project.discovery import Source, package_path, same_file_key
from cooker.project.loading import for_bare_heightmap, is_project_file
from cooker.project.plan import PlanResult, make_plan
from cooker.project.target import Target
from cooker.reports.summary import Report

LEDGER_NAME = ".packages.cooker"  # beside packages; see builds/ledger.py


@dataclass(frozen=True)
class PlannedTerrain:
    """Its `result` gathers the findings of every later step too."""

    result: PlanResult
    paths: dict[str, Path]  # of each platform's package
    folder: Path  # that holds them
    strict: bool
    force: bool
    refused_folder: Path | None = None  # for copies of the packages that are over a limit
    refused: list[Report] = field(default_factory=list)  # their reports, which writing adds

    def judge(self, findings: Iterable[Finding]) -> list[Finding]:
        """Each finding once. Under --strict, a warning that the project does not allow is an error."""
        return [
            replace(one, severity="error")
            if self.strict and one.severity == "warning" and one.code not in self.result.allow
            else one
            for one in dict.fromkeys(findings)
        ]

    def is_stopped(self, target: Target) -> bool:
        """Whether anything found so far keeps a platform from being cooked."""
        errors = (one for one in self.judge(self.result.findings) if one.severity == "error")
        return any(one.platform in (None, target.name) for one in errors)

    def parts_folder(self, path: Path) -> PartsFolder:
        """Of one of its packages."""
        return PartsFolder(path, follow_link=self.force)

    def final_findings(self) -> list[Finding]:
        source, findings = self.result.source, self.judge(self.result.findings)
        if not is_project_file(source):
            findings = list(map(for_bare_heightmap, findings))
        return [replace(finding, source=str(source)) for finding in findings]


def plan_terrains(
    sources: list[Source],
    platforms: Sequence[str],
    settings: Mapping[str, Any] | None,
    output: Path,
    options: RunOptions,
) -> list[PlannedTerrain]:
    terrains, writers = [], defaultdict(list)
    for source in sources:
        result, paths = make_plan(source.path, platforms, settings), {}
        for target in result.plan.targets if result.plan else ():
            assert result.plan is not None
            path = paths[target.name] = package_path(output, source.subfolder, result.plan.name, target.name)
            writers[same_file_key(path)].append((result, path))
            if not options.validate_only:
                with result.keeping_errors(target.name):
                    Protection(options.force, result.files).require_replaceable(path, _objection)
                    if target.part_bytes is not None:
                        _require_parts_folder(parts_folder(path), options.force)
        refused_folder = options.refused_output and options.refused_output / source.subfolder
        terrains.append(
            PlannedTerrain(
                result, paths, output / source.subfolder, options.strict, options.force, refused_folder
            )
        )
    for rivals in writers.values():
        if len(rivals) > 1:
            _refuse_clash(rivals)
    return terrains


def _refuse_clash(rivals: list[tuple[PlanResult, Path]]) -> None:
    """Neither of two terrains that would write one file is cooked."""
    names = " and ".join(dict.fromkeys(str(result.source) for result, _ in rivals))
    for result, path in rivals:
        if result.plan is not None:
            message = f"{path} would be written {len(rivals)} times, by {names}."
            fix = "Give each project, and each profile, a `name` of its own."
            result.findings.append(error("output-clash", message, fix, result.source))
            result.plan = None


def _require_parts_folder(folder: Path, force: bool) -> None:
    if not os.path.lexists(folder):
        return
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises where access is denied)
        message = f"{folder} is not a folder, and the package's parts belong there."
        raise failure("output-unwritable", message, "Write to another place, or move it away.", folder)
    if is_link(folder) and not force:
        fix = (
            "Write to another place, move it away, or pass --force to write and delete parts where it leads."
        )
        raise failure("output-exists", f"{folder} is a link, and the cooker writes none.", fix, folder)


def _objection(path: Path) -> str | None:
    """A cook replaces only packages. One that is damaged, or cut short to any length, is cooked again."""
    with suppress(OSError), path.open("rb") as file:
        if MAGIC.startswith(file.read(len(MAGIC))):
            return None
    return "exists, and cannot be read as a package"
