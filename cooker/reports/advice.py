"""The finding for a figure that is over its limit: what takes the most, and what would bring it under."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from cooker.drawing.costly_views import costly_draws
from cooker.drawing.costs import working_set_bytes
from cooker.drawing.frame import FAR
from cooker.drawing.scene import Scene
from cooker.drawing.streaming import KEPT, chunk_reaches
from cooker.drawing.working_set import Holdings
from cooker.drawing.worst_view import Search
from cooker.findings import Finding, Place, error, note, warning
from cooker.package.contents import Contents, Device
from cooker.package.format import PHYSX_SAMPLE, RECORD
from cooker.package.kinds import Kind
from cooker.package.levels import finest_levels
from cooker.package.manifest import DeviceCosts
from cooker.package.memory import bytes_by_kind, bytes_left_by, resident_by_kind
from cooker.reports.budgets import FIGURES, BudgetRow, budget_rows
from cooker.reports.text import size_text
from cooker.terrain.arrays import Array

_LESS_DATA = "raise texture_lod_bias or collision.lod, or lower texture_size"
_OTHER_WAYS = {
    "package": _LESS_DATA,
    "resident": _LESS_DATA,
    "working_set": "raise texture_lod_bias, or lower texture_size, far_distance or screen_height",
    "triangles": "use smaller sections, or lower lod_distance if it is above 1",
}
_FEWER_DRAWS = "Use a nearer far_distance, larger components, or fewer layers in one place."
_NO_GROUPS = "Only components are drawn. Groups need `groups = true`, and with weights also the far field."


@dataclass(frozen=True)
class BiasRules:
    """What a platform's bias does, which its package does not say."""

    key: str
    normals_follow: bool
    collision_follows: bool


def check_budgets(contents: Contents, package_bytes: int | None, rules: BiasRules) -> list[Finding]:
    """A finding for each figure that is over. With no `package_bytes`, the size is noted as unchecked."""
    manifest, adviser = contents.manifest, _Adviser(contents, package_bytes or 0, rules)
    over = [row for row in budget_rows(contents, package_bytes) if row.over]
    findings = []
    for figure in dict.fromkeys(row.figure for row in over):
        rows = sorted((row for row in over if row.figure == figure), key=lambda row: -row.value)
        worst = rows[0]
        values = " and ".join(
            row.value_text + (f' on device "{row.device}"' if row.device else "") for row in rows
        )
        largest, places = adviser.largest_part(worst)
        message = (
            f"On {manifest.platform}, {FIGURES[figure].words} of {manifest.name} is {values}, over the "
            f"{'advisory limit' if worst.advisory else 'budget'} of {worst.limit_text}. "
            f"{largest}"
        )
        fix = adviser.fix(worst)
        findings.append(
            warning("budget-advisory", message, fix).at(*places)
            if worst.advisory
            else error("budget-exceeded", message, fix).at(*places)
        )
    if package_bytes is None and "package" in manifest.budget:
        message = (
            f"On {manifest.platform}, the package budget of {size_text(manifest.budget['package'])} "
            "cannot be checked without cooking."
        )
        findings.append(note("budget-unchecked", message, "`cooker cook` checks it."))
    return findings


