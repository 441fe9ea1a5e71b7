"""The shaded map with its grid, and the ground's shares by height."""

import math
from functools import partial

import numpy as np

from cooker.package.kinds import Kind, Material
from cooker.package.reader import Package
from cooker.reports.html import overlays
from cooker.reports.html.markup import Html, tag
from cooker.reports.html.pictures import data_address, ramp
from cooker.reports.html.relief import ELEVATION_COLORS
from cooker.reports.summary import Report
from cooker.terrain.arrays import Array, Bytes

_MOST_LINES = 130  # more would hide the map
_MOST_LABELS = 12


def distance_text(metres: float) -> str:
    return f"{metres / 1000:.3g} km" if abs(metres) >= 1000 else f"{metres:.3g} m"


def _lines(name: str, extent: Array) -> Html | None:
    if extent.max() > _MOST_LINES:
        return None
    across, down = extent.tolist()
    path = [f"M{x} 0V{down:g}" for x in range(1, math.ceil(across))]
    path += [f"M0 {z}H{across:g}" for z in range(1, math.ceil(down))]
    return overlays.drawing(f"lines.{name}", extent, tag("path", d="".join(path) or "M0 0"))


def _about(package: Package, rows: slice, columns: slice) -> str:
    """The place, heights, layers and holes of a square of components."""
    side, components = package.grid.sections, package.grid_table(Kind.COMPONENTS)[rows, columns]
    cells = tuple(slice(span.start * side, span.stop * side) for span in (rows, columns))
    sections = package.grid_table(Kind.SECTIONS, package.lods.start)[cells]
    low, high = package.space.metres(np.array([sections["low"].min(), sections["high"].max()]))
    mask = int(np.bitwise_or.reduce(components["layer_mask"], axis=None))
    facts = [f"{low:.1f} to {high:.1f} m high"]
    facts += [name for bit, name in enumerate(package.layer_names) if mask >> bit & 1]
    if components["has_holes"].any():
        facts.append("holes")
    which = f"Component {columns.start},{rows.start}"
    if components.size > 1:
        which = f"Components {columns.start},{rows.start} to {columns.stop - 1},{rows.stop - 1}"
    middle = package.locator.component((columns.start + columns.stop) // 2, (rows.start + rows.stop) // 2)
    return f"{which}, around {middle}: {', '.join(facts)}"


def shaded_map(package: Package, report: Report, picture: Bytes) -> Html:
    width = report.world_size[0]
    power = 10.0 ** math.floor(math.log10(width / 4))
    length = max(factor * power for factor in (1, 2, 5) if factor == 1 or factor * power <= width / 4)
    grids = {"components": _lines("components", overlays.extent(package))}
    if package.grid.sections > 1:
        grids["sections"] = _lines("sections", package.ground_extent())
    sparse = max(package.ground_components) <= _MOST_LINES // 3
    switches = (
        tag(
            "label",
            tag(
                f"input.show-{name}", type="checkbox", checked="" if name == "components" and sparse else None
            ),
            name,
        )
        for name, lines in grids.items()
        if lines
    )
    by_height = package.material == Material.NONE and not package.terrain["color_texels"]
    low, high = (f"{end:.1f} m" for end in report.height_span_metres)
    legend = overlays.legend(ELEVATION_COLORS, low, high) if by_height else None
    if not np.ptp(report.height_span_metres):
        legend = tag("span.legend", f"The ground is flat, at {low}.")
    frame = overlays.frame(
        "shaded",
        package,
        tag("img", src=data_address(picture, photo=True), alt=f"{report.name} from above"),
        reversed(grids.values()),
        overlays.numbers(package, _MOST_LABELS),
        tag("div.scale", distance_text(length), style=f"width:{length / width:.2%}"),
        overlays.tips(package, partial(_about, package)),
    )
    return tag("figure.overview", frame, tag("figcaption", switches, legend, tag("span.axes", "x → z ↓")))


def height_bands(report: Report, shares: Array) -> Html | None:
    """How much of the ground lies at each height, in the map's colours, highest first."""
    low, high = report.height_span_metres
    if low == high:
        return None
    colors = ramp((np.arange(len(shares)) + 0.5) / len(shares), ELEVATION_COLORS).astype(np.uint8)
    edges = np.linspace(low, high, len(shares) + 1)
    bars = [
        tag(
            "i",
            style=f"width:{share / shares.max():.1%};background:#{color.tobytes().hex()}",
            title=f"{edges[band]:.1f} to {edges[band + 1]:.1f} m: {share:.1%}",
        )
        for band, (share, color) in enumerate(zip(shares, colors, strict=True))
    ]
    marks = tag("div.marks", (tag("small", f"{metres:,.0f} m") for metres in (high, (high + low) / 2, low)))
    return tag("div", tag("h3", "Ground by height"), tag("div.bands", marks, tag("div", reversed(bars))))
