"""The depfile: rules that tell make, ninja and CMake which files a cook's packages depend on."""

import os
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import cooker
from cooker import atomic
from cooker.findings import CookError, Finding
from cooker.outputs import Protection, is_same_file
from cooker.package.parts import parts_folder
from cooker.pipeline.builds import inputs
from cooker.pipeline.builds.depfile_names import InputWords, target_word
from cooker.pipeline.cook import Outcome
from cooker.pipeline.planning import PlannedTerrain
from cooker.pipeline.running.stamps import stamp

_OWN_START = re.compile(rb"[^\n]+: \\\n  [^\n]+ \\\n")
_BEFORE = 2 * 10**9  # nanoseconds that every file system can tell apart


@dataclass(frozen=True)
class _Rule:
    targets: list[Path]
    read: list[Path]  # the files and folders that decide them
    made: list[Path]  # other outputs, which count as inputs so that a deleted one is made again


@dataclass(frozen=True)
class Depfile:
    path: Path
    stamp: Path | None  # the one target, in place of the packages
    arguments: Sequence[Path]  # the run's sources
    output: Path
    force: bool
    started: int  # when the run did, in nanoseconds

    def write(self, outcome: Outcome) -> None:
        """After a run with no error; after any other, the old rules keep the targets due. Adds findings."""
        try:
            self._require_replaceable(outcome.terrains)
            rules = self._rules(outcome)
            outcome.findings += self._write_rules(rules)
            for rule in rules:
                self._set_dates(rule)
        except CookError as problem:
            outcome.findings += problem.findings
        except OSError as problem:
            outcome.findings += atomic.unwritable(Path(problem.filename or self.path), problem).findings

    def _write_rules(self, rules: list[_Rule]) -> list[Finding]:
        words, own_files = InputWords(self.path), _cooker_files()
        lines = []
        needed: dict[str, None] = {}
        for rule in rules:
            own = dict.fromkeys(map(words.word, [*rule.read, *own_files, *rule.made]))
            lines.append(" \\\n  ".join([" ".join(map(target_word, rule.targets)) + ":", *own]))
            needed |= own
        lines += [f"{word}:" for word in needed]  # or make would stop at an input that is deleted
        words.delete_old_links()
        atomic.write_file(self.path, os.fsencode("\n".join(lines) + "\n"))
        if self.stamp is not None:
            atomic.write_file(self.stamp)
        return words.findings

    def _require_replaceable(self, terrains: Sequence[PlannedTerrain]) -> None:
        used = [file for one in terrains for file in (*one.result.files, *one.paths.values())]
        protection = Protection(self.force, used, input_role="an input or a package of this cook")
        protection.require_replaceable(self.path, _depfile_objection)
        if self.stamp is not None:
            protection.require_replaceable(self.stamp, _stamp_objection)

    def _rules(self, outcome: Outcome) -> list[_Rule]:
        skipped = inputs.input_files([], outcome.findings)
        shared = [*skipped, *inputs.level_folders(self.arguments, self.output)]
        in_parts = {Path(report.path) for report in outcome.packages if report.parts}
        rules = []
        for planned in outcome.terrains:
            plan = planned.result.plan
            assert plan is not None
            quiet = (folder for folder in inputs.sidecar_folders(plan) if not self._is_written_in(folder))
            read = [*inputs.input_files(planned.result.files), *inputs.tile_folders(plan), *quiet, *shared]
            packages = list(planned.paths.values())
            rules.append(_Rule(packages, read, [parts_folder(one) for one in packages if one in in_parts]))
        if self.stamp is None:
            return rules
        read = list(dict.fromkeys(path for rule in rules for path in rule.read))
        return [_Rule([self.stamp], read, [path for rule in rules for path in (*rule.targets, *rule.made)])]

    def _is_written_in(self, folder: Path) -> bool:
        """By the cook, or by a build tool with its logs."""
        homes = (Path(), self.output, self.path.parent, (self.stamp or self.path).parent)
        return any(is_same_file(folder, home) for home in homes)

    def _may_have_changed(self, folder: Path) -> bool:
        """Whether this run itself may have given a folder a new date."""
        real, output = folder.resolve(), self.output.resolve()
        return self._is_written_in(folder) or real.is_relative_to(output) or output.is_relative_to(real)

    def _set_dates(self, rule: _Rule) -> None:
        """No older than what the cook wrote after them, but older than a file that was saved in mid-cook."""
        busy = {path for path in rule.read if path.is_dir() and self._may_have_changed(path)}
        dates = _dates(path for path in rule.read if path not in busy)
        saved = [date for date in dates if self.started < date <= time.time_ns()]
        newest = max(_dates([*rule.made, *busy]), default=0)
        for target in rule.targets:
            if saved:
                os.utime(target, ns=(min(saved) - _BEFORE,) * 2)
            elif target.stat().st_mtime_ns < newest:
                os.utime(target)


def _dates(paths: Iterable[Path]) -> list[int]:
    return [found.written for path in paths if (found := stamp(path))]


def _cooker_files() -> list[Path]:
    """The built-in profiles, and the file with the cooker's version, which an upgrade replaces."""
    entries = resources.files("cooker.platforms").iterdir()
    return [Path(cooker.__file__), *sorted(Path(str(one)) for one in entries if one.name.endswith(".toml"))]


def _depfile_objection(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(1 << 16)
    return None if not start or _OWN_START.match(start) else "exists, and is not a depfile of the cooker's"


def _stamp_objection(path: Path) -> str | None:
    return "exists, and is not empty as a stamp is" if path.stat().st_size else None
