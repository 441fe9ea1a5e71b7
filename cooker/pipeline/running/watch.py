"""Cooking again whenever something that decides the result changes."""

import gc
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import watchfiles
from watchfiles._rust_notify import WatchfilesRustInternalError

from cooker.pipeline.cook import Outcome
from cooker.pipeline.running.session import Session
from cooker.pipeline.running.stamps import stamp
from cooker.project.discovery import find_sources, same_file_key, visible_folders
from cooker.project.loading import is_project_file
from cooker.project.plan import make_plan
from cooker.sources.geo.sidecars import sidecar_names
from cooker.sources.paths import is_pattern

_QUIET_MILLISECONDS = 50  # a save is over when nothing has changed for this long
_LOOK_SECONDS = 0.25
_MOST_LOOKING_SHARE = 0.05  # of the time, which counts with many tiles or a slow network
_Changes = set[tuple[watchfiles.Change, str]]


class _Watched:
    """The files that a run reads, found or not, and the folders of projects that it was given."""

    def __init__(self, arguments: list[Path], platforms: Sequence[str], settings: Mapping[str, Any]) -> None:
        self.named = {
            file
            for one in find_sources(arguments)[0]
            for file in make_plan(one.path, platforms, settings).files
        }
        self.trees = [argument.resolve() for argument in arguments if os.path.isdir(argument)]  # noqa: PTH112 (Path's can raise)
        self._on_the_way = {*arguments, *(folder for file in self.named for folder in file.parents)}
        self.files: set[Path] = set()
        for file in self.named:
            # No file can have a path that fails here, as the cook will say.
            with suppress(OSError, ValueError, RuntimeError):
                self.files |= {file.parent.resolve() / file.name, file.resolve()}

    def folders(self) -> set[Path]:
        """For a folder that is not there yet, the nearest that is; for tiles in folders, all below that."""
        nearest = {file: next(one for one in file.parents if os.path.isdir(one)) for file in self.files}  # noqa: PTH112
        trees = [*self.trees, *(home for file, home in nearest.items() if is_pattern(file.parent))]
        return {*nearest.values(), *(folder for tree in trees for folder, _ in visible_folders(tree, []))}

    def look(self) -> object:
        """The state of each file, and which folder each path on the way to one leads to."""
        folders = {path: found.identity for path in self._on_the_way if (found := stamp(path))}
        return folders, {file: stamp(file) for file in self.named}

    def _in_a_tree(self, path: Path) -> bool:
        return not path.name.startswith(".") and any(path.is_relative_to(tree) for tree in self.trees)

    def matters(self, change: watchfiles.Change, name: str) -> bool:
        path = Path(name)
        new_folder = change != watchfiles.Change.modified and path.is_dir()
        if (is_project_file(path) or new_folder) and self._in_a_tree(path):
            return True
        return any(_affects(path, file, change) for file in self.files)


def _affects(changed: Path, file: Path, change: watchfiles.Change) -> bool:
    if changed in file.parents:
        return change != watchfiles.Change.modified
    if is_pattern(file):  # a new tile, or a new folder of them, joins the set
        return changed.suffix.lower() == file.suffix.lower() or (
            change == watchfiles.Change.added and changed.is_dir()
        )
    # Also a sidecar that is new, and a file that is saved in another letter case.
    names = {name.casefold() for name in (file.name, *sidecar_names(file))}
    return changed.name.casefold() in names and same_file_key(changed.parent) == same_file_key(file.parent)


def watch(
    arguments: list[Path],
    platforms: Sequence[str],
    settings: Mapping[str, Any],
    cook: Callable[[Session], Outcome],
    idle: Callable[[], None],
) -> None:
    """Until Ctrl-C. Watching starts before each cook does, so that no save in mid-cook is missed."""
    with suppress(KeyboardInterrupt), closing(Session()) as session:
        while True:
            watched = _Watched(arguments, platforms, settings)
            before, changes = watched.look(), _changes(watched)
            try:
                next(changes)
            except FileNotFoundError:  # a folder went away just now
                continue
            if set(cook(session).files) <= watched.named:
                idle()
                gc.collect()  # a cook's few cycles hold large arrays, and would pile up for hours
                with suppress(WatchfilesRustInternalError):  # it cannot report a name that is not UTF-8
                    _wait(watched, before, changes)


def _wait(watched: _Watched, before: object, changes: Iterator[_Changes]) -> None:
    """The system reports nothing if a link or a folder on the way to a file is replaced, so it also looks."""
    next_look = time.monotonic()
    for batch in changes:
        if any(watched.matters(*change) for change in batch):
            return
        if (start := time.monotonic()) >= next_look:
            if watched.look() != before:
                return
            next_look = start + max(_LOOK_SECONDS, (time.monotonic() - start) / _MOST_LOOKING_SHARE)


def _changes(watched: _Watched) -> Iterator[_Changes]:
    """Sets of changes, and an empty one whenever it has been quiet."""
    return watchfiles.watch(
        *watched.folders(),
        watch_filter=None,
        recursive=False,
        step=_QUIET_MILLISECONDS,
        rust_timeout=_QUIET_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
