"""The island's materials. None has features near its own size, which would show as repeats."""

import numpy as np

from .fields import Field, grid, ramp
from .ground import SHAPE, SIDE, Ground, at, blocks, grain, soften
from .patterns import gradient, over, rgb


def places(rng: np.random.Generator, count: int) -> Field:
    return np.asarray(rng.uniform(0, SIDE, count) + 1j * rng.uniform(0, SIDE, count))


def reaches(rng: np.random.Generator, count: int, shortest: float, longest: float) -> Field:
    return np.asarray(rng.uniform(shortest, longest, count) * np.exp(2j * np.pi * rng.random(count)))


def waves(down: int, across: int, wobble: Field) -> Field:
    """Whole numbers of waves of -1..1 along each axis, pushed about by `wobble` radians."""
    z, x = grid(SHAPE, 2 * np.pi / SIDE)
    return np.asarray(np.sin(down * z + across * x + wobble))


def grass() -> Ground:
    rng = np.random.default_rng(120)
    lush, dry = grain(121, 130, 22), grain(122, 190, 25)
    soil = gradient(0.7 * grain(123, 8) + 0.6 * dry - 0.5 * lush, "344a22 50582e 6e6440")
    ground = Ground(soil, 0.4 * grain(124, 12), np.full(SHAPE, 0.9), steepness=0.6)
    for count, blades, longest in ((34000, 1, 8), (1700, 14, 15)):
        tufts = np.repeat(places(rng, count), blades)
        tone = 0.35 * at(dry, tufts) - 0.3 * at(lush, tufts) + np.repeat(rng.normal(0, 0.5, count), blades)
        colours = gradient(tone + rng.normal(0, 0.5, len(tufts)), "36522a 4a6632 60763a 7a8848 9c9864")
        levels = 0.4 * at(lush, tufts) + rng.uniform(0, 1.5, len(tufts))
        roots = tufts + reaches(rng, len(tufts), 0, 5)
        ground.strew(roots, reaches(rng, len(tufts), longest / 2, longest), 1.4, colours, levels, longest / 6)
    ground.relief += 1.8 * soften(lush, 4)  # hummocks, which catch the light from afar
    ground.add_stones(125, 14, 9, rgb("84827a"))
    for colour, count in (("eeeedc", 26), ("e4cc48", 20)):
        hearts = np.repeat(np.repeat(places(rng, count // 4), 4) + reaches(rng, count // 4 * 4, 4, 30), 8)
        petals = np.tile(rgb(colour), (len(hearts), 1))
        ground.strew(
            hearts, reaches(rng, len(hearts), 1.5, 2.5), 1.5, petals, at(ground.relief, hearts) + 2, 0
        )
    return ground


def forest() -> Ground:
    """Moss and fallen leaves, under herbs and ferns."""
    rng = np.random.default_rng(130)
    moss = gradient(0.7 * grain(131, 6) + 0.7 * grain(132, 90, 12), "2e4022 3c542a 506832")
    ground = Ground(moss, 0.7 * grain(133, 50, 3, 0.7), np.full(SHAPE, 0.85), steepness=0.7)
    litter, roots = grain(134, 120, 25), places(rng, 9000)
    roots = roots[at(litter, roots) > rng.normal(0.3, 0.6, len(roots))]
    browns = gradient(rng.normal(0, 1, len(roots)), "3e3622 584a2a 7a6638")
    ground.strew(roots, reaches(rng, len(roots), 6, 11), 4.5, browns, rng.uniform(0, 1.5, len(roots)), 0.5)
    ground.add_stones(135, 50, 10, rgb("62665a"))
    roots = places(rng, 1500)
    roots = np.repeat(roots[at(litter, roots) < 0.2], 5)
    greens = gradient(rng.normal(0, 1, len(roots)), "34502a 466432 5e783e")
    ground.strew(roots, reaches(rng, len(roots), 6, 11), 4.5, greens, rng.uniform(1, 2.5, len(roots)), 1)
    crowns = np.repeat(places(rng, 42), 7)
    fronds = reaches(rng, len(crowns), 26, 46)
    greens = gradient(rng.normal(0, 1, len(crowns)), "3a5a2e 4c6c36 648242")
    levels = rng.uniform(3, 5, len(crowns))
    for along in np.linspace(0.15, 1, 12):
        stems = crowns + fronds * along * np.exp(0.3j * along)
        for turn in (-1.0, 1.4):
            leaflets = fronds * 0.24 * np.sin(0.6 + 2.35 * along) * np.exp(1j * turn)
            ground.strew(stems, leaflets, 2.2, greens * (0.85 + 0.3 * along), levels + 2 * along, 0)
    return ground


def rock() -> Ground:
    """Bedded stone, broken at four sizes, with lichen."""
    relief, tone, cracks = 2.2 * grain(140, 130, 2, 0.95), 0.45 * grain(141, 120, 1, 0), np.zeros(SHAPE)
    for number, (rows, columns, depth) in enumerate(((5, 4, 13), (15, 8, 5), (34, 21, 1.8), (70, 56, 0.6))):
        edge, face, shade = blocks(142 + 2 * number, rows, columns, 5 - number)
        crack = np.exp(-edge / 1.1) * ramp(grain(160 + number, 90, 14), 0.5 * number - 0.6, 1.6)
        relief = relief + depth * (face - 0.25 * crack)
        tone, cracks = tone + 0.17 * shade, np.maximum(cracks, crack / (1 + 0.4 * number))
    beds = waves(23, 2, 2.2 * grain(150, 200, 12, 1.2)) * ramp(grain(151, 130, 30), -0.6, 1.2)
    relief = soften(relief + 0.8 * beds, 0.6)
    worn = np.tanh((relief - soften(relief, 3)) / 1.2)
    colour = gradient(tone + 0.2 * beds + 0.5 * worn - 1.3 * cracks, "424444 767670 a4a496")
    colour = over(colour, rgb("94795a"), 0.35 * ramp(grain(152, 140, 6, 0.6), 0.2, 2))
    colour = over(colour, rgb("b4b89c"), 0.5 * ramp(grain(153, 40, 2, 0.3), 1.4, 2.1))
    colour = over(colour, rgb("56623a"), 0.6 * ramp(grain(154, 70, 2, 0.4) - worn, 1.4, 2.6))
    return Ground(colour, relief, 0.78 - 0.08 * worn, steepness=0.9)


def sand() -> Ground:
    ripples = waves(21, 6, 2.6 * grain(110, 170, 45, 1)) * ramp(grain(111, 170, 50), -1.8, 1.2)
    tone = 0.55 * grain(112, 4, 1) + 0.25 * grain(113, 120, 10) + 0.3 * ripples
    relief = 0.45 * ripples + 0.6 * grain(114, 110, 10, 0.7) + 0.15 * grain(115, 5)
    ground = Ground(gradient(tone, "a89874 c2b290 d6caac"), relief, np.full(SHAPE, 0.8))
    ground.add_stones(116, 110, 5, rgb("b0a48c"))
    return ground


def snow() -> Ground:
    drifts = grain(170, 130, 5, 1.1) + 0.25 * waves(9, 4, 2.5 * grain(171, 150, 25, 1))
    tone = 0.45 * drifts + 0.35 * grain(172, 4, 1)
    relief = 2.2 * drifts + 0.08 * grain(173, 5)
    return Ground(gradient(tone, "d8e2f0 eaeff6 f8f9fc"), relief, np.full(SHAPE, 0.55))


def seabed() -> Ground:
    """The surface of shallow water, with the light's pattern on the floor showing through."""
    edge, _, _ = blocks(100, 20, 16, 6)
    swell = grain(102, 70, 9, 1) + 0.5 * waves(15, 5, 2 * grain(103, 140, 35, 1))
    tone = 0.45 * swell + 0.9 * np.exp(-edge / 1.8) - 0.3
    return Ground(gradient(tone, "0a7698 1284a4 2a9ab2"), 0.6 * swell, np.full(SHAPE, 0.3))


def island_textures() -> dict[str, Field]:
    """Images [512, 512, 3] of 0..1, by name."""
    return {
        make.__name__ + suffix: image
        for make in (grass, seabed, sand, rock, forest, snow)
        for suffix, image in make().images().items()
    }
