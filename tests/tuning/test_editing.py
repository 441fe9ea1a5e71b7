"""Writing settings into a project file."""

import json
import os
import re
import sys

import pytest

from cooker.findings import CookError
from cooker.project.editing import ProjectFile
from cooker.project.tables import merged
from cooker.project.toml_files import read_toml

CHANGES = {
    "targets": ["pc", "my phone.toml"],
    "layout": {"section_quads": 32, "components": (8, 8)},
    "heightmap": {"fit": "pad"},
    "platforms": {
        "android": {"texture_size": 512, "devices": {"low": {"lod_bias": 0}}},
        "pc": {"lod_distance": 2},
        "my.phone": {"groups": True},
    },
}
HEADERS = """# A level.
[heightmap]   # the ground
file = "maps\\height.png"   # pasted from Windows

[layout]
section_quads = 63   # by hand

# Phones.
[platforms.android]
budget = { triangles = 100_000 }   # agreed
"""
STYLES = {
    "headers": HEADERS,
    "no last newline": HEADERS.rstrip(),
    "dotted": 'heightmap.file = "h.png" # a\nplatforms.android.budget.triangles = 5 # b\n[[layers]]\n',
    "inline": 'heightmap = { file = "h.png" } # a\nplatforms = { android = { lod_bias = 1 } } # b\n',
    "inner headers": "[platforms.android.budget] # a\ntriangles = 5\n[heightmap] # b\n[platforms.ios]\n",
    "dotted under a header": "[platforms]\nandroid.budget.triangles = 5 # a\n[heightmap]\n",
    "tables between layers": "[[layers]] # a\n# b\n[layout]\n# c\n[[layers]] # d\n[heightmap]\n# e\n",
    "indented": "# a\n  [platforms.pc.budget] # b\n  package = 5\n  [platforms]\n  ios.lod_bias = 1\n",
    "values of many lines": 'name = """\n[layout]\n"""\nlayout = { x = [\n  1, # a\n\n  [2], # b\n] }\n',
    "empty inline tables": "layout = {} # a\nplatforms = { 'android' = { devices = {  } } }\n",
    "mixed line ends": "[layout] # a\r\nsections = 2\n# b\r\n",
    "inherits all": 'extends = "studio.toml" # a',
    "escapes": 'name = "a \\"b\\" \\\\ \\u00e9 \ue000" # c:\\d\n',
}


def edited(path, data):
    path.write_bytes(data)
    before = read_toml(path)
    ProjectFile(path).write(CHANGES)
    assert read_toml(path) == merged(before, json.loads(json.dumps(CHANGES)))
    return path.read_bytes()


@pytest.mark.parametrize("style", STYLES)
def test_keys_are_set_and_comments_kept_in_any_style_of_file(tmp_path, style):
    text = edited(tmp_path / "level.toml", STYLES[style].encode()).decode()
    before, after = (re.findall("#.*", one) for one in (STYLES[style], text))
    assert after == before
    kept = [line for line in STYLES[style].splitlines() if not re.search("{|}|section_quads", line)]
    remaining = iter(text.splitlines())
    assert [line for line in kept if line not in remaining] == []  # so they are in their order too


def test_other_lines_a_byte_order_mark_and_line_ends_stay_as_they_are(tmp_path):
    data = edited(tmp_path / "level.toml", HEADERS.replace("\n", "\r\n").encode("utf-8-sig"))
    assert data.startswith(b"\xef\xbb\xbftargets = ") and data.count(b"\n") == data.count(b"\r\n")
    lines = data.decode("utf-8-sig").splitlines()
    assert [one for one in HEADERS.splitlines() if one not in lines] == ["section_quads = 63   # by hand"]
    assert "section_quads = 32   # by hand" in lines
    assert lines[lines.index("# Phones.") + 1] == "[platforms.android]"
    assert os.listdir(tmp_path) == ["level.toml"]  # noqa: PTH208


@pytest.mark.skipif(sys.platform == "win32", reason="links and modes")
def test_a_link_stays_a_link_and_its_file_keeps_its_mode(tmp_path):
    real, link = tmp_path / "real.toml", tmp_path / "level.toml"
    real.touch(0o600)
    link.symlink_to(real)
    edited(link, HEADERS.encode())
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("fault", ["is read-only", "changed while it was tuned"])
def test_a_file_that_is_read_only_or_has_changed_is_left_alone(tmp_path, fault):
    path = tmp_path / "level.toml"
    path.write_text(HEADERS)
    file = ProjectFile(path)
    if fault == "is read-only":
        path.chmod(0o444)
    else:
        path.write_text(f"{HEADERS}# one more\n")
    before = path.read_bytes()
    with pytest.raises(CookError, match=fault):
        file.write(CHANGES)
    assert [one.read_bytes() for one in tmp_path.iterdir()] == [before]
