"""`cooker validate`."""

from pathlib import Path
from typing import Any

import click

from cooker.cli.options import count_line, input_names, terrain_options, with_bias
from cooker.cli.output import findings_document, print_findings, print_for_ci, print_json, say


@click.command("validate")
@terrain_options
def command(sources: tuple[Path, ...], platforms: tuple[str, ...], **given: Any) -> None:
    """Report every finding at once, and write nothing.

    A SOURCE is a project file, a bare heightmap, or a folder of projects.
    """
    from cooker.pipeline.cook import validate

    settings = with_bias(given["settings"], given["mobile_lod_bias"])
    outcome = validate(
        sources, platforms, settings=settings, threads=given["threads"], strict=given["strict"]
    )
    rendering = "json" if given["as_json"] else given["rendering"]
    print_findings(outcome.findings)
    print_for_ci(outcome.findings, outcome.checked, rendering)
    if rendering == "json":
        print_json({**findings_document(outcome.findings), "inputs": input_names(outcome)})
    elif rendering == "text":
        count = len(outcome.checked)
        say(f"{count} terrain{'s' * (count != 1)} checked: {count_line(outcome)}.")
    if not outcome.ok:
        click.get_current_context().exit(1)
