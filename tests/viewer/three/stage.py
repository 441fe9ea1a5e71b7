"""Real three.js in a browser, with the files of `cooker runtime --for three`, as the tests drive it."""

import base64
import io
import json
import os
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np

from cooker.viewer.server import asked_range
from tests.support import ROOT

SHAPE = (108, 192)
PAGE = """<!doctype html><link rel="icon" href="data:,"><script type="importmap">{"imports": {
  "three": "./node_modules/three/build/three.module.js", "three/addons/": "./node_modules/three/examples/jsm/"
}}</script>"""
_RUN = """async (text) => {
  Object.assign(globalThis, await import("./stage.js"));
  const { NAMES } = JSON.parse(text);
  const never = new Promise((_, reject) => setTimeout(() => reject(new Error("it never ended")), 300000));
  return JSON.stringify((await Promise.race([(async () => { BODY })(), never])) ?? null);
}"""


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def translate_path(self, path):
        first, _, rest = path[1:].partition("/")
        self.directory = str(self.server.mounts.get(first, self.server.folder))
        return super().translate_path(f"/{rest}" if first in self.server.mounts else path)

    def send_head(self):
        path = Path(self.translate_path(self.path))
        if not (self.server.has_ranges and "Range" in self.headers and path.is_file()):
            return super().send_head()
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            asked = asked_range(self.headers["Range"], size)
            file.seek(asked.start)
            body = file.read(len(asked))
        self.server.answers.append(len(body))
        self.send_response(206 if body else 416)
        self.send_header("Content-Range", f"bytes {f'{asked[0]}-{asked[-1]}' if body else '*'}/{size}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return io.BytesIO(body)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """Serves a folder as if `npm install` had run there, and the packages that it is given."""

    request_queue_size = 64

    def __init__(self, folder, has_ranges=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.has_ranges = folder, has_ranges
        self.answers = []  # the bytes of each range that it has sent
        self.mounts = {"node_modules": ROOT / "tests/node_modules"}
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def address(self, package):
        name = f"package{len(self.mounts)}"
        self.mounts[name] = package.parent
        return f"{name}/{package.name}"

    def handle_error(self, *_):
        """A terrain that is disposed hangs up on its requests."""


class Picture:
    def __init__(self, fields):
        assert fields["error"] == 0
        self.calls, self.triangles = fields["calls"], fields["triangles"]
        self.uploaded, self.info = fields["uploaded"], fields["info"]
        rgba = np.frombuffer(base64.b64decode(fields["pixels"]), np.uint8).reshape(*SHAPE, 4)[::-1]
        assert rgba[..., 3].min() == 255
        self.rgb = rgba[..., :3].astype(int)
        self.background = (self.rgb == (255, 0, 255)).all(axis=2)


class Stage:
    def __init__(self, preview, site):
        self.preview, self.site = preview, site

    def run(self, body, **given):
        """What a function's body returns. It sees the exports of stage.js, and each of `given`.

        A path arrives as the address of that package, and what `picture` gives comes back as a Picture.
        """

        def plain(value):
            return self.site.address(value) if isinstance(value, Path) else value.tolist()

        script = _RUN.replace("NAMES", ", ".join(given)).replace("BODY", body)
        text = self.preview.page.evaluate(script, json.dumps(given, default=plain))
        return json.loads(text, object_hook=lambda fields: Picture(fields) if "pixels" in fields else fields)

    def open(self, package, **options):
        self.run("await open(address, options);", address=package, options=options)

    def show(self, position, target):
        return self.run("return settled(aim(position, target));", position=position, target=target)


def difference(one, other):
    return np.abs(one.rgb - other.rgb).mean()
