"""Platforms: tables of settings, built in or a studio's own."""

import re
from importlib import resources
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from cooker.findings import CookError, error, failure
from cooker.package.manifest import Lens
from cooker.package.repacking import Compression
from cooker.project.loading import is_project_file
from cooker.project.schema import Bias, LodDistance
from cooker.project.tables import convert, merged, suggestion
from cooker.project.toml_files import Table, parse_toml, read_toml
from cooker.sources.paths import locate
from cooker.sources.settings import Count

DEFAULT_PLATFORMS = ("pc", "android", "ios", "gles2")  # the other built-in ones are cooked only when named
TextureSide = Literal[16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384]
ShadingName = Literal["full", "plain"]

_SIZE = re.compile(r"\s*(\d{1,15}(?:\.\d+)?)\s*(?:([kmg])(i?))?b?\s*", re.IGNORECASE)


class Budget(Struct, frozen=True):
    package: Count | str | None = None
    resident: Count | str | None = None
    working_set: Count | str | None = None
    triangles: Count | None = None
    draw_calls: Count | None = None
    error_metres: Annotated[float, Meta(ge=0, le=1e8)] | None = None
    collision_gap_metres: Annotated[float, Meta(ge=0, le=1e8)] | None = None
    # The cameras for which the triangles and draw calls hold.
    fov: Annotated[float, Meta(ge=1, le=179)] | None = None
    aspect: Annotated[float, Meta(ge=0.01, le=100)] | None = None
    camera_height: Annotated[float, Meta(ge=0, le=1e8)] | None = None


class DeviceSettings(Struct, frozen=True):
    lod_bias: Bias = 0
    texture_lod_bias: Bias = 0
    screen_height: Annotated[int, Meta(ge=16, le=16384)] | None = None
    shading: ShadingName | None = None  # else the profile's


class Profile(Struct, frozen=True, kw_only=True):
    name: Annotated[str, Meta(min_length=1)]
    extends: str | None = None
    description: str = ""
    mobile: bool
    geometry: Literal["textures", "buffers"]
    index_bits: Literal[16, 32]
    max_component_side: Count | None = None
    lod_bias: Bias | None = None
    texture_lod_bias: Bias = 0
    lod_distance: LodDistance | None = None
    groups: bool = True
    part_size: Count | str | None = None
    compression: Compression = "zstd"
    predicted_filter: bool = True
    full_resolution_normals: bool = False
    material: Literal["weights", "monochrome", "splats"]
    max_layers: Annotated[int, Meta(ge=1, le=16)]
    shading: ShadingName = "full"
    detail_normals: bool = False
    color_format: Literal["plain", "bc1", "bc7", "etc1", "etc2", "astc_4x4", "astc_6x6", "astc_8x8"]
    max_texture_size: TextureSide
    power_of_two: bool = False
    texture_size: TextureSide = 1024
    atlas_cell_size: TextureSide = 256
    devices: dict[str, DeviceSettings] = {}
    budget: Budget = Budget()
    advisory: Budget = Budget()

    @property
    def lens(self) -> Lens:
        """As the budget states it, or else the advisory."""
        stated = (
            (field, getattr(table, field))
            for table in (self.advisory, self.budget)
            for field in Lens.__struct_fields__
        )
        return Lens(**{field: value for field, value in stated if value is not None})


def built_in_platforms() -> list[str]:
    """The names of the profiles that ship with the cooker, the default ones first."""
    names = (entry.name for entry in resources.files("cooker.platforms").iterdir())
    others = {name.removesuffix(".toml") for name in names if name.endswith(".toml")} - {*DEFAULT_PLATFORMS}
    return [*DEFAULT_PLATFORMS, *sorted(others)]


def parse_size(text: str) -> int | None:
    """Bytes from such as "8 MiB" or "8.5MB"; None if it is no size."""
    match = _SIZE.fullmatch(text)
    if match is None:
        return None
    power = " kmg".index((match[2] or " ").lower())
    return round(float(match[1]) * float(1024 if match[3] else 1000) ** power)


