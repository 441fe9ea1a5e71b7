"""The finding for a figure that is over its limit: what takes the most, and what would bring it under."""

import numpy as np

from cooker.drawing.costly_views import costly_draws
from cooker.drawing.frame import FAR
from cooker.drawing.scene import Scene
from cooker.drawing.streaming import KEPT, chunk_reaches
from cooker.findings import Finding, Place, error, warning
from cooker.package.contents import Contents
from cooker.package.kinds import Kind
from cooker.package.levels import Device
from cooker.package.memory import bytes_by_kind, resident_by_kind
from cooker.reports.budgets import FIGURES, BudgetRow
from cooker.reports.changes import Change
from cooker.reports.text import size_text

_MOST_EFFECTS = 2  # of a setting, that a fix names


def over_limit_finding(contents: Contents, rows: list[BudgetRow], advice: list[Change]) -> Finding:
    """`rows` are those of one figure that are over, the worst first. Each piece of `advice` lowers it."""
    manifest, worst = contents.manifest, rows[0]
    values = " and ".join(
        row.value_text + (f' on device "{row.device}"' if row.device else "") for row in rows
    )
    largest, places = _largest_part(contents, worst)
    message = (
        f"On {manifest.platform}, {FIGURES[worst.figure].words} of {manifest.name} is {values}, over the "
        f"{'advisory limit' if worst.advisory else 'budget'} of {worst.limit_text}. {largest}"
    )
    fix = _fix(worst, advice)
    key = next(
        (key for change in advice for key, value in change.settings.items() if value is not None), None
    )
    if worst.advisory:
        return warning("budget-advisory", message, fix, key=key).at(*places)
    return error("budget-exceeded", message, fix, key=key).at(*places)


def _fix(row: BudgetRow, advice: list[Change]) -> str:
    tune = "`cooker tune --strict`" if row.advisory else "`cooker tune`"
    if not advice:
        return f"No one setting is sure to lower it. Run {tune}, which tries more, or raise the limit."
    sentences = [f"Run {tune} for the settings that fit with the least loss."]
    for change in advice:
        [saving] = change.saves
        verdict = "fits, at" if saving.after <= row.limit else "is still over, at"
        if row.figure == "package":  # how well chunks will compress is an estimate
            verdict = "comes to about"
        left = FIGURES[row.figure].text(saving.after)
        effects = " and ".join([cost.effect for cost in change.costs][:_MOST_EFFECTS])
        sentences.append(
            f"With {', '.join(change.lines)} it {verdict} {left}{': ' if effects else ''}{effects}."
        )
    return " ".join(sentences)


def _largest_part(contents: Contents, row: BudgetRow) -> tuple[str, list[Place]]:
    device = contents.device(row.device)
    if row.figure == "collision_gap_metres":
        return f"It draws LOD {device.first_lod}, and collides with LOD {contents.collision_lod}.", []
    if row.figure == "error_metres":
        errors = contents.grid_table(Kind.SECTIONS, device.first_lod)["error"]
        z, x = divmod(int(errors.argmax()), errors.shape[1])
        place = contents.locator.section(x, z)
        return f"It is greatest {place.in_component}, at LOD {device.first_lod}.", [place]
    if row.figure in ("triangles", "draw_calls"):
        return _largest_part_of_view(contents, row.figure, device)
    if row.figure == "package":
        kinds = bytes_by_kind(contents.records, "stored_bytes")
    elif row.figure == "resident":
        kinds = resident_by_kind(contents, device)
    else:
        kinds = _held_in_the_middle(contents, device)
    ranked = sorted(kinds, key=lambda kind: -kinds[kind])[:3]
    return f"Most goes to {', '.join(f'{kind} ({size_text(kinds[kind])})' for kind in ranked)}.", []


def _held_in_the_middle(contents: Contents, device: Device) -> dict[str, int]:
    reaches = chunk_reaches(contents, device)
    x, z = reaches.rectangles[0].reshape(2, 2).mean(axis=0).tolist()
    return bytes_by_kind(contents.records[reaches.demands(x, z, 0) < KEPT], "decoded_bytes")


def _largest_part_of_view(contents: Contents, figure: str, device: Device) -> tuple[str, list[Place]]:
    scene, lens = Scene.of(contents, device), contents.manifest.lens
    (x, z), draws = costly_draws(scene, lens, "triangles" if figure == "triangles" else "draw_calls")
    if figure == "triangles":
        lod = int(np.bincount(draws.lods, draws.triangles, 1).argmax())
        part = f"{len(np.unique(draws.sections[draws.lods == lod])):,} sections at LOD {lod}"
    else:
        single = draws.units < contents.layout.component_count
        units = {
            "near components": single & (draws.batches != FAR),
            "far components": single & (draws.batches == FAR),
            "groups": ~single,
        }
        counts = {name: len(np.unique(draws.units[rows])) for name, rows in units.items()}
        name = max(counts, key=lambda name: counts[name])
        part = f"{counts[name]:,} {name}"
    place = contents.locator.at_metres(x, z)
    return f"Most goes to {part}, seen from near {place}.", [place]
