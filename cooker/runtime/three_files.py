"""The runtime for three.js: the web runtime with its adapter, and a page to start from."""

import json
import re
from pathlib import Path
from urllib.parse import quote

from cooker.runtime.files import package_files, shader_part
from cooker.runtime.web_files import web_files

FOLDER = "cooker_terrain"
THREE_VERSION = "0.188.0"
# The shaders' parts, by the names under which glsl.js exports them.
_SHARED_PARTS = {
    "dialect": "dialect",
    "inputs": "interface",
    "attributes": "attributes",
    "vertex": "vertex",
    "setVaryings": "set_varyings",
    "decodedNormal": "decoded_normal",
    "ground": "ground",
    "response": "response",
}


def three_files() -> dict[str, bytes]:
    """By their paths in the game's folder."""
    adapter = package_files("cooker.runtime", "web/three", (".js",)) | {"glsl.js": _glsl_module()}
    modules = web_files() | {f"three/{name}": source for name, source in adapter.items()}
    return {f"{FOLDER}/{path}": source for path, source in sorted(modules.items())}


def new_project(folder: Path) -> dict[str, bytes]:
    """A page that shows a `web` package which lies in the folder; nothing if that has a page already."""
    files = package_files("cooker.runtime", "web/start", (".html", ".js"))
    if any((folder / name).exists() for name in files):
        return {}
    packages = sorted(folder.glob("*.web.terrain")) + sorted(folder.glob("*/*.web.terrain"))
    if packages:
        address = quote(packages[0].relative_to(folder).as_posix(), errors="surrogateescape")
        files["index.html"] = files["index.html"].replace(b'value=""', f'value="{address}"'.encode())
    if not (folder / "package.json").exists():
        manifest = {"private": True, "type": "module", "dependencies": {"three": THREE_VERSION}}
        files["package.json"] = f"{json.dumps(manifest, indent=2)}\n".encode()
    return files


def _glsl_module() -> bytes:
    lines = ["// Written by `cooker runtime` from the shader functions that all its runtimes share."]
    for name, part in _SHARED_PARTS.items():
        source = shader_part(f"{part}.glsl").decode()
        escaped = re.sub(r"[\\`$]", r"\\\g<0>", source)
        lines += ["", f"export const {name} = /* glsl */ `\n{escaped}`;"]
    return "\n".join([*lines, ""]).encode()
