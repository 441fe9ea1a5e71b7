"""HTML in which every plain string stays text."""

from collections.abc import Iterable, Sequence
from html import escape

from cooker.reports.text import printable

_VOID = frozenset({"img", "input", "meta", "br", "link"})


class Html(str):
    """Markup that is ready, and is not escaped again."""


Content = str | Iterable["Content"] | None


def tag(name: str, /, *content: Content, **attributes: object) -> Html:
    """`name` may carry classes, as in "div.card.wide". An underscore in an attribute's name is a hyphen."""
    element, *classes = name.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    listed = "".join(
        f' {key.replace("_", "-")}="{_text(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    start = f"<{element}{listed}>"
    return Html(start if element in _VOID else f"{start}{_render(content)}</{element}>")


def _text(text: str) -> str:
    return text if isinstance(text, Html) else escape(printable(text))


def _render(content: Content) -> str:
    if content is None:
        return ""
    return _text(content) if isinstance(content, str) else "".join(map(_render, content))


def table(head: Sequence[str], rows: Iterable[Iterable[Content]], column_pixels: int = 180) -> Html:
    """The first cell of each row is its heading.

    Where each column cannot have `column_pixels`, the rows become cards, whose cells name their columns.
    """
    body = (
        tag(
            "tr",
            (
                tag("td", cell, data_label=head[place]) if place else tag("th", cell, scope="row")
                for place, cell in enumerate(row)
            ),
        )
        for row in rows
    )
    heading = tag("thead", tag("tr", (tag("th", cell, scope="col") for cell in head)))
    needed = f"--needs:{len(head) * column_pixels}px"
    return tag("div.table", tag("table", heading, tag("tbody", body)), style=needed)


def block(title: str, lead: str, *content: Content) -> Html:
    """One subject of the page, with a sentence on how to read it."""
    return tag("section", tag("h2", title), tag("p.lead", lead), content)
