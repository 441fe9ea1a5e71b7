"""What the cache remembers of a whole cook: enough to skip the next, or to say why it could not."""

import json
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

import cooker
from cooker import atomic
from cooker.findings import CookError, Finding, note
from cooker.package.reader import Package, open_package
from cooker.pipeline.load import Sources
from cooker.pipeline.options import RunOptions
from cooker.pipeline.planning import PlannedTerrain
from cooker.pipeline.running.cache import Cache
from cooker.pipeline.running.fingerprint import COOK_CODE, code_digest, digest, encoder_build
from cooker.pipeline.running.runner import Runner
from cooker.project.plan import Plan
from cooker.reports.summary import Report, summarize

T = TypeVar("T")


@dataclass(frozen=True)
class WrittenPackage:
    report: Report
    digest: str


@dataclass(frozen=True)
class Receipt:
    package_digests: list[str]
    findings: list[Finding]  # of the survey and the budgets
    jobs: int


def package_digest(package: Package) -> str:
    """Covers every chunk, through the checksums in the directory."""
    return digest((package.header.tobytes(), package.records.view("u1"))).hex()


class LastCook:
    """What the cache remembers of one terrain. With no cache, or with errors already found, it is nothing."""

    def __init__(self, planned: PlannedTerrain, plan: Plan, sources: Sources, options: RunOptions) -> None:
        self._plan, self._options, self._paths = plan, options, list(planned.paths.values())
        self._findings, self._findings_so_far = planned.result.findings, len(planned.result.findings)
        self._planned = planned
        self._key: bytes | None = None
        # A session knows what has changed without hashing every source.
        if (
            options.cache is not None
            and options.session is None
            and not any(map(planned.is_stopped, plan.targets))
        ):
            with options.stats.stage("compare"):
                self._key = _receipt_key(plan, sources, self._paths, options)

    def find_up_to_date(self) -> list[Report]:
        """The reports of all its packages, if nothing has changed and every byte of them is intact.

        The findings of that cook are then added again.
        """
        options = self._options
        receipt = _remembered(options.cache, self._key, Receipt) if options.cache and self._key else None
        if receipt is None or len(receipt.package_digests) != len(self._paths):
            return []
        check = partial(_report_if_intact, self._planned, options.keep_dates)
        with options.stats.stage("compare"), ThreadPoolExecutor(options.threads) as pool:
            reports = list(filter(None, pool.map(check, self._paths, receipt.package_digests)))
        if len(reports) < len(self._paths):
            return []
        self._findings += receipt.findings
        options.stats.hits += receipt.jobs
        return reports

    def record_cook(self, written: list[WrittenPackage], runner: Runner) -> None:
        cache = self._options.cache
        if cache is None:
            return
        if self._key is not None and len(written) == len(self._paths):
            findings = self._findings[self._findings_so_far :]
            receipt = Receipt([package.digest for package in written], findings, len(runner.inputs))
            cache.write(self._key, [json.dumps(asdict(receipt)).encode()])
        reasons = _explain_misses(cache, self._plan, runner)
        if self._options.explain:
            self._findings += reasons


def _receipt_key(plan: Plan, sources: Sources, paths: list[Path], options: RunOptions) -> bytes:
    """From the sources as they were decoded, since a file may change after it was read."""
    colored = (target for target in plan.targets if target.layers or target.texels.color_texels)
    build = cooker.__version__, code_digest(COOK_CODE), [encoder_build(one.color_format) for one in colored]
    with ThreadPoolExecutor(options.threads) as pool:
        return digest(("receipt", build, plan, sources, paths, options.strict), pool)


def _remembered(cache: Cache, key: bytes, shape: type[T]) -> T | None:
    try:
        return msgspec.convert(json.loads(bytes(cache.read(key) or b"")), shape)
    except ValueError:
        return None


def _report_if_intact(
    planned: PlannedTerrain, keep_date: bool, path: Path, expected_digest: str
) -> Report | None:
    """It also deletes the parts that a killed cook left beside an intact package."""
    try:
        with atomic.locked(path), open_package(path) as package:
            if package_digest(package) != expected_digest:
                return None
            package.check_checksums()
            report, folder = summarize(package), planned.parts_folder(path)
            folder.delete(folder.unused({part.path.name for part in package.parts}))
        if not keep_date:
            os.utime(path)  # for build tools that go by the time
    except (CookError, OSError):
        return None
    return report


def _explain_misses(cache: Cache, plan: Plan, runner: Runner) -> list[Finding]:
    """Compare this cook's inputs with those of the last cook of the same source, and remember them."""
    key = digest(("inputs", plan.source.absolute(), [target.name for target in plan.targets]))
    before = _remembered(cache, key, dict[str, dict[str, str]]) if runner.missed else None
    cache.write(key, [msgspec.json.encode(runner.inputs)])
    reasons: Counter[tuple[str, str]] = Counter()
    for label, name in runner.missed:
        if before is None or name not in before:
            reason = "no earlier cook of this terrain for these platforms had them"
        elif changed := [
            part for part, value in runner.inputs[name].items() if before[name].get(part) != value
        ]:
            reason = f"{', '.join(changed).replace('_', ' ')} changed"
        else:
            reason = "their entries were evicted or damaged"
        reasons[label, reason] += 1
    return [
        note(
            "cache-miss",
            f"{plan.name}: {count} {label} job{'s' if count > 1 else ''} missed the cache: {reason}.",
            file=plan.source,
        )
        for (label, reason), count in sorted(reasons.items())
    ]
