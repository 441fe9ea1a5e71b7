"""The page's figures: platforms side by side, budgets, memory and LODs."""

from collections.abc import Callable, Mapping
from pathlib import Path

from cooker.package.kinds import Kind, kind_name
from cooker.reports.budgets import FIGURES, BudgetRow
from cooker.reports.html.maps import distance_text
from cooker.reports.html.markup import Content, Html, block, table, tag
from cooker.reports.summary import DeviceReport, LodReport, Report
from cooker.reports.text import counted, kept_text, size_text

Reports = Mapping[str, Report]  # by the column's label

# Each group of kinds is also a CSS class, which gives its colour. "tables" is last, and takes the directory.
_GROUP_OF = {kind_name(kind): kind.traits.group for kind in Kind}
_GROUPS = sorted(set(_GROUP_OF.values()), key=lambda group: (group == "tables", group))
_NOTHING = "–"


def platforms(reports: Reports) -> Html:
    def per_device(text: Callable[[DeviceReport], str]) -> Callable[[Report], Content]:
        return lambda report: [
            tag("div.device", tag("small", name), tag("span", text(one)))
            for name, one in report.devices.items()
        ]

    def gap(device: DeviceReport) -> str:
        return _NOTHING if device.collision_gap_metres is None else f"{device.collision_gap_metres:.3f} m"

    figures: dict[str, Callable[[Report], Content]] = {
        "Size on disk": lambda report: tag("strong", size_text(report.package_bytes)),
        "Parts": _parts,
        "Working set": per_device(lambda device: size_text(device.working_set_bytes)),
        "GPU objects in it": per_device(lambda device: f"{device.gpu_objects:,}"),
        "Triangles in the worst view": per_device(lambda device: f"{device.worst_view.triangles:,}"),
        "Draw calls in the worst view": per_device(lambda device: f"{device.worst_view.draw_calls:,}"),
        "Shading": per_device(lambda device: device.shading),
        "Texture reads a pixel, usual and at most": per_device(
            lambda device: f"{device.texture_reads.usual}, {device.texture_reads.most}"
        ),
        "The worst view's camera": _lens,
        "Resident memory": per_device(lambda device: size_text(device.resident_bytes)),
        "Peak memory": lambda report: size_text(max(one.peak_bytes for one in report.devices.values())),
        "Finest LOD": per_device(lambda device: str(device.finest_lod)),
        "Worst height error": per_device(lambda device: f"{device.max_error_metres:.3f} m"),
        "Collision's LOD": per_device(
            lambda device: _NOTHING if device.collision_lod is None else str(device.collision_lod)
        ),
        "Gap to the collision": per_device(gap),
        "Material": _material,
        "Far field from": lambda report: (
            distance_text(far) if (far := report.far_distance_metres) else _NOTHING
        ),
        "File": lambda report: tag("code", Path(report.path).name),
    }
    cells = {name: [figure(report) for report in reports.values()] for name, figure in figures.items()}
    rows = ([name, *row] for name, row in cells.items() if row.count(_NOTHING) < len(row))
    lead = (
        "The working set is the most that a device holds while it streams. Resident is for an engine that "
        "loads the whole level, and peak for one that decodes it all first. These are payloads: a driver "
        "adds its own for each GPU object."
    )
    return block("Platforms", lead, table(["", *reports], rows))


def _parts(report: Report) -> Content:
    if not report.parts:
        return _NOTHING
    largest = max(part.file_bytes for part in report.parts)
    remarks = [f"of at most {size_text(largest)}, and a root of {size_text(report.root_bytes)}"]
    if missing := sum(not part.present for part in report.parts):
        remarks.append(f"{missing:,} missing")
    return [f"{len(report.parts):,}", *(tag("div.remark", remark) for remark in remarks)]


def _lens(report: Report) -> Content:
    lens = report.lens
    return tag("div.remark", f"level, {lens.camera_height:g} m up, {lens.fov:g}° high, {lens.aspect:.3g}:1")


def _material(report: Report) -> Content:
    if (material := report.material) is None:
        return _NOTHING
    remarks = [f"{len(material.layers)} layers, up to {material.most_layers_in_a_component} in a component"]
    if material.paint_changed:
        remarks.append(f"reducing them changed {material.paint_changed:.2%} of the paint")
    if material.layers_kept:
        remarks.append(kept_text(material.layers_kept))
    if material.monochrome_error is not None:
        remarks.append(f"colour error {material.monochrome_error:.1f}/255")
    if (splats := material.splats) is not None:
        atlases = size_text(splats.color_atlas_bytes + splats.alpha_atlas_bytes)
        remarks.append(f"{splats.splats:,} splats on {splats.tiles:,} tiles")
        remarks.append(
            f"{atlases} of atlases, against {size_text(splats.unique_tiles_bytes)} as unique tiles"
        )
        remarks.append(
            f"{splats.binds_with_atlases:,} texture binds, {splats.binds_without_atlases:,} without atlases"
        )
    return [material.mode, *(tag("div.remark", remark) for remark in remarks)]


def budgets(reports: Reports, *, of_a_run: bool) -> Html:
    """Packages alone cannot tell how the last cook went, since one that fails writes none."""
    rows = [row for report in reports.values() for row in report.limits]
    over = sum(row.over for row in rows)
    if not rows:
        lead = (
            "These were cooked with no budget. Give a platform one in the project to have every cook checked."
        )
    elif over:
        lead = f"Over the limit: {over:,} of {counted(len(rows), 'figure')}."
        lead += " A budget fails the cook; advice only warns."
    else:
        lead = "The packages shown here are within the limits that they were cooked under."
    if not of_a_run:
        lead += (
            " This page knows only these files: a platform whose last cook failed is missing, or is shown "
            "as it was before. The page of cooker cook --html tells how a cook went."
        )

    def cell(figure: str, report: Report) -> Content:
        return [meter(row) for row in report.limits if row.figure == figure] or _NOTHING

    body = [
        [figure.title, *(cell(name, report) for report in reports.values())]
        for name, figure in FIGURES.items()
        if any(row.figure == name for row in rows)
    ]
    return block("Budgets", lead, table(["", *reports], body) if body else None)


