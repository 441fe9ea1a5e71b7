"""`cooker runtime`: hand out the shaders and the C loader."""

from pathlib import Path

import click

from cooker.cli.output import json_option, print_json, say


@click.command("runtime")
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), metavar="DIR", help="Where they go."
)
@click.option("--force", is_flag=True, help="Replace files that differ from the cooker's own.")
@json_option
def command(output: Path, force: bool, as_json: bool) -> None:
    """Write the shaders and the C loader into a folder."""
    from cooker.atomic import unwritable, write_file
    from cooker.findings import CookError, error
    from cooker.runtime.files import runtime_files

    wanted = {output / name: data for name, data in runtime_files().items()}
    try:
        present = [path for path in wanted if path.exists()]
        differing = [path for path in present if not path.is_file() or path.read_bytes() != wanted[path]]
    except OSError as problem:
        raise unwritable(output, problem) from None
    if differing and not force:
        fix = "Choose another folder with -o and merge by hand, or pass --force to replace it."
        message = (
            "{} differs from this cooker's: it was edited, or is another version's. Nothing was written."
        )
        raise CookError(*(error("output-exists", message.format(path), fix, path) for path in differing))
    # A file that is already right keeps its date, so that no build starts over.
    written = [path for path in wanted if path not in present or path in differing]
    for path in written:
        write_file(path, wanted[path])
    if as_json:
        print_json({"files": list(map(str, wanted)), "written": list(map(str, written)), "findings": []})
    else:
        say(*(f"{path}" if path in written else f"{path} (up to date)" for path in wanted))
