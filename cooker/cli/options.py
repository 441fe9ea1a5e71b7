"""Options that several commands share, and how a run's findings are printed."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from cooker.cli.output import json_option
from cooker.reports.shared_findings import said_once
from cooker.reports.text import counted

if TYPE_CHECKING:
    from cooker.pipeline.cook import Outcome

Command = TypeVar("Command", bound=Callable[..., Any])


class _AnyPath(click.Path):
    """Files are checked where they are read, so that a missing one is a finding and not a usage error."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":  # an unset variable, which must not stand for the current folder
            self.fail("The path is empty.", param, ctx)
        return Path(value)


ANY_PATH = _AnyPath()


def _parse_settings(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    from cooker.project.toml_files import load_toml

    settings = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not equals or not all(key.split(".")):
            raise click.BadParameter(f'"{pair}" is not KEY=VALUE, such as heightmap.fit=crop.')
        try:
            settings[key] = load_toml(f"value = {text}", "--set")["value"]
        except ValueError:
            settings[key] = text
    return settings


set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_parse_settings,
    help="Override a project key, such as heightmap.fit=crop.",
)

platforms_option = click.option(
    "-p",
    "--platform",
    "platforms",
    multiple=True,
    metavar="PLATFORM",
    help="A built-in name or a profile's .toml file; may repeat. "
    "Default: the project's targets, or pc, android, ios and gles2.",
)

bias_option = click.option(
    "--mobile-lod-bias", type=click.IntRange(0, 255), metavar="N", help="Top LODs to drop on mobile."
)

jobs_option = click.option(
    "-j",
    "--jobs",
    "threads",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Workers. Default: one a core.",
)

force_option = click.option(
    "--force", is_flag=True, help="Also replace files that the cooker did not write, or that were edited."
)


def _require_html(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """With `--html cooked/*.terrain`, the first package would otherwise be lost."""
    if path is not None and path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{path} does not end in .html.")
    return path


html_option = click.option(
    "--html",
    type=ANY_PATH,
    metavar="FILE",
    callback=_require_html,
    help="Also write one self-contained page.",
)


def terrain_options(command: Command) -> Command:
    """What `cook` and `validate` both take."""
    options = (
        click.argument("sources", nargs=-1, required=True, type=ANY_PATH, metavar="SOURCE..."),
        platforms_option,
        bias_option,
        set_option,
        click.option(
            "--strict", is_flag=True, help="Fail on warnings too, save those that a project lists in `allow`."
        ),
        click.option(
            "--format",
            "rendering",
            type=click.Choice(["text", "json", "junit", "github"]),
            default="text",
            help="What goes to stdout.",
        ),
        json_option,
        jobs_option,
    )
    for option in reversed(options):
        command = option(command)
    return command


def cache_options(command: Command) -> Command:
    options = (
        click.option(
            "--cache",
            "cache_folder",
            type=ANY_PATH,
            metavar="DIR",
            help="Default: COOKER_CACHE, or the user's own.",
        ),
        click.option("--no-cache", is_flag=True, help="Neither read nor write the cache."),
        click.option(
            "--cache-size",
            envvar="COOKER_CACHE_SIZE",
            default="8 GiB",
            metavar="SIZE",
            help="Default: 8 GiB.",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def cache_keywords(given: dict[str, Any]) -> dict[str, Any]:
    """For `cook`, from the values of `cache_options`."""
    from cooker.project.profiles import parse_size

    if given["no_cache"] and given["cache_folder"]:
        raise click.UsageError("--cache and --no-cache exclude each other.")
    if (cache_bytes := parse_size(given["cache_size"])) is None:
        raise click.BadParameter('Give a size such as "20 GiB".', param_hint="--cache-size")
    return {
        "cache": False if given["no_cache"] else given["cache_folder"] or True,
        "cache_bytes": cache_bytes,
    }


def with_bias(settings: dict[str, Any], bias: int | None) -> dict[str, Any]:
    return settings if bias is None else {**settings, "mobile_lod_bias": bias}


def input_names(outcome: "Outcome") -> list[str]:
    from cooker.pipeline.builds.inputs import input_files

    return list(map(str, input_files(outcome.files, outcome.findings)))


def count_line(outcome: "Outcome") -> str:
    """Counts the findings as they are printed."""
    severities = [one.severity for one in said_once(outcome.findings)]
    return ", ".join(counted(severities.count(word), word) for word in ("error", "warning"))
