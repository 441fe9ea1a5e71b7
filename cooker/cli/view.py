"""`cooker view`: the previewer, served on loopback."""

import os
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from cooker.cli.options import (
    ANY_PATH,
    bias_option,
    cache_keywords,
    cache_options,
    count_line,
    jobs_option,
    platforms_option,
    set_option,
    with_bias,
)
from cooker.cli.output import print_findings, say, tell
from cooker.cli.stopping import stopping_as_on_ctrl_c
from cooker.findings import failure

if TYPE_CHECKING:
    from cooker.pipeline.cook import Outcome
    from cooker.pipeline.running.session import Session
    from cooker.viewer.server import PreviewServer


@click.command("view")
@click.argument("source", type=ANY_PATH, metavar="PROJECT|PACKAGE")
@platforms_option
@bias_option
@set_option
@click.option(
    "-o", "--output", type=ANY_PATH, metavar="DIR", help="Keep the packages there. Default: nowhere."
)
@cache_options
@jobs_option
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: 0, any free port.")
@click.option("--no-open", is_flag=True, help="Print the address, and start no browser.")
def command(source: Path, port: int, no_open: bool, **given: Any) -> None:
    """Draw a terrain in the browser, as its platform would.

    A PROJECT, or a bare heightmap, is cooked now and at each save, and the page lists its findings.
    A PACKAGE is shown as it is, and takes only --port and --no-open.
    """
    from cooker.viewer.server import PreviewServer

    if os.path.isdir(source):  # noqa: PTH112 (Path's can raise)
        raise click.UsageError(f"{source} is a folder. Name one project, heightmap or package.")
    if not _is_package(source):
        _view_project(source, port, no_open, given)
        return
    if ParameterSource.COMMANDLINE in map(click.get_current_context().get_parameter_source, given):
        raise click.UsageError(f"{source} is cooked already. To cook with these options, name its project.")
    with PreviewServer(source, port) as server, suppress(KeyboardInterrupt):
        _announce(server, no_open, f"Showing {source}; the page reloads when it is cooked again.")
        server.serve_forever()


def _is_package(path: Path) -> bool:
    from cooker.package.format import MAGIC

    if path.suffix.lower() == ".terrain":
        return True
    with suppress(OSError, ValueError), path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC
    return False


def _view_project(source: Path, port: int, no_open: bool, given: dict[str, Any]) -> None:
    import threading
    from tempfile import TemporaryDirectory

    from cooker.pipeline.preview import PreviewCook
    from cooker.pipeline.running.watch import watch
    from cooker.sources.paths import is_pattern
    from cooker.viewer.server import PreviewServer

    if not os.path.lexists(source) and not is_pattern(source):
        raise failure("file-missing", f"{source} does not exist.", "Check the path.", source)
    platforms, settings = given["platforms"], with_bias(given["settings"], given["mobile_lod_bias"])
    options = {"threads": given["threads"], **cache_keywords(given)}

    def once(session: "Session") -> "Outcome":
        outcome = cook.run(session)
        print_findings(outcome.findings)
        tell(f"{source}: {count_line(outcome)}.")
        return outcome

    with (
        stopping_as_on_ctrl_c(),
        TemporaryDirectory(prefix="cooker-view-", ignore_cleanup_errors=True) as scratch,
    ):
        output = given["output"] or Path(scratch, "cooked")
        cook = PreviewCook(source, platforms, settings, output, Path(scratch), options)
        with closing(cook), PreviewServer(lambda: cook.state, port) as server:
            threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
            try:
                _announce(server, no_open, f"Showing {source}; it is cooked again at each save.")
                watch([source], platforms, settings, once, lambda: None)
            finally:
                server.shutdown()


def _announce(server: "PreviewServer", no_open: bool, what: str) -> None:
    import threading
    import webbrowser

    say(server.url)
    tell(f"{what} Ctrl-C stops.")
    if not no_open:
        # Some browsers return only when they are closed, and the page must be served meanwhile.
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
