"""Where each statement of a TOML file stands in its text, which tomllib does not say."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

_STRING = r'"""(?:\\.|[^\\])*?"{3,5}|' + r"'''.*?'{3,5}|" + r""""(?:\\.|[^"\\\n])*"|'[^'\n]*'"""
_TOKEN = re.compile(rf"{_STRING}|#[^\n]*|[][{{}}\n=,]", re.DOTALL)
_NESTING = {"[": 1, "{": 1, "]": -1, "}": -1}


class Statement(NamedTuple):
    """A [header], or a key with its value. Neither holds the spaces or the comment around it."""

    left: str  # the header with its brackets, or the key
    value: str  # empty for a header
    start: int  # places in the text: that of `left`, and the one just past the value or the header
    end: int

    @property
    def is_header(self) -> bool:
        return self.left.startswith("[")

    @property
    def words(self) -> list[str]:
        """The parts of its dotted key; none if that is not valid."""
        words: list[str] = []
        inner = parsed(self.left if self.is_header else f"{self.left} = 0")
        while isinstance(inner, dict) and inner:
            [(word, inner)] = inner.items()
            words.append(word)
        return words


def statements(text: str, separator: str = "\n") -> Iterator[Statement]:
    """Those of a file; or with "," those between the braces of an inline table."""
    start, equals, comment, depth = 0, None, None, 0
    for token in _TOKEN.finditer(text + separator):
        depth += _NESTING.get(token[0], 0)
        if depth > 0:
            continue
        if token[0] == "=" and equals is None:
            equals = token.start()
        elif token[0].startswith("#"):
            comment = token.start()
        elif token[0] == separator:
            whole = text[start : token.start() if comment is None else comment].rstrip()
            first, end = start + len(whole) - len(whole.lstrip()), start + len(whole)
            if equals is not None:
                yield Statement(text[first:equals].rstrip(), text[equals + 1 : end].lstrip(), first, end)
            elif whole:
                yield Statement(text[first:end], "", first, end)
            start, equals, comment, depth = token.end(), None, None, 0


def parsed(statement: str) -> dict[str, Any]:
    """Empty if it is not valid."""
    with suppress(ValueError, RecursionError):
        return tomllib.loads(statement)
    return {}
