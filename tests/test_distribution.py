"""The project's shape, and that it works when it is installed somewhere else."""

import ast
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib

import pytest

from cooker.findings import CODES
from tests.support import ROOT, hills, save_png

SHARED = {"findings", "atomic", "limits", "marks", "outputs", "toml_text", "__version__"}
MAY_IMPORT = {
    "terrain": set(),
    "runtime": {"package", "terrain"},
    "surface": {"terrain"},
    "lighting": {"terrain"},
    "sources": {"terrain"},
    "package": {"terrain"},
    "project": {"terrain", "surface", "sources", "package", "drawing"},
    "drawing": {"package", "terrain"},
    "reports": {"package", "drawing", "terrain", "surface"},
    "pipeline": {"terrain", "surface", "lighting", "sources", "package", "project", "reports", "drawing"},
    "export": {"package", "reports", "terrain", "surface", "sources", "viewer"},
    "viewer": {"package", "drawing", "reports", "terrain", "surface", "runtime"},
}


def test_the_list_of_packages_is_whole():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    files = (path for path in (ROOT / "cooker").rglob("*.*") if path.suffix != ".pyc")
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in files}
    assert set(listed) == found | {"cooker.platforms"}


def imported_parts(code):
    """The parts of the cooker that a module's code imports, in any of Python's spellings."""
    modules = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "a relative import hides which part it names"
            modules += [f"{node.module}.{alias.name}" for alias in node.names]
    return {module.split(".")[1] for module in modules if module.startswith("cooker.")}


@pytest.mark.parametrize(
    "line",
    [
        "import cooker.cli",
        "import cooker.cli.main as m",
        "from cooker import cli",
        "from cooker.cli.x import y",
    ],
)
def test_every_spelling_of_an_import_is_seen(line):
    assert imported_parts(line) == {"cli"}


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_each_part_imports_only_what_lies_below_it(part):
    for path in (ROOT / "cooker" / part).rglob("*.py"):
        assert imported_parts(path.read_bytes()) - {part, *SHARED} <= MAY_IMPORT[part], path


def test_the_docs_list_every_code_and_each_code_is_used():
    listed = re.findall(r"^\| `([a-z-]+)` \|", (ROOT / "docs/findings.md").read_text("utf-8"), re.MULTILINE)
    assert listed == ["error", "warning", "note", *CODES]
    source = "".join(
        path.read_text("utf-8") for path in (ROOT / "cooker").rglob("*.py") if path.name != "findings.py"
    )
    assert [code for code in CODES if f'"{code}"' not in source] == []


def run(*arguments, **options):
    done = subprocess.run([str(one) for one in arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_no_skips_fails_a_test_that_lacks_a_fixture_or_a_module(tmp_path):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_corpus.py").write_text("def test_it(corpus): pass")
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('no_such_module')")
    environment = {name: value for name, value in os.environ.items() if name != "COOKER_CORPUS"}
    command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
    assert "2 skipped" in run(*command, cwd=tmp_path, env=environment)
    strict = subprocess.run(
        [*command, "--no-skips"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert strict.returncode == 1 and "2 errors" in strict.stdout


@pytest.mark.parametrize(
    "route",
    ["wheel", pytest.param("git", marks=pytest.mark.skipif(not shutil.which("git"), reason="no git"))],
)
@pytest.mark.slow
def test_it_cooks_when_installed_outside_the_checkout(tmp_path, route):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("cooker", "platforms"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    if route == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", source)
        [wanted] = source.glob("dist/*.whl")
    else:
        for step in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "All"],
        ):
            run("git", *step, cwd=source)
        wanted = f"git+{source.as_uri()}"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--no-compile",
        "--target",
        site,
        wanted,
    )
    data = {path.relative_to(source) for path in (source / "cooker").rglob("*") if path.is_file()}
    assert [path for path in data if not (site / path).exists()] == []
    # -S leaves out the editable install of the checkout; the dependencies come by their folder alone.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")])}
    output = run(
        sys.executable,
        "-S",
        "-m",
        "cooker",
        "cook",
        save_png(tmp_path / "h.png", hills(64)),
        cwd=tmp_path,
        env=environment,
    )
    assert output.count(".terrain") == len(list(tmp_path.glob("cooked/*.terrain"))) == 4
