"""A package's report as text for the terminal."""

from pathlib import Path

from cooker.reports.summary import DeviceReport, MaterialReport, Report
from cooker.reports.text import columns, counted, kept_text, printable, size_text

_PAYLOADS = "Memory figures are payloads; a driver adds its own for each GPU object."


def report_lines(report: Report) -> list[str]:
    sections, quads = report.layout["sections"], report.layout["section_quads"]
    lines = [
        f"{report.size[0]}×{report.size[1]} vertices in {report.component_count:,} components of "
        f"{sections}×{sections} sections of {quads} quads; LOD bias {report.lod_bias}"
    ]
    if report.ground_size != report.size:
        lines.append("{}×{} of them are ground, and the rest padding".format(*report.ground_size))
    if report.parts:
        lines.append(_parts_line(report))
    devices = [
        [
            "device",
            "finest LOD",
            "working set",
            "GPU objects",
            "worst view",
            "resident",
            "peak",
            "collision gap",
        ]
    ]
    for name, device in report.devices.items():
        gap = "none" if device.collision_gap_metres is None else f"{device.collision_gap_metres:.3f} m"
        view = f"{device.worst_view.triangles:,} triangles, {device.worst_view.draw_calls:,} draws"
        held = size_text(device.working_set_bytes), f"{device.gpu_objects:,}"
        whole = size_text(device.resident_bytes), size_text(device.peak_bytes)
        devices.append([name, str(device.finest_lod), *held, view, *whole, gap])
    lines += [*_material_lines(report.material), *columns(devices), _PAYLOADS]
    lines += [_reads_line(name, device) for name, device in report.devices.items()]
    lines += _lod_rows(report)
    lines += [
        f"from {ring.start_metres:,.0f} m: {counted(ring.groups, 'group')} of "
        f"{ring.components_a_side}×{ring.components_a_side} components, at LOD {ring.finest_lod} and coarser"
        for ring in report.rings
    ]
    ranked = sorted(report.kinds.items(), key=lambda item: -item[1].memory_bytes)
    rows = [[name, size_text(one.stored_bytes), size_text(one.memory_bytes)] for name, one in ranked]
    lines += columns([["kind", "on disk", "in memory"], *rows])
    lines += _part_rows(report)
    return [
        f"{report.platform}: {report.path}, {size_text(report.package_bytes)}",
        *(f"  {line}" for line in lines),
    ]


def _lod_rows(report: Report) -> list[str]:
    figures = [["LOD", "quads", "triangles", "typical error", "worst error"]]
    for one in report.lods:
        errors = f"{one.typical_error_metres:.3f} m", f"{one.max_error_metres:.3f} m"
        figures.append([str(one.lod), str(one.section_quads), f"{one.triangles:,}", *errors])
    places = ["", *(one.worst_place.in_component if one.worst_place else "" for one in report.lods)]
    return [f"{row} {place}".rstrip() for row, place in zip(columns(figures), places, strict=True)]


def _reads_line(name: str, device: DeviceReport) -> str:
    reads = device.texture_reads
    line = (
        f"{name}: {device.shading} shading; texture reads a pixel: {reads.usual} usual, {reads.most} at most"
    )
    return line if reads.far is None else f"{line}, {reads.far} far"


def _parts_line(report: Report) -> str:
    sizes, missing = (
        [part.file_bytes for part in report.parts],
        sum(not part.present for part in report.parts),
    )
    line = (
        f"a root of {size_text(report.root_bytes)} and {len(sizes):,} part{'s' if len(sizes) > 1 else ''} "
        f"of at most {size_text(max(sizes))}"
    )
    return f"{line}; {missing:,} missing" if missing else line


def _part_rows(report: Report) -> list[str]:
    rows = [
        [
            Path(part.path).name + ("" if part.present else " (missing)"),
            size_text(part.file_bytes),
            "{0:.8g} to {2:.8g} m".format(*part.rectangle_metres),
            "{1:.8g} to {3:.8g} m".format(*part.rectangle_metres),
        ]
        for part in report.parts
    ]
    return columns([["part", "on disk", "x", "z"], *rows]) if rows else []


def _material_lines(material: MaterialReport | None) -> list[str]:
    if material is None:
        return []
    line = (
        f"{material.mode}: {len(material.layers)} layers, "
        f"at most {material.most_layers_in_a_component} a component"
    )
    if material.paint_changed:
        line += f"; reducing them changed {material.paint_changed:.2%} of the paint"
    if material.monochrome_error is not None:
        line += f"; colour error against regular blending {material.monochrome_error:.1f}/255 RMS"
    lines = [line, printable(kept_text(material.layers_kept))] if material.layers_kept else [line]
    if (splats := material.splats) is None:
        return lines
    return [
        *lines,
        f"{splats.tiles:,} tiles with {splats.splats:,} splats and {splats.alpha_maps:,} distinct alpha maps",
        f"as unique 256² 24-bit tiles: {size_text(splats.unique_tiles_bytes)}",
        f"as {len(material.layers)} colour textures ({size_text(splats.plain_color_bytes)}) "
        "and one alpha map a tile "
        f"({size_text(splats.plain_alpha_bytes)}): "
        f"{size_text(splats.plain_color_bytes + splats.plain_alpha_bytes)}",
        "as cooked, with mips, "
        f"in {splats.color_atlas_pages} colour ({size_text(splats.color_atlas_bytes)}) and "
        f"{splats.alpha_atlas_pages} alpha ({size_text(splats.alpha_atlas_bytes)}) atlases: "
        f"{size_text(splats.color_atlas_bytes + splats.alpha_atlas_bytes)}",
        f"texture binds for the whole map: {splats.binds_with_atlases:,} with atlases, "
        f"{splats.binds_without_atlases:,} without",
    ]
