"""Watch mode tells previewers in other processes that it is cooking, or why a package is old."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from cooker.pipeline.cook import Outcome
from cooker.pipeline.planning import PlannedTerrain
from cooker.pipeline.running.session import Session
from cooker.project.discovery import file_word
from cooker.project.loading import is_project_file
from cooker.reports.cook_state import CookedPackage, CookState, posting

_NAME_LINE = re.compile(r"""^name *= *["']([^"'\n]+)["']""", re.MULTILINE)


class Notices:
    """A folder of packages holds a notice during a cook, and after one that failed, until `close`."""

    def __init__(self) -> None:
        self._states: dict[str, CookState] = {}  # by source
        self._posted = ExitStack()

    def around(self, cook: Callable[[Session], Outcome], session: Session) -> Outcome:
        # A notice for a level that is gone would keep --prune from deleting its folder.
        remaining = (state for source, state in self._states.items() if os.path.lexists(source))
        self._post([replace(state, doing="Cooking") for state in remaining])
        outcome = cook(session)
        self._note(outcome)
        self._post([state for state in self._states.values() if _has_old_package(state)])
        return outcome

    def close(self) -> None:
        self._posted.close()

    def _note(self, outcome: Outcome) -> None:
        """A project with a typo has no plan, so its packages are those that it had before."""
        paths = {
            source: {platform: Path(one.path) for platform, one in state.packages.items()}
            for source, state in self._states.items()
        }
        for planned in outcome.terrains:
            source = str(planned.result.source)
            paths[source] = (paths.get(source, {}) | planned.paths) or _likely_packages(planned)
        written = {Path(report.path) for report in outcome.packages}
        for source, by_platform in paths.items():
            findings = [one for one in outcome.findings if one.source == source]
            failed = {one.platform for one in findings if one.severity == "error"}
            packages = {
                platform: CookedPackage(str(path), "current" if path in written else "old")
                for platform, path in by_platform.items()
                if path in written or failed & {None, platform}
            }
            self._states[source] = CookState(packages, findings)

    def _post(self, states: list[CookState]) -> None:
        """The new notices are up before the old ones come down."""
        by_folder = defaultdict(list)
        for state in states:
            for folder in {Path(one.path).parent for one in state.packages.values()}:
                by_folder[folder].append(state)
        with self._posted:
            self._posted = ExitStack()
            for folder, own in by_folder.items():
                with suppress(OSError):  # the cook itself reports a folder that cannot be written
                    self._posted.enter_context(posting(folder, own))


def _has_old_package(state: CookState) -> bool:
    return any(one.standing == "old" for one in state.packages.values())


def _likely_packages(planned: PlannedTerrain) -> dict[str, Path]:
    """By platform, for a project that has had a fault from the start, and may not even be TOML."""
    source = planned.result.source
    with suppress(OSError, ValueError):
        top = source.read_text("utf-8-sig", "replace").partition("\n[")[0] if is_project_file(source) else ""
        stated = _NAME_LINE.search(top)
        pattern = re.compile(
            rf"{re.escape(file_word(stated[1] if stated else source.stem))}\.([^.]+)\.terrain"
        )
        return {
            found[1]: path for path in planned.folder.iterdir() if (found := pattern.fullmatch(path.name))
        }
    return {}