def meter(row: BudgetRow) -> Html:
    state = "fits" if not row.over else "advised" if row.advisory else "over"
    share = min(1.0, row.value / row.limit) if row.limit > 0 else float(row.over)
    limit = f" {'exceeds' if row.over else 'of'} {row.limit_text}{' advised' * row.advisory}"
    words = [tag("small", row.device), tag("span", row.value_text), " ", tag("span.limit", limit)]
    if row.over:
        percent = f" ({row.value / row.limit - 1:,.1%})" if row.limit > 0 else ""
        words += [" ", tag("span.excess", f"by {FIGURES[row.figure].text(row.value - row.limit)}{percent}")]
    return tag(
        f"div.meter.{state}", tag("div", words), tag("div.track", tag("i", style=f"width:{share:.1%}"))
    )


def memory(reports: Reports) -> Html:
    bars: dict[tuple[str, str], dict[str, int]] = {}
    for label, report in reports.items():
        bars[label, "on disk"] = {kind: one.stored_bytes for kind, one in report.kinds.items()}
        bars |= {
            (label, f"{name} device"): device.resident_by_kind for name, device in report.devices.items()
        }
    longest = max(sum(kinds.values()) for kinds in bars.values())
    lines, shown = [], set()
    for (label, name), kinds in bars.items():
        groups = dict.fromkeys(_GROUPS, 0)
        for kind, size in kinds.items():
            groups[_GROUP_OF.get(kind, "tables")] += size
        shown |= {group for group, size in groups.items() if size}
        parts = (
            tag(f"i.{group}", style=f"width:{size / longest:.2%}", title=f"{group}: {size_text(size)}")
            for group, size in groups.items()
            if size
        )
        first = name == "on disk"
        cells = tag("b", label if first else None), tag("small", name), tag("div.bar", parts)
        lines.append(tag("div.stack" + ".disk" * first, cells, tag("span", size_text(sum(kinds.values())))))
    legend = tag("div.keys", (tag("span", tag(f"i.{group}"), group) for group in _GROUPS if group in shown))
    every = sorted(
        {kind for kinds in bars.values() for kind in kinds}, key=lambda kind: (-_most(bars, kind), kind)
    )
    rows = [
        [kind, *(size_text(kinds[kind]) if kind in kinds else _NOTHING for kinds in bars.values())]
        for kind in every
    ]
    rows.append(["total", *(size_text(sum(kinds.values())) for kinds in bars.values())])
    head = ["", *(f"{label}, {name}" for label, name in bars)]
    details = tag("details", tag("summary", "Every kind of chunk"), table(head, rows, 96))
    lead = (
        "The file, and the payloads that are resident on each device that loads the whole level, which needs "
        "no groups. Height textures include their normals."
    )
    return block("Memory", lead, legend, lines, details)


def _most(bars: Mapping[tuple[str, str], Mapping[str, int]], kind: str) -> int:
    return max(kinds.get(kind, 0) for kinds in bars.values())


def lods(reports: Reports) -> Html:
    """A row for each LOD, or several where the packages disagree about it."""
    users: dict[LodReport, list[str]] = {}
    for label, report in reports.items():
        for one in report.lods:
            names = [name for name, device in report.devices.items() if device.finest_lod == one.lod]
            users.setdefault(one, []).extend(f"{label} {name}" for name in names)
    rows, last = [], max(one.lod for one in users)
    for one in sorted(users, key=lambda one: one.lod):
        quads = f"{one.section_quads}×{one.section_quads}"
        reach = "the horizon" if one.lod == last else distance_text(one.morph_end_metres)
        errors = f"{one.typical_error_metres:.3f} m", f"{one.max_error_metres:.3f} m"
        finest_for = tag("div.remark", ", ".join(users[one]) or _NOTHING)
        rows.append([f"LOD {one.lod}", quads, f"{one.triangles:,}", *errors, reach, finest_for])
    head = [
        "",
        "Quads a section",
        "Triangles",
        "Typical error",
        "Worst error",
        "Drawn up to",
        "The finest for",
    ]
    lead = (
        "Triangles are those of the whole ground at one LOD. "
        "In half of the sections, no height is off by more than the typical error."
    )
    worst = sorted({(one.lod, one.worst_place.in_component) for one in users if one.worst_place})
    places = tag("div.places", (tag("div.remark", f"LOD {lod} is worst {where}.") for lod, where in worst))
    return block("Levels of detail", lead, table(head, rows, 135), places)


def rings(reports: Reports) -> Html | None:
    rows = [
        [
            f"{label}, ring {number}",
            distance_text(ring.start_metres),
            f"{ring.groups:,}",
            f"{ring.components_a_side}×{ring.components_a_side}",
            str(ring.finest_lod),
        ]
        for label, report in reports.items()
        for number, ring in enumerate(report.rings, 1)
    ]
    if not rows:
        return None
    lead = "Each ring holds the ground again in larger, coarser groups, and a far group is one draw call."
    return block(
        "Rings", lead, table(["", "Drawn from", "Groups", "Components in each", "Finest LOD"], rows, 135)
    )
