"""The `cooker` command. Each subcommand's module imports what is heavy only when it runs."""

import atexit
import ctypes
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import pairwise
from typing import Any

import click

from cooker import __version__
from cooker.cli.output import findings_document, print_findings, print_for_ci, print_json
from cooker.findings import CookError, Finding, error

# In the order of the help.
_COMMANDS = (
    *("cook", "validate", "tune", "init", "import", "sizes", "platforms"),
    *("report", "stat", "verify", "diff", "export", "view", "runtime", "cache"),
)
# What ends a command with findings, and not with a traceback.
FAILURES = (CookError, OSError, UnicodeError, MemoryError, KeyboardInterrupt)
# For glibc's `mallopt`: jobs reuse the memory that others have freed, and need not fault it in again.
_ALLOCATOR_SETTINGS = (
    (-8, 1),  # M_ARENA_MAX
    (-3, 32 << 20),  # M_MMAP_THRESHOLD
    (-1, 96 << 20),  # M_TRIM_THRESHOLD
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
        """However a command fails, stdout gets the document that was asked for."""
        rendering = _rendering(ctx.args)
        try:
            return super().invoke(ctx)
        except click.UsageError as problem:
            _render([error("usage", problem.format_message(), "See --help.")], rendering)
            raise
        except BrokenPipeError:
            raise
        except FAILURES as problem:
            findings = findings_of(problem)
        print_findings(findings)
        _render(findings, rendering)
        ctx.exit(1)


def _rendering(words: list[str]) -> str:
    """From the raw words, since they may not parse."""
    stated = [after for word, after in pairwise(words) if word == "--format"]
    stated += [word.removeprefix("--format=") for word in words if word.startswith("--format=")]
    return "json" if "--json" in words else next(iter(stated), "text")


def _render(findings: Sequence[Finding], rendering: str) -> None:
    print_for_ci(findings, {}, rendering)
    if rendering == "json":
        print_json(findings_document(findings))


def findings_of(problem: BaseException) -> Sequence[Finding]:
    if isinstance(problem, CookError):
        return problem.findings
    if isinstance(problem, OSError):
        message = f"{problem.filename or 'A file or folder'} cannot be used: {problem.strerror or problem}."
        return [error("file-unreadable", message, "Check its path and your access to it.", problem.filename)]
    if isinstance(problem, UnicodeError):
        message = f"A name cannot be written in the encoding that it must have: {problem}."
        return [error("bad-value", message, "Rename the file or folder, or use a UTF-8 locale.")]
    if isinstance(problem, MemoryError):
        return [error("out-of-memory", "The machine ran out of memory.", "Free some, or lower -j.")]
    return [error("interrupted", "Interrupted. No file was left half written.", "")]


@click.group(cls=_Cooker, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="cooker")
def cooker() -> None:
    """Cook heightmaps, layer masks and textures into one GPU-ready package per platform."""


def _suit_the_process_to_cooking() -> None:
    """Only the command does this: a program that imports the cooker has its own needs."""
    # Jobs bring their own threads; a pool inside each matrix product would only fight them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")
    gc.set_threshold(200_000)  # imports make many objects and no garbage; arrays are freed by count
    atexit.register(gc.freeze)  # spares the interpreter a last search for garbage
    sys.setswitchinterval(0.0005)  # a thread that feeds a worker, or wakes from a long call, waits less
    if sys.platform == "linux":
        with suppress(AttributeError, OSError):  # a C library other than glibc
            for setting in _ALLOCATOR_SETTINGS:
                ctypes.CDLL(None).mallopt(*setting)


def main() -> None:
    _suit_the_process_to_cooking()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would give a file or a pipe its code page. A terminal's encoding may lack some letters.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    cooker(prog_name="cooker")
