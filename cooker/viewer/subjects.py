"""What the previewer shows: one package, or the packages of a project that is being cooked."""

import dataclasses
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from cooker.findings import Finding
from cooker.reports.cook_state import CookState, Standing, posted_state
from cooker.reports.shared_findings import alike, said_once
from cooker.reports.text import printable
from cooker.viewer.watched import WatchedPackage

_SEVERITIES = ("error", "warning", "note")


class PackageSubject:
    """A `cook --watch` in another process may have something to say of it."""

    def __init__(self, path: Path) -> None:
        """Raises CookError unless the package is sound now."""
        self._path, self._package = path, WatchedPackage(path)

    def platforms(self) -> list[str]:
        """There are none to choose from."""
        return []

    def package(self, platform: str | None) -> WatchedPackage:
        return self._package

    def cook_status(self, platform: str | None) -> dict[str, Any]:
        state = posted_state(self._path.resolve()) or CookState()
        return _status(state, next(iter(state.packages), None))


class _Opened(NamedTuple):
    path: str
    package: WatchedPackage


class ProjectSubject:
    """`state` gives the latest of the project's cook."""

    def __init__(self, state: Callable[[], CookState]) -> None:
        self._state, self._lock = state, threading.Lock()
        self._opened: dict[str, _Opened] = {}  # by platform

    def platforms(self) -> list[str]:
        return list(self._state().packages)

    def package(self, platform: str | None) -> WatchedPackage | None:
        """None until a cook has left one. Raises CookError if that cannot be read."""
        state = self._state()
        if (name := _chosen(state, platform)) is None:
            return None
        with self._lock:
            path = state.packages[name].path
            if name not in self._opened or self._opened[name].path != path:
                self._opened[name] = _Opened(path, WatchedPackage(Path(path)))
            return self._opened[name].package

    def cook_status(self, platform: str | None) -> dict[str, Any]:
        state = self._state()
        return _status(state, _chosen(state, platform))


def _chosen(state: CookState, platform: str | None) -> str | None:
    """The platform that is asked for; failing that the first with a fault, or else the first."""
    if platform in state.packages:
        return platform
    return min(state.packages, key=lambda name: state.packages[name].standing == "current", default=None)


def _status(state: CookState, platform: str | None) -> dict[str, Any]:
    standing: Standing = "current" if platform is None else state.packages[platform].standing
    rows = [_row(findings, platform) for findings in alike(state.findings)]
    return {
        "platform": platform,
        "doing": state.doing and printable(state.doing),
        "progress": state.progress,
        "standing": standing,
        "findings": sorted(rows, key=lambda row: (_SEVERITIES.index(row["severity"]), not row["applies"])),
    }


def _row(findings: list[Finding], platform: str | None) -> dict[str, Any]:
    """One finding, as one or several platforms have it. It `applies` if the one on show is among them."""
    [finding], platforms = said_once(findings), [one.platform for one in findings]
    return {
        "code": finding.code,
        "severity": finding.severity,
        "message": printable(finding.message),
        "fix": printable(finding.fix),
        "places": list(map(dataclasses.asdict, finding.places)),
        "platform": platforms[0],
        "applies": platform is None or platform in platforms or None in platforms,
    }
