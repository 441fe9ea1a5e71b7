"""The plan: project, command line, profiles and the sources' headers, merged and checked once."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from cooker.findings import CODES, CookError, Finding, error, warning
from cooker.package.manifest import HeightmapFacts
from cooker.package.places import Locator
from cooker.project.images import ImageChecks
from cooker.project.loading import load_project
from cooker.project.maps import map_faults
from cooker.project.paint_size import coarse_paint_notes, finest_paint_texels, texels_for_masks
from cooker.project.profiles import DEFAULT_PLATFORMS, Profile, built_in_platforms, load_profile, overridden
from cooker.project.rules import rule_faults
from cooker.project.schema import LightingSettings, Project
from cooker.project.shading import SourceSides
from cooker.project.sizing import settle_layout
from cooker.project.tables import suggestion
from cooker.project.target import Target, settle_target
from cooker.project.toml_files import PATH_KEYS
from cooker.project.washes import wash_faults
from cooker.sources.fitting import Fitting
from cooker.sources.heights.heightmap import read_header
from cooker.sources.raster import Tiling
from cooker.sources.settings import LEAST_LENGTH, MOST_LENGTH
from cooker.terrain.layout import Layout, Pair, Region

_SLACK_METRES = 1e-6
if TYPE_CHECKING:
    from cooker.sources.geo.overlay import Overlay

# Findings that stay true even when another key is invalid. Others might only follow from that key's absence.
_CERTAIN_CODES = {
    "file-missing",
    "file-case",
    "file-unreadable",
    "file-format",
    "channel-missing",
    "layer-duplicate",
    "unknown-key",
    "unknown-platform",
}


@dataclass(frozen=True)
class Plan:
    source: Path
    name: str
    project: Project
    layout: Layout
    fitting: Fitting
    cell_size: tuple[float, float]  # of the fitted grid
    tilings: dict[str, Tiling]  # by image
    overlays: dict[str, "Overlay"]  # by image, for those that are placed and not stretched
    targets: tuple[Target, ...]
    files: dict[str, tuple[Path, ...]]  # by source: its file or its tiles, and their sidecars
    mask_texels: int  # a section side, that the masks need; 0 if the usual number serves
    texture_sides: list[SourceSides]  # for each layer

    @property
    def ground_sections(self) -> Pair:
        """How many sections (x, z) hold any ground."""
        return self.layout.sections_under(self.fitting.ground_size)

    @property
    def locator(self) -> Locator:
        keys, fitting, (x, _, z) = self.project.heightmap, self.fitting, self.project.origin
        facts = None if keys.file is None else HeightmapFacts((keys.flip_x, keys.flip_z), fitting.resample)
        return Locator(self.layout, self.cell_size, (x, z), fitting.ground_size, fitting.source_size, facts)

    @cached_property
    def regions(self) -> list[Region]:
        """The same for every platform, so that they share jobs."""
        material, lighting = self.project.material, self.project.lighting or LightingSettings()
        stated = (
            finest_paint_texels(material, self.mask_texels),
            material.color_map_size,
            lighting.resolution,
            lighting.probe_resolution,
            *(one.size for one in self.project.maps),
        )
        return self.layout.regions(max(texels or 0 for texels in stated), len(self.project.layers))


@dataclass
class PlanResult:
    """A plan, if the terrain can be cooked for any platform, and all that came up on the way."""

    source: Path
    plan: Plan | None = None
    findings: list[Finding] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)  # that decide the result, found or not
    platforms: list[str] = field(default_factory=list)  # all that were asked for
    allow: tuple[str, ...] = ()

    @contextmanager
    def keeping_errors(self, platform: str | None = None) -> Iterator[None]:
        """If the block raises CookError, add its findings and go on."""
        try:
            yield
        except CookError as problem:
            self.findings += [replace(finding, platform=platform) for finding in problem.findings]


def make_plan(
    source: Path,
    platforms: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    *,
    heights_only: bool = False,
) -> PlanResult:
    """Never raises CookError. With no `platforms`, the project's targets or the built-in four are taken."""
    result = PlanResult(source)
    with result.keeping_errors():
        project, faults = load_project(source, settings or {}, result.files)
        result.files += named_files(project)
        if heights_only:
            heightmap = structs.replace(project.heightmap, holes=None)
            project = Project(project.name, heightmap=heightmap, layout=project.layout)
        _plan(result, project, platforms)
        if faults:
            result.plan = None
            result.findings = [*faults, *(one for one in result.findings if one.code in _CERTAIN_CODES)]
    return result


