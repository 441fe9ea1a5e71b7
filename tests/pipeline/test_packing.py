"""The profile keys `compression` and `predicted_filter`."""

import hashlib
import zlib

import numpy as np
import pytest

from cooker import open_package
from cooker.package import filters
from cooker.package.format import Filter, Format
from tests.support import cli, cooked, full_project

CASES = {
    ("zstd", "false"): {Filter.ZSTD},
    ("deflate", "true"): {Filter.DEFLATE, Filter.PREDICTED_DEFLATE},
    ("deflate", "false"): {Filter.DEFLATE},
}


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    project = full_project(tmp_path_factory.mktemp("level"), 7)
    return project, cooked(project, "android", "platforms.android.part_size=6000")


@pytest.mark.parametrize(("compression", "predicted"), CASES)
def test_only_the_stored_bytes_differ(usual, compression, predicted, tmp_path):
    keys = ("part_size=6000", f"compression={compression}", f"predicted_filter={predicted}")
    path = cooked(usual[0], "android", *(f"platforms.android.{key}" for key in keys), output=tmp_path)
    with open_package(path) as package:
        assert set(package.records["filter"].tolist()) - {Filter.PLAIN} == CASES[compression, predicted]
    assert cli("verify", path).code == 0
    assert cli("diff", usual[1], path).code == 0


def test_deflate_gives_the_same_bytes_everywhere():
    data = (np.arange(99_999) ** 2 // 977 % 23).astype(np.uint8).tobytes()
    assert zlib.decompress(filters.deflate(data, 6)) == data
    assert hashlib.sha256(filters.deflate(data, 6)).hexdigest()[:16] == "7cb4f260c5eb9fe1"


@pytest.mark.parametrize(
    "stored",
    [
        zlib.compress(bytes(99)),
        zlib.compress(bytes(101)),
        zlib.compress(bytes(100))[:-1],
        zlib.compress(bytes(100)) + b"x",
        b"no",
    ],
)
def test_a_stream_that_is_not_exactly_the_chunk_is_refused(stored):
    with pytest.raises(ValueError, match="deflate stream"):
        filters.decode(stored, Filter.DEFLATE, Format.R8, 10, 10, 100)
