"""The previewer's files. `cooker view` serves them, and `export --as web` writes them."""

from collections.abc import Iterator
from typing import Any

import msgspec

from cooker.drawing.costs import device_costs, gpu_objects, working_set_bytes
from cooker.package.levels import Device
from cooker.package.reader import Package
from cooker.runtime.files import SHADER_SUFFIXES, package_files, shader_files
from cooker.runtime.web_files import web_files
from cooker.viewer.deflated import deflated_files


def page_files() -> dict[str, bytes]:
    """The files that are the same for every package."""
    # As JSON, since some web servers give out no file whose extension they do not know.
    sources = shader_files() | package_files("cooker.viewer", "web", SHADER_SUFFIXES)
    shaders = {name: source.decode() for name, source in sources.items()}
    return {
        **{f"runtime/{name}": source for name, source in web_files().items()},
        **package_files("cooker.viewer", "web", (".html", ".css", ".js")),
        "shaders.json": msgspec.json.encode(shaders),
    }


def revision(package: Package) -> int:
    """The header's checksum, which depends on every byte of the package."""
    return int(package.header["header_crc"])


def description(package: Package, missing_parts: list[int], *, live: bool) -> dict[str, Any]:
    """terrain.json, for the panel. With `live`, the page asks its server how the cook stands."""
    return {
        "name": package.manifest.name,
        "platform": package.manifest.platform,
        "platforms": [package.manifest.platform],  # that the page may ask for
        "revision": revision(package),
        "live": live,
        "missing_parts": missing_parts,
        "working_sets": [_working_set(package, device) for device in package.devices.values()],
    }


def _working_set(package: Package, device: Device) -> dict[str, int]:
    costs = device_costs(package, device)
    return {"bytes": working_set_bytes(package, costs), "objects": gpu_objects(costs)}


def site_files(package: Package) -> Iterator[tuple[str, bytes]]:
    """The whole static previewer, a file at a time, as (relative POSIX path, content)."""
    missing_parts = []
    for number, (path, data) in enumerate(deflated_files(package)):
        if data is None:
            missing_parts.append(number)
        else:
            yield path, data
    yield "terrain.json", msgspec.json.encode(description(package, missing_parts, live=False))
    yield from page_files().items()
