"""`tune`: measure a terrain, search for settings that meet its budgets, check them, and write them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cooker.findings import CookError, Finding, error, failure, note
from cooker.pipeline.cook import PathName, usable_cores
from cooker.pipeline.options import RunOptions
from cooker.pipeline.running.runner import Progress
from cooker.pipeline.tuning.changes import Changes, as_table
from cooker.pipeline.tuning.model import Model
from cooker.pipeline.tuning.savings import describe
from cooker.pipeline.tuning.search import Judge, Limits, in_telling_order, joined
from cooker.pipeline.tuning.trial import Trial, Trials
from cooker.pipeline.tuning.tuner import Tuner
from cooker.project.editing import ProjectFile
from cooker.project.loading import is_project_file
from cooker.project.plan import Plan
from cooker.project.profiles import DEFAULT_PLATFORMS, built_in_platforms, load_profile
from cooker.project.target import Target
from cooker.reports.budgets import FIGURES
from cooker.reports.changes import TunedFigure, Tuning
from cooker.reports.text import listed


def tune(
    source: PathName,
    platforms: Sequence[str] = (),
    *,
    settings: Mapping[str, Any] | None = None,
    write: bool = False,
    strict: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Tuning:
    """Find the settings that meet the budgets of `platforms`, and with `strict` their advisory limits too.

    With `write`, they go into the project file if they fit. Raises CookError if the terrain has other errors.
    """
    source, settings = Path(source), settings or {}
    platforms = [platforms] if isinstance(platforms, str) else [str(one) for one in platforms]
    if write and not is_project_file(source):
        message = f"{source} is no project file, so there is nothing to write the settings into."
        fix = f"Make one with `cooker init {source}`, or leave out --write to be given them as --set options."
        raise failure("setting-conflict", message, fix, source)
    options = RunOptions(threads=threads or usable_cores(), strict=strict, progress=progress)
    trials = Trials(source, platforms, settings, options)
    wanted = _sound_plan(trials)
    file, specs = ProjectFile(source) if write else None, _specs(wanted, platforms)
    trials = replace(trials, platforms=list(specs.values()))
    plan = trials.plan({}).result.plan or wanted
    named = [target.name for target in wanted.targets]
    limits = {one.name: own for one in plan.targets if (own := _limits(one, strict and one.name in named))}
    if not any(name in limits for name in named):
        message = f"{source} has no budget for {', '.join(named)}, so there is nothing to tune."
        fix = f'Set one, such as budget = {{ working_set = "24 MiB" }} under [platforms.{named[0]}].'
        return Tuning(str(source), True, findings=[note("budget-unchecked", message, fix, source)])

    tuning, changes = _tuned(plan, named, limits, trials)
    if file is None or not changes or not tuning.fits:
        return tuning
    targets = _with_profiles_listed(plan, specs, changes, file)
    file.write({**targets, **as_table(changes)})
    notes = []
    if targets:
        message = (
            f"{source} now lists its `targets`, since [platforms.NAME] needs the profile to be among them."
        )
        notes.append(note("guess", message, file=source))
    return replace(tuning, written=True, findings=[*tuning.findings, *notes])


def _sound_plan(trials: Trials) -> Plan:
    planned = trials.plan({})
    errors = [one for one in planned.final_findings() if one.severity == "error"]
    if errors or planned.result.plan is None:
        raise CookError(*errors)
    return planned.result.plan


def _specs(plan: Plan, platforms: Sequence[str]) -> dict[str, str]:
    """By name: the platforms that were asked for, and the project's others, which shared keys act on too."""
    specs: dict[str, str] = {}
    for spec in (*platforms, *(plan.project.targets or DEFAULT_PLATFORMS)):
        specs.setdefault(load_profile(spec, []).name, spec)
    return specs


def _limits(target: Target, strict: bool) -> dict[str, float]:
    limits = {**target.advisory, **target.budget} if strict else target.budget
    return {figure: limits[figure] for figure in FIGURES if figure in limits}


