import unicodedata
from pathlib import Path

import numpy as np

from cooker.sources.paths import locate, require_file
from tests.sources.exports import (
    load,
    refusal,
    terrain,
    write_exr,
)


def test_backslashes_and_patterns():
    assert locate(Path("maps"), r"..\art files\h_{x}_{y}.png") == Path("maps/../art files/h_{x}_{y}.png")


def test_accents_match_however_they_are_composed(tmp_path):
    (folder := tmp_path / unicodedata.normalize("NFD", "Île d'été")).mkdir()
    write_exr(folder / unicodedata.normalize("NFD", "côte.exr"), Y=(terrain() / 65535).astype(np.float32))
    assert np.array_equal(load(locate(tmp_path, "Île d'été\\..\\Île d'été\\côte.exr")).values, terrain())


def test_letter_case_is_checked_in_every_part(tmp_path, monkeypatch):
    (tmp_path / "Art").mkdir()
    (tmp_path / "Art" / "height.png").touch()
    monkeypatch.chdir(tmp_path)
    require_file(Path("Art/height.png"))
    assert "on disk it is Art" in refusal("file-case", require_file, Path("art/height.png"))
    assert "on disk it is height.png" in refusal("file-case", require_file, tmp_path / "Art/height.PNG")


def test_what_is_not_a_file(tmp_path):
    (tmp_path / "height.png").touch()
    assert "Did you mean height.png?" in refusal("file-missing", require_file, tmp_path / "hieght.png")
    assert "no folder maps" in refusal("file-missing", require_file, tmp_path / "maps" / "height.png")
    assert "folder" in refusal("file-unreadable", require_file, tmp_path)
    assert "backslash" in refusal("file-missing", require_file, tmp_path / "maps\terrain.png")
    for name in ("a\0b.png", "h" * 5000, "height.png/h.png"):
        refusal("file-missing", require_file, tmp_path / name)
