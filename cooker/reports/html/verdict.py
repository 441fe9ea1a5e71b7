"""The top of the page: what failed and by how much, and the findings."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from cooker.findings import Finding
from cooker.reports.budgets import FIGURES
from cooker.reports.html.markup import Content, Html, tag
from cooker.reports.html.tables import meter
from cooker.reports.runs import PlatformRun, TerrainRun
from cooker.reports.shared_findings import said_once, without_repeated_fixes
from cooker.reports.text import counted


class PathShortener:
    """Takes this machine's folders out of text, since a page is passed on."""

    def __init__(self, arguments: Iterable[Path], findings: Iterable[Finding]) -> None:
        paths = [*arguments, *(Path(one.file) for one in findings if one.file)]
        folders = dict.fromkeys([Path.cwd(), *(path.parent for path in paths if path.is_absolute())])
        starts = [re.escape(f"{folder}{os.sep}") for folder in folders if folder != folder.parent]
        self._start = re.compile(rf"(?<![\w./\\-])(?:{'|'.join(starts)})")

    def __call__(self, text: str) -> str:
        return self._start.sub("", text)


def run_verdict(terrains: Sequence[TerrainRun], findings: Sequence[Finding], shorten: PathShortener) -> Html:
    runs = [(terrain, one) for terrain in terrains for one in terrain.platforms]
    written = sum(one.written for _, one in runs)
    if all(one.severity != "error" for one in findings):
        limits = [row for terrain in terrains for report in terrain.reports for row in report.limits]
        budgeted = sum(any(not row.advisory for row in one.report.limits) for _, one in runs if one.report)
        words = [f"It made {counted(written, 'package')}."]
        words.append(_budgets_met(budgeted, written))
        if advised := sum(row.over for row in limits):
            words.append(f"It went over advisory limits in {counted(advised, 'figure')}.")
        return _verdict(
            "advised" if advised else "fits", "The cook succeeded", " ".join(words), None, findings, shorten
        )
    lead = f"It made {written:,} of {counted(len(runs), 'package')}." if runs else "It made no package."
    if unread := sum(not terrain.platforms for terrain in terrains):
        lead += f" It could not read {counted(unread, 'project')}."
    cards = (_failure(shorten(terrain.name), one) for terrain, one in runs if not one.written)
    return _verdict("over", "The cook failed", lead, tag("div.failures", cards), findings, shorten)


def _budgets_met(budgeted: int, written: int) -> str:
    if not budgeted:
        return "No budget is set."
    without = f", but {counted(written - budgeted, 'package')} had none" if budgeted < written else ""
    return f"Every budget is met{without}."


def unread_verdict(findings: Sequence[Finding], shorten: PathShortener) -> Html | None:
    """For a page made from packages, of which `findings` say that some could not be read."""
    if not findings:
        return None
    lead = "This page says nothing of their sizes or budgets."
    return _verdict("over", "Some packages could not be read", lead, None, findings, shorten)


def _verdict(
    state: str, title: str, lead: str, cards: Content, findings: Sequence[Finding], shorten: PathShortener
) -> Html:
    once, several = said_once(findings), len({one.source for one in findings} - {None}) > 1
    errors, warnings, notes = (
        [
            _finding(one, several, shorten)
            for one in without_repeated_fixes([one for one in once if one.severity == severity])
        ]
        for severity in ("error", "warning", "note")
    )
    folded = tag("details", tag("summary", counted(len(notes), "note")), tag("ul.findings", notes))
    return tag(
        "section.verdict",
        tag(f"h2.{state}", title),
        tag("p.lead", lead),
        cards,
        tag("ul.findings", errors, warnings),
        folded if notes else None,
    )


def _failure(terrain: str, run: PlatformRun) -> Html:
    over = [row for row in run.report.limits if row.over] if run.report else []
    stale = run.path is not None and os.path.isfile(run.path)  # noqa: PTH113 (Path.is_file can raise)
    return tag(
        "div.failure",
        tag("h3", f"{terrain} on {run.name}"),
        tag("p", f"It was {run.failure}."),
        ((tag("div.remark", FIGURES[row.figure].title), meter(row)) for row in over),
        tag("p.remark", f"The {run.path.name} on disk is not from this cook.")
        if run.path and stale
        else None,
    )


def _finding(finding: Finding, with_source: bool, shorten: PathShortener) -> Html:
    source = tag("code", shorten(finding.source)) if with_source and finding.source else None
    return tag(
        f"li.{finding.severity}",
        tag("div.about", tag("b", finding.severity), tag("code", finding.code), source),
        tag("p", shorten(finding.message)),
        tag("p.fix", shorten(finding.fix)) if finding.fix else None,
    )
