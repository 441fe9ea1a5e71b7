"""The previewer's web server: loopback only, and only the page and the package."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path, PurePosixPath
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl

import msgspec
import numpy as np

from cooker.findings import CookError, failure
from cooker.package.kinds import KINDS
from cooker.reports.cook_state import CookState
from cooker.reports.text import printable
from cooker.viewer.site import page_files
from cooker.viewer.subjects import PackageSubject, ProjectSubject
from cooker.viewer.watched import Snapshot, WatchedPackage

_RANGE = re.compile(r"bytes=([0-9]{1,18})?-([0-9]{1,18})?")
_PLACES = re.compile(r"[0-9]{1,10}(,[0-9]{1,10}){0,511}")  # as many as the runtime joins in one request
_NO_FILE = HTTPStatus.NOT_FOUND, b"The previewer has no such file."
_UNSETTLED = HTTPStatus.SERVICE_UNAVAILABLE, b"The package is being replaced, or is damaged."
# A page elsewhere can point its own name at 127.0.0.1, but the browser then sends that name.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]+)?", re.IGNORECASE)
_TEXT = "text/plain; charset=utf-8"
_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
}
_BYTES = "application/octet-stream"
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Content-Security-Policy": "frame-ancestors 'none'",  # the rest of the policy travels in the page
}


class PreviewServer(ThreadingTCPServer):
    """Listens from the moment it is made. Raises CookError for a bad package or a port in use."""

    daemon_threads = True
    request_queue_size = 64  # the page asks for all its scripts at once
    allow_reuse_address = sys.platform != "win32"  # there it would let two servers share a port

    def __init__(self, shown: Path | Callable[[], CookState], port: int = 0) -> None:
        """`shown` is a package, or gives the latest state of a project's cook."""
        self.subject = PackageSubject(shown) if isinstance(shown, Path) else ProjectSubject(shown)
        self.page = page_files()
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as problem:
            message = f"The previewer cannot listen on port {port}: {problem.strerror}."
            fix = "Give another --port, or 0 for any free one."
            raise failure("port-unavailable", message, fix) from None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/"

    def answer(self, path: str, query: str = "") -> tuple[HTTPStatus, bytes | Path]:
        """The bytes to send, or one of the package's own files. `path` is only ever a key of a table."""
        if path in self.page:
            return HTTPStatus.OK, self.page[path]
        asked = dict(parse_qsl(query))
        if path == "status.json":
            return HTTPStatus.OK, msgspec.json.encode(self._status(asked.get("platform")))
        try:
            package = self.subject.package(asked.get("platform"))
        except CookError:  # the status says why
            package = None
        if package is None:
            return (HTTPStatus.OK, b"null") if path == "terrain.json" else _NO_FILE
        snapshot = package.snapshot(with_parts=path == "terrain.json")
        if path == "terrain.json":
            choice = {"platforms": names} if (names := self.subject.platforms()) else {}
            return HTTPStatus.OK, msgspec.json.encode(snapshot.description | choice)
        if path == "deflated.bin":
            return self._deflated(package, snapshot, asked)
        if path not in snapshot.files:
            return _NO_FILE
        return _UNSETTLED if snapshot.problem else (HTTPStatus.OK, snapshot.files[path])

    def _status(self, platform: str | None) -> dict[str, Any]:
        """Of the cook, and of the package's file. There is no revision until there is a package."""
        status = self.subject.cook_status(platform)
        status["platforms"] = self.subject.platforms()
        status |= {"revision": None, "problem": None, "missing_parts": []}
        try:
            package = self.subject.package(status["platform"])
        except CookError as problem:
            return status | {"problem": printable(str(problem))}
        if package is None:
            return status
        now = package.snapshot()
        return status | {"revision": now.revision, "problem": now.problem, "missing_parts": now.missing_parts}

    def _deflated(
        self, package: WatchedPackage, snapshot: Snapshot, query: dict[str, str]
    ) -> tuple[HTTPStatus, bytes]:
        if not _PLACES.fullmatch(query.get("places", "")):
            return _NO_FILE
        if snapshot.problem or query.get("revision") != str(snapshot.revision):
            return _UNSETTLED
        places, kinds = np.array(query["places"].split(","), np.int64), snapshot.package.records["kind"]
        if places.max() >= len(kinds) or not np.isin(kinds[places], list(KINDS)).all():
            return _NO_FILE
        try:
            data = package.deflated(snapshot, places)
        except CookError:
            return HTTPStatus.UNPROCESSABLE_ENTITY, b"The package is damaged; `cooker verify` says where."
        return _UNSETTLED if data is None else (HTTPStatus.OK, data)


def asked_range(header: str, size: int) -> range | None:
    """The bytes that a `Range` header names, which may be none. None for the whole file."""
    match = _RANGE.fullmatch(header)
    first, last = match.groups() if match else (None, None)
    if first is None:
        return None if last is None else range(max(0, size - int(last)), size)
    if last is None:
        return range(int(first), size)
    return range(int(first), min(size, int(last) + 1)) if int(first) <= int(last) else None


class _Handler(BaseHTTPRequestHandler):
    server: PreviewServer
    protocol_version = "HTTP/1.1"  # a view takes hundreds of requests, which share a few connections
    disable_nagle_algorithm = True
    timeout = 60  # browsers open connections that they never use

    def handle(self) -> None:
        with suppress(ConnectionError, TimeoutError):  # a page that reloads hangs up on its requests
            super().handle()

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        path = path.removeprefix("/") or "index.html"
        if not _OWN_HOST.fullmatch(self.headers.get("Host", "")):
            self._send(HTTPStatus.FORBIDDEN, b"Open the previewer as 127.0.0.1 or localhost.")
            return
        status, body = self.server.answer(path, query)
        if isinstance(body, Path):
            self._send_file(body)
        elif status == HTTPStatus.OK:
            self._send(status, body, _CONTENT_TYPES.get(PurePosixPath(path).suffix, _BYTES))
        else:
            self._send(status, body)

    def do_HEAD(self) -> None:
        self.do_GET()

    def _send(self, status: HTTPStatus, body: bytes, content_type: str = _TEXT) -> None:
        self._send_head(status, {"Content-Type": content_type, "Content-Length": len(body)})
        if self.command == "GET":
            self.wfile.write(body)

    def _send_file(self, path: Path) -> None:
        try:
            file = path.open("rb")
        except OSError:
            self._send(*_NO_FILE)
            return
        with file:
            size = os.fstat(file.fileno()).st_size
            asked = asked_range(self.headers.get("Range", ""), size)
            span = range(size) if asked is None else asked
            headers = {"Content-Type": _BYTES, "Content-Length": len(span), "Accept-Ranges": "bytes"}
            if asked is None:
                self._send_head(HTTPStatus.OK, headers)
            elif asked:
                content_range = f"bytes {asked[0]}-{asked[-1]}/{size}"
                self._send_head(HTTPStatus.PARTIAL_CONTENT, headers | {"Content-Range": content_range})
            else:
                status = HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
                self._send_head(status, headers | {"Content-Range": f"bytes */{size}"})
            if (
                self.command == "GET"
                and span
                and self.connection.sendfile(file, span.start, len(span)) < len(span)
            ):
                self.close_connection = (
                    True  # the file has shrunk, and the browser must not wait for the rest
                )

    def _send_head(self, status: HTTPStatus, headers: dict[str, object]) -> None:
        self.send_response(status)
        for name, value in (_HEADERS | headers).items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """The page polls all the time, which would bury the terminal."""
