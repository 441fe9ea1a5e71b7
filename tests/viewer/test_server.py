import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

from cooker import open_package
from cooker.package import filters
from cooker.package.format import RECORD, Filter
from cooker.package.kinds import Kind
from cooker.viewer.server import PreviewServer
from tests.support import cli, cooked, full_project
from tests.viewer.pages import running


@pytest.fixture(scope="module")
def cooks(tmp_path_factory):
    """Two different cooks of one level."""
    return [cooked(full_project(tmp_path_factory.mktemp("level"), seed=seed), "android") for seed in (0, 1)]


@pytest.fixture
def package(cooks, tmp_path):
    return Path(shutil.copy(cooks[0], tmp_path))


@pytest.fixture
def server(package):
    with running(PreviewServer(package)) as server:
        yield server


def get(port, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read(), response.headers
    finally:
        connection.close()


def ask(server, path, **options):
    return get(server.server_address[1], path, **options)


def document(server, path):
    return json.loads(ask(server, path)[1])


def deflated(server, places="0"):
    return ask(
        server, f"/deflated.bin?revision={document(server, '/status.json')['revision']}&places={places}"
    )


def test_it_serves_the_page_and_ranges_of_the_package_on_loopback(server, package):
    assert server.server_address[0] == "127.0.0.1"
    status, page, headers = ask(server, "/")
    assert status == 200 and b"<canvas" in page and headers["Content-Type"].startswith("text/html")
    assert ask(server, "/main.js")[2]["Content-Type"].startswith("text/javascript")
    whole = package.read_bytes()
    size = len(whole)
    answers = {
        "bytes=8-11": (206, whole[8:12], f"bytes 8-11/{size}"),
        "bytes=8-": (206, whole[8:], f"bytes 8-{size - 1}/{size}"),
        "bytes=-3": (206, whole[-3:], f"bytes {size - 3}-{size - 1}/{size}"),
        f"bytes=0-{2 * size}": (206, whole, f"bytes 0-{size - 1}/{size}"),
        f"bytes={size}-": (416, b"", f"bytes */{size}"),
        **dict.fromkeys(["", "bytes=9-8", "bytes=0-1,4-5", "lines=1-2"], (200, whole, None)),
    }
    for asked, expected in answers.items():
        status, body, headers = ask(server, "/package.terrain", Range=asked)
        assert (status, body, headers["Content-Range"]) == expected


def test_it_deflates_the_chunks_that_are_asked_for_and_no_others(tmp_path, monkeypatch):
    package = cooked(full_project(tmp_path, 7, (1, 1)), "gles2", "platforms.gles2.atlas_cell_size=128")
    calls, real = [], filters.deflate
    monkeypatch.setattr(filters, "deflate", lambda data, level: calls.append(data) or real(data, level))
    with running(PreviewServer(package)) as server, open_package(package) as original:
        [place] = np.flatnonzero(original.records == original.find(Kind.COLOR_ATLAS))
        status, body, _ = deflated(server, place)
        assert status == 200 and np.frombuffer(body, RECORD, 1)["filter"] == Filter.DEFLATE
        assert [zlib.decompress(body[RECORD.itemsize :])] == calls == [original.read(original.records[place])]
        assert [deflated(server, wrong)[0] for wrong in ("", "-1", "1,", "999999")] == [404] * 4
        assert ask(server, "/deflated.bin?revision=1&places=0")[0] == 503


def test_it_gives_out_nothing_else(server, package):
    (package.parent / "notes.json").write_text("{}")
    others = [
        "/notes.json",
        "/../notes.json",
        "/%2e%2e/notes.json",
        "/data/../../notes.json",
        "/..\\notes.json",
    ]
    others += [
        f"/{package.parent.as_posix()}/notes.json",
        "/server.py",
        "/__init__.py",
        "/package.parts/",
        "/package.parts/../notes.json",
    ]
    assert {path: ask(server, path)[0] for path in others} == dict.fromkeys(others, 404)
    assert ask(server, "/", method="POST")[0] == 501


@pytest.mark.parametrize("path", ["/", "/terrain.json", "/package.terrain"])
def test_it_answers_only_to_its_own_names(server, path):
    port = server.server_address[1]
    for host in (f"localhost:{port}", f"127.0.0.1:{port}"):
        assert ask(server, path, Host=host)[0] == 200
    for host in (f"other.test:{port}", f"localhost.other.test:{port}", "127.0.0.1.other.test", ""):
        assert ask(server, path, Host=host)[:2] == (403, b"Open the previewer as 127.0.0.1 or localhost.")


def test_it_follows_the_package_through_damage_and_a_new_cook(server, package, cooks):
    first = document(server, "/status.json")
    assert first["problem"] is None
    whole = package.read_bytes()

    for broken in (whole[: len(whole) // 2], whole[:-1] + bytes([whole[-1] ^ 1]), None):
        package.unlink()
        if broken:
            package.write_bytes(broken)
        status = document(server, "/status.json")
        assert status["revision"] == first["revision"] and package.name in status["problem"]
        assert document(server, "/terrain.json")["revision"] == first["revision"]
    assert ask(server, "/package.terrain")[0] == deflated(server)[0] == 503

    shutil.copy(cooks[1], package)
    second = document(server, "/status.json")
    assert second["problem"] is None and second["revision"] != first["revision"]
    assert ask(server, "/package.terrain")[1] == cooks[1].read_bytes() and deflated(server)[0] == 200


def test_it_keeps_no_file_open_between_requests(package, monkeypatch):
    files, real = [], Path.open

    def remember(path, *arguments, **options):
        files.append(real(path, *arguments, **options))
        return files[-1]

    monkeypatch.setattr(Path, "open", remember)
    with running(PreviewServer(package)) as server:
        assert [ask(server, "/package.terrain")[0], deflated(server)[0]] == [200, 200]
        assert str(package) in [file.name for file in files]
        assert all(file.closed for file in files)


def test_view_prints_its_address_and_serves_there(package):
    command = [sys.executable, "-m", "cooker", "view", str(package), "--no-open", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            host, port = process.stdout.readline().strip().removeprefix("http://").rstrip("/").split(":")
            assert host == "127.0.0.1"
            assert json.loads(get(int(port), "/terrain.json")[1])["name"] == "level"
        finally:
            process.terminate()


def test_view_explains_a_bad_package_and_a_port_in_use(package):
    missing = cli("view", package.with_name("none.terrain"), "--no-open")
    assert missing.code == 1 and "file-missing" in missing.err

    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = cli("view", package, "--no-open", "--port", taken.getsockname()[1])
    assert busy.code == 1 and "port-unavailable" in busy.err and "--port" in busy.err

    os.truncate(package, 100)
    damaged = cli("view", package, "--no-open")
    assert damaged.code == 1 and "package-damaged" in damaged.err
