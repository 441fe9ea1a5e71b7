"""Choosing among layouts, and checking the model's choice with the real pipeline."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from cooker.findings import Finding
from cooker.pipeline.tuning.changes import Changes, is_shared
from cooker.pipeline.tuning.knobs import (
    Knob,
    layout_distance,
    layouts,
    lod_distance,
    platform_knobs,
    shared_knobs,
    sparing_bias_knob,
)
from cooker.pipeline.tuning.model import Model, Variant
from cooker.pipeline.tuning.search import Judge, KnobSearch, Score, joined
from cooker.pipeline.tuning.trial import Trial, Trials
from cooker.terrain.maps import default_texels

_MOST_CHECKS = 6
_MOST_SURVEYS = 4  # of layouts whose paint the model cannot foresee
_ROOM = 1.5  # a layout may lose this many times the best one's loss, before it gives any back
_HOPELESS_EXCESS = 0.7  # if the likeliest layout stays twice too costly, only the present one is tried too
_PACKAGE_MARGIN = 0.005  # after a miss, so that the next check is the last
# The keys that may be to blame for an error that only a survey finds, the likeliest first.
_SUSPECTS = {"hole-closed-collision": ("lod", "sections"), "hole-closed-device": ("lod_bias", "sections")}
_OTHER_SUSPECTS = ("paint_size", "alpha_size", "sections", "texture_lod_bias")


@dataclass
class Tuner:
    """`judge` has limits for the platforms that are measured. The model's others only lose or gain."""

    judge: Judge
    trials: Trials
    cook: bool  # whether a limit is on a package's size
    _refused: list[Changes] = field(default_factory=list)
    _surveyed: dict[Hashable, Changes | None] = field(default_factory=dict)  # by layout

    @property
    def model(self) -> Model:
        return self.judge.model

    def run(self) -> tuple[list[Changes], Trial] | None:
        """The best changes, a knob at a time, and their real trial. None if no change helps."""
        best: tuple[float, list[Changes], Trial] | None = None
        checked: list[list[Changes]] = []
        while len(checked) < _MOST_CHECKS and (steps := self._search()) and steps not in checked:
            checked.append(steps)
            trial = self._try(joined(steps), cook=self.cook)
            if trial.errors:
                self._refused += _suspects(steps, trial.errors)
                continue
            expected, missed = self.judge.excess(joined(steps)), self._learn(joined(steps), trial)
            if best is None or missed < best[0]:
                best = missed, steps, trial
            if not missed or expected:
                break
        return None if best is None else best[1:]

    def _try(self, changes: Changes, *, cook: bool) -> Trial:
        surveyed = self.model.targets if any(map(is_shared, changes)) else self.judge.limits
        return self.trials.run(changes, surveyed, self.judge.limits, cook=cook)

    def _learn(self, changes: Changes, trial: Trial) -> float:
        """Correct the model by a trial, and give the shares by which that was over its limits, summed."""
        missed = 0.0
        for name, limits in self.judge.limits.items():
            for figure, limit in limits.items():
                if (real := trial.samples[name].figure(figure)) > limit:
                    missed += 1 - limit / real
                    margin = _PACKAGE_MARGIN if figure == "package" else 0
                    self.model.correct(self._variant(name, changes), figure, real * (1 + margin))
        return missed

    def _variant(self, platform: str, changes: Changes) -> Variant:
        variant = self.model.variant(platform, changes)
        assert variant is not None
        return variant

    def _search(self) -> list[Changes]:
        """Under the present layout, and under the likeliest other one of each size of section."""
        judge, best, best_score = self.judge, list[Changes](), self.judge.score({})
        others = (self._likeliest(list(map(self._keeping_others, own))) for own in layouts(self.model))
        for place, layout in enumerate(sorted([{}, *filter(None, others)], key=judge.score)):
            if place and layout and best_score.excess > _HOPELESS_EXCESS:
                continue
            if self.trials.options.progress is not None:
                self.trials.options.progress("Searching", 0, 1)
            most_loss = math.inf if best_score.excess else _ROOM * best_score.loss
            steps = KnobSearch(judge, layout, list(self._knobs(layout))).run(most_loss)
            if steps is not None and (score := judge.score(joined(steps))) < best_score:
                best, best_score = steps, score
        return best

    def _likeliest(self, options: Sequence[Changes]) -> Changes | None:
        """The layout that comes nearest by itself, of those that help and can be cooked."""
        judge = self.judge

        def helps(layout: Changes) -> bool:
            now, then = judge.over({}), judge.over(layout)
            return any(then.get(key, 0) < now[key] for key in now)

        def rank(layout: Changes) -> tuple[Score, float]:
            return judge.score(layout), layout_distance(self.model.plan, layout)

        possible = (one for one in options if one not in self._refused and judge.loss(one) < math.inf)
        for layout in sorted(possible, key=rank):
            if helps(layout) and not self._passes_advisory(layout) and (known := self._known(layout)):
                return known
        return None

    def _keeping_others(self, layout: Changes) -> Changes:
        """Platforms with no limit to meet keep their LODs' distances."""
        sections_before = default_texels(self.model.plan.layout.grid.section_quads)
        scale = sections_before // default_texels(layout["layout", "section_quads"])
        for name in (name for name in self.model.targets if name not in self.judge.limits):
            factor = lod_distance(self.model.as_it_is(name)) * scale
            kept = {**layout, ("platforms", name, "lod_distance"): int(factor) if factor % 1 == 0 else factor}
            if self.judge.loss(kept) < self.judge.loss(layout):
                layout = kept
        return layout

    def _passes_advisory(self, layout: Changes) -> bool:
        """Whether it takes a figure that has no budget further past its advisory limit."""
        model = self.model
        return any(
            model.figure(self._variant(name, layout), figure) > max(limit, sample.figure(figure))
            for name, sample in model.samples.items()
            for figure, limit in model.targets[name].advisory.items()
            if figure not in self.judge.limits[name] and figure != "package"
        )

    def _known(self, layout: Changes) -> Changes | None:
        """The layout with what it needs in order to cook, or None. A survey tells what the model cannot."""
        if all(self.model.is_certain(self._variant(name, layout)) for name in self.judge.limits):
            return layout
        key = frozenset(layout.items())
        if key not in self._surveyed and len(self._surveyed) < _MOST_SURVEYS:
            self._surveyed[key] = self._survey(layout)
        return None if (known := self._surveyed.get(key)) in self._refused else known

    def _survey(self, layout: Changes) -> Changes | None:
        """Other components may have too many layers. To lose a little paint is better than to lose a LOD."""
        reducing = {**layout, ("material", "overflow"): "reduce"}
        trial = self._try(reducing, cook=False)
        if trial.errors:
            return None
        for name, sample in trial.samples.items():
            self.model.learn(name, sample)
        is_needed = any(finding.code == "layers-reduced" for finding in trial.findings)
        return reducing if is_needed and self.model.plan.project.material.overflow != "reduce" else layout

    def _knobs(self, layout: Changes) -> Iterator[Knob]:
        variants = [self._variant(name, layout) for name in self.judge.limits]
        knobs = list(shared_knobs(variants))
        for variant in variants:
            knobs += [*platform_knobs(variant), sparing_bias_knob(variant)]
        for knob in knobs:
            yield replace(knob, cheaper=list(takewhile(lambda one: one not in self._refused, knob.cheaper)))


def _suspects(steps: list[Changes], errors: list[Finding]) -> list[Changes]:
    """The step that is likeliest to have caused the first error, if there is one."""
    names = _SUSPECTS.get(errors[0].code, _OTHER_SUSPECTS)
    return [step for name in names for step in steps if any(key[-1] == name for key in step)][:1]
