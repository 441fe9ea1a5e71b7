"""The web runtime in Node, which starts much faster than a page does, and web servers for it to read from."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from cooker.runtime.web_files import web_files
from tests.viewer.pages import running


def write_runtime(folder):
    own = {
        "package.json": b'{"type": "module"}',
        "fakes.js": Path(__file__).with_name("fakes.js").read_bytes(),
    }
    for path, source in (web_files() | own).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(source)
    return folder


def run_script(folder, body, **given):
    """What a function's body returns. It sees the exports of index.js and fakes.js, and each of `given`."""
    program = shutil.which("node")
    assert program, "Install Node 18 or later."
    script = f"""
      import {{ readFileSync }} from "node:fs";
      Object.assign(globalThis, await import("./index.js"), await import("./fakes.js"));
      const {{ {", ".join(given)} }} = JSON.parse(readFileSync(0, "utf8"));
      console.log(JSON.stringify(await (async () => {{ {body} }})()));"""
    text = json.dumps(given, default=lambda value: str(value) if isinstance(value, Path) else value.tolist())
    command = [program, "--input-type=module", "--eval", script]
    done = subprocess.run(command, input=text, cwd=folder, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


class _QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def plain_server(folder):
    """The address of `python -m http.server`, which ignores `Range`."""
    with running(ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietFiles, directory=folder))) as server:
        yield f"http://127.0.0.1:{server.server_port}/"
