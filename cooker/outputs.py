"""What a command may replace: what it wrote itself and nobody has changed, or, with --force, any file
that is not one of its inputs.
"""

import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cooker import atomic
from cooker.findings import CookError, failure

NOT_OURS = "exists, and nothing shows that the cooker wrote it"
EDITED = "was changed after the cooker wrote it"

# These outputs of release 0.1.0 have no mark, but name the cooker where no other program's file does.
_UNMARKED_GLB_START = re.compile(
    rb'glTF.{12}JSON\{"asset":\{"version":"2\.0","generator":"terrain-cooker ', re.S
)
_UNMARKED_PAGE_END = b"<footer>cooker 0.1.0</footer></body></html>\n"


@dataclass(frozen=True)
class Protection:
    force: bool = False
    inputs: Collection[Path] = ()  # of the command; not even `force` replaces them
    sources: dict[Path, Path] = field(default_factory=dict)  # real paths, and the project that reads each
    input_role: str = "an input of this command"

    def spare_inputs(self, target: Path) -> None:
        real = Path(os.path.realpath(target))
        if any(is_same_file(real, source) for source in self.inputs):
            message = f"{target} is {self.input_role}."
            raise failure("output-exists", message, "Write to another place.", target)

    def require_replaceable(self, target: Path, objection: Callable[[Path], str | None]) -> None:
        """Raise CookError unless `target` may be written.

        `objection` is given an ordinary file, and ends the sentence that says why it is not the cooker's.
        """
        entry = Path(os.path.realpath(target.parent), target.name)  # new/../a.png may have no folder yet
        if not os.path.lexists(entry):
            return
        self.spare_inputs(target)
        if not entry.is_symlink() and not entry.is_file():
            kind = "a folder" if entry.is_dir() else "not an ordinary file"
            message = f"{target} cannot be written: it is {kind}."
            raise failure("output-unwritable", message, "Write to another place.", target)
        if self.force:
            return
        if entry.is_symlink():
            reason: str | None = "is a link, and the cooker writes none"
        elif project := self._reader_of(entry):
            reason = f"is a source of {project}"
        else:
            reason = objection(entry)
        if reason is not None:
            fix = "Write to another place, move it away, or pass --force to replace it."
            raise failure("output-exists", f"{target} {reason}.", fix, target)

    def _reader_of(self, entry: Path) -> Path | None:
        """Names are compared as files, since Windows and macOS take H.png for h.png."""
        alike = (source for source in self.sources if source.name.casefold() == entry.name.casefold())
        return next((self.sources[source] for source in alike if is_same_file(source, entry)), None)


def write_output(target: Path, data: bytes, writer: str, protection: Protection) -> None:
    """Write one file with the mark of `writer`, such as "import". Raises CookError if that is refused."""
    from cooker.marks import marked_files

    protection.spare_inputs(target)
    files = marked_files(target, data, writer)
    try:
        try:
            protection.require_replaceable(target, lambda path: _objection(path, writer))
        except CookError:
            # It is left unmarked, since it may be a source that holds the very heights that are exported.
            if holds(target, data) or holds(target, *files[target]):
                return
            raise
    except OSError as problem:
        raise atomic.unwritable(target, problem) from None
    for path, pieces in files.items():
        atomic.write_file(path, *pieces)


def holds(path: Path, *pieces: bytes | memoryview) -> bool:
    """Whether a file has exactly these bytes."""
    if not path.is_file() or path.stat().st_size != sum(map(len, pieces)):
        return False
    with path.open("rb") as file:
        return all(file.read(len(piece)) == piece for piece in pieces)


def _objection(path: Path, writer: str) -> str | None:
    from cooker.marks import read_mark

    mark = read_mark(path)
    if mark is None:
        return None if _names_the_cooker(path) else NOT_OURS
    if not mark.intact:
        return EDITED
    if mark.writer != writer:
        return f'was written by "{mark.writer}", not by "{writer}", and may be a terrain\'s source'
    return None


def _names_the_cooker(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(128)
        file.seek(max(0, path.stat().st_size - len(_UNMARKED_PAGE_END)))
        return bool(_UNMARKED_GLB_START.match(start)) or file.read() == _UNMARKED_PAGE_END


def is_same_file(first: Path, second: Path) -> bool:
    with suppress(OSError, ValueError):
        return first.samefile(second)
    return False
