"""Colours for a starter project: each layer's grade, and washes that follow the land."""

import math
from pathlib import Path

import numpy as np

from cooker.findings import CookError
from cooker.project.starter_land import Land, rounded
from cooker.project.starter_rules import Role
from cooker.project.toml_files import Table
from cooker.sources import images
from cooker.surface import color
from cooker.terrain.arrays import Array

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
_PROBE_STEP = 4  # pixels
_BORROWED_TEXTURE_SIZE = 512  # a second copy of a texture takes a quarter of the memory of a 1024² one
_GRADE_POWER = 0.75  # how far a texture goes toward its role's colour


def natural_layers(roles: list[Role], looks: dict[str, Table], land: Land) -> list[Table]:
    """`looks` has the keys of each role's own images, or no keys."""
    means = {role.name: _mean_color(role, looks[role.name]) for role in roles}
    grades = {role.name: _grade(means[role.name], role.tint) for role in roles}
    layers = []
    for role in roles:
        lender = role.name if looks[role.name] else role.borrows_from
        keys: Table = {"tint": role.tint}
        if lender and looks[lender]:
            keys = looks[lender] | {"detile": True} | ({"projection": "triplanar"} if role.is_steep else {})
            factors = grades[lender]
            if lender != role.name:
                factors = factors * role.borrowed_multiply
                keys["texture_size"] = _BORROWED_TEXTURE_SIZE
            if (factors.round(2) != 1).any():
                keys["multiply"] = factors.round(2).tolist()
        elif role.varies_ground and looks[roles[0].name]:
            continue  # a plain tint would only blot out a real texture
        keys |= {"uv_scale": role.uv_scale} | ({"rule": role.rule} if role.rule else {})
        if role.washed_as == "ground":
            keys["washes"] = _ground_washes(land, green=_is_green(means[roles[0].name]))
        elif role.washed_as == "rock":
            keys["washes"] = _rock_washes(land)
        layers.append({"name": role.name, **keys})
    return layers


def _linear(tint: list[float]) -> Array:
    return np.asarray(color.to_linear(np.rint(np.multiply(tint, 255)).astype(np.uint8)) / 65535)


def _mean_color(role: Role, look: Table) -> Array:
    """In linear light, from 0 to 1. The tint stands in for a texture that is absent or cannot be read."""
    if not look:
        return _linear(role.tint)
    try:
        pixels = images.color_channels(images.load_image(Path(look["texture"])))
    except CookError:
        return _linear(role.tint)
    probes = color.to_linear(pixels[::_PROBE_STEP, ::_PROBE_STEP])
    return np.asarray(np.maximum(probes.mean(axis=(0, 1)), 1) / 65535)


def _is_green(mean: Array) -> bool:
    red, green, blue = mean
    return bool(green > 0.85 * red and green > 1.5 * blue)


def _grade(mean: Array, tint: list[float]) -> Array:
    """Factors that darken a scan toward the sRGB `tint`. Only a green one has its hue moved to a green."""
    wanted = _linear(tint)
    brightness = float(wanted @ _LUMINANCE / (mean @ _LUMINANCE))
    hue = wanted / mean / brightness if _is_green(mean) and _is_green(wanted) else np.ones(3)
    return np.asarray(np.clip((hue * min(brightness, 1)) ** _GRADE_POWER, 0.3, 1.5))


def _wash(name: str, multiply: list[float], **rule: object) -> Table:
    return {"name": name, "multiply": multiply, "rule": rule}


def _patches(
    name: str, multiply: list[float], size: float, cover: float, seed: int, softness: float
) -> Table:
    return _wash(
        name, multiply, noise={"size": rounded(size), "cover": cover, "seed": seed}, softness=softness
    )


def _bends(land: Land, name: str, multiply: list[float], cells: int, percentile: int) -> list[Table]:
    """A wash of the hollows under that percentile of curvature, or of the ridges over it. None on a plane."""
    curvatures = land.curvatures(cells)
    spread = float(np.subtract(*np.percentile(curvatures, [75, 25])))
    if spread < land.cell / 1000:
        return []
    edge = rounded(float(np.percentile(curvatures, percentile)))
    rule = {
        "curvature": [-math.inf, edge] if percentile < 50 else [edge, math.inf],
        "curvature_scale": rounded(cells * land.cell),
        "softness": {"curvature": rounded(spread)},
        "edge_noise": {"size": rounded(land.feature / 4), "curvature": rounded(spread / 2), "seed": 5},
    }
    return [_wash(name, multiply, **rule)]


def _ground_washes(land: Land, *, green: bool) -> list[Table]:
    """Water gathers in hollows and leaves ridges dry. Ground that is not green changes only in brightness."""
    washes = [
        *_bends(land, "lush hollows", [0.66, 0.82, 0.7], 48, 35),
        *_bends(land, "dry ridges", [1.14, 0.92, 1.1], 16, 72),
        *_bends(land, "gullies", [0.62, 0.7, 0.64], 3, 20),
        *_bends(land, "ribs", [1.18, 1.1, 1.15], 3, 62),
        _patches("dry stretches", [1.28, 1.12, 1.15], 2.5 * land.feature, 0.45, 6, 4),
        _shrubs(land),
        _patches("tussocks", [1.22, 1.17, 1.12], 2.5 * land.cell, 0.45, 8, 3),
    ]
    if not green:
        for wash in washes:
            wash["multiply"] = [round(float(_LUMINANCE @ wash["multiply"]), 2)] * 3
    return washes


def _shrubs(land: Land) -> Table:
    """Small dark patches, which crowd together on some slopes and are absent from others."""
    wash = _patches("shrubs", [0.5, 0.6, 0.52], 4 * land.cell, 0.4, 7, 1.2)
    sloping = max(3, round(float(np.median(land.slopes))))
    edges = {"size": rounded(land.feature / 1.5), "slope": 2 * sloping, "seed": 7}
    wash["rule"] |= {"slope": [min(sloping + 3, 89), 90], "edge_noise": edges}
    return wash


def _rock_washes(land: Land) -> list[Table]:
    beds = max(land.span / 20, 4 * land.cell)
    wander = {"size": rounded(land.feature), "altitude": rounded(beds), "seed": 9}

    def strata(name: str, multiply: list[float], size: float, seed: int) -> Table:
        bands = {"size": rounded(size), "cover": 0.4, "seed": seed}
        return _wash(name, multiply, strata=bands, softness=1.5, edge_noise=wander)

    return [
        strata("dark beds", [0.6, 0.6, 0.62], beds, 1),
        strata("ochre beds", [1.28, 1.16, 0.94], 3 * beds, 2),
        *_bends(land, "damp clefts", [0.55, 0.58, 0.55], 3, 12),
        *_bends(land, "worn edges", [1.35, 1.33, 1.28], 3, 90),
    ]
