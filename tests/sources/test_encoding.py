import numpy as np
import pytest

from cooker.sources.encoding import encode_heightmap, encode_png
from cooker.sources.images import load_image
from tests.sources.exports import (
    load,
    refusal,
    terrain,
)


@pytest.mark.parametrize("suffix", [".png", ".r16", ".tif", ".TIFF"])
def test_heights_come_back_exactly(tmp_path, suffix):
    values = terrain(30, 50).T[::-1]
    (path := tmp_path / f"h{suffix}").write_bytes(encode_heightmap(values, suffix))
    assert np.array_equal(load(path, size=(50, 30)).values, values)
    assert encode_heightmap(values.copy(), suffix) == path.read_bytes()


def test_another_suffix_is_refused():
    assert ".r16" in refusal("file-format", encode_heightmap, terrain(), ".jpg")


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(5, 3), (1, 1), (5, 3, 1), (5, 3, 2), (1, 4, 3), (5, 1, 4)])
def test_pixels_come_back_exactly(tmp_path, shape, dtype):
    image = np.random.default_rng(1).integers(0, np.iinfo(dtype).max, shape, dtype)[::-1]
    (path := tmp_path / "i.png").write_bytes(encode_png(image))
    assert np.array_equal(load_image(path), np.atleast_3d(image))
