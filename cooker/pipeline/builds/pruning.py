"""Deleting the packages of levels that are gone. Whatever is in doubt stays."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cooker import atomic
from cooker.findings import Finding, error, note
from cooker.outputs import is_same_file
from cooker.package.parts_folder import PartsFolder
from cooker.pipeline.builds.ledger import Ledger, Origin, editing, full_path, header_of
from cooker.pipeline.planning import LEDGER_NAME, PlannedTerrain
from cooker.project.discovery import file_word, package_path, same_file_key, visible_folders

_SUFFIX = ".terrain"


class Pruning:
    """After a run with no error. `arguments` are its sources, and no project outside them is judged."""

    def __init__(
        self, arguments: Sequence[Path], terrains: Sequence[PlannedTerrain], are_variants: bool
    ) -> None:
        self._scope = [full_path(argument) for argument in arguments]
        self._names: dict[Path, str] = {}  # that each project gives its terrain
        self._levels: dict[str, list[tuple[Path, str]]] = defaultdict(list)  # their folders and names
        for planned in terrains:
            if (plan := planned.result.plan) is not None:
                self._levels[same_file_key(Path(file_word(plan.name)))].append((planned.folder, plan.name))
                if not are_variants:
                    self._names[full_path(plan.source)] = plan.name
        self.deleted: list[Path] = []
        self.findings: list[Finding] = []

    def prune(self, output: Path) -> None:
        for folder, names in reversed(list(visible_folders(output, []))):
            known: Ledger = {}
            if os.path.lexists(folder / LEDGER_NAME):
                with editing(folder) as known:
                    self._prune_folder(folder, folder.relative_to(output), known)
            for path in (folder / name for name in names if name.endswith(_SUFFIX) and name not in known):
                if os.path.lexists(path) and not self._belongs_to_a_level(path, _platform_in(path)):
                    message = f"Kept {path}: nothing shows which project made it."
                    self.findings.append(note("prune-kept", message, "Delete it if it is not needed.", path))
            if folder != output and any(folder in path.parents for path in self.deleted):
                with suppress(OSError):  # it is not empty
                    folder.rmdir()

    def _prune_folder(self, folder: Path, subfolder: Path, ledger: Ledger) -> None:
        for name, origin in list(ledger.items()):
            path = folder / name
            is_package_name = path.name == name and name.endswith(_SUFFIX) and "\0" not in name
            if not is_package_name or not _mirrors(subfolder, origin.project_path(folder).parent):
                continue
            if self._is_left_over(path, origin) and self._delete(path, origin):
                del ledger[name]

    def _is_left_over(self, path: Path, origin: Origin) -> bool:
        project = origin.project_path(path.parent)
        if not any(map(project.is_relative_to, self._scope)) or self._belongs_to_a_level(
            path, origin.platform
        ):
            return False
        if project in self._names and not origin.is_variant:  # it may have another `name` now
            return not _is_package(path, path.parent, self._names[project], origin.platform)
        return _is_gone(project)

    def _belongs_to_a_level(self, path: Path, platform: str) -> bool:
        """Whether a level of this run would write there, be the platform among this run's or not."""
        word = path.name.removesuffix(f".{file_word(platform)}{_SUFFIX}")
        alike = self._levels.get(same_file_key(Path(word)), [])
        return any(_is_package(path, folder, name, platform) for folder, name in alike)

    def _delete(self, path: Path, origin: Origin) -> bool:
        """Whether the ledger may forget it: it is deleted, or another file has taken its place."""
        with atomic.locked(path):
            is_there = os.path.lexists(path)
            if is_there and header_of(path) != origin.header:
                return True
            folder = PartsFolder(path, follow_link=False)
            parts = folder.unused(())
            refusals = atomic.delete([path]) or folder.delete(parts)
        for held, problem in refusals.items():
            message = f"{held} cannot be deleted: {problem.strerror}."
            fix = "Grant access, or close the program that holds it."
            self.findings.append(error("output-unwritable", message, fix, held))
        if is_there and path not in refusals:
            self.deleted.append(path)
            self.findings.append(note("pruned", f"Deleted {path}: no project makes it any more.", file=path))
        return not refusals


def _mirrors(subfolder: Path, project_folder: Path) -> bool:
    """Whether a cook into this output could put that folder's packages there.

    If not, the subfolder is another run's output or a copy of one, such as a release that is kept.
    """
    own, project = (Path(same_file_key(one)).parts for one in (subfolder, project_folder))
    return not own or project[-len(own) :] == own


def _platform_in(path: Path) -> str:
    return path.stem.rpartition(".")[2]


def _is_package(path: Path, folder: Path, name: str, platform: str) -> bool:
    """Names that differ in letter case alone are one file on Windows and macOS, and two elsewhere."""
    own = package_path(folder, Path(), name, platform)
    return own == path or is_same_file(own, path)


def _is_gone(project: Path) -> bool:
    """Not if access is denied, or if a link on the way to it leads nowhere, as to a drive that is away."""
    try:
        project.lstat()
    except FileNotFoundError:
        return os.path.isdir(project.parent) or _is_gone(project.parent)  # noqa: PTH112 (Path's can raise)
    except (OSError, ValueError):
        pass
    return False
