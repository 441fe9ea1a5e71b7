"""In what two components of one grid differ, however each platform stores it."""

from collections.abc import Callable, Mapping

import numpy as np

from cooker.package.component import Component
from cooker.package.format import WHOLE_TERRAIN, Geometry
from cooker.package.image import Image
from cooker.package.kinds import Kind
from cooker.package.reader import Package
from cooker.reports.diff.heights import HeightChange, heights_differ, vertex_change
from cooker.reports.diff.patch import Fingerprints
from cooker.reports.strips import left_out
from cooker.terrain.arrays import Array, Bytes
from cooker.terrain.collision import HOLE_MATERIAL

_SPLAT_TOLERANCE = 3  # of 255: how closely composited splats follow the weights
_HEIGHT_KINDS = (Kind.HEIGHT_TEXTURE, Kind.VERTICES)
_SPLAT_KINDS = (Kind.TILES, Kind.SPLATS, Kind.ALPHA_ATLAS)
# These can say the same in other bytes. Every other kind is compared level by level, under its group's name.
_COMPARED_BY_MEANING = (*_HEIGHT_KINDS, Kind.NORMALS, Kind.WEIGHTS, Kind.COLLISION)
_COMPARED_AS_STORED = sorted(
    kind for kind in Kind if kind.traits.owner == "component" and kind not in _COMPARED_BY_MEANING
)
_OTHER_GROUPS = [kind.traits.group for kind in _COMPARED_AS_STORED]
ASPECTS = tuple(dict.fromkeys(["heights", "normals", "paint", *_OTHER_GROUPS, "collision", "holes"]))


class Comparison:
    """Levels that only one package holds are left out, so a bias alone changes no component."""

    def __init__(self, old: Fingerprints, new: Fingerprints) -> None:
        self.prints = old, new
        before, after = old.package, new.package
        self.lods = shared_lods(before, after)
        same_range = len({(one.space.height_scale, one.space.height_offset) for one in (before, after)}) == 1
        same_paint = (
            before.layer_names == after.layer_names and before.component_counts == after.component_counts
        )
        same_paint &= old.of(_SPLAT_KINDS, WHOLE_TERRAIN) == new.of(_SPLAT_KINDS, WHOLE_TERRAIN)
        same_materials = before.physical_materials == after.physical_materials
        self._same_range = same_range
        # Each aspect's kinds, whether equal chunks of them mean the same in both, and the thorough test.
        self._tests: dict[str, tuple[tuple[Kind, ...], bool, Callable[[Component, Component], bool]]] = {
            "normals": ((Kind.NORMALS, Kind.HEIGHT_TEXTURE), True, _normals_differ),
            "paint": ((Kind.WEIGHTS,), same_paint, _paint_differs),
            "collision": ((Kind.COLLISION,), same_range and same_materials, _collision_differs),
            "holes": ((Kind.INDICES,), True, self._holes_differ),
        }

    def changes(self, x: int, z: int) -> tuple[list[str], HeightChange | None]:
        old, new = (prints.package.component(x, z) for prints in self.prints)

        def same_chunks(kinds: tuple[Kind, ...]) -> bool:
            return self.prints[0].of(kinds, old.number) == self.prints[1].of(kinds, new.number)

        moved = (
            None if self._same_range and same_chunks(_HEIGHT_KINDS) else vertex_change(old, new, self.lods)
        )
        same_slots = all(
            np.array_equal(old.record[field], new.record[field]) for field in ("layer_mask", "slots")
        )
        aspects = {"heights"} if moved else set()
        for kind in _COMPARED_AS_STORED:
            if not same_chunks((kind,)) and _stored_levels_differ(kind, old, new):
                aspects.add(kind.traits.group)
        for aspect, (kinds, same_meaning, differ) in self._tests.items():
            evident = same_meaning and (same_slots or aspect != "paint") and same_chunks(kinds)
            if not evident and differ(old, new):
                aspects.add(aspect)
        return [aspect for aspect in ASPECTS if aspect in aspects], moved

    def _holes_differ(self, old: Component, new: Component) -> bool:
        return any(
            (
                left_out(old.package.grid, lod, old.indices(lod))
                != left_out(new.package.grid, lod, new.indices(lod))
            ).any()
            for lod in self.lods
        )


