"""Figures and users' words, as text for people."""

import unicodedata

_UNITS = ("B", "KiB", "MiB", "GiB", "TiB")
_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}
_DIRECTION_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def size_text(count: float) -> str:
    """Such as 512 B or 3.75 MiB."""
    power = min(len(_UNITS) - 1, max(0, (int(abs(count)).bit_length() - 1) // 10))
    return f"{count / 1024**power:.{2 if power else 0}f} {_UNITS[power]}"


def counted(count: int, noun: str) -> str:
    """Such as 1 error or 1,200 errors."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: list[str], comma: str = ", ") -> str:
    """Such as pc, android and ios."""
    return " and ".join(filter(None, [comma.join(words[:-1]), *words[-1:]]))


def kept_text(shares: dict[str, float]) -> str:
    """What each layer keeps of its paint, the least first."""
    return "kept: " + ", ".join(
        f"{name} {shares[name]:.1%}" for name in sorted(shares, key=shares.__getitem__)
    )


def printable(text: str) -> str:
    """One line that no terminal, log or XML parser takes for anything but text."""
    return "".join(
        ascii(letter)[1:-1]
        if unicodedata.category(letter) in _UNPRINTABLE
        or letter in _DIRECTION_CONTROLS
        or letter in "\ufffe\uffff"
        else letter
        for letter in text
    )


def columns(rows: list[list[str]], left: int = 1) -> list[str]:
    """Rows as aligned lines: the first `left` columns to the left, the others to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if place < left else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    ]
