"""Washes: a layer's colour, multiplied where a rule says, so that it varies with the land."""

from dataclasses import dataclass

import numpy as np

from cooker.surface.rules import Rule, RuleGrid
from cooker.terrain.arrays import Array


@dataclass(frozen=True)
class Wash:
    multiply: tuple[float, float, float]  # red, green and blue, in linear light
    rule: Rule


def wash_factors(washes: dict[int, tuple[Wash, ...]], grid: RuleGrid) -> dict[int, Array]:
    """For each layer, the product of its washes: float32 [3, z, x]. A rule that layers share runs once."""
    rules = list(dict.fromkeys(wash.rule for own in washes.values() for wash in own))
    factors: dict[int, Array] = {}
    covers = dict(zip(rules, grid.covers(rules), strict=True))
    for layer, own in washes.items():
        for wash in own:
            factor = (np.array(wash.multiply, np.float32) - 1)[:, None, None] * covers[wash.rule]
            factor += 1
            if layer in factors:
                factor *= factors[layer]
            factors[layer] = factor
    return factors
