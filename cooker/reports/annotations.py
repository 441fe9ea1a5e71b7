"""Findings for CI systems: JUnit XML and GitHub's workflow commands."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from cooker.findings import Finding
from cooker.reports.key_lines import KeyLines
from cooker.reports.text import printable

_GITHUB_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}


def _line(finding: Finding) -> str:
    return printable(f"{finding.severity} [{finding.code}]: {finding.message} {finding.fix}".strip())


def junit_xml(findings: Sequence[Finding], checked: dict[str, list[str]]) -> str:
    """A suite for each source and a case for each of its platforms.

    ASCII, so that any code page carries it.
    """
    root = ElementTree.Element("testsuites", name="cooker")
    failed = (one.source for one in findings if one.severity == "error")
    for source in dict.fromkeys([*checked, *failed]):
        own = [finding for finding in findings if finding.source == source]
        name = printable(source or "cooker")
        suite = ElementTree.SubElement(root, "testsuite", name=name)
        platforms = dict.fromkeys(
            [*checked.get(source or "", []), *(one.platform for one in own if one.platform)]
        )
        for platform in platforms or ["project"]:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=printable(platform))
            applying = [one for one in own if one.platform in (None, platform)]
            if errors := [one for one in applying if one.severity == "error"]:
                failure = ElementTree.SubElement(
                    case, "failure", type=errors[0].code, message=printable(errors[0].message)
                )
                failure.text = "\n".join(map(_line, errors))
            if others := [one for one in applying if one.severity != "error"]:
                ElementTree.SubElement(case, "system-out").text = "\n".join(map(_line, others))
    for finding in (finding for finding in findings if finding.code == "skipped"):
        suite = ElementTree.SubElement(root, "testsuite", name=printable(finding.file or ""))
        case = ElementTree.SubElement(suite, "testcase", classname=suite.attrib["name"], name="project")
        ElementTree.SubElement(case, "skipped", message=printable(finding.message))
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        element.set("failures", str(len(element.findall(".//failure"))))
        element.set("errors", "0")  # to JUnit an error is a crash, and a fault that was found is a failure
    for suite in root:
        suite.set("skipped", str(len(suite.findall(".//skipped"))))
    ElementTree.indent(root)
    body: bytes = ElementTree.tostring(root, "us-ascii")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + body.decode()


def github_lines(findings: Sequence[Finding]) -> list[str]:
    """One command a finding. Of the notes, only budgets left unchecked are worth an annotation."""
    lines_in = cache(KeyLines)
    return [
        f"::{_GITHUB_LEVELS[one.severity]} {_place(one, lines_in)}"
        f"title={one.code}::{_data(f'{one.message} {one.fix}'.strip())}"
        for one in findings
        if one.severity != "note" or one.code == "budget-unchecked"
    ]


def _place(finding: Finding, lines_in: Callable[[Path], KeyLines]) -> str:
    """A file that is not there cannot be shown, so its finding goes to the line that names it."""
    if finding.file is None:
        return ""
    file, line = finding.file, 1
    is_absent = finding.code in ("file-missing", "file-case")
    project = finding.source if finding.source and _is_toml(finding.source) else None
    if is_absent and project and (naming := lines_in(Path(project)).line_naming(file)):
        file, line = project, naming
    elif _is_toml(file):
        line = lines_in(Path(file)).line_of(finding)
    return f"file={_property(os.path.normpath(file).replace(chr(92), '/'))},line={line},"


def _is_toml(file: str) -> bool:
    return file.lower().endswith(".toml")


def _data(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
