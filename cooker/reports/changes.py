"""Changes to a project's settings, with what they save and cost: as data, and as text."""

import json
from dataclasses import dataclass, field
from typing import Any

from cooker.findings import Finding
from cooker.reports.budgets import FIGURES
from cooker.reports.text import columns


@dataclass(frozen=True)
class Saving:
    """A figure of a platform's worst device, by the model. It may also rise."""

    platform: str
    figure: str
    before: float
    after: float

    @property
    def share(self) -> float:
        """That is saved."""
        return 1 - self.after / self.before if self.before else -1.0

    def __str__(self) -> str:
        figure = FIGURES[self.figure]
        before, after = figure.text(self.before), figure.text(self.after)
        if before == after:  # the change is lost in rounding
            return f"{figure.short} by {figure.text(abs(self.before - self.after))}"
        return f"{figure.short} {before} → {after}"


@dataclass(frozen=True)
class Cost:
    platforms: list[str]
    effect: str  # on the eye, in words


@dataclass(frozen=True)
class Change:
    settings: dict[str, Any]  # dotted keys that go together; None takes a key away
    saves: list[Saving]
    costs: list[Cost]

    @property
    def lines(self) -> list[str]:
        """Each setting as a project file would state it."""
        return [
            f"no {key}" if value is None else f"{key} = {json.dumps(value)}"
            for key, value in self.settings.items()
        ]


@dataclass(frozen=True)
class TunedFigure:
    """Of a platform's worst device, by the real pipeline."""

    platform: str
    figure: str
    limit: float
    before: float
    after: float

    @property
    def fits(self) -> bool:
        return self.after <= self.limit


@dataclass(frozen=True)
class Tuning:
    source: str
    fits: bool  # with the changes, if there are any
    figures: list[TunedFigure] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)  # each is counted on top of those before it
    written: bool = False
    findings: list[Finding] = field(default_factory=list)

    @property
    def settings(self) -> dict[str, Any]:
        return {key: value for change in self.changes for key, value in change.settings.items()}


def tuning_lines(tuning: Tuning) -> list[str]:
    """The changes, and then the figures."""
    lines = []
    for change in tuning.changes:
        lines += change.lines
        if not any(one.share > 0 for one in change.saves):
            lines.append("    gives back detail, since there is room for it")
        for platform in dict.fromkeys(one.platform for one in change.saves):
            own = [one for one in change.saves if one.platform == platform]
            for word, some in (
                ("saves", [one for one in own if one.share > 0]),
                ("takes", [one for one in own if one.share <= 0]),
            ):
                if some:
                    lines.append(f"    {word} on {platform}: {', '.join(map(str, some))}")
        lines += [f"    on {', '.join(cost.platforms)}, {cost.effect}" for cost in change.costs]
        lines += [""] if change.costs else ["    looks the same", ""]
    rows = [
        ["", "", "limit", "now", *(["tuned" if tuning.fits else "nearest", ""] if tuning.changes else [""])]
    ]
    for one in tuning.figures:
        figure = FIGURES[one.figure]
        values = (one.limit, one.before, one.after) if tuning.changes else (one.limit, one.before)
        rows.append([one.platform, figure.short, *map(figure.text, values), "" if one.fits else "over"])
    return [*lines, *columns(rows, left=2)] if tuning.figures else lines
