"""The previewer in a browser, as the tests drive it."""

import base64
import functools
import threading
from contextlib import contextmanager
from urllib.parse import urlencode

import numpy as np

from cooker.viewer.server import PreviewServer

# No sky leaves the background magenta, and no smoothing leaves a crack its full colour.
BARE = {"sky": 0, "haze": 0, "smooth": 0}

# Counts what really reaches WebGL, apart from the page's own counting.
_SPY = """
window.issued = [];
for (const { prototype } of [WebGLRenderingContext, WebGL2RenderingContext]) {
  const draw = prototype.drawElements;
  prototype.drawElements = function (mode, count, ...rest) {
    if (mode === this.TRIANGLES) issued.push(count / 3);
    draw.call(this, mode, count, ...rest);
  };
}
"""
_SHOW = """async (changes) => {
  const viewer = await previewer;
  const draw = viewer.draw;
  viewer.draw = () => { issued = []; return draw.call(viewer); };
  const counts = await viewer.show(changes).finally(() => delete viewer.draw);
  const { gl } = viewer.context;
  const [width, height] = [gl.drawingBufferWidth, gl.drawingBufferHeight];
  const pixels = new Uint8Array(width * height * 4);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  const url = await new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.readAsDataURL(new Blob([pixels]));
  });
  return { counts, issued, width, height, error: gl.getError(), pixels: url.split(",")[1] };
}"""
_FAIL_ON_ERROR = """(changes) => Promise.race([
  (SHOW)(changes),
  new Promise((_, reject) => addEventListener("error", (event) => reject(event.error))),
  new Promise((_, reject) => setTimeout(() => reject(new Error("the page never settled")), 120000)),
])""".replace("SHOW", _SHOW)


class Frame:
    def __init__(self, result):
        self.counts, self.issued = result["counts"], result["issued"]
        rgba = np.frombuffer(base64.b64decode(result["pixels"]), np.uint8)
        self.rgb = rgba.reshape(result["height"], result["width"], 4)[::-1, :, :3].astype(int)

    @property
    def background(self):
        return (self.rgb == (255, 0, 255)).all(axis=2)


class Preview:
    def __init__(self, page):
        self.page, self.complaints = page, []
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", self._listen)

    def _listen(self, message):
        # The driver remarks that reading pixels is slow.
        if message.type in ("error", "warning") and "Performance" not in message.text:
            self.complaints.append(message.text)

    def show(self, **settings):
        """Draw a frame with these settings changed. A GL error fails the test."""
        changes = {name: np.asarray(value).tolist() for name, value in settings.items()}
        result = self.page.evaluate(_FAIL_ON_ERROR, changes)
        assert result["error"] == 0, self.complaints
        return Frame(result)

    @property
    def settings(self):
        return self.page.evaluate("async () => (await previewer).settings")


@contextmanager
def running(server):
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


@functools.cache
def _shared_preview(browser):
    """A new window costs more than most tests do."""
    page = browser.new_page(has_touch=True)
    page.add_init_script(_SPY)
    return Preview(page)


@contextmanager
def opened(browser, url, size=(192, 108), prepare=None, **settings):
    """The page at `url`. `prepare` gets the page before it loads, to add routes."""
    preview = _shared_preview(browser)
    preview.complaints.clear()
    preview.page.set_viewport_size({"width": size[0], "height": size[1]})
    words = {name: ",".join(map(str, np.atleast_1d(value))) for name, value in (BARE | settings).items()}
    try:
        if prepare:
            prepare(preview.page)
        preview.page.goto(f"{url}#{urlencode(words)}")
        yield preview
    finally:
        preview.page.goto("about:blank")
        preview.page.unroute_all()


@contextmanager
def previewing(browser, package, **options):
    """A package's page, served as `cooker view` serves it. Any complaint of the browser fails the test."""
    with running(PreviewServer(package)) as server, opened(browser, server.url, **options) as preview:
        yield preview
        assert preview.complaints == []
