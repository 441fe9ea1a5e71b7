"""What all terrains of a run share."""

from dataclasses import dataclass, field
from pathlib import Path

from cooker.pipeline.running.cache import Cache
from cooker.pipeline.running.runner import Executor, Progress, RunStats
from cooker.pipeline.running.session import Session


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    threads: int
    validate_only: bool = False  # go as far as the findings need, and write nothing
    strict: bool = False
    force: bool = False
    refused_output: Path | None = None  # where packages that are over a limit go, to be looked at
    explain: bool = False
    keep_dates: bool = False  # of packages that are up to date
    cache: Cache | None = None
    executor: Executor | None = None
    progress: Progress | None = None
    session: Session | None = None
    stats: RunStats = field(default_factory=RunStats)
