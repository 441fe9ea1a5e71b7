"""The heat maps: where on the ground each cost lies."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from cooker.findings import Place
from cooker.package.kinds import Kind
from cooker.package.reader import Package
from cooker.reports.html import overlays
from cooker.reports.html.markup import Html, block, tag
from cooker.reports.html.pictures import data_address, ramp
from cooker.reports.text import listed, size_text
from cooker.terrain.arrays import Array

_COLORS = ("#1b1f4b", "#5a2a82", "#a8327d", "#e8594f", "#fba238", "#fcf3a0")
_SIDE = 512
_MOST_NAMED, _MOST_FRAMED = 4, 64  # of the components that tie for the greatest cost
_MOST_LABELS = 8

_Text = Callable[[float], str]


@dataclass(frozen=True)
class _Heat:
    """Values [z, x], a component or a section each."""

    package: Package
    values: Array
    remark: str = ""

    @property
    def cells_a_component(self) -> int:
        return len(self.values) // self.package.component_counts[1]

    def on_ground(self) -> Array:
        across, down = np.ceil(overlays.extent(self.package) * self.cells_a_component).astype(int)
        return self.values[:down, :across]

    def greatest_in(self, rows: slice, columns: slice) -> tuple[float, Place]:
        """Of a rectangle of components."""
        cells, locator = self.cells_a_component, self.package.locator
        top, left = rows.start * cells, columns.start * cells
        values = self.on_ground()[top : rows.stop * cells, left : columns.stop * cells]
        z, x = divmod(int(values.argmax()), values.shape[1])
        locate = locator.component if cells == 1 else locator.section
        return float(values[z, x]), locate(left + x, top + z)


def _greatest_of_patches(values: Array, sides: Array) -> Array:
    for axis, side in enumerate(sides):
        values = np.maximum.reduceat(values, np.arange(0, values.shape[axis], side), axis)
    return values


def _stored_bytes(package: Package) -> _Heat:
    records = package.records[package.records["component"] < package.layout.component_count]
    totals = np.bincount(records["component"], records["stored_bytes"], package.layout.component_count)
    shared = {"the groups": len(package.rings) > 1, "the shared alpha atlases": package.has_tiles}
    left_out = " and ".join(name for name, present in shared.items() if present)
    remark = f"without {left_out}" if left_out else ""
    return _Heat(package, totals.reshape(package.component_counts[::-1]), remark)


def _errors(package: Package) -> _Heat:
    """LOD 0 has no error to show, so this is at the first LOD that has, or the weakest device's finest."""
    lod = min(max(1, *(device.first_lod for device in package.devices.values())), package.lods[-1])
    return _Heat(package, package.grid_table(Kind.SECTIONS, lod)["error"].astype(np.float64), f"at LOD {lod}")


def _layer_counts(package: Package) -> _Heat:
    limit = package.manifest.paint.max_layers
    counts = np.bitwise_count(package.grid_table(Kind.COMPONENTS)["layer_mask"]).astype(np.float64)
    return _Heat(package, counts, "" if limit is None else f"the limit is {limit}")


def heat_maps(packages: Mapping[str, Package], relief_class: str) -> Html:
    """`relief_class` is the CSS class whose background is the terrain's grey shading."""
    measures: list[tuple[str, Callable[[Package], _Heat], _Text]] = [
        ("Bytes on disk", _stored_bytes, size_text),
        ("Height error", _errors, lambda metres: f"{metres:.3f} m"),
    ]
    if any(package.layer_names for package in packages.values()):
        measures.append(("Layers in a component", _layer_counts, lambda count: f"{count:.0f}"))
    rows = (
        _measure(title, {label: measure(one) for label, one in packages.items()}, text, relief_class)
        for title, measure, text in measures
    )
    lead = (
        "Bright is costly, the platforms share each scale, and white frames mark the costliest components. "
        "Point at a map, or touch it, for a place and its figure."
    )
    return block("Where the cost lies", lead, tag("div.measures" + ".single" * (len(packages) == 1), rows))


def _measure(title: str, heats: dict[str, _Heat], text: _Text, relief_class: str) -> Html:
    """A cost that is equal everywhere gets a sentence, since its map would be blank."""
    varied = {label: heat for label, heat in heats.items() if np.ptp(heat.on_ground())}
    uniform: dict[str, list[str]] = {}
    for label, heat in heats.items():
        if label not in varied:
            where = "everywhere" if heat.on_ground().size > 1 else "in the only component"
            remark = f" ({heat.remark})" if heat.remark else ""
            uniform.setdefault(f"{text(heat.values[0, 0])} {where}{remark}", []).append(label)
    sentences = [
        tag("p.uniform", tag("b", listed(labels)), f": {words}") for words, labels in uniform.items()
    ]
    if not varied:
        return tag("div.measure", tag("h3", title), sentences)
    low = min(float(heat.on_ground().min()) for heat in varied.values())
    high = max(float(heat.on_ground().max()) for heat in varied.values())
    figures = (_figure(label, heat, (low, high), text, relief_class) for label, heat in varied.items())
    scale = overlays.legend(_COLORS, text(low), text(high))
    return tag("div.measure", tag("h3", title, scale), tag("div.heats", figures), sentences)


def _figure(label: str, heat: _Heat, span: tuple[float, float], text: _Text, relief_class: str) -> Html:
    package, extent = heat.package, overlays.extent(heat.package)
    sides = -(-np.array(heat.on_ground().shape) // _SIDE)
    values = _greatest_of_patches(heat.on_ground(), sides)  # so that no hot spot is lost
    # The last patches reach past the ground, and the frame cuts them there.
    width, height = (values.shape * sides)[::-1] / (extent * heat.cells_a_component)
    colors = ramp((values - span[0]) / (span[1] - span[0]), _COLORS).astype(np.uint8)
    size = f"width:{width:.2%};height:{height:.2%}"
    each = _greatest_of_patches(heat.on_ground(), np.full(2, heat.cells_a_component))
    ties = np.argwhere(each == each.max())
    frames = (overlays.outline(package, x, z) for z, x in ties[:_MOST_FRAMED].tolist())

    def tip(rows: slice, columns: slice) -> str:
        value, place = heat.greatest_in(rows, columns)
        return f"{'up to ' if each[rows, columns].size > 1 else ''}{text(value)} {place.in_component}"

    frame = overlays.frame(
        "heat",
        package,
        tag("div.crop", tag("img", src=data_address(colors), alt=f"Heat map of {label}", style=size)),
        tag(f"div.shading.{relief_class}"),
        overlays.drawing("worst", extent, frames) if len(ties) < each.size else None,
        overlays.numbers(package, _MOST_LABELS),
        overlays.tips(package, tip),
    )
    z, x = ties[0].tolist()
    value, place = heat.greatest_in(slice(z, z + 1), slice(x, x + 1))
    others = [f"{x},{z}" for z, x in ties[1:_MOST_NAMED].tolist()]
    if len(ties) > _MOST_NAMED:
        others.append(f"{len(ties) - _MOST_NAMED:,} more")
    where = place.in_component + (f"; also in {listed(others, '; ')}" if others else "")
    caption = tag(
        "figcaption",
        tag("b", label),
        tag("span", f"at most {text(value)}"),
        tag("div.remark", where),
        tag("div.remark", heat.remark),
    )
    return tag("figure", frame, caption)
