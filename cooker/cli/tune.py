"""`cooker tune`."""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cooker.cli.options import ANY_PATH, jobs_option, platforms_option, set_option
from cooker.cli.output import findings_document, json_option, print_findings, print_json, progress_bar, say

if TYPE_CHECKING:
    from cooker.reports.changes import Tuning


@click.command("tune")
@click.argument("project", type=ANY_PATH)
@platforms_option
@click.option("--write", is_flag=True, help="Put the settings into the project file, if they fit.")
@set_option
@click.option("--strict", is_flag=True, help="Meet the advisory limits too, and cause no warning.")
@json_option
@jobs_option
def command(project: Path, platforms: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Find the settings that meet the budgets with the least loss to the eye.

    PROJECT is a project file or a bare heightmap. Only --write changes anything.
    """
    from cooker.pipeline.tuning.tune import tune
    from cooker.reports.changes import tuning_lines

    with progress_bar() as progress:
        tuning = tune(project, platforms, progress=progress, **given)
    if as_json:
        fields = ("source", "fits", "written", "settings", "changes", "figures")
        print_json({name: getattr(tuning, name) for name in fields} | findings_document(tuning.findings))
    elif tuning.figures:
        say(*tuning_lines(tuning), "", *_verdict(tuning, bool(given["settings"])))
    print_findings(tuning.findings)
    if not tuning.fits:
        click.get_current_context().exit(1)


def _verdict(tuning: "Tuning", has_settings: bool) -> list[str]:
    from cooker.project.loading import is_project_file

    if not tuning.fits:
        return [f"Nothing fits, and {tuning.source} is unchanged."]
    if not tuning.changes:
        return [f"{tuning.source} fits as it is."]
    if not is_project_file(Path(tuning.source)):
        values = {
            key: one if isinstance(one, str) else json.dumps(one) for key, one in tuning.settings.items()
        }
        words = " ".join(f"--set {shlex.quote(f'{key}={value}')}" for key, value in values.items())
        return ["It fits if you add these to the command that cooks it:", f"  {words}"]
    if not tuning.written:
        return [f"It fits with these settings. Pass --write to put them into {tuning.source}."]
    unwritten = " What you gave with --set was not written." if has_settings else ""
    return [f"It fits with these settings, which are now in {tuning.source}.{unwritten}"]
