"""The real engine, as the tests drive it."""

import base64
import contextlib
import json
import os
import queue
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import numpy as np

from cooker.drawing.views import Camera
from tests.support import cli

PATIENCE_SECONDS = 600  # only a hang takes so long
_AT_MOST = ("--frame-delay", 3, "--quit-after", 30_000)  # so that a script which waits in vain ends
# Anisotropy and the depth prepass would cost a software renderer most of its time.
_SETTINGS = """config_version=5
[debug]
gdscript/warnings/untyped_declaration=2
gdscript/warnings/directory_rules={{"res://addons": 1}}
[physics]
3d/physics_engine="{physics}"
[rendering]
textures/default_filters/anisotropic_filtering_level=0
driver/depth_prepass/enable=false
"""


def command(project, *arguments, renderer=None):
    """Headless, or with a renderer on a display of its own."""
    program = os.environ.get("GODOT") or shutil.which("godot")
    assert program, "Put Godot 4 on the PATH as `godot`, or name it in GODOT."
    engine = [program, "--path", str(project), "--audio-driver", "Dummy", "--fixed-fps", "60"]
    if renderer is None:
        return [*engine, "--headless", *map(str, arguments)]
    window = ["--rendering-method", renderer, "--resolution", "64x64", "--display-driver", "x11"]
    return ["xvfb-run", "-a", *engine, *window, *map(str, arguments)]


def complaints(lines):
    signs = ("ERROR", "not supported by hardware", "SPIR-V Parsing error")
    return [line for line in lines if any(sign in line for sign in signs)]


def run(project, *arguments):
    """Gives what a headless engine prints. An error among that fails the test."""
    done = subprocess.run(
        command(project, *_AT_MOST, *arguments),
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
        cwd=project,
    )
    assert (done.returncode, complaints(done.stderr.splitlines())) == (0, []), done.stdout + done.stderr
    return done.stdout + done.stderr


class Engine:
    """`engine.name(…)` calls that method of driver.gd or probes.gd. An error in the engine fails the test."""

    def __init__(self, process):
        self.process, self.lines, self.tolerates_errors = process, queue.Queue(), False
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self.process.stdout:
            self.lines.put(line)
        self.lines.put(None)

    def __getattr__(self, method):
        return lambda *arguments: self._call(method, arguments)

    def _call(self, method, arguments):
        print(json.dumps([method, arguments], default=np.ndarray.tolist), file=self.process.stdin, flush=True)
        printed = []
        while not (line := self.lines.get(timeout=PATIENCE_SECONDS) or "").startswith("ANSWER "):
            printed.append(line)
            if not line or "SCRIPT ERROR" in "".join(printed[-2:-1]):
                raise AssertionError("".join(printed))
        assert self.tolerates_errors or not complaints(printed), "".join(printed)
        return json.loads(line.removeprefix("ANSWER "))

    @contextlib.contextmanager
    def expecting_errors(self):
        """Errors in scripts still fail the test."""
        self.tolerates_errors = True
        try:
            yield
        finally:
            self.tolerates_errors = False

    def open(self, path, **properties):
        """Gives the node's problem."""
        return self._call("open", [str(path), properties])

    def move(self, camera):
        self.place_camera(camera.position, camera.target, camera.fov_degrees)

    def look(self, camera):
        self.move(camera)
        assert self.settle() == []

    def frame(self, size):
        """The pixels [height, width, 3], and Godot's own count of draw calls."""
        answer = self.picture(*size)
        rgb = np.frombuffer(base64.b64decode(answer["rgb"]), np.uint8).reshape(size[1], size[0], 3)
        return rgb.astype(int), answer["draw_calls"]


@contextlib.contextmanager
def started(folder, renderer=None, physics="GodotPhysics3D"):
    (folder / "project.godot").write_text(_SETTINGS.format(physics=physics))
    assert cli("runtime", "--for", "godot", "-o", folder).code == 0
    for script in Path(__file__).parent.glob("*.gd"):
        shutil.copy(script, folder)
    process = subprocess.Popen(
        command(folder, "-s", "driver.gd", renderer=renderer),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    try:
        engine = Engine(process)
        yield engine
        process.stdin.close()
        assert process.wait(60) == 0
        last_words = list(iter(engine.lines.get, None))
        assert not complaints(last_words), "".join(last_words)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


def in_floats(camera, aspect=16 / 9):
    """The camera as Godot holds it, in 32 bits."""
    position, target = (tuple(np.float32(one).tolist()) for one in (camera.position, camera.target))
    return Camera(position, target, camera.fov_degrees, aspect)
