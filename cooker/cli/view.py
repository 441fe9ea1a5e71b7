"""`cooker view`: the previewer, served on loopback."""

from contextlib import suppress
from pathlib import Path

import click

from cooker.cli.output import say, tell


@click.command("view")
@click.argument("package", type=click.Path(path_type=Path))
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: 0, any free port.")
@click.option("--no-open", is_flag=True, help="Print the address, and start no browser.")
def command(package: Path, port: int, no_open: bool) -> None:
    """Draw a package in the browser, as its platform would."""
    import threading
    import webbrowser

    from cooker.viewer.server import PreviewServer

    with PreviewServer(package, port) as server, suppress(KeyboardInterrupt):
        say(server.url)
        tell(f"Showing {package}; the page reloads when it is cooked again. Ctrl+C stops.")
        if not no_open:
            # Some browsers return only when they are closed, and the page must be served meanwhile.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()
