"""The layers that a folder's masks and textures suggest."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cooker.findings import CookError, Finding, note
from cooker.limits import MAX_LAYERS
from cooker.project.image_roles import FolderImages, covers_ground, names_no_subject, subject
from cooker.project.starter_colors import natural_layers
from cooker.project.starter_land import Land
from cooker.project.starter_maps import suggest_maps
from cooker.project.starter_rules import suggest_roles
from cooker.project.toml_files import Table
from cooker.sources import images
from cooker.sources.channels import is_constant
from cooker.sources.id_colors import IdMap, color_parts, color_text
from cooker.sources.masks import MaskImage
from cooker.sources.names import name_words
from cooker.sources.normal_maps import load_layer_normals
from cooker.surface.color import to_8_bits
from cooker.terrain.arrays import Array
from cooker.terrain.layout import Pair

_PROBES = 128
_MOST_ID_COLORS = 32
_NAME_BYTES = 56  # of 63, which leaves room for a number
_CHANNEL_MAP_WORDS = {"splat", "splatmap", "weight", "weights", "weightmap", "alphamap"}
_BOTTOM_WORDS = {"ground", "base", "grass", "dirt", "soil", "sand"}
_PLACEHOLDER_TINTS = (
    [0.35, 0.5, 0.25],
    [0.5, 0.47, 0.43],
    [0.8, 0.72, 0.5],
    [0.42, 0.3, 0.2],
    [0.9, 0.92, 0.95],
    [0.27, 0.27, 0.29],
    [0.62, 0.35, 0.26],
    [0.18, 0.32, 0.2],
)


@dataclass(frozen=True)
class _Paint:
    name: str
    keys: Table  # the mask, and how to read it
    weights: Array  # from 0 to 1, at the probes
    tint: list[float] | None = None
    is_over_base: bool = False  # its image's red is full everywhere, so the other channels are no shares


def suggest_layers(found: FolderImages, size: Pair, findings: list[Finding]) -> tuple[list[Table], str]:
    """The layers and their `mask_blend`. `size` is the heightmap's."""
    paints: list[_Paint] = []
    mask_subjects = set(map(subject, found["mask"]))
    unnamed = [
        path
        for path in found["unnamed"]
        if subject(path) not in mask_subjects and covers_ground(images.read_image_header(path).size, size)
    ]
    for path in (*found["mask"], *unnamed):
        try:
            image = MaskImage(images.without_voids(images.open_image(path)))
            paints += _color_paints(image) or ([] if path in unnamed else _channel_paints(image))
        except CookError as problem:
            findings.append(_left_out(path, problem))
    paints = _without_rivals(paints, findings)[: MAX_LAYERS - 1]
    materials = _Materials(found, {paint.keys["mask"] for paint in paints}, findings)
    looks = materials.take_for([paint.name for paint in paints])
    layers = [
        _layer(paint.name, look, paint, place)
        for place, (paint, look) in enumerate(zip(paints, looks, strict=True))
    ]
    total = sum((paint.weights for paint in paints), np.zeros((_PROBES, _PROBES)))
    overlapping = np.median(total) > 1.25 or any(paint.is_over_base for paint in paints)
    if paints and (overlapping or (total < 0.98).mean() > 0.01):
        layers.insert(0, _layer(*materials.take_bottom(), None, len(layers)))
    _name_apart(layers)
    return layers, "alpha" if overlapping else "weight"


def suggest_ruled_layers(found: FolderImages, land: Land, findings: list[Finding]) -> list[Table]:
    """Each role takes the texture whose name suits it, or else another role's, or else its tint."""
    materials, roles = _Materials(found, set(), findings), suggest_roles(land)
    # The roles that only vary the ground choose last.
    by_need = sorted(roles, key=lambda role: role.varies_ground)
    looks = {role.name: materials.take_by_words(role.words) for role in by_need}
    if not looks[roles[0].name] and materials.packed & set(materials.textures):
        looks[roles[0].name] = materials.take_bottom()[1]
    return natural_layers(roles, looks, land)


def _without_rivals(paints: list[_Paint], findings: list[Finding]) -> list[_Paint]:
    """Numbered splat maps are one painting. Beside them, one of another name is a second painting."""
    files = dict.fromkeys(Path(paint.keys["mask"]) for paint in paints if "channel" in paint.keys)
    stems = {path: path.stem.lower().rstrip("0123456789_- ") for path in files if names_no_subject(path)}
    series = [stem for stem, count in Counter(stems.values()).items() if count > 1]
    rivals = [str(path) for path, stem in stems.items() if len(series) == 1 and stem not in series]
    for file in rivals:
        message = f"Left out {file}: it looks like another painting than the numbered {series[0]} maps."
        findings.append(note("guess", message, "To use it too, add a layer for each of its channels.", file))
    return [paint for paint in paints if paint.keys["mask"] not in rivals]


def _layer(name: str, look: Table, paint: _Paint | None, place: int) -> Table:
    tint = (paint and paint.tint) or _PLACEHOLDER_TINTS[place % len(_PLACEHOLDER_TINTS)]
    return {"name": name, **(look or {"tint": tint}), **(paint.keys if paint else {}), "uv_scale": 0.25}


def _name_apart(layers: list[Table]) -> None:
    """Masked layers come first, so that a clash renames the bottom layer."""
    taken: set[str] = set()
    for layer in sorted(layers, key=lambda layer: "mask" not in layer):
        name = layer["name"].encode(errors="replace")[:_NAME_BYTES].decode(errors="ignore")
        choices = (name, *(f"{name}_{number}" for number in range(2, MAX_LAYERS + 2)))
        layer["name"] = next(choice for choice in choices if choice not in taken)
        taken.add(layer["name"])


