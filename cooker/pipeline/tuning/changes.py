"""Changes to a project's keys, and the plan that they lead to."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

from msgspec import structs

from cooker.findings import CookError
from cooker.project.maps import map_faults
from cooker.project.plan import Plan
from cooker.project.sizing import settle_layout
from cooker.project.target import Target, settle_target
from cooker.project.toml_files import Table
from cooker.terrain.maps import default_texels

Key = tuple[str, ...]  # its parts, since the name of a platform or a device may hold a dot
Changes = Mapping[Key, Any]  # a value of None takes the key away


def is_shared(key: Key) -> bool:
    """Whether it acts on more than one platform."""
    return key[0] != "platforms"


def for_platform(changes: Changes, platform: str) -> Changes:
    """Those that act on it."""
    return {key: value for key, value in changes.items() if is_shared(key) or key[1] == platform}


def as_table(changes: Changes) -> Table:
    """As a project file nests them."""
    table: Table = {}
    for key, value in changes.items():
        reduce(lambda outer, part: outer.setdefault(part, {}), key[:-1], table)[key[-1]] = value
    return table


def changed_plan(plan: Plan, target: Target, changes: Changes) -> Plan | None:
    """With that one target. None if it cannot be cooked, or if its ground would be other than it is."""
    project, profile = plan.project, target.profile
    for key, value in changes.items():
        if is_shared(key):
            project = _with_value(project, key, value)
        else:
            profile = _with_value(profile, key[2:], value)
    size = plan.fitting.source_size
    try:
        layout = plan.layout
        if project.layout != plan.project.layout:
            layout = settle_layout(project, size, plan.source)[0]
        grid, fitting = layout.grid, replace(plan.fitting, size=layout.size)
        if (
            fitting.ground_size != plan.fitting.ground_size
            or (project.collision.lod or 0) >= grid.lod_count
            or any(map_faults(project, grid, plan.source))
        ):
            return None
        usual, usual_before = (default_texels(one.section_quads) for one in (grid, plan.layout.grid))
        mask_texels = plan.mask_texels * usual // usual_before
        target = settle_target(
            profile, project, layout, size, plan.cell_size, plan.texture_sides, mask_texels, plan.source
        )
    except CookError:
        return None
    return replace(
        plan, project=project, layout=layout, fitting=fitting, mask_texels=mask_texels, targets=(target,)
    )


def _with_value(table: Any, key: Key, value: Any) -> Any:
    """`table` is a struct or a dict, and is left as it is."""
    if not key:
        return value
    if isinstance(table, dict):
        return {**table, key[0]: _with_value(table[key[0]], key[1:], value)}
    return structs.replace(table, **{key[0]: _with_value(getattr(table, key[0]), key[1:], value)})
