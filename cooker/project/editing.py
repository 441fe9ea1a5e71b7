"""Setting keys in a project file, and leaving all else in it as its author typed it."""

import codecs
import os
import re
import shutil
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cooker import atomic
from cooker.findings import CookError, failure
from cooker.project.tables import merged
from cooker.project.toml_files import Table, parse_toml

_BY_HAND = "Set the keys by hand; `cooker tune` without --write lists them."
# A path that was pasted from Windows is no valid TOML, so its backslashes are hidden from the editor.
_BACKSLASH = re.compile(r'(\\[\\"\s])|\\')
# The comments above a header are set aside too, or new keys of the table before would come between them.
_LEAD_IN = re.compile(r"(?m)^(?P<lead_in>(?:[ \t]*+(?:#.*)?\r?\n)++)(?P<header>[ \t]*\[[^\r\n]*)?")
_PRIVATE_LETTERS = range(0xE000, 0xF900)


class ProjectFile:
    """A project's own file, as it was when this was made. A file that it extends is never changed."""

    def __init__(self, path: Path) -> None:
        self._path, self._bytes = path, path.read_bytes()

    def path_to(self, file: Path) -> str:
        """Another file's path, as the project would state it."""
        with suppress(ValueError):  # on Windows, it may lie on another drive
            return Path(os.path.relpath(file, self._path.parent)).as_posix()
        return file.absolute().as_posix()

    def write(self, table: Table) -> None:
        """Put `table` over its keys. Raises CookError, and leaves the file, if that cannot be done."""
        path, real = self._path, self._path.resolve()  # a link stays a link
        data = self._edited(table)
        try:
            if not os.access(real, os.W_OK) or not real.stat().st_mode & 0o222:
                fix = "Check it out, or grant access to it, and tune again."
                raise failure("output-unwritable", f"{path} is read-only.", fix, path)
            with atomic.replacing(real, [data]) as draft:
                shutil.copymode(real, draft)
                if real.read_bytes() != self._bytes:
                    raise failure("output-exists", f"{path} changed while it was tuned.", "Tune again.", path)
        except OSError as problem:
            message = f"{path} cannot be written: {problem.strerror or problem}."
            raise failure(
                "output-unwritable", message, f"Grant access to its folder. Or: {_BY_HAND}", path
            ) from None

    def _edited(self, table: Table) -> bytes:
        text = self._bytes.decode("utf-8-sig")
        has_crlf = 0 < text.count("\r\n") == text.count("\n")
        text = text.replace("\r\n", "\n") if has_crlf else text
        expected = merged(parse_toml(text, self._path), table)
        for edited in (_with_keys(text, table, inline=inline) for inline in (False, True)):
            with suppress(CookError):
                if edited is not None and parse_toml(edited, self._path) == expected:
                    mark = codecs.BOM_UTF8 if self._bytes.startswith(codecs.BOM_UTF8) else b""
                    return mark + (edited.replace("\n", "\r\n") if has_crlf else edited).encode()
        message = f"{self._path} is laid out in a way that cannot be edited safely, and was left as it is."
        raise failure("output-unwritable", message, _BY_HAND, self._path)


def _with_keys(text: str, table: Table, *, inline: bool) -> str | None:
    """With `inline`, a missing table is written in braces, as it must be inside one that is."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    unused = (letter for letter in map(chr, _PRIVATE_LETTERS) if letter not in text)
    backslash, mark, lead_ins = next(unused, "\\"), next(unused, "\0"), list[str]()

    def set_aside(match: re.Match[str]) -> str:
        lead_ins.append(match["lead_in"])
        return f"{match['header']}#{mark}{len(lead_ins) - 1}" if match["header"] else match[0]

    text = _LEAD_IN.sub(set_aside, _BACKSLASH.sub(lambda match: match[1] or backslash, text))
    try:
        document = tomlkit.parse(text)
        _put(document, table, inline)
    except (TOMLKitError, ValueError):
        return None
    text = re.sub(
        rf"(?m)^(.*)#{mark}(\d+)", lambda match: lead_ins[int(match[2])] + match[1], document.as_string()
    )
    return text.replace(backslash, "\\")


def _put(into: MutableMapping[Any, Any], table: Table, inline: bool) -> None:
    import tomlkit

    for key, value in table.items():
        if isinstance(value, dict) and key in into:
            _put(into[key], value, inline)
        elif isinstance(value, dict) and inline:
            _put(inner := tomlkit.inline_table(), value, inline)
            into[key] = inner
        else:
            into[key] = value
