"""The checks of the layers' `washes`."""

from collections.abc import Iterator
from pathlib import Path

from cooker.findings import Finding, error
from cooker.limits import MAX_WASHES
from cooker.project.rules import rule_faults
from cooker.project.schema import Project


def wash_faults(project: Project, cell_size: tuple[float, float], source: Path) -> Iterator[Finding]:
    for layer in (one for one in project.layers if one.washes):
        for wash in layer.washes:
            yield from rule_faults(f'wash "{wash.name}" of {layer.title}', wash.rule, cell_size, source)
        has = f'Layer "{layer.name}" has'
        if len(layer.washes) > MAX_WASHES:
            message = f"{has} {len(layer.washes)} washes, and the limit is {MAX_WASHES}."
            yield error("too-large", message, "Remove some.", source)
        if project.material.color_map is not None:
            message = f"{has} washes, which are baked into the far colour, but a color_map replaces that."
            yield error("setting-conflict", message, "Remove the washes or the color_map.", source)
        elif not project.material.far_field:
            message = (
                f"{has} washes, which are baked into the far colour, but far_field = false leaves it out."
            )
            yield error("setting-conflict", message, "Remove the washes or that key.", source)
