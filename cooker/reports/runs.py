"""What became of each terrain and platform in one run of the cook."""

from pathlib import Path
from typing import NamedTuple

from cooker.reports.budgets import FIGURES
from cooker.reports.summary import Report
from cooker.reports.text import listed


class PlatformRun(NamedTuple):
    name: str
    path: Path | None  # of its package; None if the plan did not get so far
    report: Report | None  # None if an error stopped it before it could be measured
    written: bool  # or found to be up to date

    @property
    def failure(self) -> str:
        """Why there is no new package, as the end of a sentence."""
        if self.report is None:
            return "not cooked, because of an error"
        over = [row for row in self.report.limits if row.over]
        budgets = [row for row in over if not row.advisory]
        figures = listed(list(dict.fromkeys(FIGURES[row.figure].short for row in budgets or over)))
        return f"refused, over {'budget' if budgets else 'advice under --strict'} in {figures}"


class TerrainRun(NamedTuple):
    source: str
    platforms: list[PlatformRun]  # empty if its project cannot be read

    @property
    def reports(self) -> list[Report]:
        return [one.report for one in self.platforms if one.report is not None]

    @property
    def name(self) -> str:
        return self.reports[0].name if self.reports else self.source

    @property
    def failed(self) -> bool:
        return not self.platforms or not all(one.written for one in self.platforms)
