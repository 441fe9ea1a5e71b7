"""`cooker report`."""

from contextlib import ExitStack
from pathlib import Path

import click

from cooker.cli.options import ANY_PATH, force_option, html_option
from cooker.cli.output import findings_document, json_option, print_findings, print_json, say, tell
from cooker.findings import CookError, Finding


@click.command("report")
@click.argument("paths", nargs=-1, required=True, type=ANY_PATH, metavar="PACKAGE...")
@html_option
@force_option
@json_option
def command(paths: tuple[Path, ...], html: Path | None, force: bool, as_json: bool) -> None:
    """Show packages' sizes, memory, triangles and errors."""
    from cooker.outputs import Protection, write_output
    from cooker.package.reader import open_package
    from cooker.reports.summary import summarize
    from cooker.reports.summary_text import report_lines

    packages = []
    findings: list[Finding] = []
    with ExitStack() as stack:
        for path in paths:
            try:
                package = stack.enter_context(open_package(path))
                package.check_checksums(package.present_parts())
                packages.append(package)
            except CookError as problem:
                findings += problem.findings
        reports = [summarize(package) for package in packages]
        if html is not None and (packages or html.exists()):  # an old page must not speak for lost files
            from cooker.pipeline.tuning.packages import package_savings
            from cooker.reports.html.page import report_page
            from cooker.reports.html.verdict import PathShortener, unread_verdict

            page = report_page(
                packages, unread_verdict(findings, PathShortener(paths, findings)), package_savings
            )
            write_output(html, page.encode(), "report", Protection(force, paths))
            tell(f"Wrote {html}.")
    print_findings(findings)
    if as_json:
        print_json({"packages": reports, **findings_document(findings)})
    else:
        for report in reports:
            say(*report_lines(report), "")
    if findings:
        click.get_current_context().exit(1)
