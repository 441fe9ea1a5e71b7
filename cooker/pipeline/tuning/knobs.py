"""The settings that may be changed, and the values that are tried for each."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from cooker.package.kinds import Kind
from cooker.pipeline.tuning.changes import Changes, Key
from cooker.pipeline.tuning.loss import least_texels
from cooker.pipeline.tuning.model import Model, Variant
from cooker.project.paint_size import paint_size_key
from cooker.project.plan import Plan
from cooker.terrain.layout import SECTION_COUNTS, Grid
from cooker.terrain.maps import default_texels
from cooker.terrain.sizes import fitted_layout, full_grid

_MEMORY = frozenset({"package", "resident", "working_set"})
_VIEW = frozenset({"triangles", "draw_calls", "working_set"})
_MAPS = _MEMORY | {"draw_calls"}  # with coarser maps, large groups can start nearer
_ACCURACY = frozenset({"error_metres", "collision_gap_metres"})

# Nothing is taken below these.
_LEAST_TEXTURE_SIDE = 64
_LEAST_FAR_CELLS = 60
_LEAST_SECTION_QUADS = 15
_MOST_UNGROUPED = 100  # components, since each is then a draw call
_COMPONENT_QUADS = range(60, 257)

_LOD_DISTANCES = (1, 1.25, 1.5, 2, 3, 4, 6, 8, 16, 32, 64)
_FAR_SHARES = (0.75, 0.5, 0.35, 0.25, 0.125)
# A GPU that has one of a family has the others.
_SMALLER_FORMATS = {"bc7": ("bc1",), "astc_4x4": ("astc_6x6", "astc_8x8"), "astc_6x6": ("astc_8x8",)}


@dataclass(frozen=True)
class Knob:
    """One setting. Each list of options starts with the one that is nearest to its present value."""

    cheaper: Sequence[Changes] = ()
    lowers: frozenset[str] = frozenset()  # the figures that those may lower
    finer: Sequence[Changes] = ()  # they give back what another change took
    finer_lowers: frozenset[str] = frozenset()
    is_underfoot: bool = False  # each cheaper option gives up one more LOD of the nearest ground

    def options_for(self, figure: str) -> Sequence[Changes]:
        return self.cheaper if figure in self.lowers else self.finer if figure in self.finer_lowers else ()


def _options(key: Key, values: Iterable[Any]) -> list[Changes]:
    return [{key: value} for value in values]


def _halvings(value: int, least: int) -> list[int]:
    return [value >> step for step in range(1, value.bit_length()) if value >> step >= least]


def lod_distance(variant: Variant) -> float:
    plan = variant.plan
    diagonal = plan.layout.grid.section_quads * math.hypot(*plan.cell_size)
    return round(variant.target.morph_ends[0] / (2 * diagonal), 3)


def bias_knob(variant: Variant, key: Key) -> Knob:
    bias, count = variant.target.finest.first_lod, variant.plan.layout.grid.lod_count
    coarser, finer = _options(key, range(bias + 1, count)), _options(key, range(bias)[::-1])
    return Knob(coarser, _MEMORY | _VIEW, finer, _ACCURACY, is_underfoot=True)


def sparing_bias_knob(variant: Variant) -> Knob:
    """The platform's own bias. A device with a bias of its own gives that up first, and so loses less."""
    table, devices = ("platforms", variant.target.name), variant.target.profile.devices
    knob = bias_knob(variant, (*table, "lod_bias"))

    def sparing(steps: int) -> Changes:
        biased = {name: device.lod_bias for name, device in devices.items() if device.lod_bias}
        return {(*table, "devices", name, "lod_bias"): max(0, own - steps) for name, own in biased.items()}

    return replace(knob, cheaper=[{**one, **sparing(steps)} for steps, one in enumerate(knob.cheaper, 1)])


def platform_knobs(variant: Variant) -> Iterator[Knob]:
    """Those under [platforms.NAME], save its bias."""
    target, profile, table = variant.target, variant.target.profile, ("platforms", variant.target.name)
    present, key = lod_distance(variant), (*table, "lod_distance")
    nearer = _options(key, (one for one in _LOD_DISTANCES[::-1] if one < present))
    further = _options(key, (one for one in _LOD_DISTANCES if one > present))
    yield Knob(nearer, _VIEW, further)
    if not profile.groups:
        yield Knob([{(*table, "groups"): True}], _VIEW)
    elif len(target.rings) > 1 and variant.plan.layout.component_count <= _MOST_UNGROUPED:
        yield Knob([{(*table, "groups"): False}], frozenset({"package"}))
    if target.texels.normal_texels:
        other = _options((*table, "full_resolution_normals"), [not profile.full_resolution_normals])
        yield Knob(other, _MAPS) if profile.full_resolution_normals else Knob(finer=other)
    for name, device in profile.devices.items():
        finer = _options((*table, "devices", name, "lod_bias"), range(device.lod_bias)[::-1])
        yield Knob(finer=finer, finer_lowers=_ACCURACY)
    yield from _texture_knobs(variant, table)