def shared_lods(old: Package, new: Package) -> range:
    """The LODs at which two packages have the same vertices: none if their sections differ.

    A new cell size alone stretches the same vertices, but with a new count of components it is a resampling.
    """
    resampled = old.space.cell_size != new.space.cell_size and old.component_counts != new.component_counts
    if resampled or (old.grid.section_quads, old.grid.sections) != (
        new.grid.section_quads,
        new.grid.sections,
    ):
        return range(0)
    return range(max(old.lods.start, new.lods.start), min(old.lods.stop, new.lods.stop))


def _chain(part: Component, kind: Kind) -> dict[int, Image]:
    return part.package.chain(kind, part.number)


def _levels_differ(old: Mapping[int, object], new: Mapping[int, object]) -> bool:
    shared = old.keys() & new.keys()
    return any(old[level] != new[level] for level in shared) if shared else bool(old or new)


def _stored_levels_differ(kind: Kind, old: Component, new: Component) -> bool:
    indices = {
        index for part in (old, new) for index in part.package.records_of(kind, part.number)["index"].tolist()
    }
    return any(
        _levels_differ(old.package.chain(kind, old.number, index), new.package.chain(kind, new.number, index))
        for index in indices
    )


def _normals_differ(old: Component, new: Component) -> bool:
    """Those that light the ground: a map's where there is one, else those beside the heights."""

    def beside_heights(part: Component) -> dict[int, bytes]:
        return {
            lod: one.elements()[..., 2:].tobytes() for lod, one in _chain(part, Kind.HEIGHT_TEXTURE).items()
        }

    def lighting(part: Component) -> dict[int, bytes]:
        return {mip: image.data for mip, image in _chain(part, Kind.NORMALS).items()} or beside_heights(part)

    if _levels_differ(lighting(old), lighting(new)):
        return True
    both = all(part.package.geometry == Geometry.TEXTURES for part in (old, new))
    mapped = any(part.package.terrain["normal_texels"] for part in (old, new))
    return both and mapped and _levels_differ(beside_heights(old), beside_heights(new))


def _paint_differs(old: Component, new: Component) -> bool:
    """Each layer's weights, by its name."""
    before, after = old.package, new.package
    if before.texels.paint_texels != after.texels.paint_texels:
        return True
    first = max(before.finest.paint_mip, after.finest.paint_mip)
    if before.has_tiles and after.has_tiles:
        return _splat_lists(old, first) != _splat_lists(new, first)
    if before.has_tiles or after.has_tiles:
        return _weights_differ(old.weights(first), new.weights(first), _SPLAT_TOLERANCE)
    if not (old.record["weight_textures"] or new.record["weight_textures"]):
        return _layer_names(old) != _layer_names(new)
    mips = range(first, before.seamless_mips(Kind.WEIGHTS).stop)
    return any(_weights_differ(old.weights(mip), new.weights(mip), 0) for mip in mips)


def _layer_names(part: Component) -> set[str]:
    return {part.package.layer_names[layer] for layer in part.layers()}


def _weights_differ(old: dict[str, Bytes], new: dict[str, Bytes], tolerance: int) -> bool:
    return any(
        np.abs(np.subtract(old.get(name, 0), new.get(name, 0), dtype=np.int16)).max() > tolerance
        for name in old.keys() | new.keys()
    )


def _splat_lists(part: Component, mip: int) -> list[tuple[str, list[tuple[str, bytes]]]]:
    names, sections = part.package.layer_names, part.package.grid.sections
    tiles = (part.splats(x, z, mip) for z, x in np.ndindex(sections, sections))
    return [
        (names[base], [(names[layer], alpha.tobytes()) for layer, alpha in splats]) for base, splats in tiles
    ]


def _collision_differs(old: Component, new: Component) -> bool:
    """In any heightfield that both have; or in having none in common."""
    before, after = (set(part.package.collision_lods) for part in (old, new))
    return (
        any(_heightfields_differ(old, new, lod) for lod in before & after)
        if before & after
        else before != after
    )


def _heightfields_differ(old: Component, new: Component, lod: int) -> bool:
    """Heights in metres and materials by name."""
    names = sorted({*old.package.physical_materials, *new.package.physical_materials})
    values, materials = [], []
    for part in (old, new):
        samples, own = part.heightfield(lod), part.package.physical_materials[:HOLE_MATERIAL]
        numbers: Array = -1 - np.arange(128)
        numbers[: len(own)] = [names.index(name) for name in own]
        values.append(samples["height"].astype(np.int32) + 32768)
        materials.append([numbers[samples[field][:-1, :-1] & 0x7F] for field in ("material0", "material1")])
    moved = heights_differ(old.package.space, values[0], new.package.space, values[1])
    return moved or not np.array_equal(materials[0], materials[1])
