"""Cooking again whenever something that decides the result changes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import watchfiles

from cooker.pipeline.cook import Outcome
from cooker.project.discovery import find_sources, same_file_key
from cooker.project.loading import is_project_file
from cooker.project.plan import make_plan

_QUIET_MILLISECONDS = 50  # a save is over when nothing has changed for this long


class _Watched:
    """The files that a run reads, found or not, and the folders of projects that it was given."""

    def __init__(self, arguments: list[Path], platforms: Sequence[str], settings: Mapping[str, Any]) -> None:
        self.named = {
            file
            for one in find_sources(arguments)[0]
            for file in make_plan(one.path, platforms, settings).files
        }
        self.trees = [argument.resolve() for argument in arguments if argument.is_dir()]
        self.files = {
            form for file in self.named for form in (file.parent.resolve() / file.name, file.resolve())
        }

    def folders(self) -> set[Path]:
        """For a folder that is not there yet, the nearest that is."""
        below = (path for tree in self.trees for path in (tree, *tree.rglob("*/")))
        visible = (path for path in below if path.is_dir() and not self._hidden(path))
        return {*visible, *(next(one for one in file.parents if one.is_dir()) for file in self.files)}

    def _hidden(self, path: Path) -> bool:
        inside = (path.relative_to(tree).parts for tree in self.trees if path.is_relative_to(tree))
        return all(any(part.startswith(".") for part in parts) for parts in inside)

    def matters(self, change: watchfiles.Change, name: str) -> bool:
        path = Path(name)
        new_folder = change != watchfiles.Change.modified and path.is_dir()
        if (is_project_file(path) or new_folder) and not self._hidden(path):
            return True
        return any(_affects(path, file, change) for file in self.files)


def _affects(changed: Path, file: Path, change: watchfiles.Change) -> bool:
    if changed in file.parents:
        return change != watchfiles.Change.modified
    if "{" in str(file):  # a tile set, which a new tile joins
        return changed.suffix.lower() == file.suffix.lower()
    # Also a sidecar that is new, and a file that is saved in another letter case.
    names = (file, file.with_suffix(".json"), file.with_suffix(".prj"))
    return same_file_key(changed) in map(same_file_key, names)


def watch(
    arguments: list[Path],
    platforms: Sequence[str],
    settings: Mapping[str, Any],
    cook: Callable[[], Outcome],
    idle: Callable[[], None],
) -> None:
    """Until Ctrl-C. Watching starts before each cook does, so that no save in mid-cook is missed."""
    try:
        while True:
            watched = _Watched(arguments, platforms, settings)
            changes = _changes(watched)
            try:
                next(changes)
            except FileNotFoundError:  # a folder went away just now
                continue
            if set(cook().files) <= watched.named:
                idle()
                next(filter(None, changes))
    except KeyboardInterrupt:
        return


def _changes(watched: _Watched) -> Iterator[object]:
    """Sets of changes, and an empty one whenever it has been quiet."""
    return watchfiles.watch(
        *watched.folders(),
        watch_filter=watched.matters,
        recursive=False,
        step=_QUIET_MILLISECONDS,
        rust_timeout=_QUIET_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
