"""The Godot add-on's time and memory on a painted terrain. It needs Godot and Xvfb, as the tests do."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import cooker
from benchmarks.terrains import phone_project
from cooker.drawing.costs import device_costs, working_set_bytes
from tests.godot.engine import command
from tests.support import ROOT, cli


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=4033)
    parser.add_argument("--data", type=Path, default=ROOT / "build/bench", help="where terrains are kept")
    options = parser.parse_args()
    options.data.mkdir(parents=True, exist_ok=True)
    [report] = cooker.cook(phone_project(options.data, options.side), "godot", options.data).packages
    with tempfile.TemporaryDirectory() as project:
        cli("runtime", "--for", "godot", "-o", project)
        flight = ["-s", ROOT / "benchmarks/godot_flight.gd", "--", Path(report.path).resolve()]
        printed = subprocess.check_output(command(project, *flight, renderer="gl_compatibility"), text=True)
    times_by_name, held_bytes = json.loads(printed.split("ANSWER ")[1].splitlines()[0])
    print("| Milliseconds | Median | 90% | 99% | Most |\n|---|---|---|---|---|")
    for name, times in times_by_name.items():
        percentiles = np.percentile(times, [50, 90, 99, 100])
        print(f"| {name} |", " | ".join(f"{one:.2f}" for one in percentiles), "|")
    with cooker.open_package(report.path) as package:
        working_set = working_set_bytes(package, device_costs(package, package.device(None)))
    print(
        f"It held at most {held_bytes / 2**20:.1f} MiB, for a working set of {working_set / 2**20:.1f} MiB."
    )


if __name__ == "__main__":
    main()
