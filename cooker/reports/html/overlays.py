"""What every map of the page has: its frame, components' numbers, and figures under a pointer or a finger."""

import math
from collections.abc import Callable

import numpy as np

from cooker.package.reader import Package
from cooker.reports.html.markup import Content, Html, tag
from cooker.reports.html.relief import picture_size
from cooker.terrain.arrays import Array

_MOST_TIPS = 400  # on one map; past that, neighbouring components share one


def frame(name: str, package: Package, *content: Content) -> Html:
    width, height = picture_size(package, 1024)
    return tag(
        f"div.map.{name}", content, style=f"aspect-ratio:{width}/{height};--shape:{width / height:.4f}"
    )


def extent(package: Package) -> Array:
    """The ground's sides (x, z) in components."""
    return package.ground_extent() / package.grid.sections


def drawing(name: str, sides: Array, *content: Content) -> Html:
    """It lies over a map, which is `sides` of its units wide and deep."""
    return tag(f"svg.{name}", content, viewBox=f"0 0 {sides[0]:g} {sides[1]:g}", preserveAspectRatio="none")


def outline(package: Package, x: int, z: int) -> Html:
    """Of a component's ground."""
    width, height = np.minimum(1, extent(package) - (x, z)).tolist()
    return tag("rect", x=x, y=z, width=f"{width:g}", height=f"{height:g}")


def numbers(package: Package, most: int) -> list[Html]:
    """Components' numbers along the top and the left edge, at most `most` on each."""
    counts = package.ground_components
    step = -(-max(counts) // most)
    return [
        tag(
            f"div.numbers.{name}",
            (
                tag("span", str(n), style=f"--at:{(n + min(n + 1, side)) / 2 / side:.2%}")
                for n in range(0, count, step)
            ),
        )
        for name, count, side in zip(("across", "down"), counts, extent(package).tolist(), strict=True)
    ]


def tips(package: Package, text: Callable[[slice, slice], str]) -> Html:
    """`text` is given the rows and columns of one component, or on a large terrain of a square of them.

    A touch gives a cell the focus, so that the style sheet can show its text with no script.
    """
    (across, down), step = package.ground_components, 1
    while math.ceil(across / step) * math.ceil(down / step) > _MOST_TIPS:
        step += 1
    columns, rows = (
        [slice(start, min(start + step, count)) for start in range(0, count, step)]
        for count in (across, down)
    )
    widths, heights = (
        " ".join(f"{(min(span.stop, side) - span.start) / side:.3%}" for span in spans)
        for spans, side in zip((columns, rows), extent(package).tolist(), strict=True)
    )
    cells = (tag("i", tag("b", text(z, x)), tabindex=-1) for z in rows for x in columns)
    return tag("div.tips", cells, style=f"grid-template:{heights}/{widths}")


def legend(colors: tuple[str, ...], low: str, high: str) -> Html:
    bar = tag("i", style=f"background:linear-gradient(90deg,{','.join(colors)})")
    return tag("span.legend", low, bar, high)
