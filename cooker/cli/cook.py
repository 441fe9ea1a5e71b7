"""`cooker cook`."""

import time
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cooker.cli.options import (
    ANY_PATH,
    cache_keywords,
    cache_options,
    count_line,
    force_option,
    html_option,
    input_names,
    terrain_options,
    with_bias,
)
from cooker.cli.output import (
    findings_document,
    print_findings,
    print_for_ci,
    print_json,
    progress_bar,
    say,
    tell,
)
from cooker.cli.stopping import clearing_up_before_dying
from cooker.reports.text import columns

if TYPE_CHECKING:
    from cooker.pipeline.cook import Outcome
    from cooker.pipeline.running.session import Session


@click.command("cook")
@terrain_options
@click.option("-o", "--output", type=ANY_PATH, default="cooked", metavar="DIR", help="Default: cooked.")
@cache_options
@click.option("--explain", is_flag=True, help="Say why jobs missed the cache.")
@click.option("--timings", is_flag=True, help="Show the time by stage.")
@click.option("--watch", is_flag=True, help="Cook again whenever the project or a source changes.")
@click.option("--scheduler", metavar="ADDRESS", help="Send jobs to a Dask cluster; `local` starts one.")
@click.option("--prune", is_flag=True, help="Delete the packages of levels that are gone.")
@click.option("--depfile", type=ANY_PATH, metavar="FILE", help="Write every input there, for make and ninja.")
@click.option("--stamp", type=ANY_PATH, metavar="FILE", help="An empty file, to be the depfile's one target.")
@click.option("--keep-dates", is_flag=True, help="Touch no package that is up to date, for ninja's restat.")
@html_option
@force_option
@clearing_up_before_dying()
def command(sources: tuple[Path, ...], platforms: tuple[str, ...], output: Path, **given: Any) -> None:
    """Cook terrains into one package per platform.

    A SOURCE is a project file, a bare heightmap, or a folder of projects.
    """
    from cooker.pipeline.cook import cook

    cache = cache_keywords(given)
    if output.suffix.lower() == ".terrain":
        raise click.BadParameter("It names the folder that packages go into, not a package.", param_hint="-o")
    if given["stamp"] and given["depfile"] in (None, given["stamp"]):
        raise click.UsageError("--stamp names the target of a depfile, so give --depfile another file.")
    settings = with_bias(given["settings"], given["mobile_lod_bias"])

    def run(session: "Session | None", refused_output: Path | None = None) -> "Outcome":
        with progress_bar() as progress:
            return cook(
                sources,
                platforms,
                output,
                settings=settings,
                progress=progress,
                check=False,
                prune=given["prune"],
                keep_dates=given["keep_dates"],
                session=session,
                refused_output=refused_output,
                **cache,
                **{key: given[key] for key in ("threads", "scheduler", "strict", "explain", "force")},
            )

    def write_depfile(started: int, outcome: "Outcome") -> None:
        if given["depfile"] and outcome.ok:
            from cooker.pipeline.builds.depfile import Depfile

            Depfile(given["depfile"], given["stamp"], sources, output, given["force"], started).write(outcome)

    def once(session: "Session | None" = None) -> "Outcome":
        finish = partial(write_depfile, time.time_ns())
        if given["html"] is None:
            finish(outcome := run(session))
        else:
            from cooker.cli.cook_page import cook_with_page

            outcome = cook_with_page(
                partial(run, session), finish, given["html"], sources, output, given["force"]
            )
        _print(outcome, "json" if given["as_json"] else given["rendering"], given["timings"])
        return outcome

    if given["watch"]:
        from cooker.pipeline.running.notices import Notices
        from cooker.pipeline.running.watch import watch

        idle = partial(tell, "Watching for changes; Ctrl-C stops.")
        with closing(Notices()) as notices:
            watch(list(sources), platforms, settings, partial(notices.around, once), idle)
    elif not once().ok:
        click.get_current_context().exit(1)


def _print(outcome: "Outcome", rendering: str, timings: bool) -> None:
    from cooker.reports.summary_of_run import run_lines

    stats = outcome.stats
    print_findings(outcome.findings)
    print_for_ci(outcome.findings, outcome.checked, rendering)
    if rendering == "json":
        document = {"packages": outcome.packages, **findings_document(outcome.findings)}
        document |= {"inputs": input_names(outcome), "pruned": list(map(str, outcome.pruned))}
        document["refused"] = outcome.refused
        document["cache"] = {"hits": stats.hits, "misses": stats.misses}
        if timings:
            document["timings"] = {"stages": dict(stats.stage_seconds), "jobs": dict(stats.job_seconds)}
        print_json(document)
    elif rendering == "text" and outcome.checked:
        say(*run_lines(outcome.runs()))
    if timings:
        rows = [[name, f"{seconds:.3f} s"] for name, seconds in stats.stage_seconds.items()]
        rows += [
            [f"  {name} jobs, over all threads", f"{seconds:.3f} s"]
            for name, seconds in stats.job_seconds.items()
        ]
        tell("", *columns([["stage", "time"], *rows]))
    count = len(outcome.packages)
    tell(
        "",
        f"{count} package{'s' * (count != 1)}, {count_line(outcome)}; "
        f"{stats.misses} jobs run, {stats.hits} from the cache.",
    )
