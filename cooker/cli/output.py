"""Everything that a command prints goes through here: results to stdout, the rest to stderr."""

import dataclasses
import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from cooker.findings import Finding
from cooker.reports.shared_findings import said_once, without_repeated_fixes
from cooker.reports.text import printable

if TYPE_CHECKING:
    from cooker.pipeline.running.runner import Progress

_COLORS = {"error": "red", "warning": "yellow", "note": "cyan"}
_REDRAW_SECONDS = 0.1


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document on stdout.")


def say(*lines: str) -> None:
    """Lines of a result. Control characters in them are shown, not obeyed."""
    click.echo("\n".join(map(printable, lines)))


def tell(*lines: str) -> None:
    """Progress and notes."""
    click.echo("\n".join(map(printable, lines)), err=True)


def print_json(document: Any) -> None:
    """Dicts, dataclasses and msgspec structs, in ASCII so that any code page carries them."""
    import msgspec

    click.echo(json.dumps(msgspec.to_builtins(document), indent=2))


def findings_document(findings: Iterable[Finding]) -> dict[str, Any]:
    """Errors and warnings under "findings"; what needs no action under "notes"."""
    rows = [dataclasses.asdict(finding) for finding in findings]
    return {
        "findings": [row for row in rows if row["severity"] != "note"],
        "notes": [row for row in rows if row["severity"] == "note"],
    }


def print_findings(findings: Iterable[Finding], *, err: bool = True) -> None:
    for finding in without_repeated_fixes(said_once(findings)):
        label = finding.severity if finding.severity == "note" else f"{finding.severity} [{finding.code}]"
        text = f"{click.style(label, fg=_COLORS[finding.severity], bold=True)}: {printable(finding.message)}"
        if finding.fix:
            text += (
                f" {printable(finding.fix)}"
                if finding.severity == "note"
                else f"\n  fix: {printable(finding.fix)}"
            )
        click.echo(text, err=err)


def print_for_ci(findings: Sequence[Finding], checked: dict[str, list[str]], rendering: str) -> None:
    """JUnit XML or GitHub's annotations, if that is the rendering. `checked` has each source's platforms."""
    if rendering in ("junit", "github"):
        from cooker.reports.annotations import github_lines, junit_xml

        if rendering == "junit":
            click.echo(junit_xml(findings, checked))
        elif lines := github_lines(findings):
            say(*lines)


@contextmanager
def progress_bar() -> "Iterator[Progress | None]":
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    parts = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
    )
    # It is drawn by the cook's own thread: with a second one running, workers could not be forked.
    with progress.Progress(*parts, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task, drawn_at = bar.add_task("Planning"), 0.0

        def show(doing: str, done: int, total: int) -> None:
            nonlocal drawn_at
            is_due = not done or time.monotonic() > drawn_at + _REDRAW_SECONDS
            bar.update(task, description=printable(doing), completed=done, total=total, refresh=is_due)
            drawn_at = time.monotonic() if is_due else drawn_at

        yield show
