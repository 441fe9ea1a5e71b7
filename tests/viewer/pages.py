"""The previewer in a browser, as the tests drive it."""

import base64
import functools
import threading
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest

from cooker.viewer.server import PreviewServer

# No sky leaves the background magenta, and no smoothing leaves a crack its full colour.
BARE = {"sky": 0, "haze": 0, "smooth": 0}
DESKTOP, PHONE, PHONE_ON_ITS_SIDE = (720, 490), (360, 640), (640, 360)
at_both_sizes = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])

_SHOW = """async (changes) => {
  const viewer = await previewer;
  const draw = viewer.draw;
  viewer.draw = () => { issued = []; return draw.call(viewer); };
  const counts = await viewer.show(changes).finally(() => delete viewer.draw);
  AFTERWARDS
  const sizes = (joined) => [...uploads.values()].flatMap((one) => (one.joined === joined ? one.bytes : []));
  const live = { uploads: sizes(false), joined: sizes(true), joins, issued };
  const { gl } = viewer.context;
  const [width, height] = [gl.drawingBufferWidth, gl.drawingBufferHeight];
  const pixels = new Uint8Array(width * height * 4);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  const url = await new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.readAsDataURL(new Blob([pixels]));
  });
  return { counts, ...live, width, height, error: gl.getError(), pixels: url.split(",")[1] };
}"""
_FAIL_ON_ERROR = """(changes) => Promise.race([
  (SHOW)(changes),
  new Promise((_, reject) => addEventListener("error", (event) => reject(event.error))),
  new Promise((_, reject) => setTimeout(() => reject(new Error("the page never settled")), 120000)),
])""".replace("SHOW", _SHOW)


class Frame:
    def __init__(self, result):
        self.counts, self.issued, self.joins = result["counts"], result["issued"], result["joins"]
        self.uploads, self.joined = result["uploads"], result["joined"]  # the bytes of each live object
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

    def show(self, afterwards="", **settings):
        """Draw a frame with these settings changed, and run a script. A GL error fails the test."""
        changes = {name: np.asarray(value).tolist() for name, value in settings.items()}
        result = self.page.evaluate(_FAIL_ON_ERROR.replace("AFTERWARDS", afterwards), changes)
        assert result["error"] == 0, self.complaints
        return Frame(result)

    def counts(self, **settings):
        """As `show` gives them, without the cost of reading the picture."""
        return self.page.evaluate("async (changes) => (await previewer).show(changes)", settings)

    def withhold(self, places):
        """From now on the page does without these records' chunks, as if they were late."""
        script = """async (places) => {
          const { demands } = (await previewer).loading;
          const at = Object.getPrototypeOf(demands).at.bind(demands);
          const late = new Set(places);
          demands.at = (...camera) => new Map([...at(...camera)].filter(([place]) => !late.has(place)));
        }"""
        self.page.evaluate(script, np.asarray(places).tolist())

    @property
    def settings(self):
        return self.page.evaluate("async () => (await previewer).settings")

    @property
    def place(self):
        """The camera and its target."""
        return [np.array(self.settings[name]) for name in ("camera", "target")]

    def until(self, condition):
        for _ in range(3000):
            if condition():
                return
            self.page.wait_for_timeout(20)
        pytest.fail("The page never got there.")

    def open_panel(self):
        self.page.wait_for_selector("#panel")
        if not self.page.evaluate("panel.open"):
            self.page.tap("#name")

    def landed(self):
        """The camera and its target, once a flight has ended."""
        self.until(lambda: not self.page.evaluate("async () => (await previewer).moves.isFlying"))
        return self.place

    def on_screen(self, x=0.5, y=0.5):
        """The point of the page that lies at these shares of the canvas's width and height."""
        box = self.page.locator("#canvas").bounding_box()
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def swipe(self, *steps):
        """Each step has a point for each finger."""
        screen = self.page.context.new_cdp_session(self.page)
        kinds = ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"]
        for kind, points in zip(kinds, (*steps, ()), strict=True):
            fingers = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        screen.detach()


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
def _shared_preview(browser, is_phone):
    """A new window costs more than most tests do."""
    page = browser.new_page(has_touch=True, is_mobile=is_phone, reduced_motion="reduce" if is_phone else None)
    page.add_init_script(path=Path(__file__).with_name("spy.js"))
    return Preview(page)


@contextmanager
def opened(browser, url, size=(192, 108), prepare=None, **settings):
    """The page at `url`. `prepare` gets the page before it loads, to add routes."""
    preview = _shared_preview(browser, size in (PHONE, PHONE_ON_ITS_SIDE))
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
