"""One terrain, saved in every format, gives the same heights."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.sources.exports import (
    asc_text,
    assert_heights,
    assert_pinned,
    grid_text,
    header,
    hills,
    load,
    refusal,
    terrain,
    write_exr,
    write_geotiff,
    write_png,
    write_raw,
    write_text,
    write_tiff,
)

VALUES = terrain()
EIGHT_BIT = (VALUES >> 8).astype(np.uint8)
SHARES = (VALUES / 65535).astype(np.float32)
HEIGHTS = np.rint(hills() * 900 - 120)
GREYS = np.repeat(np.arange(256)[::-1, None], 3, axis=1)


def stack(*planes):
    return np.dstack(planes)


def with_overview(path):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(VALUES[::4, ::4], subfiletype=1)
        tiff.write(VALUES)
        tiff.write(VALUES[::2, ::2], subfiletype=1)


def binary_pgm(path, samples, white, line_end=b"\n"):
    path.write_bytes(b"P5\n# made by a test\n65 65\n%d" % white + line_end + samples.tobytes())


def encoded(code):
    code = np.rint(code).astype(np.int64)
    return stack(code >> 16, code >> 8 & 255, code & 255).astype(np.uint8)


SIXTEEN_BIT_FILES = {
    "grey.png": lambda p: write_png(p, VALUES),
    "UPPER.PNG": lambda p: write_png(p, VALUES),
    "alpha.png": lambda p: write_png(p, stack(VALUES, VALUES.T)),
    "rgb.png": lambda p: write_png(p, stack(VALUES, VALUES, VALUES)),
    "rgba.png": lambda p: write_png(p, stack(VALUES, VALUES, VALUES, VALUES * 0)),
    "red.png": lambda p: write_png(p, stack(VALUES, VALUES * 0, VALUES * 0 + 9)),
    "interlaced.png": lambda p: write_png(p, VALUES, interlaced=True),
    "gamma.png": lambda p: write_png(p, VALUES, chunks=[(b"gAMA", (35000).to_bytes(4))]),
    "keyed.png": lambda p: write_png(p, VALUES, chunks=[(b"tRNS", b"\0\0")]),
    "little.r16": lambda p: write_raw(p, VALUES, "<u2"),
    "big.R16": lambda p: write_raw(p, VALUES, ">u2"),
    "little.raw": lambda p: write_raw(p, VALUES, "<u2"),
    "big.raw": lambda p: write_raw(p, VALUES, ">u2"),
    "little.r32": lambda p: write_raw(p, SHARES, "<f4"),
    "big.r32": lambda p: write_raw(p, SHARES, ">f4"),
    "plain.tif": lambda p: write_tiff(p, VALUES),
    "big-endian.tiff": lambda p: write_tiff(p, VALUES, byteorder=">"),
    "lzw.tif": lambda p: write_tiff(p, VALUES, compression="lzw", predictor=True),
    "tiled.tif": lambda p: write_tiff(p, VALUES, tile=(16, 32), compression="deflate", bigtiff=True),
    "float.tif": lambda p: write_tiff(p, SHARES, compression="zstd", predictor=True),
    "double.tif": lambda p: write_tiff(p, VALUES / 65535),
    "uint32.tif": lambda p: write_tiff(p, VALUES.astype(np.uint32)),
    "full-uint32.tif": lambda p: write_tiff(p, VALUES.astype(np.uint32) * 65537),
    "rgb.tif": lambda p: write_tiff(p, stack(VALUES, VALUES, VALUES), photometric="rgb"),
    "planar.tif": lambda p: write_tiff(p, np.stack([VALUES] * 3), photometric="rgb", planarconfig="separate"),
    "white-is-zero.tif": lambda p: write_tiff(p, ~VALUES, photometric="miniswhite"),
    "bottom-up.tif": lambda p: write_tiff(p, VALUES[::-1], extratags=[(274, "H", 1, 4)]),
    "overviews.tif": with_overview,
    "y.exr": lambda p: write_exr(p, Y=SHARES),
    "named.exr": lambda p: write_exr(p, height=SHARES),
    "alpha-only.exr": lambda p: write_exr(p, A=SHARES),
    "rgba.exr": lambda p: write_exr(p, R=SHARES, G=SHARES + np.float32(5e-4), B=SHARES, A=SHARES.T),
    "binary.pgm": lambda p: binary_pgm(p, VALUES.astype(">u2"), 65535),
    "windows.pgm": lambda p: binary_pgm(p, VALUES.astype(">u2"), 65535, b"\r\n"),
    "plain.pgm": lambda p: write_text(p, f"P2 # note\n65 65\n65535\n# more\n{grid_text(VALUES)}"),
}
EIGHT_BIT_FILES = {
    "grey.png": lambda p: write_png(p, EIGHT_BIT),
    "palette.png": lambda p: write_png(p, ~EIGHT_BIT, palette=GREYS),
    "clear-palette.png": lambda p: write_png(p, ~EIGHT_BIT, palette=GREYS, chunks=[(b"tRNS", bytes(99))]),
    "bytes.r8": lambda p: write_raw(p, EIGHT_BIT),
    "world-machine.raw": lambda p: write_raw(p, EIGHT_BIT),
    "grey.tif": lambda p: write_tiff(p, EIGHT_BIT),
    "palette.tif": lambda p: write_tiff(p, ~EIGHT_BIT, colormap=(GREYS.T * 256).astype(np.uint16)),
    "grey.pgm": lambda p: binary_pgm(p, EIGHT_BIT, 255),
    "grey.tga": lambda p: Image.fromarray(EIGHT_BIT).save(p),
    "grey.bmp": lambda p: Image.fromarray(EIGHT_BIT).save(p),
}
METRE_FILES = {
    "float.tif": (lambda p: write_tiff(p, HEIGHTS.astype(np.float32)), {}),
    "signed.tif": (lambda p: write_tiff(p, HEIGHTS.astype(np.int16)), {}),
    "geo.tif": (lambda p: write_geotiff(p, HEIGHTS.astype(np.int32)), {}),
    "half.exr": (lambda p: write_exr(p, R=HEIGHTS.astype(np.float16)), {}),
    "little.r32": (lambda p: write_raw(p, HEIGHTS, "<f4"), {}),
    "big.r32": (lambda p: write_raw(p, HEIGHTS, ">f4"), {}),
    "signed.raw": (lambda p: write_raw(p, HEIGHTS, "<i2"), {"sample_type": "int16"}),
    "big-signed.raw": (lambda p: write_raw(p, HEIGHTS, ">i2"), {"sample_type": "int16"}),
    "grid.asc": (lambda p: write_text(p, asc_text(HEIGHTS)), {}),
    "N10E010.hgt": (lambda p: write_raw(p, HEIGHTS, ">i2"), {}),
    "mapbox.png": (lambda p: write_png(p, encoded((HEIGHTS + 1e4) * 10)), {"encoding": "terrain-rgb"}),
    "mapzen.png": (lambda p: write_png(p, encoded((HEIGHTS + 32768) * 256)), {"encoding": "terrarium"}),
}


@pytest.mark.parametrize("name", SIXTEEN_BIT_FILES)
def test_16_bit_values_are_exact(tmp_path, name, capfd):
    SIXTEEN_BIT_FILES[name](path := tmp_path / name)
    heightmap = load(path)
    assert np.array_equal(heightmap.values, VALUES)
    assert heightmap.values.dtype == np.uint16 and heightmap.values.flags.c_contiguous
    assert (header(path).size, header(path).files) == ((65, 65), (path,))
    assert (heightmap.low, heightmap.high, heightmap.height_offset) == (0, 65535, -256)
    assert_pinned(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", EIGHT_BIT_FILES)
def test_8_bit_values_are_multiplied_by_257(tmp_path, name):
    EIGHT_BIT_FILES[name](path := tmp_path / name)
    assert np.array_equal(load(path).values, EIGHT_BIT.astype(int) * 257)
    assert_pinned(path)


@pytest.mark.parametrize("name", METRE_FILES)
def test_metres_are_identical(tmp_path, name):
    write, settings = METRE_FILES[name]
    write(path := tmp_path / name)
    heightmap = load(path, **settings)
    assert_heights(heightmap, HEIGHTS)
    assert heightmap.guesses["height_range"] == [-120, 780]
    assert np.array_equal(heightmap.values, load(write_tiff(tmp_path / "reference.tif", HEIGHTS)).values)
    assert_pinned(path, **settings)


@pytest.mark.parametrize("depth", [1, 2, 4])
def test_shallow_png_spans_the_range(tmp_path, depth):
    levels = EIGHT_BIT >> 8 - depth
    heightmap = load(write_png(tmp_path / "h.png", levels, depth))
    assert np.array_equal(heightmap.values, levels.astype(int) * 65535 // (2**depth - 1))


def test_a_pgms_greatest_value_is_white(tmp_path):
    path = write_text(tmp_path / "h.pgm", "P2 2 2 1000 0 200 400 1000")
    assert load(path).values.tolist() == [[0, 13107], [26214, 65535]]
    assert_heights(load(path, units="metres"), [[0, 200], [400, 1000]])
    assert "1001" in refusal("file-unreadable", load, write_text(path, "P2 2 2 1000 0 200 400 1001"))


@pytest.mark.parametrize("name", ["grey.png", "plain.tif", "tiled.tif", "y.exr", "binary.pgm", "plain.pgm"])
@pytest.mark.parametrize("share", [0, 0.002, 0.05, 0.5, 0.97])
def test_a_file_that_is_cut_short_is_refused_in_one_message(tmp_path, name, share, capfd):
    SIXTEEN_BIT_FILES[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    assert name in refusal("file-unreadable", load, path)
    printed = capfd.readouterr()
    assert not printed.out
    assert not printed.err or name == "y.exr"  # OpenEXR's C core writes its own line


@pytest.mark.parametrize("suffix", [".png", ".tif", ".exr", ".pgm", ".asc", ".jpg", ".tga", ".dds", ".bmp"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, suffix):
    refusal("file-unreadable", header, write_text(tmp_path / f"h{suffix}", "<html>Not found</html>\n" * 9))


def test_an_lfs_pointer_and_an_unknown_type_are_named(tmp_path):
    pointer = write_text(tmp_path / "h.r16", "version https://git-lfs.github.com/spec/v1\n")
    assert "git lfs pull" in refusal("file-unreadable", header, pointer)
    assert ".png" in refusal("file-format", header, write_text(tmp_path / "h.psd", "8BPS"))


def test_limits_are_checked_from_the_header(tmp_path):
    assert header(write_png(tmp_path / "h.png", VALUES, claimed_size=(32769, 32769))).size == (32769, 32769)
    assert "cut short" in refusal("file-unreadable", load, tmp_path / "h.png")
    for path in (
        write_png(tmp_path / "h.png", VALUES, claimed_size=(32770, 65)),
        write_tiff(tmp_path / "h.tif", np.zeros((2, 32770), np.uint8)),
        write_exr(tmp_path / "h.exr", Y=np.zeros((2, 32770), np.float16)),
        write_text(tmp_path / "h.pgm", "P5 99999999999 2 255 "),
        write_text(tmp_path / "h.asc", "ncols 2\nnrows 4000000000\ncellsize 1\n1 2"),
    ):
        assert "32,769" in refusal("too-large", header, path)
    assert "65×1" in refusal("file-format", header, write_png(tmp_path / "h.png", VALUES[:1]))


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [("mapbox.png", "terrain-rgb", "terrarium"), ("mapzen.png", "terrarium", "terrain-rgb")],
)
def test_the_wrong_encoding_is_refused_and_the_right_one_named(tmp_path, name, right, wrong):
    codes_by_name = {"mapbox.png": (HEIGHTS + 1e4) * 10, "mapzen.png": (HEIGHTS + 32768) * 256}
    path = write_png(tmp_path / name, encoded(codes_by_name[name]))
    assert f'Set encoding = "{right}"' in refusal("height-out-of-range", load, path, encoding=wrong)
    assert load(path, encoding=wrong, height_range=(-1e6, 1e6)).in_metres
