"""The search for the changes that meet every limit with the least loss, under one layout."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from cooker.pipeline.tuning.changes import Changes
from cooker.pipeline.tuning.knobs import Knob
from cooker.pipeline.tuning.loss import loss
from cooker.pipeline.tuning.model import VIEW_FIGURES, Model

Limits = dict[str, dict[str, float]]  # by platform and figure
_State = tuple[int, ...]  # for each knob: 0 if unchanged, n for its nth cheaper option, −n for a finer one

_LOSS_A_KEY = 0.05  # so that of two results that look alike, the shorter is taken
_LOSS_OF_ALL_PAINT = 200  # that a layout moves to other layers, under overflow = "reduce"
_SMALL = 1e-3  # keeps the ratio to a limit of 0 finite
# A step must win this much of the excess, or this share of what is left.
_LEAST_GAIN, _LEAST_SHARE = 0.004, 0.05
_NEAR_EXCESS = 0.2  # what is further than this from fitting is not worth the time of exchanges
# Where nothing fits, a LOD underfoot must take over a quarter off a figure, or bring one within its limit.
_EXCESS_A_LOD, _EXCESS_A_MISS = 0.3, 0.31


@dataclass(frozen=True, order=True)
class Score:
    """The lesser of two is the better."""

    excess: float  # 0 if it fits
    loss: float


@dataclass(frozen=True)
class Judge:
    model: Model
    limits: Limits
    _losses: dict[int, float] = field(default_factory=dict)  # by the id of a variant, which the model keeps

    def of_view(self) -> "Judge":
        """With the limits on triangles and draw calls alone."""
        limits: Limits = {
            name: {figure: own[figure] for figure in VIEW_FIGURES if figure in own}
            for name, own in self.limits.items()
        }
        return replace(self, limits=limits)

    def loss(self, changes: Changes) -> float:
        """Over all the project's platforms; infinite if one of them cannot be cooked."""
        model, total = self.model, _LOSS_A_KEY * len(changes)
        for name in model.targets:
            if (variant := model.variant(name, changes)) is None:
                return math.inf
            if id(variant) not in self._losses:
                self._losses[id(variant)] = loss(model.as_it_is(name), variant)
            total += self._losses[id(variant)]
            total += _LOSS_OF_ALL_PAINT * model.paint_moved(variant)
        return total

    def over(self, changes: Changes) -> dict[tuple[str, str], float]:
        """For each platform and figure that is over its limit, the logarithm of their ratio."""
        found = {}
        for name, limits in self.limits.items():
            variant = self.model.variant(name, changes)
            assert variant is not None
            for figure, limit in limits.items():
                if (value := self.model.figure(variant, figure)) > limit:
                    found[name, figure] = math.log((value + _SMALL) / (limit + _SMALL))
        return found

    def excess(self, changes: Changes) -> float:
        return sum(self.over(changes).values())

    def score(self, changes: Changes) -> Score:
        """Excesses that differ by little count as equal, so that no great loss is taken for that."""
        return Score(math.ceil(self.excess(changes) * 100) / 100, self.loss(changes))