def _texture_knobs(variant: Variant, table: Key) -> Iterator[Knob]:
    target, profile = variant.target, variant.target.profile
    maps = (target.texels.of(kind) for kind in (Kind.WEIGHTS, Kind.LIGHT, Kind.FAR_COLOR))
    most = len(_halvings(max(maps), least_texels(variant.plan.layout.grid)))
    yield Knob(_options((*table, "texture_lod_bias"), range(profile.texture_lod_bias + 1, most + 1)), _MAPS)
    if target.layers or target.texels.color_texels:
        yield Knob(
            _options((*table, "color_format"), _SMALLER_FORMATS.get(profile.color_format, ())), _MEMORY
        )
    if target.stores(Kind.TILES):
        sides = _halvings(profile.atlas_cell_size, _LEAST_TEXTURE_SIDE)
        yield Knob(_options((*table, "atlas_cell_size"), sides), _MEMORY)
    elif target.layers:
        sides = _halvings(target.texture_side, _LEAST_TEXTURE_SIDE)
        yield Knob(_options((*table, "texture_size"), sides), _MEMORY)
    if any(look.normal_side or look.color_height_side or look.surface_side for look in target.shading.looks):
        asking = (name for name, device in profile.devices.items() if device.shading == "full")
        plain = {(*table, "shading"): "plain"} | {
            (*table, "devices", one, "shading"): "plain" for one in asking
        }
        yield Knob([{(*table, "detail_normals"): False}, plain], _MEMORY)


def shared_knobs(variants: list[Variant], *, may_unpin: bool = False) -> Iterator[Knob]:
    """Those that act on every platform, with values that suit the variants. The layout is not among them.

    Without `may_unpin`, no option takes `collision.lod` away: a file cannot undo a key that it inherits.
    """
    plan, targets = variants[0].plan, [variant.target for variant in variants]
    project, grid = plan.project, plan.layout.grid
    sizes: dict[Key, int] = {}
    for target in targets:
        own = {
            ("material", paint_size_key(project.material, target.material)): target.texels.paint_texels,
            ("lighting", "resolution"): target.texels.light_texels,
            ("material", "color_map_size"): target.texels.color_texels,
        }
        sizes |= {key: max(texels, sizes.get(key, 0)) for key, texels in own.items()}
    for key, texels in sizes.items():
        yield Knob(_options(key, _halvings(texels, least_texels(grid))), _MEMORY)
    if any(target.layers for target in targets):
        yield Knob(list(_far_fields(plan, max(target.far_distance for target in targets))), _VIEW)
    if project.collision.enabled:
        pinned, key = project.collision.lod, ("collision", "lod")
        finest = min(target.collision_lods[0] for target in targets)
        coarser = range(finest if pinned is None else finest + 1, grid.lod_count)
        finer = [*([None] if may_unpin and pinned is not None else []), *range(pinned or 0)[::-1]]
        gap = frozenset({"collision_gap_metres"})
        yield Knob(_options(key, coarser), _MEMORY, _options(key, finer), gap, is_underfoot=True)


def _far_fields(plan: Plan, present: float) -> Iterator[Changes]:
    cell = max(plan.cell_size)
    turned_on: Changes = {} if present else {("material", "far_field"): True}
    if turned_on:
        yield turned_on
    for share in _FAR_SHARES:
        metres = float(f"{share * (present or 8 * _LEAST_FAR_CELLS * cell):.2g}")
        if metres >= _LEAST_FAR_CELLS * cell:
            yield {**turned_on, ("material", "far_distance"): int(metres) if metres.is_integer() else metres}


def layouts(model: Model) -> list[list[Changes]]:
    """Other layouts of the same ground, in a list for each size of section, from the largest."""
    project, grid = model.plan.project, model.plan.layout.grid
    # An engine's preset, and a base map's pixels, need the sections that they have.
    if project.preset or project.material.base_map or project.heightmap.file is None:
        return []
    found = []
    usual = default_texels(grid.section_quads)
    for texels in (usual, *_halvings(usual, _LEAST_SECTION_QUADS)):
        shapes = (_best_fitting(model.plan, texels, sections) for sections in SECTION_COUNTS)
        others = (one for one in shapes if one.component_quads in _COMPONENT_QUADS)
        found.append(
            [
                _layout_changes(model.plan, one)
                for one in others
                if (texels, one.sections) != (usual, grid.sections)
            ]
        )
    return found


def layout_knobs(model: Model) -> list[Knob]:
    """One for each size of section, from the largest. Components most like the present ones come first."""
    return [Knob(sorted(own, key=partial(layout_distance, model.plan)), _VIEW) for own in layouts(model)]


def layout_knob(model: Model) -> Knob:
    """All of those as one."""
    return Knob([option for knob in layout_knobs(model) for option in knob.cheaper], _VIEW)


def layout_distance(plan: Plan, layout: Changes) -> float:
    """In doublings of a component's side, from the plan's."""
    quads = layout["layout", "section_quads"] * layout["layout", "sections"]
    return abs(math.log2(quads / plan.layout.grid.component_quads))


def _best_fitting(plan: Plan, texels: int, sections: int) -> Grid:
    """Sections have `texels` quads, or one less if they have that now or if it needs no padding."""
    size, fewer = plan.fitting.ground_size, full_grid(texels - 1, sections)
    if plan.layout.grid.section_quads in (texels, texels - 1):
        return full_grid(plan.layout.grid.section_quads, sections)
    return fewer if fitted_layout(fewer, size, "pad").size == size else full_grid(texels, sections)


def _layout_changes(plan: Plan, grid: Grid) -> Changes:
    project, layout = plan.project, fitted_layout(grid, plan.fitting.ground_size, "pad")
    changes: dict[Key, Any] = {
        ("layout", "section_quads"): grid.section_quads,
        ("layout", "sections"): grid.sections,
    }
    if project.layout.components is not None:
        changes["layout", "components"] = layout.components
    if (project.layout.lod_count or 0) > grid.lod_count:
        changes["layout", "lod_count"] = grid.lod_count
    if layout.size != plan.fitting.source_size and project.heightmap.fit in (None, "exact"):
        changes["heightmap", "fit"] = "pad"
    return changes
