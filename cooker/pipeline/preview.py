"""The cooks of `cooker view PROJECT`, which leave something to look at even where a package is refused."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cooker.pipeline.cook import Outcome, cook
from cooker.pipeline.planning import PlannedTerrain
from cooker.pipeline.running.session import Session
from cooker.project.profiles import DEFAULT_PLATFORMS
from cooker.reports.cook_state import CookedPackage, CookState


@dataclass
class PreviewCook:
    """`state` is replaced whole, so any thread may read it. Only sound packages reach `output`."""

    source: Path
    platforms: Sequence[str]
    settings: Mapping[str, Any]
    output: Path
    scratch: Path
    options: Mapping[str, Any]  # more of `cook`'s keywords
    state: CookState = field(default_factory=lambda: CookState(doing="Starting"))
    _reducing: Session = field(default_factory=Session)

    def run(self, session: Session) -> Outcome:
        self._show_progress("Planning", 0, 1)
        outcome, packages = self._cook(self.platforms, self.settings, self.output, session)
        if crowded := {one.platform for one in outcome.findings if one.code == "layer-overflow"}:
            packages |= self._cook_with_fewer_layers(outcome, crowded)
        failed = {one.platform for one in outcome.findings if one.severity == "error"}
        old = {
            platform: replace(one, standing="old")
            for platform, one in self.state.packages.items()
            if failed & {None, platform}
        }
        asked = outcome.checked.get(str(self.source), [])
        packages = old | packages
        in_order = {name: packages[name] for name in asked if name in packages} | packages
        self.state = CookState(in_order, outcome.findings)
        return outcome

    def close(self) -> None:
        self._reducing.close()

    def _cook_with_fewer_layers(self, outcome: Outcome, crowded: set[str | None]) -> dict[str, CookedPackage]:
        """The first cook stopped these platforms before their budgets, so those findings are added to it."""
        [planned] = outcome.terrains
        # A profile from a file stays in the list, since the project may have a table for it.
        wanted = [spec for spec, name in self._names(planned).items() if name in crowded or spec != name]
        settings = {**self.settings, "material.overflow": "reduce"}
        reduced, packages = self._cook(wanted, settings, self.scratch / "reduced", self._reducing)
        outcome.findings += [
            one for one in reduced.findings if one.platform in crowded and one.code.startswith("budget-")
        ]
        return {
            name: replace(packages[name], standing="layers dropped") for name in packages if name in crowded
        }

    def _names(self, planned: PlannedTerrain) -> dict[str, str]:
        """Each platform's name, by what the command line or the project calls it."""
        assert planned.result.plan is not None
        specs = dict.fromkeys(self.platforms or planned.result.plan.project.targets or DEFAULT_PLATFORMS)
        return dict(zip(specs, planned.result.platforms, strict=True))

    def _cook(
        self, platforms: Sequence[str], settings: Mapping[str, Any], output: Path, session: Session
    ) -> tuple[Outcome, dict[str, CookedPackage]]:
        refused = self.scratch / "refused"
        outcome = cook(
            self.source,
            platforms,
            output,
            settings=settings,
            progress=self._show_progress,
            check=False,
            session=session,
            refused_output=refused,
            **self.options,
        )
        packages = {report.platform: CookedPackage(report.path) for report in outcome.packages}
        for report in outcome.refused:
            packages[report.platform] = CookedPackage(str(refused / Path(report.path).name), "over budget")
        return outcome, packages

    def _show_progress(self, doing: str, done: int, total: int) -> None:
        self.state = replace(self.state, doing=doing, progress=done / max(1, total))
