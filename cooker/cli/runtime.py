"""`cooker runtime`: hand out the code with which a game draws a package."""

import os
import pkgutil
from collections.abc import Iterator
from pathlib import Path

import click

from cooker.cli.output import json_option, print_json, say, tell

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
NEXT_STEPS = {
    "godot": "It draws packages that are cooked with `-p godot`. To walk on one, play its walk.tscn.",
    "three": "It draws packages that are cooked with `-p web`, and needs three.js and a web server.",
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
        say(*_listing(output, list(wanted), written))
        if engine in NEXT_STEPS:
            tell(NEXT_STEPS[engine])


def _listing(output: Path, wanted: list[Path], written: list[Path]) -> Iterator[str]:
    """A line for each file that lies in `output` itself, and one for all those of each folder in it."""
    entries: dict[str, list[Path]] = {}
    for path in wanted:
        entries.setdefault(path.relative_to(output).parts[0], []).append(path)
    for paths in entries.values():
        remarks = [f"{len(paths)} files"] if len(paths) > 1 else []
        if set(paths).isdisjoint(written):
            remarks.append("up to date")
        yield os.path.commonpath(paths) + (f" ({', '.join(remarks)})" if remarks else "")
