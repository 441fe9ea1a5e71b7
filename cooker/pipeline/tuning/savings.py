"""Advice from the model: single settings that lower a figure, with what each saves and costs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cooker.findings import Finding
from cooker.package.contents import Contents
from cooker.pipeline.tuning.changes import Changes, is_shared
from cooker.pipeline.tuning.knobs import (
    Knob,
    bias_knob,
    layout_knob,
    layout_knobs,
    platform_knobs,
    shared_knobs,
)
from cooker.pipeline.tuning.loss import effects
from cooker.pipeline.tuning.model import Model, Sample, Variant
from cooker.pipeline.tuning.search import Judge
from cooker.project.plan import Plan
from cooker.reports.advice import over_limit_finding
from cooker.reports.budgets import FIGURES, BudgetRow
from cooker.reports.changes import Change, Cost, Saving

_LEAST_SHARE = 0.04  # of a figure; to save less is little help, and within the doubt about a package's size
_MOST_ADVICE, _MOST_SAVINGS = 3, 5
_REPORTED = ("working_set", "package", "triangles", "draw_calls")


def budget_findings(
    plan: Plan, contents: Contents, package_bytes: int | None, over: list[BudgetRow]
) -> Iterator[Finding]:
    """One for each figure that is over, with advice."""
    platform = contents.manifest.platform
    model = Model(plan, {platform: Sample(contents, package_bytes)})
    for figure in dict.fromkeys(row.figure for row in over):
        rows = sorted((row for row in over if row.figure == figure), key=lambda row: -row.value)
        yield over_limit_finding(contents, rows, _advice(model, platform, figure, rows[0].limit))


def describe(model: Model, base: Changes, step: Changes, figures: dict[str, Sequence[str]]) -> Change:
    """What `step` does when it is added to `base`. `figures` are those of interest, by platform."""
    saves, platforms_by_cost = [], dict[str, list[str]]()
    for name in sorted(model.targets, key=lambda name: name not in figures):
        before, after = model.variant(name, base), model.variant(name, {**base, **step})
        if before is None or after is None or before is after:
            continue
        for figure in figures.get(name, ()):
            old, new = model.figure(before, figure), model.figure(after, figure)
            if old != new:
                saves.append(Saving(name, figure, old, new))
        for phrase in _costs(model, before, after):
            platforms_by_cost.setdefault(phrase, []).append(name)
    costs = [Cost(platforms, phrase) for phrase, platforms in platforms_by_cost.items()]
    return Change({".".join(key): value for key, value in step.items()}, saves, costs)


def _costs(model: Model, before: Variant, after: Variant) -> list[str]:
    phrases = effects(before, after)
    if after.target.name in model.samples and after.target.finest.first_lod > before.target.finest.first_lod:
        devices = after.target.devices
        weakest = max(devices, key=lambda device: device.first_lod)
        where = "" if weakest == devices[0] else f' on device "{weakest.name}"'
        phrases.insert(1, f"the height error is {model.figure(after, 'error_metres'):.3f} m{where}")
    if (moved := model.paint_moved(after) - model.paint_moved(before)) > 0:
        phrases.append(f"{max(moved, 0.0001):.2%} of the paint goes to other layers")
    return phrases


def _knobs(model: Model, platform: str, layouts: Sequence[Knob]) -> Iterator[Knob]:
    variant = model.as_it_is(platform)
    target = variant.target
    follows_project = target.bias_key == "mobile_lod_bias"
    yield bias_knob(variant, (target.bias_key,) if follows_project else ("platforms", platform, "lod_bias"))
    yield from layouts
    yield from platform_knobs(variant)
    yield from shared_knobs([variant], may_unpin=True)


def _trusted(model: Model, platform: str, options: Sequence[Changes]) -> Iterator[tuple[Changes, Variant]]:
    """Those that are sure to cook, on every platform that they act on."""
    for option in options:
        names = model.targets if any(map(is_shared, option)) else [platform]
        variants = {name: model.variant(name, option) for name in names}
        if (own := variants[platform]) and all(one and model.is_certain(one) for one in variants.values()):
            yield option, own


def _of_kept_budgets(model: Model, platform: str) -> Judge:
    """Its limits are the platform's budgets that are met now."""
    sample = model.samples[platform]
    budget = sample.contents.manifest.budget
    known = (name for name in FIGURES if name != "package" or sample.package_bytes is not None)
    kept = (name for name in known if name in budget and sample.figure(name) <= budget[name])
    return Judge(model, {platform: {name: budget[name] for name in kept}})


@dataclass(frozen=True)
class _Help:
    option: Changes
    value: float
    loss: float


def _advice(model: Model, platform: str, figure: str, limit: float) -> list[Change]:
    """A few settings that each lower a figure, and break no budget that is kept now.

    They are by preference those that fit, and a bias that fits is always among them. The least loss leads.
    """
    present = model.samples[platform].figure(figure)
    model.correct(model.as_it_is(platform), figure, present)
    judge = _of_kept_budgets(model, platform)

    def best_of(knob: Knob) -> _Help | None:
        """Its first option that fits, or else its first that helps."""
        first = None
        for option, variant in _trusted(model, platform, knob.options_for(figure)):
            value = model.figure(variant, figure)
            helps = value <= (1 - _LEAST_SHARE) * present or (value <= limit and figure != "package")
            if helps and (first is None or value <= limit) and not judge.over(option):
                first = _Help(option, value, judge.loss(option))
                if value <= limit:
                    break
        return first

    bias, *others = map(best_of, _knobs(model, platform, [layout_knob(model)]))
    helps = [one for one in (bias, *others) if one is not None]
    fitting = sorted((one for one in helps if one.value <= limit), key=lambda one: one.loss)
    chosen = [one for place, one in enumerate(fitting) if place < _MOST_ADVICE - 1 or one is bias]
    partial = sorted(
        (one for one in helps if one.value > limit), key=lambda one: (one.value - present) / (1 + one.loss)
    )
    chosen += partial[: _MOST_ADVICE - len(chosen)]
    chosen.sort(key=lambda one: one.loss)
    return [describe(model, {}, one.option, {platform: [figure]}) for one in chosen]


def best_savings(model: Model, platform: str) -> list[Change]:
    """The few settings whose first step saves the greatest share of any figure, the greatest first.

    None breaks a budget that is kept now.
    """
    sample = model.samples[platform]
    figures = [name for name in _REPORTED if name != "package" or sample.package_bytes is not None]
    for figure in figures:
        model.correct(model.as_it_is(platform), figure, sample.figure(figure))
    found, judge = [], _of_kept_budgets(model, platform)
    for knob in _knobs(model, platform, layout_knobs(model)[:2]):
        for option, _ in _trusted(model, platform, knob.cheaper[:2]):
            # How well another layout compresses is too doubtful to state.
            known = [name for name in figures if name != "package" or ("layout", "sections") not in option]
            change = describe(model, {}, option, {platform: known})
            saves = [one for one in change.saves if abs(one.share) >= _LEAST_SHARE]
            if any(one.share > 0 for one in saves) and not judge.over(option):
                found.append(Change(change.settings, saves, change.costs))
                break
    return sorted(found, key=lambda change: -max(one.share for one in change.saves))[:_MOST_SAVINGS]
