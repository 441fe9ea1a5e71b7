"""`cooker runtime`: hand out the code with which a game draws a package."""

import pkgutil
from pathlib import Path

import click

from cooker.cli.output import json_option, print_json, say

# For each engine, the function that gives its files by their paths. It is imported when it is needed.
RUNTIMES = {
    "c": "cooker.runtime.files:c_files",
    "godot": "cooker.runtime.godot.addon:godot_files",
    "three": "cooker.runtime.three_files:three_files",
}
# The function that gives the files of a new project, if the folder has none.
NEW_PROJECTS = {
    "godot": "cooker.runtime.godot.addon:new_project",
    "three": "cooker.runtime.three_files:new_project",
}


@click.command("runtime")
@click.option(
    "--for", "engine", type=click.Choice(RUNTIMES), default="c", show_default=True, help="The game's engine."
)
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), metavar="DIR", help="Where they go."
)
@click.option("--force", is_flag=True, help="Replace files that differ from the cooker's own.")
@json_option
def command(engine: str, output: Path, force: bool, as_json: bool) -> None:
    """Write the code that loads and draws packages into a folder."""
    from cooker.atomic import unwritable, write_file
    from cooker.findings import CookError, Finding
    from cooker.outputs import Protection, holds

    files: dict[str, bytes] = pkgutil.resolve_name(RUNTIMES[engine])()
    if engine in NEW_PROJECTS:
        files |= pkgutil.resolve_name(NEW_PROJECTS[engine])(output)
    wanted = {output / name: data for name, data in files.items()}
    reason = "differs from this cooker's: it was edited, or is another version's. Nothing was written"
    refusals: list[Finding] = []
    try:
        # A file that is already right keeps its date, so that no build starts over.
        written = [path for path in wanted if not holds(path, wanted[path])]
    except OSError as problem:
        raise unwritable(output, problem) from None
    for path in written:
        try:
            Protection(force).require_replaceable(path, lambda _: reason)
        except CookError as refusal:
            refusals += refusal.findings
    if refusals:
        raise CookError(*refusals)
    for path in written:
        write_file(path, wanted[path])
    if as_json:
        print_json({"files": list(map(str, wanted)), "written": list(map(str, written)), "findings": []})
    else:
        say(*(f"{path}" if path in written else f"{path} (up to date)" for path in wanted))
