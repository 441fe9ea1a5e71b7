"""Findings as people read them: each once, for all the platforms that share it."""

import re
from collections.abc import Iterable
from dataclasses import replace

from cooker.findings import Finding
from cooker.reports.text import listed


def said_once(findings: Iterable[Finding]) -> list[Finding]:
    """Findings that differ only in "On PLATFORM, " and in their fixes become one, with no `platform`."""
    return [found[0] if len(found) == 1 else _joined(found) for found in alike(findings)]


def alike(findings: Iterable[Finding]) -> list[list[Finding]]:
    """The findings that `said_once` makes each of its own from."""
    groups: dict[object, list[Finding]] = {}
    for number, one in enumerate(findings):
        what = one.code, one.severity, one.source, one.file, one.message.removeprefix(_opening(one))
        groups.setdefault(number if one.platform is None else what, []).append(one)
    return list(groups.values())


def without_repeated_fixes(findings: list[Finding]) -> list[Finding]:
    """Of neighbours with one code and one fix, only the last keeps it."""
    return [
        replace(one, fix="") if after and (one.code, one.fix) == (after.code, after.fix) else one
        for one, after in zip(findings, [*findings[1:], None], strict=False)
    ]


def _opening(finding: Finding) -> str:
    return f"On {finding.platform}, "


def _joined(findings: list[Finding]) -> Finding:
    first, message = findings[0], findings[0].message
    if message.startswith(_opening(first)):
        message = f"On {_platforms(findings)}, {message.removeprefix(_opening(first))}"
    by_fix: dict[tuple[str, ...], list[Finding]] = {}
    for one in findings:
        own_table = rf"platforms\.{re.escape(one.platform or '')}(?![\w-])"
        by_fix.setdefault(tuple(re.split(own_table, one.fix)), []).append(one)
    fixes = [
        _fix(same) if len(by_fix) == 1 else f"On {_platforms(same)}: {_fix(same)}"
        for same in by_fix.values()
        if same[0].fix
    ]
    return replace(first, message=message, fix=" ".join(fixes), platform=None)


def _fix(findings: list[Finding]) -> str:
    """Their fixes differ at most in the platform's table that they name."""
    first, *others = findings
    if all(one.fix == first.fix for one in others):
        return first.fix
    return f"{first.fix} Likewise for {_platforms(others)}."


def _platforms(findings: list[Finding]) -> str:
    return listed(list(dict.fromkeys(str(one.platform) for one in findings)))
