"""The line of a project file or a profile that a finding is about."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from cooker.findings import Finding
from cooker.toml_text import Statement, parsed, statements

_MOST_BYTES = 1 << 20
# Where to look for the cause of a finding that names no key.
_KEYS_BY_CODE = {
    "budget-exceeded": "platforms.{platform}.budget",
    "budget-advisory": "platforms.{platform}.advisory",
    "budget-unchecked": "platforms.{platform}.budget.package",
    "index-overflow": "layout",
    "component-too-large": "layout",
    "size-mismatch": "heightmap.file",
    "out-of-bounds": "world_bounds",
    "origin-not-zero": "origin",
    "unknown-platform": "targets",
    "no-terrain": "extends",
}


class KeyLines:
    """Of one TOML file. One that cannot be read has no keys."""

    def __init__(self, path: Path) -> None:
        self._text = ""
        with suppress(OSError, ValueError):
            if path.is_file() and path.stat().st_size <= _MOST_BYTES:
                self._text = path.read_text("utf-8-sig")

    def line_of(self, finding: Finding) -> int:
        """That of the key which it names, or else of the nearest table. Line 1 stands for the whole file."""
        if finding.code == "project-syntax":
            if place := re.search(r"\(at line (\d+), column \d+\)", finding.message):
                return int(place[1])
            return self._text.rstrip().count("\n") + 1 if "end of document" in finding.message else 1
        subject = finding.message.removeprefix(f"{finding.file}: ").removeprefix("[")
        stated = [key for key in self._lines if subject.startswith((f"{key} ", f"{key}.", f"{key}]"))]
        stated += [key for key in self._lines if "." in key and f" {key} " in f" {finding.message}"]
        if stated:
            return self._lines[max(stated, key=len)]
        named = re.search(r'\b([Ll]ayer|[Mm]ap) "(.*?)"', finding.message, re.DOTALL)
        by_code = _KEYS_BY_CODE.get(finding.code, "").replace("{platform}", finding.platform or "")
        for key in (by_code, named and f"{named[1].lower()}s.{named[2]}", finding.key):
            while key and key not in self._lines:
                key = key.rpartition(".")[0]
            if key and key != "platforms":
                return self._lines[key]
        return 1

    def line_naming(self, file: str) -> int | None:
        """The first that has a path which ends in this file's name."""
        ending = re.compile(rf"""["'/\\]{re.escape(Path(file).name)}["']""")
        return next((line for line, one in _numbered(self._text) if ending.search(one.value)), None)

    @cached_property
    def _lines(self) -> dict[str, int]:
        """By dotted key, in which a layer or a map goes by its name, as it does in messages."""
        entries: list[tuple[list[str], list[str], int]] = []  # a table, a key in it, and its line
        table: list[str] = []
        item: list[str] = []  # the last [[table]]. Its second word is a number until its name is read
        counts: dict[str, int] = {}
        for line, statement in _numbered(self._text):
            if not (words := statement.words):
                continue
            if statement.left.startswith("[["):
                counts[words[0]] = counts.get(words[0], -1) + 1
                table = item = [words[0], str(counts[words[0]])]
                entries.append((item, [], line))
            elif statement.is_header:
                table = words
                entries.append((*_within(item, table), line))
            else:
                if table is item and item and words == ["name"]:
                    item[1] = str(parsed(f"name = {statement.value}").get("name", item[1]))
                entries.append((*_within(item, table, *words), line))
        lines: dict[str, int] = {}
        for start, rest, line in entries:
            words = start + rest
            for count in range(1, len(words) + 1):
                lines.setdefault(".".join(words[:count]), line)
        return lines


def _within(item: list[str], table: list[str], *words: str) -> tuple[list[str], list[str]]:
    """A table such as [layers.rule] belongs to the last [[layers]]."""
    if table is not item and item and table[0] == item[0]:
        return item, [*table[1:], *words]
    return table, list(words)


def _numbered(text: str) -> Iterator[tuple[int, Statement]]:
    """Each statement with its first line."""
    line, counted = 1, 0
    for statement in statements(text):
        line, counted = line + text.count("\n", counted, statement.start), statement.start
        yield line, statement
