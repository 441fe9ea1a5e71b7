"""Up to four layers, with rules that suit a heightmap's own slopes and altitudes."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cooker.limits import WEIGHT_CHANNELS
from cooker.project.starter_land import Land, rounded
from cooker.project.toml_files import Table

_CURVATURE_CELLS = 8
_LEAST_ROCK_DEGREES, _MOST_ROCK_DEGREES = 24, 50
_SNOWY_SPAN_METRES = 300
_NATURAL_MEDIAN_DEGREES = 22


@dataclass(frozen=True)
class Role:
    name: str
    words: tuple[str, ...]  # in the name of a texture that suits it, the best first
    tint: list[float]
    uv_scale: float
    rule: Table | None = None
    varies_ground: bool = False  # it stands for nothing that the relief calls for
    borrows_from: str | None = None  # the role whose texture will do, at this one's scale
    borrowed_multiply: tuple[float, float, float] = (1, 1, 1)  # which sets it apart from the lender
    washed_as: Literal["ground", "rock"] | None = None
    is_steep: bool = False


def suggest_roles(land: Land) -> list[Role]:
    """In the order of painting. The first is the bottom layer."""
    steep = float(np.clip(np.percentile(land.slopes, 76), _LEAST_ROCK_DEGREES, _MOST_ROCK_DEGREES))
    words = ("grass", "meadow", "lawn", "moss", "forest", "ground")
    grass = Role("grass", words, [0.37, 0.44, 0.24], 0.25, washed_as="ground")
    rock, sand, snow = _rock(land, steep), _sand(land), _snow(land, steep)
    dirt = None if rock is None else _scree(land, steep)
    heath = _heath(land)
    kept = [role for role in (grass, rock, sand, snow, dirt, heath) if role][:WEIGHT_CHANNELS]
    return [role for role in (grass, heath, dirt, sand, rock, snow) if role and role in kept]


def natural_height_factor(land: Land) -> float:
    """What to multiply the heights of sloping ground by, for the slopes of real mountains."""
    slopes = land.slopes
    median = float(np.median(slopes[slopes > 0])) if slopes.any() else _NATURAL_MEDIAN_DEGREES
    return math.tan(math.radians(_NATURAL_MEDIAN_DEGREES)) / math.tan(math.radians(median))


def _heath(land: Land) -> Role:
    noise = {"size": rounded(land.feature / 2), "cover": 0.36, "seed": 1}
    rule = {"noise": noise, "softness": 2.5, "strength": 0.8}
    words = ("heath", "dry", "leaves", "forest", "moss", "meadow", "grass", "dirt", "soil", "mud", "ground")
    return Role(
        "heath",
        words,
        [0.45, 0.44, 0.27],
        0.14,
        rule,
        varies_ground=True,
        borrows_from="grass",
        borrowed_multiply=(1.2, 0.98, 1.2),
        washed_as="ground",
    )


def _scree(land: Land, steep: float) -> Role:
    """Loose ground lies below the rock, and gathers in the hollows of a slope."""
    bend = max(float(np.percentile(np.abs(land.curvatures(_CURVATURE_CELLS)), 60)), land.cell / 100)
    rule = {
        "slope": [round(0.5 * steep), 90],
        "curvature": [-math.inf, rounded(bend / 2)],
        "curvature_scale": rounded(_CURVATURE_CELLS * land.cell),
        "softness": {"slope": round(steep / 3), "curvature": rounded(2 * bend)},
        "edge_noise": {"size": rounded(land.feature / 3), "slope": round(steep / 4), "seed": 2},
        "noise": {"size": rounded(land.feature / 8), "cover": 0.7, "seed": 2},
        "strength": 0.8,
    }
    words = ("scree", "gravel", "pebbles", "dirt", "soil", "earth", "mud", "ground")
    return Role(
        "scree",
        words,
        [0.47, 0.44, 0.37],
        0.3,
        rule,
        varies_ground=True,
        borrows_from="rock",
        borrowed_multiply=(1.1, 1.08, 0.88),
    )


def _rock(land: Land, steep: float) -> Role | None:
    if (land.slopes > steep).mean() < 0.002:
        return None
    rule = {"slope": [round(steep), 90], "edge_noise": {"size": rounded(land.feature / 5), "slope": 6}}
    words = ("cliff", "rock", "rocks", "rocky", "stone", "granite", "mountain")
    return Role("rock", words, [0.43, 0.42, 0.4], 0.06, rule, washed_as="rock", is_steep=True)


def _sand(land: Land) -> Role | None:
    if land.sea_level is None:
        return None
    rise = max(float(np.percentile(land.altitudes, 8)) - land.sea_level, land.span / 200, 0.01)
    rule = {
        "altitude": [-math.inf, round(land.sea_level + rise, 2)],
        "softness": {"altitude": rounded(rise / 2)},
        "edge_noise": {"size": rounded(land.feature / 2), "altitude": rounded(rise / 2), "seed": 3},
    }
    return Role("sand", ("sand", "beach", "shore", "coast"), [0.76, 0.69, 0.52], 0.25, rule)


def _snow(land: Land, steep: float) -> Role | None:
    line = float(max(np.percentile(land.altitudes, 88), land.altitudes.max() - 0.35 * land.span))
    holds = (land.altitudes > line) & (land.slopes < steep)
    if land.span < _SNOWY_SPAN_METRES or np.percentile(land.slopes, 75) < 15 or holds.mean() < 0.002:
        return None
    rule = {
        "altitude": [round(line), math.inf],
        "slope": [0, round(steep + 8)],
        "softness": {"altitude": rounded(land.span / 25)},
        "edge_noise": {"size": rounded(land.feature / 2), "altitude": rounded(land.span / 16), "seed": 4},
    }
    return Role("snow", ("snow", "ice", "glacier"), [0.9, 0.92, 0.95], 0.2, rule)
