"""Setting keys in a project file, and leaving all else in it as its author typed it."""

import codecs
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from cooker import atomic
from cooker.findings import CookError, failure
from cooker.project.tables import merged
from cooker.project.toml_files import Table, parse_toml
from cooker.toml_text import Statement, statements

_BY_HAND = "Set the keys by hand; `cooker tune` without --write lists them."
_OPENING_COMMENT = re.compile(r"(?:(?:[ \t]*#.*\n)+[ \t]*\r?\n)?")  # one that a blank line sets apart

_Key = list[str]  # its parts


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
        for key, value in _leaves(table):
            text = self._with_key(text, key, json.dumps(value, ensure_ascii=False))
        return (codecs.BOM_UTF8 if self._bytes.startswith(codecs.BOM_UTF8) else b"") + text.encode()

    def _with_key(self, text: str, key: _Key, value: str) -> str:
        """The first edit after which the file means what it did, but for that key."""
        expected = merged(parse_toml(text, self._path), parse_toml(_pair(key, value), self._path))
        for edited in _edits(text, key, value):
            with suppress(CookError):
                if parse_toml(edited, self._path) == expected:
                    return edited
        message = f"{self._path} is laid out in a way that cannot be edited safely, and was left as it is."
        raise failure("output-unwritable", message, _BY_HAND, self._path)


def _leaves(table: Table) -> Iterator[tuple[_Key, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from (([name, *key], inner) for key, inner in _leaves(value))
        else:
            yield [name], value


def _edits(text: str, key: _Key, value: str) -> Iterator[str]:
    """Ways to set a key, the neatest first. Each changes one value or adds text, and moves nothing.

    A library that parses and writes the file would regroup its tables, and repeat comments.
    """
    newline, parent = "\r\n" if "\r\n" in text else "\n", key[:-1]
    table: _Key = []
    neighbours = []  # statements that the key could follow, with the parts that they share and their table's
    for statement in statements(text):
        table = statement.words if statement.is_header else table
        own = table if statement.is_header else [*table, *statement.words]
        if not statement.is_header and own == key[: len(own)]:
            yield _with_value(text, statement, key[len(own) :], value)
        shared = max(count for count in range(len(key)) if own[:count] == key[:count])
        if table == parent or shared > len(table):
            neighbours.append((shared, statement.end, statement, len(table)))
    if neighbours:
        _, _, statement, depth = max(neighbours)
        yield _with_line_after(text, statement, _pair(key[depth:], value), newline)
    if parent:
        gap = newline * max(0, 2 - text[len(text.rstrip()) :].count("\n"))
        yield f"{text}{gap}[{_dotted(parent)}]{newline}{_pair(key[-1:], value)}{newline}"
    elif opening := _OPENING_COMMENT.match(text):
        yield f"{opening[0]}{_pair(key, value)}{2 * newline}{text[opening.end() :]}"


def _with_value(text: str, statement: Statement, inner_key: _Key, value: str) -> str:
    """With an `inner_key`, the statement's value is an inline table, and that key is set in it."""
    if inner_key:
        value = f"{{{_with_inline_key(statement.value[1:-1], inner_key, value)}}}"
    return text[: statement.end - len(statement.value)] + value + text[statement.end :]


def _with_inline_key(text: str, key: _Key, value: str) -> str:
    """`text` is what stands between the braces."""
    pairs = list(statements(text, ","))
    for pair in pairs:
        if (own := pair.words) == key[: len(own)]:
            return _with_value(text, pair, key[len(own) :], value)
    if not pairs:
        return f" {_pair(key, value)} "
    return f"{text[: pairs[-1].end]}, {_pair(key, value)}{text[pairs[-1].end :]}"


def _with_line_after(text: str, statement: Statement, line: str, newline: str) -> str:
    """After the statement's comment, and indented as it is."""
    indent = text[text.rfind("\n", 0, statement.start) + 1 : statement.start]
    if (end := text.find("\n", statement.end) + 1) == 0:
        return f"{text}{newline}{indent}{line}{newline}"
    return f"{text[:end]}{indent}{line}{newline}{text[end:]}"


def _pair(key: _Key, value: str) -> str:
    return f"{_dotted(key)} = {value}"


def _dotted(key: _Key) -> str:
    return ".".join(
        part if re.fullmatch(r"[A-Za-z0-9_-]+", part) else json.dumps(part, ensure_ascii=False)
        for part in key
    )