def named_files(project: Project) -> list[Path]:
    tables = (project.heightmap, project.material, *project.layers_and_maps)
    channels = (one for layer in project.layers for one in layer.material_maps().values())
    values = (getattr(table, key, None) for table in (*tables, *channels) for key in PATH_KEYS)
    return list(dict.fromkeys(Path(value) for value in values if value and isinstance(value, str)))


def _plan(result: PlanResult, project: Project, platforms: Sequence[str]) -> None:
    source, heightmap = result.source, project.heightmap
    result.allow = project.allow
    result.findings += _project_faults(project, source)
    profiles = _profiles(result, project, platforms)
    size, own_cell_size, header, layout = None, None, None, None
    with result.keeping_errors():
        if heightmap.file is not None:
            header = read_header(Path(heightmap.file), heightmap)
            size, own_cell_size = header.size, header.cell_size
            result.files += header.files
            result.findings += header.findings
        layout, notes = settle_layout(project, size, source)
        result.findings += notes
        size = size or layout.size
    images = ImageChecks(project, source, result.files, header)
    images.check(size, layout)
    result.findings += images.findings
    if layout is None or size is None:
        return
    fitting = Fitting(size, layout.size, heightmap.fit == "resample")
    cell_size = _cell_size(project, fitting, own_cell_size)
    if not all(
        0 < cell < math.inf for cell in cell_size
    ):  # it has been reported, and nothing can be measured
        return
    result.findings += _layout_faults(project, layout, fitting, cell_size, source)
    for one in project.layers_and_maps:
        if one.rule is not None:
            result.findings += rule_faults(one.title, one.rule, cell_size, source)
    result.findings += wash_faults(project, cell_size, source)
    result.findings += map_faults(project, layout.grid, source)
    targets, grid = [], layout.grid
    mask_texels = texels_for_masks(images.mask_pixels_a_cell(size), fitting, grid)
    for profile in profiles:
        with result.keeping_errors(profile.name):
            target = settle_target(
                profile, project, layout, size, cell_size, images.texture_sides, mask_texels, source
            )
            targets.append(target)
            coarse = coarse_paint_notes(target, project.material, grid, mask_texels, source)
            result.findings += [replace(one, platform=profile.name) for one in coarse]
    if targets and not any(one.severity == "error" and one.platform is None for one in result.findings):
        name = project.name or source.stem.replace("{x}", "").replace("{y}", "")
        name = name.encode(errors="replace").decode()  # a file's name need not be Unicode
        tilings = {file: image.tiling for file, image in images.headers.items()}
        files = {file: image.files for file, image in images.headers.items()}
        if heightmap.file is not None and header is not None:
            files[heightmap.file] = (*header.files, *files.get(heightmap.file, ()))
        result.plan = Plan(
            source,
            name,
            project,
            layout,
            fitting,
            cell_size,
            tilings,
            images.overlays,
            tuple(targets),
            files,
            mask_texels,
            images.texture_sides,
        )


