"""Savings for a package whose project is not at hand, from a plan that would give the same package."""

import math
from pathlib import Path
from typing import Any

import msgspec

from cooker.findings import CookError
from cooker.package.contents import Contents
from cooker.package.format import Feature, format_name
from cooker.package.kinds import Kind, Material
from cooker.package.reader import Package
from cooker.pipeline.tuning.model import Model, Sample
from cooker.pipeline.tuning.savings import best_savings
from cooker.project.plan import Plan
from cooker.project.profiles import Profile, built_in_platforms, load_profile
from cooker.project.schema import Project
from cooker.project.shading import SourceSides
from cooker.project.target import Target, settle_target
from cooker.reports.changes import Change
from cooker.sources.fitting import Fitting
from cooker.terrain.maps import default_texels

_UNKNOWN_FILE = "?"  # a plan needs only to know that there is one
_FORMAT_KEYS = {"rgba8": "plain", "etc2_rgb": "etc2", "etc2_rgba": "etc2"}


def package_savings(package: Package) -> list[Change]:
    """The few settings that would save most; empty if no settings are found that give this package."""
    # A package of version 1 has no costs, and would differ in every figure if it were cooked again.
    plan = _plan_of(package) if package.manifest.costs else None
    if plan is None:
        return []
    platform = package.manifest.platform
    model = Model(plan, {platform: Sample(package, package.package_bytes)})
    return [] if model.variant(platform, {}) is None else best_savings(model, platform)


def _plan_of(package: Contents) -> Plan | None:
    """A package does not say which profile its own extends, so each of the built-in ones is tried."""
    name, source = package.manifest.platform, Path(package.path)
    size, cell_size, sides = package.ground_size, package.space.cell_size, _texture_sides(package)
    bases = [name] if name in built_in_platforms() else ["android", "pc"]
    for base, groups in ((base, groups) for groups in (True, False) for base in bases):
        try:
            project = msgspec.convert(_project_table(package), Project)
            table = msgspec.to_builtins(load_profile(base, [])) | _profile_table(package) | {"groups": groups}
            profile = msgspec.convert(table, Profile)
            target = settle_target(profile, project, package.layout, size, cell_size, sides, 0, source)
        except (CookError, msgspec.ValidationError):
            continue
        if _gives(target, package):
            fitting = Fitting(size, package.layout.size, resample=False)
            return Plan(
                source, name, project, package.layout, fitting, cell_size, {}, {}, (target,), {}, 0, sides
            )
    return None


def _gives(target: Target, package: Contents) -> bool:
    """Distances come back from the package rounded, so a ring may start a little further off."""
    return (
        target.devices == tuple(package.devices.values())
        and len(target.rings) == len(package.rings)
        and all(
            (one.span, one.finest, one.texels) == (other.span, other.finest, other.texels)
            and math.isclose(one.start, other.start, rel_tol=1e-3)
            for one, other in zip(target.rings, package.rings, strict=True)
        )
    )


def _side(package: Contents, kind: Kind, index: int | None = None) -> int:
    records = package.records_of(kind)
    return int(records["width"][(records["index"] == index) | (index is None)].max(initial=0))


def _texture_sides(package: Contents) -> list[SourceSides]:
    def of_layer(layer: int) -> SourceSides:
        surface = _side(package, Kind.LAYER_SURFACE, layer)
        return {
            "texture": _side(package, Kind.LAYER_COLOR, layer) or _side(package, Kind.MONOCHROME),
            "height": _side(package, Kind.LAYER_COLOR_HEIGHT, layer),
            "normal": _side(package, Kind.LAYER_NORMAL, layer) or surface,
            "roughness": surface,
            "occlusion": surface,
        }

    return [of_layer(layer) for layer in range(len(package.layer_names))]


