"""The `cooker` command. Each subcommand's module imports what is heavy only when it runs."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from cooker import __version__
from cooker.cli.output import WANTS_JSON, findings_document, print_findings, print_json
from cooker.findings import CookError, Finding, error

# In the order of the help.
_COMMANDS = (
    *("cook", "validate", "init", "import", "sizes", "platforms"),
    *("report", "stat", "verify", "diff", "export", "view", "runtime", "cache"),
)


class _Cooker(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"cooker.cli.{cmd_name.replace('import', 'import_')}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        asks_for_json = "--json" in ctx.args
        findings: tuple[Finding, ...]
        try:
            return super().invoke(ctx)
        except click.UsageError as problem:
            if asks_for_json:
                print_json(findings_document([error("usage", problem.format_message(), "See --help.")]))
            raise
        except CookError as problem:
            findings = problem.findings
        except MemoryError:
            findings = (error("out-of-memory", "The machine ran out of memory.", "Free some, or lower -j."),)
        print_findings(findings)
        if ctx.meta.get(WANTS_JSON):
            print_json(findings_document(findings))
        ctx.exit(1)


@click.group(cls=_Cooker, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="cooker")
def cooker() -> None:
    """Cook heightmaps, layer masks and textures into one GPU-ready package per platform."""


def main() -> None:
    # Jobs bring their own threads; a pool inside each matrix product would only fight them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")
    gc.set_threshold(
        50_000
    )  # imports make many objects and no garbage; memory here is arrays, freed by count
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a code page need not hold every letter
    cooker(prog_name="cooker")
