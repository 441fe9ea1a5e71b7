"""Write every image of the three samples again, from fixed seeds: `python sample_data/generate.py`.

The project files are the source of the height ranges and the layer numbers, and are only read.
"""

import tomllib
from pathlib import Path
from typing import Any

import imagecodecs
import imageio.v3 as iio
import numpy as np
from generator.fields import Field, to_bytes
from generator.island_colours import island_colours
from generator.island_paint import island_weights
from generator.island_relief import cave_mouth, island_heights
from generator.island_textures import island_textures
from generator.tile_map import tile_map
from generator.tile_textures import tile_textures
from generator.valley import valley_heights, valley_weights
from numpy.typing import NDArray

ROOT = Path(__file__).parent
ENFUSION_STEP_METRES = 0.03125


def read_project(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def write_png(path: Path, *channels: NDArray[Any]) -> None:
    """Write one channel as grey, or three as RGB."""
    path.write_bytes(imagecodecs.png_encode(np.dstack(channels).squeeze(), level=9))


def write_heights(path: Path, steps: Field) -> None:
    assert steps.min() >= 0 and steps.max() <= 65535, f"{path.name} would clip"
    write_png(path, np.rint(steps).astype(np.uint16))


def write_jpegs(folder: Path, images: dict[str, Field]) -> None:
    folder.mkdir(exist_ok=True)
    for name, image in images.items():
        # Subsampled chroma is not filtered across the wrap, and would leave a seam.
        encoded = iio.imwrite("<bytes>", to_bytes(image), extension=".jpg", quality=88, subsampling=0)
        (folder / f"{name}.jpg").write_bytes(encoded)


def write_island(folder: Path) -> None:
    low, high = read_project(folder / "island.toml")["heightmap"]["height_range"]
    heights = island_heights()
    weights = island_weights(heights)
    write_heights(folder / "height.png", (heights - low) / (high - low) * 65535)
    write_png(folder / "seabed.png", weights["seabed"])
    write_png(folder / "sand.png", weights["sand"])
    write_png(folder / "cover.png", weights["rock"], weights["forest"], weights["snow"])
    write_png(folder / "holes.png", cave_mouth() * np.uint8(255))
    textures = island_textures()
    write_jpegs(folder / "textures", textures)
    write_jpegs(folder, {"colours": island_colours(heights, weights, textures)})


def write_tiles(folder: Path) -> None:
    layers = read_project(folder / "tiles.toml")["layers"]
    base, masks = tile_map({layer["name"]: number for number, layer in enumerate(layers)})
    write_png(folder / "base.png", base)
    (folder / "masks").mkdir(exist_ok=True)
    for name, mask in masks.items():
        write_png(folder / "masks" / f"{name}.png", mask)
    write_jpegs(folder / "textures", tile_textures())


def write_valley(folder: Path) -> None:
    heights = valley_heights()
    weights = valley_weights(heights)
    write_heights(folder / "height.png", heights / ENFUSION_STEP_METRES)
    write_png(folder / "cover.png", weights["rock"], weights["forest"], weights["river"])


if __name__ == "__main__":
    write_island(ROOT / "island")
    write_tiles(ROOT / "tiles")
    write_valley(ROOT / "enfusion")