def _project_table(package: Contents) -> dict[str, Any]:
    terrain, grid, texels = package.terrain, package.grid, package.texels
    usual = default_texels(grid.section_quads)

    def stated(count: int, usually: int = usual) -> int | None:
        """What is usual is left to follow the layout."""
        return None if count in (0, usually) else count

    follows_devices = all(package.collision_gap(device) == 0 for device in package.devices.values())
    has_own_normals = texels.normal_texels and package.geometry.name == "TEXTURES"
    table: dict[str, Any] = {
        "heightmap": {
            "file": _UNKNOWN_FILE,
            "holes": _UNKNOWN_FILE if package.table(Kind.COMPONENTS)["has_holes"].any() else None,
        },
        "layout": {
            "section_quads": grid.section_quads,
            "sections": grid.sections,
            "lod_count": grid.lod_count,
        },
        "material": {
            "paint_size": stated(texels.paint_texels),
            "max_section_layers": package.manifest.paint.max_section_layers,
            "far_field": bool(texels.color_texels) or not package.layer_names,
            "far_distance": float(terrain["far_distance"]) or None,
            "color_map": _UNKNOWN_FILE if texels.color_texels and not package.layer_names else None,
            "color_map_size": stated(texels.color_texels),
            "color_map_tint": float(terrain["color_tint"]),
            "normal_map": _UNKNOWN_FILE if has_own_normals else None,
        },
        "layers": [_layer_table(package, layer) for layer in range(len(package.layer_names))],
        "maps": [
            {"name": name, "size": stated(int(row["texels"])), "rule": {}}
            for name, row in zip(package.map_names, package.table(Kind.MAPS), strict=True)
        ],
        "collision": {
            "enabled": package.collision_lod is not None,
            "lod": None if follows_devices else package.collision_lod,
        },
    }
    if texels.light_texels:
        probes = stated(int(terrain["shade_cells"]), usual // 4)
        table["lighting"] = {"resolution": stated(texels.light_texels), "probe_resolution": probes}
    return table


def _layer_table(package: Contents, layer: int) -> dict[str, Any]:
    row = package.table(Kind.LAYERS)[layer]
    words = [*Feature(int(row["features"])).words(), *(["normal"] if row["has_normal"] else [])]
    return {
        "name": package.layer_names[layer],
        "projection": "triplanar" if "triplanar" in words else "top",
        "detile": "detile" in words,
        **{key: _UNKNOWN_FILE for key in ("height", "normal", "roughness", "occlusion") if key in words},
    }


def _profile_table(package: Contents) -> dict[str, Any]:
    finest, grid = package.finest, package.grid
    diagonal = grid.section_quads * math.hypot(*package.space.cell_size)
    texture_bias = max(finest.paint_mip, finest.light_mip, finest.color_mip)
    table: dict[str, Any] = {
        "name": package.manifest.platform,
        "geometry": package.geometry.name.lower(),
        "index_bits": 8 * int(package.terrain["index_bytes"]),
        "lod_bias": finest.first_lod,
        "texture_lod_bias": texture_bias,
        "lod_distance": max(1, round(float(package.table(Kind.LODS)["morph_end"][0]) / (2 * diagonal), 3)),
        "full_resolution_normals": any(
            package.texels.normal_texels and one.first_lod and not one.normal_mip
            for one in package.devices.values()
        ),
        "max_layers": package.manifest.paint.max_layers or 4,
        "shading": "plain" if all(one.plain_shading for one in package.devices.values()) else "full",
        "texture_size": max(16, *(_side(package, kind) for kind in Kind if kind.traits.group == "textures")),
        "devices": {
            name: {
                "lod_bias": one.lod_bias,
                "texture_lod_bias": max(one.paint_mip, one.light_mip, one.color_mip) - texture_bias,
                "screen_height": one.screen_height,
                "shading": "plain" if one.plain_shading else None,
            }
            for name, one in package.devices.items()
        },
    }
    if package.material != Material.NONE:
        table["material"] = package.material.name.lower()
    if package.has_tiles:
        table["atlas_cell_size"] = int(package.table(Kind.ATLASES)["cell_texels"][0])
    colored = (package.records_of(kind) for kind in (Kind.FAR_COLOR, Kind.LAYER_COLOR, Kind.COLOR_ATLAS))
    if (records := next((one for one in colored if len(one)), None)) is not None:
        name = format_name(int(records["format"][0]))
        table["color_format"] = _FORMAT_KEYS.get(name, name)
    return table