def limits(budget: Budget, key: str, file: Path | str) -> dict[str, float]:
    """The figures that a budget sets, with sizes in bytes."""
    figures: dict[str, float] = {}
    for figure, value in msgspec.structs.asdict(budget).items():
        if figure in Lens.__struct_fields__:
            continue
        if value is not None:
            figures[figure] = _size(value, f"{key}.{figure}", file) if isinstance(value, str) else value
    return figures


def part_bytes(profile: Profile, key: str, file: Path | str) -> int | None:
    """Its `part_size`, which `key` names in a message."""
    value = profile.part_size
    return _size(value, key, file, least=1) if isinstance(value, str) else value


def _size(text: str, key: str, file: Path | str, least: int = 0) -> int:
    size = parse_size(text)
    if size is None or size < least:
        fix = 'Give a size such as "8 MiB" or "12.5 MB", or a number of bytes.'
        raise failure("bad-value", f'{file}: {key} cannot be "{text}".', fix, file)
    return size


def load_profile(spec: str, files: list[Path]) -> Profile:
    """`spec` is a built-in name or the path of a TOML file.

    Each file is added to `files` before it is read.
    """
    profile = convert(_profile_table(spec, files), Profile, spec)
    for key in ("budget", "advisory"):
        limits(getattr(profile, key), key, spec)
    part_bytes(profile, "part_size", spec)
    return profile


def _profile_table(spec: str, files: list[Path], depth: int = 0) -> Table:
    path = Path(spec)
    if depth > 32:
        raise failure(
            "setting-conflict", f"{spec} extends itself, through its `extends`.", "Break the circle.", spec
        )
    if is_project_file(path):
        files.append(path)
        table = read_toml(path)
    elif spec in built_in_platforms():
        table = parse_toml((resources.files("cooker.platforms") / f"{spec}.toml").read_text("utf-8"), path)
    else:
        fix = (
            f"{suggestion(spec, built_in_platforms())} For a profile of your own, "
            "give the path of its .toml file."
        )
        fix = "Give -p once for each platform." if "," in spec else fix
        raise failure("unknown-platform", f'There is no platform "{spec}".', fix)
    table.setdefault("name", path.stem.encode(errors="replace").decode())
    table.setdefault("description", "")
    if not isinstance(table.get("extends"), str):
        return table
    parent = table.pop("extends")
    if is_project_file(Path(parent)):
        parent = str(locate(path.parent, parent))
    return merged(_profile_table(parent, files, depth + 1), table)


def overridden(profile: Profile, overrides: Table, source: Path) -> Profile:
    """A profile with a project's [platforms.NAME] table over it."""
    key = f"platforms.{profile.name}"
    if fixed := sorted({"name", "extends"} & overrides.keys()):
        fix = "Write a profile file for a new platform, and list it in `targets`."
        raise failure("setting-conflict", f"{source}: a project cannot set {key}.{fixed[0]}.", fix, source)
    result = convert(merged(msgspec.to_builtins(profile), overrides), Profile, source, f"{key}.")
    before, after = limits(profile.budget, "budget", source), limits(result.budget, f"{key}.budget", source)
    limits(result.advisory, f"{key}.advisory", source)
    changes = [
        f"{figure} is {getattr(result.budget, figure)}, above the profile's {getattr(profile.budget, figure)}"
        for figure in before
        if after[figure] > before[figure]
    ]
    if before.keys() & {"triangles", "draw_calls"}:
        old, new = profile.lens, result.lens
        eased = {
            "fov": new.fov < old.fov,
            "aspect": new.aspect < old.aspect,
            "camera_height": new.camera_height != old.camera_height,
        }
        changes += [
            f"{field} is {getattr(new, field):g}, and the profile's budget holds for {getattr(old, field):g}"
            for field in eased
            if eased[field]
        ]
    if changes:
        fix = "A project may only tighten a budget. Take this back, or change the profile."
        raise CookError(
            *(error("budget-loosened", f"{source}: {key}.budget.{one}.", fix, source) for one in changes)
        )
    return result