@dataclass(frozen=True)
class _Adviser:
    contents: Contents
    package_bytes: int
    rules: BiasRules

    def largest_part(self, row: BudgetRow) -> tuple[str, list[Place]]:
        contents, device = self.contents, self.contents.device(row.device)
        if row.figure == "collision_gap_metres":
            return f"It draws LOD {device.first_lod}, and collides with LOD {contents.collision_lod}.", []
        if row.figure == "error_metres":
            errors = contents.grid_table(Kind.SECTIONS, device.first_lod)["error"]
            z, x = divmod(int(errors.argmax()), errors.shape[1])
            place = contents.locator.section(x, z)
            return f"It is greatest {place.in_component}, at LOD {device.first_lod}.", [place]
        if row.figure in ("triangles", "draw_calls"):
            return self._largest_part_of_view(row.figure, device)
        if row.figure == "package":
            kinds = bytes_by_kind(contents.records, "stored_bytes")
        elif row.figure == "resident":
            kinds = resident_by_kind(contents, device)
        else:
            kinds = self._held_in_the_middle(device)
        ranked = sorted(kinds, key=lambda kind: -kinds[kind])[:3]
        return f"Most goes to {', '.join(f'{kind} ({size_text(kinds[kind])})' for kind in ranked)}.", []

    def _held_in_the_middle(self, device: Device) -> dict[str, int]:
        reaches = chunk_reaches(self.contents, device)
        x, z = reaches.rectangles[0].reshape(2, 2).mean(axis=0).tolist()
        return bytes_by_kind(self.contents.records[reaches.demands(x, z, 0) < KEPT], "decoded_bytes")

    def _largest_part_of_view(self, figure: str, device: Device) -> tuple[str, list[Place]]:
        scene, lens = Scene.of(self.contents, device), self.contents.manifest.lens
        (x, z), draws = costly_draws(scene, lens, "triangles" if figure == "triangles" else "draw_calls")
        if figure == "triangles":
            lod = int(np.bincount(draws.lods, draws.triangles, 1).argmax())
            part = f"{len(np.unique(draws.sections[draws.lods == lod])):,} sections at LOD {lod}"
        else:
            single = draws.units < self.contents.layout.component_count
            units = {
                "near components": single & (draws.batches != FAR),
                "far components": single & (draws.batches == FAR),
                "groups": ~single,
            }
            counts = {name: len(np.unique(draws.units[rows])) for name, rows in units.items()}
            name = max(counts, key=lambda name: counts[name])
            part = f"{counts[name]:,} {name}"
        place = self.contents.locator.at_metres(x, z)
        return f"Most goes to {part}, seen from near {place}.", [place]

    def fix(self, row: BudgetRow) -> str:
        if row.figure == "collision_gap_metres":
            return "Remove collision.lod, so that each device collides with the ground that it draws."
        if row.figure == "draw_calls":  # a bias changes what is drawn, and not in how many calls
            many = self.contents.layout.component_count > 2 * row.limit
            return f"{_FEWER_DRAWS} {_NO_GROUPS}" if many and len(self.contents.rings) == 1 else _FEWER_DRAWS
        return self._smaller_bias(row) if row.figure == "error_metres" else self._larger_bias(row)

    def _error_at(self, lod: int) -> float:
        errors = self.contents.table(Kind.LODS)["max_error"]
        return float(errors[min(lod, len(errors) - 1)])

    def _larger_bias(self, row: BudgetRow) -> str:
        lods, key, text = self.contents.lods, self.rules.key, FIGURES[row.figure].text
        value, about = row.value, "" if row.figure == "resident" else "about "
        for bias in lods[1:]:
            if (value := self._under_bias(row.figure, bias)) <= row.limit:
                costs = ", ".join(
                    f'{self._error_at(bias + device.lod_bias):.3f} m on "{name}"'
                    for name, device in self.contents.devices.items()
                )
                return (
                    f"{key} = {bias} is the smallest bias that fits: it leaves {about}{text(value)}, "
                    f"at a height error of {costs}. Or {_OTHER_WAYS[row.figure]}."
                )
        return (
            f"No bias fits: even {key} = {lods[-1]} leaves {about}{text(value)}. "
            f"Instead, {_OTHER_WAYS[row.figure]}."
        )

    def _smaller_bias(self, row: BudgetRow) -> str:
        key, own = self.rules.key, [device.lod_bias for device in self.contents.devices.values()]
        for bias in reversed(range(self.contents.lods.start)):
            if (worst := max(self._error_at(bias + one) for one in own)) <= row.limit:
                return f"{key} = {bias} is the largest bias that fits, at a height error of {worst:.3f} m."
        return (
            f"No bias fits: even {key} = 0 leaves {max(map(self._error_at, own)):.3f} m. "
            "Lower the devices' own lod_bias, or smooth the terrain."
        )

    def _under_bias(self, figure: str, bias: int) -> float:
        """The worst device's figure if the cook's bias were `bias`, which is above the present one."""
        contents, records = self.contents, self.contents.records
        if figure == "package":
            left = self._bytes_left(bias, bias) / np.maximum(1, records["decoded_bytes"])
            dropped = (records["stored_bytes"] * (1 - left)).sum() + RECORD.itemsize * np.count_nonzero(
                left == 0
            )
            return float(self.package_bytes - dropped)
        return max(self._device_under_bias(figure, device, bias) for device in contents.devices.values())

    def _device_under_bias(self, figure: str, device: Device, bias: int) -> float:
        contents, sizes = self.contents, self._bytes_left(bias + device.lod_bias, bias)
        if figure == "resident":
            return float(sizes[contents.loaded_by(device)].sum())
        levels = finest_levels(
            bias + device.lod_bias,
            0,
            contents.grid.lod_count,
            contents.texels,
            normals_follow=self.rules.normals_follow,
        )
        coarser = replace(
            device, **{field: max(level, getattr(device, field)) for field, level in asdict(levels).items()}
        )
        triangles = Search.of(Scene.of(contents, coarser), contents.manifest.lens, "triangles").run()[0]
        if figure == "triangles":
            return triangles
        held = Holdings.of(contents, coarser, sizes).most()
        return working_set_bytes(contents, DeviceCosts(triangles, 0, *held))

    def _bytes_left(self, lod: int, bias: int) -> Array:
        """Of each record, when `lod` is the finest that is kept and the cook's bias is `bias`."""
        contents, grid = self.contents, self.contents.grid
        levels = finest_levels(
            lod, 0, grid.lod_count, contents.texels, normals_follow=self.rules.normals_follow
        )
        left, span = bytes_left_by(contents, levels), contents.span(Kind.COLLISION)
        if self.rules.collision_follows and contents.collision_lod is not None:
            coarser_by = bias - contents.lods.start
            sides = [
                grid.sections * grid.quads(min(one + coarser_by, grid.lod_count - 1)) + 1
                for one in range(grid.lod_count)
            ]
            left[span] = (
                PHYSX_SAMPLE.itemsize
                * np.array(sides)[contents.collision_lod + contents.records["index"][span]] ** 2
            )
        return left