def _probed(plane: Array) -> Array:
    along = (np.arange(_PROBES) + 0.5) / _PROBES
    return plane[np.ix_(*((along * side).astype(int) for side in plane.shape))]


def _shares(plane: Array) -> Array:
    return np.asarray(_probed(plane) / np.iinfo(plane.dtype).max)


def _channel_paints(image: MaskImage) -> list[_Paint]:
    """The image as one mask, or else each channel. One that is the same everywhere holds no paint."""
    path = image.raster.path
    try:
        masks = {"": image.mask(None)}
    except CookError:  # its colour channels differ
        masks = {channel: image.mask(channel) for channel in image.names}
    is_over_base = "r" in masks and is_constant(masks["r"].weights) and _shares(masks["r"].weights).min() == 1
    return [
        _Paint(
            f"{subject(path)[:14]}_{channel}" if channel else subject(path),
            {"mask": str(path)} | ({"channel": channel} if channel else {}),
            _shares(mask.weights),
            is_over_base=is_over_base,
        )
        for channel, mask in masks.items()
        if not is_constant(mask.weights)
    ]


def _color_paints(image: MaskImage) -> list[_Paint]:
    """One for each colour of a map of flat colours, and none for any other image."""
    if image.pixels.shape[2] < 3:
        return []
    opacity = np.ones((_PROBES, _PROBES)) if image.alpha is None else _shares(image.opacity())
    if np.isin(opacity, (0, 1)).mean() < 0.9:
        return []
    ids = IdMap(to_8_bits(images.color_channels(image.pixels)))
    codes = _probed(ids.codes)
    hidden = set(codes[opacity == 0].tolist()) - set(codes[opacity > 0].tolist())
    colors = [color for color in ids.colors if color not in hidden]
    parts = color_parts(np.array(colors, np.int32))
    if not 2 <= len(colors) <= _MOST_ID_COLORS or sum(ids.flat_shares.values()) < 0.25:
        return []
    path = image.raster.path
    is_grey = np.ptp(parts, axis=1).max() <= 8
    # The channels of a splat map are shares of one whole, or all blank.
    is_splat_map = all(total <= 3 or abs(total - 255) <= 3 for total in parts.sum(axis=1))
    # Channels that overlap, each on or off, look like flat colours. Only the name tells them apart.
    is_named_channels = _CHANNEL_MAP_WORDS & set(name_words(path)) and np.isin(parts, (0, 255)).all()
    if is_grey or is_splat_map or is_named_channels or not ids.has_hard_edges():
        return []
    return [
        _Paint(
            f"{subject(path)[:14]}_{color:06x}",
            {"mask": str(path), "mask_color": color_text(color)},
            opacity / len(colors),  # only the sum of all layers is looked at
            (part / 255).round(3).tolist(),
        )
        for color, part in zip(colors, parts, strict=True)
    ]


class _Materials:
    """Textures and normal maps by their subject. Each goes to one layer."""

    def __init__(self, found: FolderImages, masks: set[str], findings: list[Finding]) -> None:
        # A pack's picture that names no role is its preview, so a named texture replaces it.
        textures = [path for path in found["unnamed"] if str(path) not in masks] + found["texture"][::-1]
        self.textures = dict(sorted({subject(path): path for path in textures}.items()))
        self.packed = set(map(subject, found["texture"]))
        # Where a pack has both, the OpenGL map replaces the DirectX one.
        normals = sorted(found["normal"], key=lambda path: not {"dx", "directx"} & set(name_words(path)))
        self.normals = {subject(path): path for path in normals}
        self.others = found["other"]
        self.findings = findings

    def take_for(self, names: list[str]) -> list[Table]:
        """For each, the texture of that very name, or else the first whose name has all its words."""
        looks = [self._take(name) if name in self.textures else {} for name in names]
        for place, name in enumerate(names):
            words = set(name.split("_"))
            alike = [one for one in self.textures if words <= set(one.split("_"))]
            alike = alike or [
                one for one in self.textures if set(one.split("_")) <= words and not one.isdigit()
            ]
            if alike and not looks[place]:
                looks[place] = self._take(min(alike, key=lambda one: one not in self.packed))
        return looks

    def take_by_words(self, words: tuple[str, ...]) -> Table:
        """The texture whose name has the earliest of those words, if any has one."""
        for word in words:
            if alike := [one for one in self.textures if word in re.findall("[a-z]+", one)]:
                return self._take(min(alike, key=lambda one: one not in self.packed))
        return {}

    def take_bottom(self) -> tuple[str, Table]:
        if not self.textures:
            return "ground", {}
        name = min(
            self.textures, key=lambda one: (not _BOTTOM_WORDS & set(one.split("_")), one not in self.packed)
        )
        return name, self._take(name)

    def _take(self, name: str) -> Table:
        look: Table = {"texture": str(self.textures.pop(name))}
        if path := self.normals.get(name):
            try:
                axes = load_layer_normals(images.open_image(path), None).axes
                look |= {"normal": str(path), "normal_axes": axes}
            except CookError as problem:
                self.findings.append(_left_out(path, problem))
        colored = [Path(look[key]) for key in ("texture", "normal") if key in look]
        return look | suggest_maps(colored, [path for path in self.others if subject(path) == name])


def _left_out(path: Path, problem: CookError) -> Finding:
    return note("guess", f"Left out {path}: {problem.findings[0].message}", file=path)
