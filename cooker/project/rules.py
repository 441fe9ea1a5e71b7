"""The keys of a `rule`, their checks, and what they mean to the stage that paints by it."""

import math
from collections.abc import Iterator
from pathlib import Path
from statistics import NormalDist
from typing import Annotated, Literal

from msgspec import Meta, Struct

from cooker.findings import Finding, error
from cooker.limits import MAX_CURVATURE_CELLS
from cooker.sources.settings import MOST_LENGTH, Length
from cooker.surface.noise import Noise
from cooker.surface.rules import Band, Rule

Range = tuple[float, float]  # an end may be inf or -inf
Width = Annotated[float, Meta(ge=0, le=MOST_LENGTH)]
Seed = Annotated[int, Meta(ge=0, le=2**32 - 1)]
_Quantity = Literal["slope", "altitude", "curvature"]
_QUANTITIES: tuple[_Quantity, ...] = ("altitude", "slope", "curvature")  # the cheapest first
_EXAMPLES = {"slope": "[35, 90]", "altitude": "[120, inf]", "curvature": "[-inf, -0.5]"}
_NOISE_SPREAD = 2  # deviations, within which 95% of the noise lies
_LEAST_SOFTNESS = 1e-9  # anything narrower is a hard edge


class Softness(Struct, frozen=True):
    """The width of each edge, in its quantity's unit."""

    slope: Width | None = None
    altitude: Width | None = None
    curvature: Width | None = None
    noise: Width | None = None


class Patches(Struct, frozen=True):
    size: Length
    cover: Annotated[float, Meta(ge=0.001, le=0.999)] = 0.5
    seed: Seed = 0


class EdgeNoise(Struct, frozen=True):
    """How far each edge wanders either way, in its quantity's unit."""

    size: Length
    slope: Width | None = None
    altitude: Width | None = None
    curvature: Width | None = None
    seed: Seed = 0


class RuleSettings(Struct, frozen=True):
    slope: Range | None = None
    altitude: Range | None = None
    curvature: Range | None = None
    curvature_scale: Length | None = None
    noise: Patches | None = None
    strata: Patches | None = None
    edge_noise: EdgeNoise | None = None
    softness: float | Softness = 1.0  # a number multiplies each default
    strength: Annotated[float, Meta(ge=0, le=1)] = 1.0


def settle_rule(settings: RuleSettings) -> Rule:
    scale, patches, edges = settings.curvature_scale or 0.0, settings.noise, settings.edge_noise
    usual = {"slope": 8.0, "altitude": 10.0, "curvature": scale / 50, "noise": 0.25}

    def softness(quantity: str) -> float:
        if isinstance(settings.softness, Softness):
            stated = getattr(settings.softness, quantity)
            width = usual[quantity] if stated is None else float(stated)
        else:
            width = usual[quantity] * settings.softness
        return width if width >= _LEAST_SOFTNESS else 0.0

    def shift(quantity: str) -> float:
        wander = 0.0 if edges is None else getattr(edges, quantity)
        return float(usual[quantity] if wander is None else wander) / _NOISE_SPREAD

    def noise_band(quantity: Literal["noise", "strata"], cover: float, shift: float) -> Band:
        least = round(NormalDist().inv_cdf(1 - cover), 4)
        return Band(quantity, least, math.inf, softness("noise") * 2 * _NOISE_SPREAD, shift)

    bands = []
    for quantity in _QUANTITIES:
        if (ends := getattr(settings, quantity)) is None:
            continue
        low, high = ends
        if quantity == "slope":  # level ground and sheer walls are wholly inside a range that ends on them
            low, high = (low if low > 0 else -math.inf), (high if high < 90 else math.inf)
        bands.append(Band(quantity, low, high, softness(quantity), shift(quantity)))
    if patches is not None:
        bands.append(noise_band("noise", patches.cover, 0.0))
    if (strata := settings.strata) is not None:
        bands.append(noise_band("strata", strata.cover, shift("altitude")))
    return Rule(
        tuple(bands),
        settings.strength,
        scale,
        None if patches is None else Noise(patches.size, 2 * patches.seed),
        None if edges is None else Noise(edges.size, 2 * edges.seed + 1),
        None if strata is None else Noise(strata.size, 2 * strata.seed),
    )


def rule_faults(
    owner: str, settings: RuleSettings, cell_size: tuple[float, float], source: Path
) -> Iterator[Finding]:
    """`owner` is such as 'layer "rock"'."""
    for code, problem, fix in _problems(settings, min(cell_size)):
        yield error(code, f"The rule of {owner} {problem}.", fix, source)


def _problems(settings: RuleSettings, cell: float) -> Iterator[tuple[str, str, str]]:
    ranges = {name: ends for name in _QUANTITIES if (ends := getattr(settings, name)) is not None}
    for name, (low, high) in ranges.items():
        stated, example = f"has {name} = [{low:g}, {high:g}]", f"such as {name} = {_EXAMPLES[name]}."
        finite = [end for end in (low, high) if not math.isinf(end)]
        if not low < high:
            yield "bad-value", f"{stated}, which holds nothing", f"Give the lower end first, {example}"
        elif name == "slope" and not (low < 90 and high > 0 and all(0 <= end <= 90 for end in finite)):
            yield "bad-value", stated, f"Give degrees from 0 to 90, {example}"
        elif any(abs(end) > MOST_LENGTH for end in finite):
            yield "bad-value", stated, f"Give metres within ±{MOST_LENGTH:g}, or inf for no end, {example}"
    scale, most = settings.curvature_scale, MAX_CURVATURE_CELLS * cell
    if "curvature" in ranges and scale is None:
        fix = f"Add the metres over which to measure it, such as curvature_scale = {8 * cell:.3g}."
        yield "setting-conflict", "has a curvature but no curvature_scale", fix
    elif "curvature" not in ranges and scale is not None:
        yield "setting-conflict", "has a curvature_scale but no curvature", "Add the range, or remove it."
    elif scale is not None and scale > most:
        problem = f"has curvature_scale = {scale:g}, and the limit is {MAX_CURVATURE_CELLS} cells"
        yield "too-large", problem, f"Give {most:g} metres or less."
    if isinstance(settings.softness, float) and not 0 <= settings.softness <= 1000:
        fix = "Give a factor from 0 to 1000, or widths such as softness = { slope = 5 }."
        yield "bad-value", f"has softness = {settings.softness:g}", fix
    if settings.edge_noise is not None and not ranges and settings.strata is None:
        fix = "Add a slope, altitude, curvature or strata. For patches, use `noise`."
        yield "setting-conflict", "has edge_noise, but no range whose edge it could move", fix