@dataclass(frozen=True)
class KnobSearch:
    judge: Judge
    layout: Changes
    knobs: Sequence[Knob]

    def run(self, most_loss: float) -> list[Changes] | None:
        """The layout, and each knob's change. None if nothing is found that fits for less than `most_loss`.

        If that is infinite, what comes nearest is given.
        """
        untouched = (0,) * len(self.knobs)
        state = self._search_from(untouched, most_loss)
        # Groups start nearer only once mesh, maps and far field all allow it, so one step may save no call.
        has_many_calls = any(figure == "draw_calls" for _, figure in self.judge.over(self.layout))
        if has_many_calls and (state is None or not self._fits_with_its_ground(state)):
            found = (state, self._search_from(self._fewest_calls(), most_loss))
            state = min(
                filter(None, found), key=lambda one: self.judge.score(self._changes(one)), default=None
            )
        return None if state is None else [one for one in self._steps(state) if one]

    def _search_from(self, state: _State, most_loss: float) -> _State | None:
        if self.judge.loss(self._changes(state)) >= most_loss:
            return None
        # Few knobs move the view's figures, so they soon show whether the layout can do.
        searches = (replace(self, judge=self.judge.of_view()), self) if most_loss < math.inf else (self,)
        for search in searches:
            state = search._descend(state, most_loss)
            if most_loss < math.inf and search.judge.excess(self._changes(state)):
                return None
        state = self._give_all_back(state)
        spared = self._spare_ground(state)
        return state if spared == state else self._give_all_back(spared)

    def _fits_with_its_ground(self, state: _State) -> bool:
        given_up = any(knob.is_underfoot and place > 0 for knob, place in zip(self.knobs, state, strict=True))
        return not given_up and not self.judge.excess(self._changes(state))

    def _fewest_calls(self) -> _State:
        """Each knob that may lower draw calls as low as it goes, but for the ground underfoot."""
        state = (0,) * len(self.knobs)
        for knob, own in enumerate(self.knobs):
            if "draw_calls" in own.lowers and not own.is_underfoot:
                options = (_moved(state, knob, place) for place in range(len(own.cheaper), 0, -1))
                state = next(
                    (one for one in options if self.judge.loss(self._changes(one)) < math.inf), state
                )
        return state

    def _steps(self, state: _State) -> list[Changes]:
        """Those that give something back come after those that take it."""
        moved = list(zip(self.knobs, state, strict=True))
        cheaper = (knob.cheaper[place - 1] for knob, place in moved if place > 0)
        return [self.layout, *cheaper, *(knob.finer[-place - 1] for knob, place in moved if place < 0)]

    def _changes(self, state: _State) -> Changes:
        return joined(self._steps(state))

    def _descend(self, state: _State, most_loss: float, held: int | None = None) -> _State:
        """Take the step that wins most for its loss, again and again, with one knob held where it is.

        A step seldom gains from those before it, so only the knob that was best is tried anew each time.
        """
        while True:
            start, queue = state, [(-math.inf, knob) for knob in range(len(self.knobs)) if knob != held]
            while queue and self.judge.excess(self._changes(state)):
                knob = heapq.heappop(queue)[1]
                if (step := self._step(state, knob, most_loss)) is None:
                    continue
                worth, after = step
                if queue and worth < -queue[0][0]:
                    heapq.heappush(queue, (-worth, knob))
                else:
                    state = after
                    heapq.heappush(queue, (-math.inf, knob))
            if state == start:
                return state

    def _step(self, state: _State, knob: int, most_loss: float) -> tuple[float, _State] | None:
        """The knob's next option that helps, and what that wins for each unit of loss."""
        judge, own, changes = self.judge, self.knobs[knob], self._changes(state)
        over, before = judge.over(changes), judge.loss(changes)
        excess, figures = sum(over.values()), {figure for _, figure in over}
        cheaper = range(state[knob] + 1, len(own.cheaper) + 1) if figures & own.lowers else ()
        finer = range(state[knob] - 1, -len(own.finer) - 1, -1) if figures & own.finer_lowers else ()
        for place in (*cheaper, *finer):
            moved = _moved(state, knob, place)
            if (after := judge.loss(self._changes(moved))) >= most_loss:
                continue
            gain = excess - judge.excess(self._changes(moved))
            if gain >= min(_LEAST_GAIN, _LEAST_SHARE * excess):
                return gain / max(after - before, _LOSS_A_KEY), moved
        return None

    def _give_all_back(self, state: _State) -> _State:
        while (better := self._give_back(state)) != state:
            state = better
        return state

    def _give_back(self, state: _State) -> _State:
        """For each knob, take a step back if the limits leave room, or if other knobs make it for less."""
        judge = self.judge

        def step_back(knob: int) -> tuple[float, _State]:
            """The nearest that lessens the loss, and by how much."""
            present = judge.loss(self._changes(state))
            for place in (*range(state[knob] - 1, -len(self.knobs[knob].finer) - 1, -1), 0):
                if (less := present - judge.loss(self._changes(moved := _moved(state, knob, place)))) > 0:
                    return less, moved
            return 0, state

        for knob in sorted(range(len(self.knobs)), key=lambda knob: -step_back(knob)[0]):
            if (moved := step_back(knob)[1]) != state:
                present = judge.score(self._changes(state))
                if present.excess < _NEAR_EXCESS:
                    moved = self._descend(moved, present.loss, held=knob)
                if judge.score(self._changes(moved)) < present:
                    state = moved
        return state

    def _spare_ground(self, state: _State) -> _State:
        """If it does not fit anyway, take back the LODs underfoot that bring it little nearer."""

        def price(knob: int, moved: _State) -> float:
            if self.judge.loss(self._changes(moved)) == math.inf:
                return math.inf
            over = self.judge.over(self._changes(moved))
            return sum(over.values()) + _EXCESS_A_MISS * len(over) + _EXCESS_A_LOD * moved[knob]

        for knob, own in enumerate(self.knobs):
            if own.is_underfoot and state[knob] > 0 and self.judge.excess(self._changes(state)):
                options = [_moved(state, knob, place) for place in range(state[knob] + 1)]
                state = min(options, key=partial(price, knob))
        return state


def in_telling_order(judge: Judge, steps: Sequence[Changes]) -> list[Changes]:
    """So that each, on top of those before it, lowers a figure that is over. A layout stays first.

    Steps that do so only together become one, and those that give something back stay last.
    """
    told = [one for one in steps[:1] if ("layout", "sections") in one]
    waiting = list(steps[len(told) :])

    def helps(step: Changes) -> bool:
        before, after = joined(told), joined([*told, step])
        return judge.loss(after) < math.inf and judge.excess(after) < judge.excess(before)

    while waiting:
        groups = chain(([one] for one in waiting), (waiting[:end] for end in range(2, len(waiting) + 1)))
        group = next((group for group in groups if helps(joined(group))), waiting[:1])
        told.append(joined(group))
        waiting = [one for one in waiting if one not in group]
    return told


def joined(steps: Sequence[Changes]) -> Changes:
    return {key: value for step in steps for key, value in step.items()}


def _moved(state: _State, knob: int, place: int) -> _State:
    return (*state[:knob], place, *state[knob + 1 :])
