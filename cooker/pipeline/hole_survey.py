"""Survey of the holes: which are too small to stay open at a coarser LOD."""

from functools import partial

from cooker.findings import Place
from cooker.pipeline.product import LoadedTerrain
from cooker.pipeline.tracked import Tracked
from cooker.terrain.holes import ClosedHoles, HoleRuns, closed_holes, hole_runs
from cooker.terrain.layout import Grid

_BAND_ROWS = 256


def closing_holes(terrain: LoadedTerrain, lod: int) -> tuple[str, list[Place]]:
    """Such as "2 holes (quad 4,7 in component 0,0, …) close", and their places. Empty if none closes."""
    if (mask := terrain.sources.holes) is None or lod == 0:
        return "", []
    found = terrain.once("holes", partial(_closed_holes, terrain, mask))[terrain.plan.layout.grid.quads(lod)]
    places = [terrain.plan.locator.at(x, z) for x, z in found.examples]
    named = [
        f"quad {x},{z} {place.in_component}" for (x, z), place in zip(found.examples, places, strict=True)
    ]
    if found.count > len(named):
        named.append("…")
    if found.count == 1:
        return f"A hole ({named[0]}) closes", places
    return f"{found.count:,} holes ({'; '.join(named)}) close" if found.count else "", places


def widen_text(grid: Grid, lod: int) -> str:
    return f"paint it at least {-(-2 * grid.section_quads // grid.quads(lod)) + 1} quads wide"


def _closed_holes(terrain: LoadedTerrain, mask: Tracked) -> dict[int, ClosedHoles]:
    """One pass over the mask serves every LOD that may be asked about."""
    plan, grid, (across, down) = terrain.plan, terrain.plan.layout.grid, terrain.plan.layout.size
    lods = {device.first_lod for target in plan.targets for device in target.devices}
    lod_quads = [grid.quads(lod) for lod in {*lods, plan.project.collision.lod or 0} - {0}]
    step = grid.section_quads * -(-_BAND_ROWS // grid.section_quads)

    def runs(top: int) -> HoleRuns | None:
        band = plan.fitting.holes(mask, slice(top, min(top + step, down - 1)), slice(0, across - 1))
        return hole_runs(band, top, grid.section_quads, lod_quads)

    bands = (terrain.recall(("hole runs", top), partial(runs, top)) for top in range(0, down - 1, step))
    return closed_holes(bands, lod_quads)
