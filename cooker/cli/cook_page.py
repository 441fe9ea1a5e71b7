"""`cooker cook --html`: the page of a run, however the run ends."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from cooker.cli.main import FAILURES, findings_of
from cooker.cli.output import tell
from cooker.findings import CookError
from cooker.outputs import Protection, write_output
from cooker.package.reader import Package, open_package
from cooker.pipeline.cook import Outcome
from cooker.pipeline.tuning.packages import package_savings
from cooker.reports.html.page import run_page
from cooker.reports.html.verdict import PathShortener


def cook_with_page(
    cook: Callable[[Path], Outcome],
    finish: Callable[[Outcome], None],
    page: Path,
    sources: Sequence[Path],
    output: Path,
    force: bool,
) -> Outcome:
    """`cook` is given a folder for refused packages. A page that cannot be written adds an error.

    `finish` runs once the page is written. If it adds findings, the page is written again with them.
    """

    def write(outcome: Outcome, packages: dict[str, Package]) -> None:
        shorten = PathShortener([*sources, output], outcome.findings)
        html = run_page(outcome.runs(), packages, outcome.findings, shorten, package_savings)
        write_output(page, html.encode(), "report", Protection(force, [*sources, *outcome.files]))

    with TemporaryDirectory(prefix="cooker-refused-") as scratch, ExitStack() as stack:
        try:
            outcome = cook(Path(scratch))
        except FAILURES as problem:
            with suppress(CookError):  # the cook's own failure matters more
                write(Outcome(findings=list(findings_of(problem))), {})
                tell(f"Wrote {page}.")
            raise
        files = {report.path: Path(report.path) for report in outcome.packages}
        files |= {one.path: scratch / Path(one.path).relative_to(output) for one in outcome.refused}
        packages = {}
        for path, file in files.items():
            try:
                packages[path] = stack.enter_context(open_package(file))
            except CookError as problem:
                outcome.findings += problem.findings
        try:
            write(outcome, packages)
            shown = len(outcome.findings)
            finish(outcome)
            if len(outcome.findings) > shown:
                write(outcome, packages)
            tell(f"Wrote {page}.")
        except CookError as problem:
            outcome.findings += problem.findings
    return outcome
