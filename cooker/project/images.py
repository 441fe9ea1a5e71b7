"""Checks of a project's layers and maps, from their files' headers alone."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from cooker.findings import CookError, Finding, error, warning
from cooker.limits import MAX_LAYERS, MAX_MAPS
from cooker.project.schema import CoverSettings, Project
from cooker.project.shading import SourceSides
from cooker.project.sizing import by
from cooker.project.tables import suggestion
from cooker.project.target import name_faults
from cooker.sources.heights.heightmap import HeightmapHeader
from cooker.sources.images import BUMP_MAP_FIX, ImageHeader, check_channel, read_image_header
from cooker.sources.raster import Tiling
from cooker.terrain.layout import Layout, Pair

if TYPE_CHECKING:
    from cooker.sources.geo.overlay import Overlay

T = TypeVar("T")
_ASPECT_TOLERANCE = 0.02
# Layer keys that say how to read a file, and the key that names the file.
_FILE_KEYS = {"channel": "mask", "mask_color": "mask", "mask_max": "mask", "normal_axes": "normal"}


def layer_role(name: str, key: str) -> str:
    return f'The {key} of layer "{name}"'


def in_role(role: str, action: Callable[[], T]) -> T:
    """Run `action`; an error that it raises then says which layer or setting named the file."""
    try:
        return action()
    except CookError as problem:
        raise CookError(
            *(replace(one, message=f"{role}: {one.message}") for one in problem.findings)
        ) from None


class ImageChecks:
    """Gathers findings, the files that were looked at, and the longest side of each layer's images."""

    def __init__(
        self, project: Project, source: Path, files: list[Path], heights: HeightmapHeader | None
    ) -> None:
        self.project, self.source, self.files, self.heights = project, source, files, heights
        self.findings: list[Finding] = []
        self.texture_sides: list[SourceSides] = [{} for _ in project.layers]
        self.headers: dict[str, ImageHeader] = {}
        self.overlays: dict[str, Overlay] = {}

    def check(self, source_size: Pair | None, layout: Layout | None) -> None:
        """The size and layout are None if they are at fault themselves."""
        project, material = self.project, self.project.material
        if len(project.layers) > MAX_LAYERS:
            message = f"{self.source} has {len(project.layers)} layers, and the limit is {MAX_LAYERS}."
            self.findings.append(error("too-large", message, "Merge some layers.", self.source))
            return
        self._names()
        for number, layer in enumerate(project.layers):
            texture = self._header(layer_role(layer.name, "texture"), layer.texture)
            normal = self._header(layer_role(layer.name, "normal map"), layer.normal)
            self._require_color(layer_role(layer.name, "normal map"), layer.normal, ("l",))
            headers = {"texture": texture, "normal": normal} | {
                key: self._header(layer_role(layer.name, key), one.file, one.channel)
                for key, one in layer.material_maps().items()
            }
            self.texture_sides[number] = {key: max(one.size) for key, one in headers.items() if one}
            self._overlay(layer.mask_role, layer.mask, source_size, layer.channel)
            self._layer_keys(layer)
            if layer.texture is None and layer.tint is None:
                message = f'Layer "{layer.name}" has no texture, so it is drawn plain grey.'
                self.findings.append(
                    warning(
                        "layer-untextured",
                        message,
                        "Give it a texture or a tint.",
                        self.source,
                        key="layers.texture",
                    )
                )
        for game_map in project.maps[:MAX_MAPS]:
            self._overlay(game_map.mask_role, game_map.mask, source_size, game_map.channel)
            self._layer_keys(game_map)
        self._overlay("heightmap.holes", project.heightmap.holes, source_size)
        self._overlay("material.color_map", material.color_map, source_size)
        if material.color_map_tint and not (
            project.has_washes or (material.color_map and material.far_field)
        ):
            message = f"{self.source} has a color_map_tint, but no colour map to tint with."
            fix = "Under [material], give a color_map and leave far_field on; or remove the color_map_tint."
            self.findings.append(
                error("setting-conflict", message, fix, self.source, key="material.color_map_tint")
            )
        self._overlay("material.normal_map", material.normal_map, source_size)
        self._warn_of_bare_ground("material.color_map", material.color_map)
        self._warn_of_bare_ground("material.normal_map", material.normal_map)
        self._require_color("material.normal_map", material.normal_map, ("l", "la"))
        role = "material.base_map"
        base = self._header(role, material.base_map)
        if base and not project.layers:
            message = f"{self.source} has a base_map but no layers."
            self.findings.append(
                error("setting-conflict", message, "Add the [[layers]] that it numbers.", self.source)
            )
        if base and layout and source_size and not self._is_placed(role, material.base_map, source_size):
            unpadded = tuple(-(-(side - 1) // layout.grid.section_quads) for side in source_size)
            if base.size != layout.section_counts and (
                base.size != unpadded or project.heightmap.fit == "resample"
            ):
                message = (
                    f"{material.base_map} is {by(base.size)}, "
                    f"but the terrain has {by(layout.section_counts)} tiles."
                )
                self.findings.append(
                    error("base-map-size", message, "Give it one pixel a tile.", material.base_map)
                )

    def mask_pixels_a_cell(self, source_size: Pair) -> tuple[float, float]:
        """The most pixels (x, z) that any layer's mask has to a cell of the heightmap."""
        most_x, most_z = 0.0, 0.0
        for file in (layer.mask for layer in self.project.layers if layer.mask in self.headers):
            width, height = self.headers[file].size
            x, z = (width - 1) / (source_size[0] - 1), (height - 1) / (source_size[1] - 1)
            if file in self.overlays:
                x, z = self.overlays[file].divisions()
            most_x, most_z = max(most_x, x), max(most_z, z)
        return most_x, most_z

    def _layer_keys(self, layer: CoverSettings) -> None:
        def fault(code: str, problem: str, fix: str, key: str) -> None:
            message = f'{layer.noun.capitalize()} "{layer.name}" {problem}.'
            self.findings.append(error(code, message, fix, self.source, key=f"{layer.noun}s.{key}"))

        for key, file_key in _FILE_KEYS.items():
            if getattr(layer, key, None) is not None and getattr(layer, file_key) is None:
                fix = f"Add its {file_key}, or remove the {key}."
                fault("setting-conflict", f"has a {key} but no {file_key}", fix, file_key)
        if layer.mask_color is None:
            return
        if not re.fullmatch("#?[0-9a-fA-F]{6}", layer.mask_color):
            fix = 'Give red, green and blue in hexadecimal, such as "#ff8000".'
            fault("bad-value", f'cannot have the mask_color "{layer.mask_color[:80]}"', fix, "mask_color")
        for key in ("channel", "mask_max"):
            if getattr(layer, key) is not None:
                fault("setting-conflict", f"has both a mask_color and a {key}", "Remove one.", key)

    def _names(self) -> None:
        layers, source = self.project.layers, self.source
        names = [layer.name for layer in layers]
        picked = self.project.material.mobile_layers or ()
        for where, listed in (("[[layers]]", names), ("mobile_layers", picked)):
            for name in (name for name, count in Counter(listed).items() if count > 1):
                message = f'The layer "{name}" stands more than once in {where}.'
                self.findings.append(error("layer-duplicate", message, "Rename or remove one.", source))
        for name in (name for name in picked if name not in names):
            fix = suggestion(name, names) if names else "Add it as one of the [[layers]]."
            self.findings.append(
                error("layer-unknown", f'mobile_layers lists "{name}", which is no layer.', fix, source)
            )
        for layer in layers:
            self.findings += name_faults("layer", layer.name, source)
            if layer.physical_material is not None:
                self.findings += name_faults("physical material", layer.physical_material, source)

    def _header(self, role: str, file: str | None, channel: str | None = None) -> ImageHeader | None:
        if file is None:
            return None

        def read() -> ImageHeader:
            if file not in self.headers:
                header = self.headers[file] = read_image_header(
                    Path(file), self._stated_tiling(file), self.heights.tile_set if self.heights else None
                )
                self.files += header.files
                self.findings += header.findings
            check_channel(self.headers[file], channel, Path(file))
            return self.headers[file]

        try:
            return in_role(role, read)
        except CookError as problem:
            self.findings += problem.findings
            return None

    def _require_color(self, role: str, file: str | None, refused: tuple[str, ...]) -> None:
        if file in self.headers and self.headers[file].channels in refused:
            message = f"{role}: {file} is grey, and a normal map needs at least red and green."
            self.findings.append(error("channel-missing", message, BUMP_MAP_FIX, file))

    def _stated_tiling(self, file: str) -> Tiling:
        """What any of the layers that share a mask says about its tiles."""
        layers = [layer for layer in self.project.layers_and_maps if layer.mask == file]
        stated = Tiling.stated(
            next((one.tile_overlap for one in layers if one.tile_overlap is not None), None),
            next((one.shared_borders for one in layers if one.shared_borders is not None), None),
            next((one.flip_tile_rows for one in layers if one.flip_tile_rows is not None), None),
        )
        return replace(stated, sparse_tiles=self.project.heightmap.sparse_tiles)

    def _warn_of_bare_ground(self, role: str, file: str | None) -> None:
        if file in self.overlays and not self.overlays[file].covers_ground:
            message = f"{role}, {file}, covers only part of the heightmap. The rest is filled from its rim."
            self.findings.append(warning("map-coverage", message, "Export it over all of the ground.", file))

    def _is_placed(self, role: str, file: str | None, source_size: Pair) -> bool:
        """Whether an image says where on the heightmap it lies. If so, it gets an overlay or an error."""
        if file is None or self.heights is None:
            return False
        header = self.headers[file]
        if header.placement is None or self.heights.placement is None:
            return False

        from cooker.sources.geo.overlay import Footprint, find_overlay

        image = Footprint(header.placement, header.size)
        ground = Footprint(self.heights.placement, source_size)
        try:
            if overlay := in_role(role, lambda: find_overlay(image, ground, Path(file))):
                self.overlays[file] = overlay
        except CookError as problem:
            self.findings += problem.findings
            return True
        return overlay is not None

    def _overlay(
        self, role: str, file: str | None, source_size: Pair | None, channel: str | None = None
    ) -> None:
        """An image over the heightmap. If it is stretched, its pixels may count vertices or quads."""
        header = self._header(role, file, channel)
        if file is None or header is None or source_size is None:
            return
        if self._is_placed(role, file, source_size) or header.size == (1, 1):
            return
        ratios = (
            max(1, header.size[0] - own)
            * (source_size[1] - ground)
            / max(1, header.size[1] - own)
            / (source_size[0] - ground)
            for own in (0, 1)
            for ground in (0, 1)
        )
        if all(abs(ratio - 1) > _ASPECT_TOLERANCE for ratio in ratios):
            message = (
                f"{role}, {file}, is {by(header.size)}, "
                f"another aspect ratio than the terrain's {by(source_size)}."
            )
            fix = "It is stretched to fit. Export it over the same ground as the heightmap."
            self.findings.append(warning("mask-aspect", message, fix, file))