def _tuned(plan: Plan, named: list[str], limits: Limits, trials: Trials) -> tuple[Tuning, Changes]:
    source = str(plan.source)
    first, limits = _first_trial(plan, named, limits, trials)
    figures = [
        TunedFigure(name, figure, limit, value, value)
        for name in limits
        if name in named
        for figure, limit in limits[name].items()
        for value in [first.samples[name].figure(figure)]
    ]
    if all(one.fits for one in figures):
        return Tuning(source, True, figures), {}

    model = _model(plan, first, limits)
    # A platform that was not asked for need not come to fit, but must not be made worse.
    for name in (name for name in limits if name not in named):
        limits[name] = {
            key: max(limit, first.samples[name].figure(key)) for key, limit in limits[name].items()
        }
    steps, last = Tuner(Judge(model, limits), trials, _needs_cook(limits)).run() or ([], first)
    figures = [replace(one, after=last.samples[one.platform].figure(one.figure)) for one in figures]
    shown: dict[str, Sequence[str]] = {name: list(own) for name, own in limits.items()}
    steps = in_telling_order(Judge(model, limits), steps)
    model.forget_corrections()
    changes = [describe(model, joined(steps[:place]), step, shown) for place, step in enumerate(steps)]
    known = {(one.code, one.platform) for one in first.findings}
    new = (one for one in last.findings if (one.code, one.platform) not in known)
    findings = [one for one in new if one.severity != "note" or one.code == "layers-reduced"]
    others = [name for name in model.targets if name not in named]
    findings += [_unmet(one, source, others) for one in figures if not one.fits]
    return Tuning(source, all(one.fits for one in figures), figures, changes, findings=findings), joined(
        steps
    )


def _needs_cook(limits: Limits) -> bool:
    return any("package" in own for own in limits.values())


def _first_trial(plan: Plan, named: list[str], limits: Limits, trials: Trials) -> tuple[Trial, Limits]:
    """Of the project as it is. Also the limits, less those of other platforms that fail anyway."""
    surveyed = [target.name for target in plan.targets]
    first = trials.run({}, surveyed, limits, cook=_needs_cook(limits))
    if errors := [one for one in first.errors if one.platform in (None, *named)]:
        raise CookError(*errors)
    broken = {one.platform for one in first.errors}
    if broken & limits.keys():
        limits = {name: own for name, own in limits.items() if name not in broken}
        first = trials.run({}, surveyed, limits, cook=_needs_cook(limits))
    return first, limits


def _model(plan: Plan, first: Trial, limits: Limits) -> Model:
    broken = {one.platform for one in first.errors}
    model = Model(
        replace(plan, targets=tuple(one for one in plan.targets if one.name not in broken)), first.samples
    )
    for name, own in limits.items():
        for figure in own:
            model.correct(model.as_it_is(name), figure, first.samples[name].figure(figure))
    return model


def _unmet(figure: TunedFigure, source: str, others: list[str]) -> Finding:
    """`others` are the project's platforms that were not asked for."""
    words, text = FIGURES[figure.figure].words, FIGURES[figure.figure].text
    message = (
        f"On {figure.platform}, no settings were found that meet every limit. With the nearest, {words} is "
        f"{text(figure.after)}, over the limit of {text(figure.limit)}."
    )
    fix = "Raise the budget, or give the terrain less ground or fewer layers."
    if others:
        fix += f" The layout must also suit {listed(others)}: list only what you ship in `targets`."
    return replace(error("budget-exceeded", message, fix, source), platform=figure.platform, source=source)


def _with_profiles_listed(
    plan: Plan, specs: dict[str, str], changes: Changes, file: ProjectFile
) -> dict[str, Any]:
    """New `targets`, if they lack a changed platform's profile: other cooks would refuse its table."""
    present = plan.project.targets or DEFAULT_PLATFORMS
    known = {*built_in_platforms(), *(load_profile(spec, []).name for spec in present)}
    missing = dict.fromkeys(key[1] for key in changes if key[0] == "platforms" and key[1] not in known)
    if not missing:
        return {}
    targets = (*present, *(specs[name] for name in missing))
    return {"targets": [file.path_to(Path(one)) if is_project_file(Path(one)) else one for one in targets]}
