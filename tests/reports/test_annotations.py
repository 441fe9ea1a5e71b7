import re
from xml.etree import ElementTree

import pytest

from tests.support import cli, hills, layout_text, write_project

NASTY = r"[[layers]]" + "\n" + r'name = "<b>&\"é\n::error::100%\u0001"'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_project(tmp_path / "art", layout_text(15, 1) + NASTY, "good", height=hills(16))
    write_project(tmp_path / "art/a,b", layout_text(127, 2), "bad", height=hills(255))
    return "art"


@pytest.mark.parametrize("command", ["validate", "cook"])
def test_junit_has_a_case_for_each_terrain_and_platform(folder, command):
    run = cli(command, folder, "-p", "pc", "-p", "ios", "--format", "junit")
    root = ElementTree.fromstring(run.out.encode("ascii"))
    assert (run.code, root.get("tests"), root.get("failures")) == (1, "4", "1")
    assert all({"name", "tests", "failures", "errors"} <= suite.attrib.keys() for suite in (root, *root))
    [failed] = root.findall(".//testcase[failure]")
    assert (failed.get("name"), failed.find("failure").get("type")) == ("ios", "index-overflow")
    assert '<b>&"é\\n::error::100%\\x01' in "".join(root.itertext())


def test_github_annotations_are_one_line_each(folder):
    run = cli("validate", folder, "-p", "ios", "--format", "github")
    lines = run.out.splitlines()
    assert len(lines) == len(cli("validate", folder, "-p", "ios", "--json").codes())
    error, warning = lines[0], next(line for line in lines if "untextured" in line)
    assert error.startswith("::error file=art/a%2Cb/bad.toml,line=3,title=index-overflow::")
    assert warning.startswith("::warning file=art/good.toml,line=6,title=layer-untextured::")
    assert "%0A::error::100%25" in warning
    assert "\n::" not in run.err


LINED = """name = '''
[layout]
sections = 1'''
origin = [  # an = and a ] in a comment
  0, 0, 0,
]
[heightmap]
file = "height.png"
[layout]
section_quads = 15
sections = 1
[[layers]]
name = "grass"
tint = [0, 1, 0]
[[layers]]
uv_scale = 2
"name" = 'rock'
tint = [1, 1, 1]
[layers.rule]
slope = [0, 50]
[platforms.ios]
budget = { triangles = 9000 }
"""


@pytest.mark.parametrize(
    ("old", "new", "code", "line"),
    [
        ("sections = 1\n", "sections = 3\n", "bad-value", 11),
        ("section_quads", "section_quad", "unknown-key", 10),
        ("[heightmap]", "[heigthmap]", "unknown-key", 7),
        ("uv_scale = 2", "uv_scale = -2", "bad-value", 16),
        ("slope", "slop", "unknown-key", 20),
        ("0, 0, 0,", "0, 0,", "bad-value", 4),
        ("uv_scale = 2", "uv_scale = 2,5", "project-syntax", 16),
        ("height.png", "maps/gone.png", "file-missing", 8),
        ("tint = [1, 1, 1]", "", "layer-untextured", 15),
        ("9000", "9", "budget-exceeded", 22),
        ("platforms.ios", "platforms.iso", "unknown-platform", 21),
    ],
)
def test_an_annotation_is_on_the_line_at_fault(tmp_path, monkeypatch, old, new, code, line):
    monkeypatch.chdir(tmp_path)
    project = write_project(tmp_path, "", height=hills(16))
    project.write_text(LINED.replace(old, new), "utf-8", newline="\r\n")
    out = cli("validate", "level.toml", "-p", "ios", "--format", "github").out
    assert re.findall(rf"file=(.*),line=(\d+),title={code}::", out) == [("level.toml", str(line))]
