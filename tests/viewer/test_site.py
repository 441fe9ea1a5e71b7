"""The files of `export --as web`."""

import json
import posixpath
import re
from pathlib import PurePosixPath

import numpy as np
import pytest

from cooker import open_package
from cooker.package.format import Filter
from cooker.package.kinds import Kind
from cooker.runtime.web_files import web_files
from cooker.viewer.site import site_files
from tests.drawing.parts import without_parts
from tests.support import cli, cooked, full_project


@pytest.fixture(scope="module")
def level(tmp_path_factory):
    return cooked(full_project(tmp_path_factory.mktemp("level")), "android")


def exported(path, folder):
    assert cli("export", path, "--as", "web", "-o", folder).code == 0
    return open_package(folder / "package.terrain")


def chunks(package):
    """The decoded bytes of all that is present, but for the table of parts."""
    records = package.records[package.is_present(package.records) & (package.records["kind"] != Kind.PARTS)]
    return [bytes(package.read(record)) for record in records]


def has_zstd(package):
    return np.isin(package.records["filter"], (Filter.ZSTD, Filter.PREDICTED)).any()


def test_the_export_is_the_same_package_with_deflate(level, tmp_path):
    with open_package(level) as package, exported(level, tmp_path) as copy:
        assert has_zstd(package) and not has_zstd(copy) and chunks(copy) == chunks(package)
        assert copy.package_bytes < 1.1 * package.package_bytes and not copy.parts
    assert cli("verify", tmp_path / "package.terrain").code == 0


def test_a_large_export_is_in_parts_and_the_next_deletes_those_that_were_not_edited(
    level, tmp_path, monkeypatch
):
    monkeypatch.setattr("cooker.viewer.deflated.PART_BYTES", 9000)
    with monkeypatch.context() as patch:
        patch.setattr("cooker.viewer.deflated.ONE_FILE_BYTES", 9000)
        with open_package(level) as package, exported(level, tmp_path) as copy:
            assert len(copy.parts) > 3 and not has_zstd(copy) and chunks(copy) == chunks(package)
    assert cli("verify", tmp_path / "package.terrain").code == 0
    theirs = {copy.parts[0].path, tmp_path / "package.parts/notes.txt"}
    for path in theirs:
        path.write_text("mine")
    exported(level, tmp_path).close()
    assert set((tmp_path / "package.parts").iterdir()) == theirs


def test_an_export_names_the_missing_parts_and_has_all_other_chunks(tmp_path):
    root = cooked(full_project(tmp_path), "android", "platforms.android.part_size=4000")
    lacking = without_parts(root, tmp_path / "copy", 0.5)
    with open_package(lacking) as package, exported(lacking, tmp_path / "site") as copy:
        missing = json.loads((tmp_path / "site/terrain.json").read_bytes())["missing_parts"]
        for one in (package, copy):
            assert [one.parts[number] for number in missing] == one.missing_parts() != []
        assert not has_zstd(copy) and chunks(copy) == chunks(package)


def test_the_site_is_whole_and_names_no_place_outside_itself(level):
    with open_package(level) as package:
        files = dict(site_files(package))
    assert not any(PurePosixPath(path).is_absolute() or ".." in path for path in files)
    texts = {path: data.decode() for path, data in files.items() if not path.endswith(".terrain")}
    links = {
        posixpath.normpath(posixpath.join(posixpath.dirname(path), link))
        for path, text in texts.items()
        for link in re.findall(r'(?:src=|href=|from |new URL\()"([\w./]+)"', text)
    }
    assert links == {path for path in files if path.endswith((".js", ".css"))}
    assert not any("://" in text or package.path in text for text in texts.values())
    assert json.loads(files["terrain.json"])["live"] is False


def test_the_runtime_knows_nothing_of_webgl_or_the_page():
    assert len(web_files()) > 10
    for path, source in web_files().items():
        assert not re.search(r"\b(gl|document|window|location)\.", source.decode()), path
