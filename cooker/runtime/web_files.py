"""The runtime for the web, on which the previewer and an engine's adapter are built."""

from cooker.runtime.files import package_files
from cooker.runtime.format_module import format_module

_FOLDERS = ("", "blocks/", "checks/", "reading/")


def web_files() -> dict[str, bytes]:
    """Its ES modules, by their paths."""
    modules = {
        folder + name: source
        for folder in _FOLDERS
        for name, source in package_files("cooker.runtime", f"web/{folder}".rstrip("/"), (".js",)).items()
    }
    return modules | {"format.js": format_module()}
