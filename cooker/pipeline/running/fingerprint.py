"""Digests of values by their content, and of the code that would work on them."""

import dataclasses
import hashlib
import platform
import weakref
from collections.abc import Callable
from concurrent.futures import Executor
from functools import cache
from operator import attrgetter
from pathlib import Path

import imagecodecs
import numpy as np
import zstandard

import cooker
from cooker.pipeline.tracked import Tracked
from cooker.sources.raster import bands
from cooker.terrain.arrays import Array

# The code that a job runs. What makes a job's inputs is left out, since those are hashed by content.
JOB_CODE = (
    "limits.py",
    "terrain",
    "surface",
    "lighting",
    "drawing",
    *(
        f"package/{name}.py"
        for name in ("format", "kinds", "rows", "filters", "chunks", "repacking", "rings")
    ),
    *(
        f"pipeline/{name}.py"
        for name in (
            "job",
            "map_chains",
            "windows",
            "paint_survey",
            "shadow_survey",
            "swatches",
            "groups",
            "costs",
            "repack_jobs",
        )
    ),
    "pipeline/products",
)
# All that lies between the decoded sources and a cook's packages and findings.
COOK_CODE = (
    *JOB_CODE,
    *("findings.py", "sources", "project", "package", "pipeline"),
    *("reports/budgets.py", "reports/advice.py", "reports/changes.py", "reports/text.py"),
)
_BAND_SAMPLES = 1 << 21  # hashed by one thread at a time

# By id, while the array lives: jobs share windows, and never change them.
_array_digests: dict[int, bytes] = {}


def digest(value: object, pool: Executor | None = None) -> bytes:
    """Of arrays, of dataclasses, tuples, lists and dicts, and of anything whose `repr` says all about it.

    A `pool` shares the work of large arrays, and changes no digest.
    """
    return hashlib.sha256(b"\n".join(_pieces(value, pool, Tracked.whole))).digest()


def outline_digest(value: object) -> bytes:
    """The same, but without what tracked arrays hold."""
    return hashlib.sha256(b"\n".join(_pieces(value, None, attrgetter("name", "shape", "dtype")))).digest()


def _pieces(value: object, pool: Executor | None, stand_in: Callable[[Tracked], object]) -> list[bytes]:
    pieces: list[bytes] = []
    waiting = [value]
    while waiting:
        value = waiting.pop()
        kind: type = type(value)
        if isinstance(value, np.ndarray):
            pieces.append(b"array" + _array_digest(value, pool))
        elif isinstance(value, Tracked):
            waiting.append(stand_in(value))
        elif isinstance(value, tuple | list | dict):
            pieces.append(b"(%d" % len(value))
            waiting += value.items() if isinstance(value, dict) else value
        elif (names := _field_names(kind)) is not None:
            pieces.append(ascii(kind).encode())
            waiting += [getattr(value, name) for name in names]
        else:
            pieces.append(ascii(value).encode())
    return pieces


@cache
def _field_names(kind: type) -> tuple[str, ...] | None:
    """None for what is known by its `repr`."""
    if dataclasses.is_dataclass(kind):
        return tuple(one.name for one in dataclasses.fields(kind))
    assert any("__repr__" in vars(base) for base in kind.__mro__[:-1]), f"{kind} must be a dataclass"
    return None


def _array_digest(array: Array, pool: Executor | None) -> bytes:
    if (known := _array_digests.get(id(array))) is not None:
        return known

    def of_rows(rows: slice) -> bytes:
        return hashlib.sha256(np.ascontiguousarray(array[rows]).data).digest()  # a view is never copied whole

    row_bands = bands(array.reshape(-1, 1) if array.ndim < 2 else array, _BAND_SAMPLES)
    pieces = map(of_rows, row_bands) if pool is None else pool.map(of_rows, row_bands)
    whole = hashlib.sha256(f"{array.dtype.str}{array.shape}".encode() + b"".join(pieces)).digest()
    if array.nbytes > 1 << 16:
        _array_digests[id(array)] = whole
        weakref.finalize(array, _array_digests.pop, id(array), None)
    return whole


def code_files(places: tuple[str, ...]) -> list[Path]:
    """The cooker's Python files that are among `places`, or anywhere in folders that are."""
    paths = [Path(cooker.__file__).parent / place for place in places]
    found = {file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])}
    return sorted(found, key=Path.as_posix)


@cache
def code_digest(places: tuple[str, ...]) -> bytes:
    """Of some of the cooker's code, and the libraries that shape every chunk. Line ends do not count."""
    state = hashlib.sha256(
        f"{np.__version__} {zstandard.ZSTD_VERSION} {imagecodecs.deflate_version()}".encode()
    )
    for path in code_files(places):
        state.update(path.name.encode() + path.read_bytes().replace(b"\r\n", b"\n"))
    return state.digest()


@cache
def encoder_build(color_format: str) -> str:
    """etcpak picks a build for the processor, and its builds give different bytes."""
    if color_format.startswith("astc"):
        from importlib import metadata

        return (
            f"astc {metadata.version('astc-encoder-py')} {platform.machine().lower() in ('x86_64', 'amd64')}"
        )
    if color_format.startswith(("bc", "etc")):
        import etcpak

        build = Path(etcpak.compress_bc1.__self__.__file__).name.partition(".")[0]
        return f"etcpak {etcpak.__version__} {build} {platform.system()} {platform.machine()}"
    return ""


def job_encoder(job: object) -> str:
    return encoder_build(getattr(job, "color_format", ""))


def job_inputs(job: object) -> dict[str, bytes]:
    """A digest of each thing that decides a job's result, by a name that can explain a miss."""
    assert dataclasses.is_dataclass(job)
    inputs = {field.name: digest(getattr(job, field.name)) for field in dataclasses.fields(job)}
    build = code_digest(JOB_CODE), type(job).__name__, job_encoder(job)
    return {**inputs, "code": digest(build)}
