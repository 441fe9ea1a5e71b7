"""How a terrain's watched cook stands, as the previewer is told it."""

import json
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import msgspec

from cooker import atomic
from cooker.findings import Finding

# "old" is from before a cook that failed. The last two are copies of a package that the cook refused.
Standing = Literal["current", "old", "over budget", "layers dropped"]


@dataclass(frozen=True)
class CookedPackage:
    path: str
    standing: Standing = "current"


@dataclass(frozen=True)
class CookState:
    packages: dict[str, CookedPackage] = field(default_factory=dict)  # by platform
    findings: list[Finding] = field(default_factory=list)  # of the last cook that has ended
    doing: str | None = None  # None between cooks
    progress: float = 0.0  # of what it is doing, from 0 to 1


def posting(folder: Path, states: list[CookState]) -> AbstractContextManager[None]:
    """While the block lasts, `posted_state` finds these for their packages, which lie in `folder`."""
    return atomic.notice(folder, json.dumps(msgspec.to_builtins(states)).encode())


def posted_state(package: Path) -> CookState | None:
    """What a living `cook --watch` says of one package. The state names no other."""
    for notice in atomic.notices(package.parent):
        with suppress(ValueError):  # it is still being written, or is another release's
            for state in msgspec.convert(json.loads(notice), list[CookState]):
                for platform, one in state.packages.items():
                    if Path(one.path).name == package.name:
                        findings = [found for found in state.findings if found.platform in (None, platform)]
                        return replace(state, packages={platform: one}, findings=findings)
    return None
