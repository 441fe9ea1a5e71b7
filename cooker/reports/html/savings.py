"""The page's advice: the settings that would save most."""

from collections.abc import Mapping, Sequence

from cooker.reports.budgets import FIGURES
from cooker.reports.changes import Change, Saving
from cooker.reports.html.markup import Content, Html, block, table, tag


def savings(changes: Mapping[str, Sequence[Change]]) -> Html | None:
    """`changes` are by the column's label."""
    parts = [
        (tag("h3", label), table(["Setting", "Figures", "What it costs"], map(_row, own), column_pixels=260))
        for label, own in changes.items()
        if own
    ]
    lead = (
        "Each setting alone, for the worst device. Sizes on disk are estimates. "
        "The command cooker tune finds the settings that meet a budget together."
    )
    return block("What would save most", lead, tag("div.savings", parts)) if parts else None


def _row(change: Change) -> list[Content]:
    return [
        [tag("div", tag("code", line)) for line in change.lines],
        [_saving(one) for one in change.saves],
        [tag("div.remark", cost.effect) for cost in change.costs] or tag("div.remark", "nothing that shows"),
    ]


def _saving(saving: Saving) -> Html:
    figure, share = FIGURES[saving.figure], f"{-saving.share:+.0%}".replace("-", "−")
    return tag("div", tag("small", share), f"{figure.short} ", tag("span", f"to {figure.text(saving.after)}"))
