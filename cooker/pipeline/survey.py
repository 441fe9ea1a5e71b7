"""Survey: the little that needs the whole terrain, short of paint."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from cooker.findings import Finding, error, warning
from cooker.lighting.shadow import Sweep, sun_direction
from cooker.pipeline.load import Sources
from cooker.project.plan import Plan
from cooker.project.target import Target
from cooker.terrain.arrays import Array, Flags
from cooker.terrain.holes import ClosedHoles, closed_holes
from cooker.terrain.layout import Region
from cooker.terrain.maps import texel_positions
from cooker.terrain.resample import Taps, tent_taps

_BAND_ROWS = 256


def light_taps(plan: Plan, region: Region, texels: int, *, widen: bool) -> tuple[Taps, Taps]:
    """From the whole terrain's vertices to a region's grid with `texels` a section side: (rows, columns)."""
    grid = plan.layout.grid
    step = grid.section_quads / (texels - 1) if widen else 1
    rows, columns = (
        tent_taps(texel_positions(span.start, span.stop - span.start, grid.section_quads, texels), step, side)
        for span, side in zip(region.cells(grid.sections), plan.layout.size[::-1], strict=True)
    )
    return rows, columns


def light_window(plan: Plan, region: Region, texels: int) -> tuple[slice, slice]:
    """The vertices that a region's light map and probes are sampled from."""
    rows, columns = (
        slice(max(0, taps.span.start - 1), min(side, taps.span.stop + 1))
        for taps, side in zip(
            light_taps(plan, region, texels, widen=True), plan.layout.size[::-1], strict=True
        )
    )
    return rows, columns


@dataclass(frozen=True, eq=False)
class Shadows:
    sun: tuple[float, float, float]
    sweep: Sweep
    column_count: int
    rays: dict[int, Array]  # their state at each row where a light job starts


def survey_shadows(plan: Plan, sources: Sources, texels: int, *, sizes_only: bool) -> Shadows:
    lighting = plan.project.lighting
    assert lighting is not None
    sun = sun_direction(lighting.sun_azimuth, lighting.sun_elevation)
    sweep = Sweep.toward(sun, plan.cell_size, sources.space.height_scale, plan.layout.size)
    columns = slice(0, plan.layout.size[sweep.transposed])
    starts = {sweep.from_grid(*light_window(plan, region, texels))[0].start for region in plan.regions}
    rays = sweep.all_rays(columns.stop)
    states = {0: rays.copy()}
    for start, stop in pairwise(sorted({*starts, *range(0, max(starts), _BAND_ROWS)})):
        rows = slice(start, stop + 1)
        if not sizes_only:
            band = sweep.orient(plan.fitting.heights(sources.heights, *sweep.to_grid(rows, columns)))
            sweep.advance(rays[sweep.ray_span(rows, columns)], band, start)
        if stop in starts:
            states[stop] = rays.copy()
    return Shadows(sun, sweep, columns.stop, states)


def hole_findings(plan: Plan, sources: Sources) -> Iterator[Finding]:
    """Holes that are too small for the collision's LOD, or for a device's finest."""
    grid, collision = plan.layout.grid, plan.project.collision
    device_lods = {levels.first_lod for target in plan.targets for _, levels in target.devices.values()}
    lods = (device_lods | {collision.lod * collision.enabled}) - {0}
    if sources.holes is None or not lods:
        return
    closed = closed_holes(_hole_bands(plan, sources.holes), grid.section_quads, map(grid.quads, lods))
    file = plan.project.heightmap.holes
    if collision.enabled and collision.lod and (found := closed[grid.quads(collision.lod)]).count:
        message = (
            f"{_holes_text(plan, sources, found)} in the collision at LOD {collision.lod}, "
            "so a player would stand on air."
        )
        yield error(
            "hole-closed-collision", message, f"Lower collision.lod, or {_widen(plan, collision.lod)}.", file
        )
    for target in plan.targets:
        yield from _device_warnings(plan, sources, target, closed)


def _device_warnings(
    plan: Plan, sources: Sources, target: Target, closed: dict[int, ClosedHoles]
) -> Iterator[Finding]:
    for name, (_, levels) in target.devices.items():
        lod = levels.first_lod
        if lod and (found := closed[plan.layout.grid.quads(lod)]).count:
            message = (
                f'{_holes_text(plan, sources, found)} on {target.name}\'s device "{name}", '
                f"whose finest LOD is {lod}."
            )
            fix = f"Lower the bias, or {_widen(plan, lod)}."
            yield replace(
                warning("hole-closed-device", message, fix, plan.project.heightmap.holes),
                platform=target.name,
            )


def _hole_bands(plan: Plan, mask: Array) -> Iterator[Flags]:
    across, down = plan.layout.size
    step = plan.layout.grid.section_quads * -(-_BAND_ROWS // plan.layout.grid.section_quads)
    for top in range(0, down - 1, step):
        yield plan.fitting.holes(mask, slice(top, min(top + step, down - 1)), slice(0, across - 1))


def _holes_text(plan: Plan, sources: Sources, found: ClosedHoles) -> str:
    quads, space = plan.layout.grid.component_quads, sources.space
    places = "; ".join(
        f"quad {x},{z} in component {x // quads},{z // quads}, "
        f"at x = {space.origin[0] + x * space.cell_size[0]:g} m, "
        f"z = {space.origin[1] + z * space.cell_size[1]:g} m"
        for x, z in found.examples
    )
    more = "; …" * (found.count > len(found.examples))
    return (
        f"A hole ({places}) closes" if found.count == 1 else f"{found.count:,} holes ({places}{more}) close"
    )


def _widen(plan: Plan, lod: int) -> str:
    grid = plan.layout.grid
    return f"paint it at least {-(-2 * grid.section_quads // grid.quads(lod)) + 1} quads wide"
