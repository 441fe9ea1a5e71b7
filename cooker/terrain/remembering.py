"""Answers that a frozen value keeps, since several of a region's jobs ask it the same thing."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")
_ANSWERS = "_answers"


class Remembering:
    """Not `cached_property`: before Python 3.12, that lets one thread at a time work on any object."""

    def remembered(self, question: Hashable, work: Callable[[], T]) -> T:
        answers = vars(self).setdefault(_ANSWERS, {})
        if question not in answers:
            answers[question] = work()
        return cast(T, answers[question])

    def __getstate__(self) -> dict[str, Any]:
        """Without the answers, to which another thread may be adding while this one sends the value away."""
        state = vars(self).copy()
        state.pop(_ANSWERS, None)
        return state
