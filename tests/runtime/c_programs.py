"""Builds and runs the C programs that test the loader."""

import os
import re
import shutil
import subprocess

import numpy as np

from cooker.drawing.views import Camera
from cooker.runtime.files import c_files
from tests.support import ROOT

WARNINGS = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-Wshadow"]
LANGUAGES = {"c": ("CC", "cc", "-std=c99"), "c++": ("CXX", "c++", "-std=c++11")}
SANITIZERS = ("-g", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all")


def run(*command, stdin=b"", code=0, folder=None, environment=None):
    words, variables = [str(word) for word in command], os.environ | (environment or {})
    done = subprocess.run(words, input=stdin, capture_output=True, timeout=600, cwd=folder, env=variables)
    assert done.returncode == code, done.stderr.decode(errors="replace")
    return done


def build(factory, source, *flags, language="c", libraries=()):
    """Compile a file of the repository, with every warning an error, against the loader as games get it.

    `factory` gives folders.
    """
    variable, default, standard = LANGUAGES[language]
    compiler = os.environ.get(variable) or shutil.which(default)
    assert compiler, f"Install a {language} compiler and libzstd's headers, or name one in {variable}."
    program = factory.mktemp("c") / "program"
    for name, data in c_files().items():
        program.with_name(name).write_bytes(data)
    include, links = f"-I{program.parent}", [f"-l{name}" for name in ("zstd", *libraries)]
    run(compiler, standard, *WARNINGS, *flags, include, "-x", language, ROOT / source, *links, "-o", program)
    return program


def build_guide(factory, *flags):
    """guide_engine.c, around the C blocks of docs/integrating.md."""
    page, folder = (ROOT / "docs/integrating.md").read_text("utf-8"), factory.mktemp("guide")
    (folder / "guide.c").write_text("".join(re.findall(r"```c\n(.*?)```", page, re.S)), encoding="utf-8")
    return build(factory, "tests/runtime/guide_engine.c", f"-I{folder}", "-Wno-unused-parameter", *flags)


def camera_bytes(cameras):
    """Each as a ct_camera."""
    data = b""
    for camera in cameras:
        forward, right, left, up, down = camera.planes()
        across, upward = (
            (one - other) / ((one + other) @ forward) for one, other in [(right, left), (up, down)]
        )
        columns = np.pad(np.column_stack([across, upward, forward, forward]), [(0, 1), (0, 0)])
        data += np.array(camera.position, float).tobytes() + columns.astype(np.float32).tobytes()
    return data


SOME_CAMERA = camera_bytes([Camera((10, 500, 10), (20, 0, 20))]) * 30
