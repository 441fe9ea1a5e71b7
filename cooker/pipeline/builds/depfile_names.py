"""Paths as words of a depfile, which make, ninja and CMake must all read alike."""

import glob
import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path, PurePath

from cooker import atomic
from cooker.findings import Finding, failure, warning

# No escape for these suits every reader. To make they are syntax, as ";" is, which starts a command.
_MAKE_SYNTAX = re.compile(r"[\x00-\x1f\x7f=;|%\\*?]|^~|[ :&)]$")
# Ninja ends a word at these signs, and CMake does not know the escape of a colon.
_MISREAD_BY_OTHERS = re.compile(r"""['"&<>^`]|(?<!^[A-Za-z]):|:(?!/)""")
_DRIVE = re.compile(r"[A-Za-z]:(?=/)")
_LINK_NAME = "[0-9a-f]" * 16


def escaped(name: str) -> str:
    """`name` has forward slashes. A drive's colon stays bare, as compilers write it."""
    drive = match[0] if (match := _DRIVE.match(name)) else ""
    return drive + re.sub(r"[ #:]", r"\\\g<0>", name.removeprefix(drive)).replace("$", "$$")


def _suits_make(name: str) -> bool:
    """It takes square brackets for a pattern, which does harm only if another file matches."""
    return not _MAKE_SYNTAX.search(name) and ("[" not in name or not glob.glob(name))  # noqa: PTH207


def target_word(path: PurePath) -> str:
    if not _suits_make(path.as_posix()):
        message = f"{path} cannot be the target of a depfile: make would take part of its name for syntax."
        raise failure("depfile-name", message, "Rename it, or give --stamp a file with a plain name.", path)
    return escaped(path.as_posix())


class InputWords:
    """An input with an awkward name is reached through a link, in a hidden folder beside the depfile."""

    def __init__(self, depfile: Path) -> None:
        self._folder = depfile.with_name(f".{depfile.name}.links")
        self._links: set[Path] = set()
        self.findings: list[Finding] = []

    def word(self, path: Path) -> str:
        # With "/.", make cannot take a folder for a target of the same name.
        name = path.as_posix() + ("/." if path.is_dir() else "")
        if _suits_make(name) and not _MISREAD_BY_OTHERS.search(name):
            return escaped(name)
        link = self._folder / hashlib.sha256(os.fsencode(path.absolute())).hexdigest()[:16]
        if link not in self._links:
            self._links.add(link)
            self._make_link(link, path)
        return target_word(link)

    def _make_link(self, link: Path, path: Path) -> None:
        """If that fails, the depfile names a missing file, so the package is never taken for up to date."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if not link.is_symlink():
                link.symlink_to(path.absolute(), target_is_directory=path.is_dir())
        except OSError as problem:
            message = (
                f"A depfile cannot hold the name {path}, and no link to it can be made "
                f"({problem.strerror}), so every build will cook again."
            )
            fix = "Rename it, or on Windows allow links by turning on Developer Mode."
            self.findings.append(warning("depfile-name", message, fix, path))

    def delete_old_links(self) -> None:
        links = (path for path in self._folder.glob(_LINK_NAME) if path.is_symlink())
        atomic.delete([link for link in links if link not in self._links])
        with suppress(OSError):  # it is in use, or was never needed
            self._folder.rmdir()
