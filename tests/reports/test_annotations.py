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
    [failed] = root.findall(".//testcase[failure]")
    assert (failed.get("name"), failed.find("failure").get("type")) == ("ios", "index-overflow")
    assert '<b>&"é\\n::error::100%\\x01' in "".join(root.itertext())


def test_github_annotations_are_one_line_each(folder):
    run = cli("validate", folder, "-p", "ios", "--format", "github")
    lines = run.out.splitlines()
    assert len(lines) == len(cli("validate", folder, "-p", "ios", "--json").codes())
    error, warning = lines[0], next(line for line in lines if "untextured" in line)
    assert error.startswith("::error file=art/a%2Cb/bad.toml,title=index-overflow::")
    assert warning.startswith("::warning file=art/good.toml,title=layer-untextured::")
    assert "%0A::error::100%25" in warning
    assert "\n::" not in run.err
