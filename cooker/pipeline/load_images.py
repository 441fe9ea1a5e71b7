"""Decoding a plan's masks, textures and maps: each file once for each way in which it is used."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from cooker.findings import CookError, Finding, note, warning
from cooker.pipeline.decodings import Decodings
from cooker.pipeline.tracked import Tracked, tracked_if_any
from cooker.project.images import in_role, layer_role
from cooker.project.plan import Plan
from cooker.project.rules import settle_rule
from cooker.project.schema import CoverSettings, LayerSettings
from cooker.sources import images
from cooker.sources.id_colors import IdMap, parse_color
from cooker.sources.masks import Mask, MaskImage, faded
from cooker.sources.material_maps import load_material_map
from cooker.sources.no_data import load_filled
from cooker.sources.normal_maps import load_ground_normals, load_layer_normals
from cooker.sources.raster import Raster
from cooker.surface import color
from cooker.surface.rules import Rule
from cooker.terrain.arrays import Array

T = TypeVar("T")


@dataclass(frozen=True)
class LayerImages:
    texture: Tracked  # [h, w, 3]
    mask: Tracked | None  # [z, x]
    normal: Tracked | None
    rule: Rule | None
    height: Tracked | None = None  # these three are [h, w]
    roughness: Tracked | None = None
    occlusion: Tracked | None = None


@dataclass(frozen=True)
class MapImages:
    mask: Tracked | None  # [z, x]
    rule: Rule | None


class ImageLoader:
    """Starts all decoding at once. Its methods wait for their part, and add to `findings` and `errors`."""

    def __init__(
        self,
        plan: Plan,
        pool: ThreadPoolExecutor,
        findings: list[Finding],
        errors: list[Finding],
        decodings: Decodings,
    ) -> None:
        self.plan, self.pool, self.findings, self.errors = plan, pool, findings, errors
        self._decodings = decodings
        project, material, layers = plan.project, plan.project.material, plan.project.layers
        self._masks = self._start(
            "masks", _mask_image, project.heightmap.holes, *(one.mask for one in project.layers_and_maps)
        )
        self._colors = self._start(
            "colours",
            partial(load_filled, _srgb_colors),
            material.color_map,
            *(layer.texture for layer in layers),
        )
        self._ground_normals = self._start(
            "ground normals", partial(load_filled, load_ground_normals), material.normal_map
        )
        self._layer_normals = {
            axes: self._start(
                f"layer normals {axes}",
                partial(load_layer_normals, stated_axes=axes),
                *(layer.normal for layer in layers if layer.normal_axes == axes),
            )
            for axes in dict.fromkeys(layer.normal_axes for layer in layers)
        }
        self._material_maps = {
            (key, one): self._start(
                f"{key} {one.channel} {one.invert}",
                partial(load_material_map, key=key, channel=one.channel, invert=one.invert),
                one.file,
            )
            for key, one in dict.fromkeys(item for layer in layers for item in layer.material_maps().items())
        }
        self._id_maps: dict[str, IdMap] = {}

    def layers(self) -> tuple[LayerImages, ...]:
        layers = self.plan.project.layers
        masks = [self._layer_mask(layer) for layer in layers]
        others = [mask.weights for mask in masks if mask and not mask.guessed_max]
        return tuple(
            LayerImages(
                Tracked(layer_role(layer.name, "texture"), self._texture(layer)),
                Tracked(layer.mask_role, self._weights(layer, mask, others)) if mask else None,
                tracked_if_any(layer_role(layer.name, "normal map"), self._normal(layer)),
                None if layer.rule is None else settle_rule(layer.rule),
                **self._layer_material_maps(layer),
            )
            for layer, mask in zip(layers, masks, strict=True)
        )

    def maps(self) -> tuple[MapImages, ...]:
        maps = self.plan.project.maps
        return tuple(
            MapImages(
                Tracked(one.mask_role, self._weights(one, mask, [])) if mask else None,
                None if one.rule is None else settle_rule(one.rule),
            )
            for one, mask in zip(maps, map(self._layer_mask, maps), strict=True)
        )

    def holes(self) -> Array | None:
        if (file := self.plan.project.heightmap.holes) is None:
            return None
        overlay = self.plan.overlays.get(file)

        def place() -> Array:
            holes = _holes(self._masks[file])
            return overlay.holes(holes) if overlay else holes

        return self._attempt(
            "heightmap.holes", partial(self._decodings.once, file, ("holes", overlay), place)
        )

    def color_map(self) -> Array | None:
        return self._map("material.color_map", self._colors, self.plan.project.material.color_map)

    def normal_map(self) -> Array | None:
        return self._map("material.normal_map", self._ground_normals, self.plan.project.material.normal_map)

    def _map(self, role: str, started: dict[str, Future[Array]], file: str | None) -> Array | None:
        pixels = self._result(role, started, file)
        if pixels is not None and file in self.plan.overlays:
            overlay = self.plan.overlays[file]
            return self._decodings.once(file, (role, overlay), partial(overlay.colors, pixels))
        return pixels

    def _start(self, what: str, load: Callable[[Raster], T], *files: str | None) -> dict[str, Future[T]]:
        def work(file: str) -> T:
            tiling = self.plan.tilings[file]
            return self._decodings.once(file, what, lambda: load(images.open_image(Path(file), tiling)))

        return {file: self.pool.submit(work, file) for file in dict.fromkeys(files) if file is not None}

    def _attempt(self, role: str, action: Callable[[], T]) -> T | None:
        try:
            return in_role(role, action)
        except CookError as problem:
            self.errors += problem.findings
            return None

    def _result(self, role: str, started: dict[str, Future[T]], file: str | None) -> T | None:
        return None if file is None else self._attempt(role, started[file].result)

    def _texture(self, layer: LayerSettings) -> Array:
        texture = self._result(layer_role(layer.name, "texture"), self._colors, layer.texture)
        if texture is None:
            texture = np.asarray(np.rint(np.array([[layer.tint or (0.5, 0.5, 0.5)]]) * 255), np.uint8)
        return texture if layer.multiply is None else color.multiplied(texture, layer.multiply)

    def _normal(self, layer: LayerSettings) -> Array | None:
        role = layer_role(layer.name, "normal map")
        if (normals := self._result(role, self._layer_normals[layer.normal_axes], layer.normal)) is None:
            return None
        self.findings += [finding for finding in normals.findings if finding not in self.findings]
        return normals.pixels

    def _layer_material_maps(self, layer: LayerSettings) -> dict[str, Tracked | None]:
        maps = {}
        for key, one in layer.material_maps().items():
            role = layer_role(layer.name, key)
            maps[key] = tracked_if_any(role, self._result(role, self._material_maps[key, one], one.file))
        return maps

    def _layer_mask(self, layer: CoverSettings) -> Mask | None:
        if (file := layer.mask) is None:
            return None
        overlay = self.plan.overlays.get(file)

        def pick() -> Mask:
            image = self._masks[file].result()
            if layer.mask_color is None:
                mask = image.mask(layer.channel, layer.mask_max)
            else:
                weights = self._id_map(file, image).mask(parse_color(layer.mask_color))
                mask = Mask(weights if image.alpha is None else faded(weights, image.opacity()))
            placed = overlay.mask(mask.weights) if overlay else mask.weights
            flipped = placed[:: -1 if layer.flip_z else 1, :: -1 if layer.flip_x else 1]
            return Mask(flipped, mask.guessed_max)

        settings = layer, overlay, self._picked_colors(file)
        return self._attempt(layer.mask_role, partial(self._decodings.once, file, settings, pick))

    def _picked_colors(self, file: str) -> list[str]:
        return [
            one.mask_color for one in self.plan.project.layers_and_maps if one.mask == file and one.mask_color
        ]

    def _id_map(self, file: str, image: MaskImage) -> IdMap:
        if file not in self._id_maps:
            picked = [parse_color(one) for one in self._picked_colors(file)]
            pixels = color.to_8_bits(images.color_channels(image.pixels))
            self._id_maps[file] = IdMap(pixels, picked, lossy=image.raster.lossy)
        return self._id_maps[file]

    def _weights(self, layer: CoverSettings, mask: Mask, others: list[Array]) -> Array:
        weights, role = mask.weights, layer.mask_role
        where = f"channel {layer.channel} of {layer.mask}" if layer.channel else layer.mask
        if mask.guessed_max == 1 and _is_remainder(weights, others):
            return weights // 255
        if mask.guessed_max:
            message = f"{role}, {where}, has no value over {mask.guessed_max}, so that is its full weight."
            fix = f"Set the {layer.noun}'s mask_max to override."
            self.findings.append(note("guess", message, fix, layer.mask, key=f"{layer.noun}s.mask_max"))
        full = np.iinfo(weights.dtype).max
        if weights[::16, ::16].min() == full and weights.min() == full:
            fix = "If that is just an opaque alpha, choose another channel."
            if isinstance(layer, LayerSettings):
                fix += " For the bottom layer, remove its mask."
            message = f"{role}, {where}, is {full} everywhere."
            self.findings.append(
                warning("mask-opaque", message, fix, layer.mask, key=f"{layer.noun}s.channel")
            )
        return weights


def _mask_image(raster: Raster) -> MaskImage:
    return MaskImage(images.without_voids(raster))


def _srgb_colors(raster: Raster) -> Array:
    colors = images.color_channels(images.image_pixels(raster, raster.decode()))
    if raster.linear:
        return color.to_srgb(colors)
    is_shallow = images.holds_whole_numbers(raster) and colors.dtype == np.uint16 and colors.max() <= 255
    return colors.astype(np.uint8) if is_shallow else colors


def _holes(started: Future[MaskImage]) -> Array:
    try:
        return started.result().mask(None).weights
    except CookError as problem:
        fix = "Save it as grey, with white where the holes are."
        raise CookError(
            *(
                replace(one, fix=fix, key=None) if one.code == "channels-differ" else one
                for one in problem.findings
            )
        ) from None


def _is_remainder(ones: Array, others: list[Array]) -> bool:
    """Whether a mask's ones are what the other masks lack of 255, as in an editor's exported weights."""
    alike = [other for other in others if other.shape == ones.shape and other.dtype == np.uint8]
    painted = ones > 0
    totals = np.zeros(np.count_nonzero(painted), np.uint16)
    for other in alike:
        totals += other[painted]
    return bool(totals.size and ((totals >= 250) & (totals < 255)).all())
