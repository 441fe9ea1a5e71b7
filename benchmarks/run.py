"""Times whole processes and prints Markdown. Linux and macOS; needs GDAL, a C compiler and libzstd."""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.stroke import stroke_rows

ROOT = Path(__file__).parent.parent
COOKER = Path(sys.executable).with_name("cooker")
GDAL = "gdal_translate -q -of COG -co COMPRESS=ZSTD -co PREDICTOR=YES -co NUM_THREADS=2"
MIB = 1 << 20
GAIN_ROUNDS = 7  # a ratio of ratios wanders most


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: float


def timed(*command: object) -> Run:
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(map(str, command))}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / (MIB if sys.platform == "darwin" else 1024))


def medians(cases: dict[str, Callable[[], Run]], rounds: int) -> dict[str, Run]:
    """The cases take turns, so that a change in the machine's mood falls on all alike."""
    runs = [{name: case() for name, case in cases.items()} for _ in range(rounds)]
    return {
        name: Run(
            statistics.median(one[name].seconds for one in runs), max(one[name].peak_mib for one in runs)
        )
        for name in cases
    }


def in_a_child(code: str, *arguments: object) -> str:
    """This process must stay small: a child's peak memory starts from its parent's."""
    command = [sys.executable, "-c", f"import sys; from pathlib import Path; {code}", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Bench:
    def __init__(self, data: Path, scratch: Path, rounds: int) -> None:
        self.data, self.rounds = data, rounds
        self.output, self.cache = scratch / "out", scratch / "cache"

    def project(self, kind: str, side: int) -> tuple[Path, float]:
        """Its file, and its decoded sources in MiB."""
        code = (
            f"from benchmarks import terrains as t; t.{kind}_project(Path(sys.argv[1]), {side}); "
            f"print(t.decoded_source_bytes({side}, {kind == 'painted'}))"
        )
        return self.data / f"{kind}{side}.toml", int(in_a_child(code, self.data)) / MIB

    def afresh(self, *command: object) -> Run:
        for folder in (self.output, self.cache):
            shutil.rmtree(folder, ignore_errors=True)
        self.output.mkdir()
        os.sync()
        return timed(*command)

    def cook(self, project: Path, *options: object) -> tuple[object, ...]:
        return COOKER, "cook", project, "-o", self.output, "-j", 2, *options

    def again(self, project: Path, *options: object, patch: bool = False) -> Run:
        """After a cook with the cache, and maybe after a 50×50 patch has been raised."""
        heights = self.data / f"h{project.stem.removeprefix('bare').removeprefix('painted')}.r16"
        flip = (
            "import numpy as np; h = np.memmap(sys.argv[1], '<u2', 'r+'); n = round(len(h) ** 0.5); "
            "h.reshape(n, n)[n // 3 :, n // 3 :][:50, :50] ^= 256; h.flush()"
        )
        if patch:
            in_a_child(flip, heights)
        try:
            os.sync()
            return timed(*self.cook(project, "--cache", self.cache, *options))
        finally:
            if patch:
                in_a_child(flip, heights)

    def size(self, side: int, painted: bool) -> dict[str, Run]:
        project, heights = self.project("bare", side)[0], self.data / f"h{side}.r16"
        pc, android, cached = ("-p", "pc"), ("-p", "android"), ("--cache", self.cache)
        commands = {
            "floor": (sys.executable, ROOT / "benchmarks/floor.py", heights, self.output / "floor.zst"),
            "GDAL": (*GDAL.split(), heights, self.output / "gdal.tif"),
            "pc": self.cook(project, *pc, "--no-cache"),
            "android": self.cook(project, *android, "--no-cache"),
            "all four": self.cook(project, "--no-cache"),
        }
        cases: dict[str, Callable[[], Run]] = {
            name: partial(self.afresh, *one) for name, one in commands.items()
        }
        for name, options in (("android", android), ("all four", ())):
            cases[f"{name}, empty cache"] = partial(self.afresh, *self.cook(project, *options, *cached))
            cases[f"{name}, nothing changed"] = partial(self.again, project, *options)
            cases[f"{name}, patch changed"] = partial(self.again, project, *options, patch=True)
        runs = medians(cases, self.rounds if side < 10_000 else 1)
        if painted:
            project = self.project("painted", side)[0]
            cases = {
                "painted, pc": partial(self.afresh, *self.cook(project, *pc, *cached)),
                "painted, pc, patch changed": partial(self.again, project, *pc, patch=True),
                "painted, all four": partial(self.afresh, *self.cook(project, "--no-cache")),
            }
            runs |= medians(cases, 1)
        return runs

    def gains(self, side: int) -> tuple[float, float]:
        """How much more than one worker two get done: in one cook, and in a cook each."""
        alone = self.cook(self.project("painted", side)[0], "-p", "android", "--no-cache", "-j", 1)

        def two_cooks() -> Run:
            with ThreadPoolExecutor() as pool:
                both = pool.map(lambda name: timed(*alone, "-o", self.output / name), "ab")
                return max(both, key=lambda run: run.seconds)

        cases = {"one": partial(self.afresh, *alone), "two": partial(self.afresh, *alone, "-j", 2)}
        one, two, apart = (
            run.seconds for run in medians({**cases, "apart": two_cooks}, GAIN_ROUNDS).values()
        )
        return one / two, 2 * one / apart

    def tuning(self, side: int) -> float:
        """How many cooks `tune` takes, for a phone's level that is far over three budgets."""
        self.project("phone", side)
        project, working_set = self.data / f"phone{side}.toml", 11 if side < 2000 else 24
        budget = f'budget={{triangles = 100_000, draw_calls = 40, working_set = "{working_set} MiB"}}'
        tune = COOKER, "tune", project, "-p", "android", "-j", 2, "--set", f"platforms.android.{budget}"
        cases = {"tune": tune, "cook": self.cook(project, "-p", "android", "--no-cache")}
        runs = medians({name: partial(self.afresh, *one) for name, one in cases.items()}, self.rounds)
        return runs["tune"].seconds / runs["cook"].seconds

    def startup(self) -> float:
        cases = {
            "help": partial(timed, COOKER, "--help"),
            "numpy": partial(timed, sys.executable, "-c", "import numpy"),
        }
        runs = medians(dict(cases), 15)
        return runs["help"].seconds / runs["numpy"].seconds

    def compression(self, heightmap: Path) -> float:
        self.afresh(*self.cook(heightmap, "-p", "pc", "--no-cache", "--set", "collision.enabled=false"))
        code = (
            "import cooker, zstandard; p = cooker.open_package(sys.argv[1]); "
            "z = zstandard.ZstdCompressor(level=3); "
            "print(p.file_bytes / len(z.compress(b''.join(map(p.read, p.records)))))"
        )
        return float(in_a_child(code, next(self.output.iterdir())))

    def decoding(self) -> list[str]:
        self.afresh(
            *self.cook(ROOT / "sample_data/island/island.toml", "-p", "pc", "-p", "android", "--no-cache")
        )
        program, packages = self.output / "decode", sorted(self.output.iterdir())
        timed(COOKER, "runtime", "-o", self.output)
        timed("cc", "-O2", "-I", self.output, ROOT / "benchmarks/decode.c", "-lzstd", "-o", program)
        speeds = (subprocess.check_output([program, one], text=True).splitlines()[-1] for one in packages)
        return [f"{package.name}: {speed}" for package, speed in zip(packages, speeds, strict=True)]


def target_rows(bench: Bench, runs: dict[int, dict[str, Run]]) -> list[tuple[str, str, str]]:
    rows = []

    def ratio(work: str, target: str, top: tuple[int, str], bottom: tuple[int, str]) -> None:
        if top[0] in runs and bottom[0] in runs:
            each = [runs[side][name].seconds / side**2 for side, name in (top, bottom)]
            rows.append((work, target, f"{each[0] / each[1]:.2f}"))

    for name in ("pc", "android"):
        ratio(f"4033², {name}, against GDAL", "≤ 1.3", (4033, name), (4033, "GDAL"))
    ratio("4033², all four against pc", "≤ 2.2", (4033, "all four"), (4033, "pc"))
    for name in ("android", "all four"):
        ratio(
            f"4033², {name}, empty cache against none", "≤ 1.25", (4033, f"{name}, empty cache"), (4033, name)
        )
        for what, target in (("nothing", "≤ 0.2"), ("patch", "≤ 0.4")):
            cold = 8129, f"{name}, empty cache"
            ratio(
                f"8129², {name}, {what} changed against cold", target, (8129, f"{name}, {what} changed"), cold
            )
    ratio("Time a vertex, 16257² against 4033²", "≤ 1.3", (16257, "pc"), (4033, "pc"))
    if 4033 in runs:
        of_workers, of_cooks = bench.gains(4033)
        target = f"≥ {0.9 * of_cooks:.2f}, which is 0.9 of what two separate cooks gain"
        rows.append(("Painted 4033², android, speed of two workers against one", target, f"{of_workers:.2f}"))
    for side in (side for side in (1009, 4033) if side in runs):
        rows.append(
            (f"A phone's {side}², android, `tune` against a cook", "≤ 5", f"{bench.tuning(side):.2f}")
        )
    if 8129 in runs:
        rows += stroke_rows(bench.data, 8129, 5)
    for side in (side for side in (8129, 16257) if side in runs):
        for kind in ("bare", "painted"):
            own = [
                run
                for name, run in runs[side].items()
                if ("painted" in name) == (kind == "painted") and name != "GDAL"
            ]
            if own:
                extra = max(run.peak_mib for run in own) - bench.project(kind, side)[1]
                rows.append(
                    (f"{side}², {kind}, peak memory over the sources", "≤ 400 MiB", f"{extra:.0f} MiB")
                )
    if corpus := os.environ.get("COOKER_CORPUS"):
        size = bench.compression(Path(corpus) / "panda3d/heightfield.png")
        rows.append(("Panda3D's heightfield, pc, size against zstd level 3", "≤ 0.72", f"{size:.2f}"))
    return [*rows, ("`cooker --help` against `import numpy`", "≤ 1.0", f"{bench.startup():.2f}")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", default="1009,4033,8129,16257", help="vertices a side")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each bare case under 10,000²")
    parser.add_argument(
        "--bare-only", action="store_true", help="leave out the terrains with layers and light"
    )
    parser.add_argument("--data", type=Path, default=ROOT / "build/bench", help="where terrains are kept")
    options = parser.parse_args()
    options.data.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(ROOT / "cooker", quiet=1)  # as an install does
    with tempfile.TemporaryDirectory(dir=options.data) as scratch:
        bench, runs = Bench(options.data.resolve(), Path(scratch).resolve(), options.rounds), {}
        for side in map(int, options.sizes.split(",")):
            print(f"Timing {side}²", file=sys.stderr)
            runs[side] = bench.size(side, not options.bare_only)
        print("| Seconds |", " | ".join(f"{side}²" for side in runs), "|\n|---|" + "---|" * len(runs))
        for name in next(iter(runs.values())):
            print(f"| {name} |", " | ".join(f"{one[name].seconds:.2f}" for one in runs.values()), "|")
        print("\n| Ratio | Target | Measured |\n|---|---|---|")
        for row in target_rows(bench, runs):
            print("|", " | ".join(row), "|")
        print("\nThe C loader, on one thread:", *bench.decoding(), sep="\n  ")


if __name__ == "__main__":
    main()
