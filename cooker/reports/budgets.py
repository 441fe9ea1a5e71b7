"""Budgets: each figure against its limit, for every device."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cooker.drawing.costs import device_costs, working_set_bytes
from cooker.findings import Finding, note
from cooker.package.contents import Contents
from cooker.package.kinds import Kind
from cooker.package.levels import Device
from cooker.package.manifest import Manifest
from cooker.package.memory import resident_bytes
from cooker.reports.text import size_text


def _count_text(count: float) -> str:
    return f"{count:,.0f}"


def _metres_text(metres: float) -> str:
    return f"{metres:.3f} m"


@dataclass(frozen=True)
class Figure:
    short: str  # over a column
    title: str  # in a table
    words: str  # in a sentence
    text: Callable[[float], str]
    measure: Callable[[Contents, Device], float] | None  # None: it is the size on disk


FIGURES = {
    "package": Figure("size", "Size on disk", "the package", size_text, None),
    "resident": Figure("resident", "Memory with all loaded", "resident memory", size_text, resident_bytes),
    "working_set": Figure(
        "working set",
        "Working set",
        "the working set",
        size_text,
        lambda contents, device: working_set_bytes(contents, device_costs(contents, device)),
    ),
    "triangles": Figure(
        "triangles",
        "Triangles in the worst view",
        "the worst view's triangle count",
        _count_text,
        lambda contents, device: device_costs(contents, device).triangles,
    ),
    "draw_calls": Figure(
        "draw calls",
        "Draw calls in the worst view",
        "the worst view's draw-call count",
        _count_text,
        lambda contents, device: device_costs(contents, device).draw_calls,
    ),
    "error_metres": Figure(
        "height error",
        "Height error",
        "the height error",
        _metres_text,
        lambda contents, device: float(contents.table(Kind.LODS)["max_error"][device.first_lod]),
    ),
    "collision_gap_metres": Figure(
        "collision gap",
        "Gap to the collision",
        "the gap between ground and collision",
        _metres_text,
        lambda contents, device: contents.collision_gap(device) or 0.0,
    ),
}


@dataclass(frozen=True)
class BudgetRow:
    figure: str
    device: str | None
    value: float
    limit: float
    advisory: bool

    @property
    def over(self) -> bool:
        return self.value > self.limit

    @property
    def value_text(self) -> str:
        return FIGURES[self.figure].text(self.value)

    @property
    def limit_text(self) -> str:
        return FIGURES[self.figure].text(self.limit)


def budget_rows(contents: Contents, package_bytes: int | None) -> Iterator[BudgetRow]:
    """The figures that the manifest sets a limit for. With no `package_bytes`, the size is left out."""
    for advisory, limits in ((False, contents.manifest.budget), (True, contents.manifest.advisory)):
        for name in (name for name in FIGURES if name in limits):
            if (measure := FIGURES[name].measure) is not None:
                for device in contents.devices.values():
                    yield BudgetRow(name, device.name, measure(contents, device), limits[name], advisory)
            elif package_bytes is not None:
                yield BudgetRow(name, None, package_bytes, limits[name], advisory)


def unchecked_notes(manifest: Manifest) -> list[Finding]:
    """For a validation, which does not know a package's size."""
    if "package" not in manifest.budget:
        return []
    message = (
        f"On {manifest.platform}, the package budget of {size_text(manifest.budget['package'])} "
        "cannot be checked without cooking."
    )
    return [note("budget-unchecked", message, "`cooker cook` checks it.")]
