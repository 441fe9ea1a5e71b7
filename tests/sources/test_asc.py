import re

import numpy as np
import pytest

from tests.sources.exports import (
    asc_text,
    assert_heights,
    header,
    hills,
    load,
    refusal,
    write_text,
)

HEIGHTS = np.round(hills(9, 6) * 300 - 40, 2)
TEXT = asc_text(HEIGHTS)
RESAVED = {
    "as it is": TEXT,
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "BOM": "\ufeff" + TEXT,
    "tabs": TEXT.replace(" ", "\t"),
    "padding": TEXT.replace(" ", "   ").replace("\n", " \t\n "),
    "upper case": TEXT.upper(),
    "blank lines": "\n" + TEXT.replace("\n", "\n\n"),
    "no last line end": TEXT.rstrip(),
    "decimal commas": TEXT.replace(".", ","),
    "three decimal commas": re.sub(r"\.(\d+)", lambda m: f",{m[1]:0<3}", TEXT),
    "exponents": re.sub(r"-?\d+\.\d+", lambda m: f"{float(m[0]):.6E}", TEXT),
    "one number a line": re.sub(r"(?<=\d) ", "\n", TEXT),
    "centres": TEXT.replace("llcorner", "llcenter"),
    "other order": TEXT.replace("ncols 9\nnrows 6", "nrows 6\nncols 9"),
    "no nodata": TEXT.replace("NODATA_value -9999\n", ""),
}


@pytest.mark.parametrize("name", RESAVED)
def test_a_grid_saved_again_is_the_same_terrain(tmp_path, name):
    path = write_text(tmp_path / "h.asc", RESAVED[name])
    assert_heights(load(path), HEIGHTS)
    assert (header(path).size, header(path).cell_size) == ((9, 6), (2.5, 2.5))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT.replace("ncols 9\n", ""), "no ncols"),
        (TEXT.replace("ncols 9", "ncols 9.5"), "ncols as 9.5"),
        (TEXT.replace("ncols 9", "ncols 8"), "holds 54 numbers, but its header says 8×6"),
        (TEXT.replace("cellsize 2.5", "cellsize 0"), "size of 0"),
        (TEXT.replace("cellsize 2.5", "cellsize 2.5m"), "'2.5m'"),
        ("Island, second try\n" + TEXT, "line 1"),
        (TEXT[:-30], "numbers"),
        (TEXT.rstrip() + "m\n", "line 12"),
        (re.sub(r"(?<=\d) ", ";", TEXT), "line 7"),
        (re.sub(r"(?<=\d) ", ",", TEXT), "line 7"),
        ("ncols 2\nnrows 2\ncellsize 1\n998 1,002\n1,010 999\n", "1,002"),
        ("ncols 2\nnrows 2\ncellsize 1\n1, 2\n3, 4,5,6\n", "line"),
        ("ncols 30000\nnrows 30000\ncellsize 1\n1 2 3\n", "cut short"),
    ],
)
def test_a_broken_grid_names_the_cause(tmp_path, text, cause):
    assert cause in refusal("file-unreadable", load, write_text(tmp_path / "h.asc", text))


def test_utf_16_is_named(tmp_path):
    assert "UTF-8" in refusal("file-unreadable", load, write_text(tmp_path / "h.asc", TEXT, "utf-16"))


def test_a_grid_of_several_blocks(tmp_path):
    heights = hills(300, 300) * 1000
    assert_heights(load(write_text(tmp_path / "h.asc", asc_text(heights))), heights)
    assert "line 307" in refusal(
        "file-unreadable", load, write_text(tmp_path / "h.asc", asc_text(heights) + "end")
    )


def test_a_grid_within_0_and_1_is_still_metres(tmp_path):
    assert_heights(load(write_text(tmp_path / "h.asc", asc_text(hills(9, 6)))), hills(9, 6))