def _profiles(result: PlanResult, project: Project, platforms: Sequence[str]) -> list[Profile]:
    profiles, known = [], built_in_platforms()
    wanted = list(dict.fromkeys(platforms or project.targets or DEFAULT_PLATFORMS))
    for spec in dict.fromkeys([*wanted, *(project.targets or ())]):
        name = Path(spec).stem
        with result.keeping_errors(name):
            profile = load_profile(spec, result.files)
            name = profile.name
            if spec in wanted:
                with result.keeping_errors(name):
                    profiles.append(overridden(profile, project.platforms.get(name, {}), result.source))
        known.append(name)
        if spec in wanted:
            result.platforms.append(name)
    for name in (name for name in project.platforms if name not in known):
        fix = f"{suggestion(name, dict.fromkeys(known))} A profile of your own must be listed in `targets`."
        message = f"{result.source}: [platforms.{name}] names no platform."
        result.findings.append(error("unknown-platform", message, fix, result.source))
    return profiles


def _pair(value: float | tuple[float, float]) -> tuple[float, float]:
    return value if isinstance(value, tuple) else (value, value)


def _cell_size(project: Project, fitting: Fitting, own: tuple[float, float] | None) -> tuple[float, float]:
    heightmap = project.heightmap
    quads: Pair = fitting.source_size[0] - 1, fitting.source_size[1] - 1
    if isinstance(heightmap.world_size, tuple):
        x, z = heightmap.world_size[0] / quads[0], heightmap.world_size[1] / quads[1]
    elif heightmap.world_size is not None:
        x = z = heightmap.world_size / quads[0]
    else:
        x, z = _pair(heightmap.cell_size or own or 1.0)
    return x * fitting.stretch(0), z * fitting.stretch(1)


def _project_faults(project: Project, source: Path) -> Iterator[Finding]:
    if project.heightmap.cell_size is not None and project.heightmap.world_size is not None:
        yield error(
            "setting-conflict", f"{source} sets both cell_size and world_size.", "Keep one of them.", source
        )
    for key in ("cell_size", "world_size"):
        length = getattr(project.heightmap, key)
        if isinstance(length, float) and not LEAST_LENGTH <= length <= MOST_LENGTH:
            fix = f"Give metres, from {LEAST_LENGTH:g} to {MOST_LENGTH:g}."
            yield error("bad-value", f"{source}: heightmap.{key} cannot be {length:g}.", fix, source)
    for code in (code for code in project.allow if code not in CODES):
        yield error(
            "bad-value", f'{source}: allow lists "{code}", which is no code.', suggestion(code, CODES), source
        )
    if project.preset == "enfusion" and any(project.origin):
        message = f"The origin is {list(project.origin)}, and Enfusion expects its terrain at 0,0,0."
        yield warning(
            "origin-not-zero", message, "Remove `origin`, and use height_offset to shift heights.", source
        )
    if project.material.color_map is not None and not project.material.far_field:
        message = f"{source} has a color_map, but far_field = false leaves colour maps out."
        yield error("setting-conflict", message, "Remove one of them.", source)


def _layout_faults(
    project: Project, layout: Layout, fitting: Fitting, cell_size: tuple[float, float], source: Path
) -> Iterator[Finding]:
    last = layout.grid.lod_count - 1
    if project.collision.enabled and (project.collision.lod or 0) > last:
        message = f"collision.lod is {project.collision.lod}, but the last LOD is {last}."
        yield error("bad-value", message, f"Set it to {last} or less.", source)
    for axis, side, cell in zip((0, 2), fitting.ground_size, cell_size, strict=True):
        yield from bounds_faults(
            project, axis, project.origin[axis], project.origin[axis] + (side - 1) * cell, source
        )


def bounds_faults(project: Project, axis: int, low: float, high: float, source: Path) -> Iterator[Finding]:
    """`axis` is 0, 1 or 2 for x, y or z, along which the terrain runs from `low` to `high` metres."""
    if project.world_bounds is None:
        return
    least, most = (corner[axis] for corner in project.world_bounds)
    if low < least - _SLACK_METRES or high > most + _SLACK_METRES:
        yield error(
            "out-of-bounds",
            f"Along {'xyz'[axis]} the terrain runs from {low:g} to {high:g} m, "
            f"outside the world's {least:g} to {most:g} m.",
            "Move its origin, make it smaller, or widen world_bounds.",
            source,
        )
