"""A cook's summary for the terminal: a line a platform, with its figures against their limits."""

from cooker.reports.budgets import FIGURES, BudgetRow
from cooker.reports.runs import PlatformRun, TerrainRun
from cooker.reports.summary import LodReport, Report
from cooker.reports.text import columns, listed

_ADVISED = "* is an advisory limit, which only warns."
_COSTLIEST = "Figures are those of each platform's costliest device; `cooker report` has the detail."


def run_lines(terrains: list[TerrainRun]) -> list[str]:
    lines = [line for terrain in terrains for line in ("", *_terrain_lines(terrain))]
    reports = [report for terrain in terrains for report in terrain.reports]
    advised = any(row.advisory for report in reports for row in report.limits)
    remarks = [_ADVISED] if advised else []
    if any(len(report.devices) > 1 for report in reports):
        remarks.append(_COSTLIEST)
    return [*lines, "", " ".join(remarks)] if remarks else lines


def _terrain_lines(terrain: TerrainRun) -> list[str]:
    if not terrain.reports:
        platforms = f" for {listed([one.name for one in terrain.platforms])}" if terrain.platforms else ""
        return [f"{terrain.source}: not cooked{platforms}, because of an error"]
    limited = {row.figure for report in terrain.reports for row in report.limits}
    figures = [name for name in FIGURES if name in limited or name in _usual_figures(terrain.reports[0])]
    head = [terrain.name, *(FIGURES[name].short for name in figures), "package"]
    rows = [
        [f"  {one.name}", *(_cell(one.report, name) for name in figures), _result(one)]
        for one in terrain.platforms
    ]
    return [*columns([head, *rows], left=len(head)), *_error_lines(terrain.reports)]


def _usual_figures(report: Report) -> dict[str, int]:
    """Those that are shown even with no limit."""
    devices = report.devices.values()
    return {
        "package": report.package_bytes,
        "working_set": max(one.working_set_bytes for one in devices),
        "triangles": max(one.worst_view.triangles for one in devices),
        "draw_calls": max(one.worst_view.draw_calls for one in devices),
    }


def _cell(report: Report | None, figure: str) -> str:
    if report is None:
        return "-"
    if rows := [row for row in report.limits if row.figure == figure]:
        return _against(max(rows, key=lambda row: (row.over, not row.advisory, row.value)))
    usual = _usual_figures(report)
    return FIGURES[figure].text(usual[figure]) if figure in usual else "-"


def _against(row: BudgetRow) -> str:
    return f"{row.value_text} {'OVER' if row.over else 'of'} {row.limit_text}{'*' if row.advisory else ''}"


def _result(run: PlatformRun) -> str:
    return str(run.path) if run.written else run.failure


def _error_lines(reports: list[Report]) -> list[str]:
    """At the finest LOD of each platform's weakest device. If that is exact on all, at the next LOD."""
    users: dict[LodReport, list[str]] = {}
    for report in reports:
        name = max(report.devices, key=lambda name: report.devices[name].finest_lod)
        if lod := report.devices[name].finest_lod:
            who = report.platform if len(report.devices) == 1 else f"{report.platform} {name}"
            users.setdefault(report.lods[lod - report.lod_bias], []).append(who)
    uses = {lod: f"the finest on {listed(names)}" for lod, names in users.items()}
    if not uses and len(lods := reports[0].lods) > 1:
        uses[lods[1]] = f"blended in from {lods[0].morph_start_metres:,.0f} m"
    return [line for lod, use in uses.items() for line in _lod_lines(lod, use)]


def _lod_lines(lod: LodReport, use: str) -> list[str]:
    if lod.worst_place is None:
        return [f"  LOD {lod.lod}, {use}, has no height error"]
    return [
        f"  LOD {lod.lod}, {use}, has a typical height error of {lod.typical_error_metres:.3f} m;",
        f"    the worst is {lod.max_error_metres:.3f} m, {lod.worst_place.in_component}",
    ]
