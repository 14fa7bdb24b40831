import ast
import graphlib
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = {"teachers": "teachers", "students": "students", "tgod": "tgod", "conf": "tgod/conf"}


# From the bottom up. A part of tgod imports only itself and the lines above its own here.
LAYERS = [
    "__init__ agreement cache cells config errors files limits progress runtime scale shadowing source_code",
    "text example unused_settings",
    "views",
    "training judge",
    "engine",
    "evaluation",
    "review",
    "tables store",
    "keystrokes",
    "arguments columns settings",
    "experiments",
    "cli scorer",
    "__main__",
]
SOURCES = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in (ROOT / "tgod").rglob("*.py")}


def nodes_of(path):
    return list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def imported(path):
    """Also inside functions. `from a import b` names a.b, which may be a module."""
    names = {alias.name for node in nodes_of(path) if isinstance(node, ast.Import) for alias in node.names}
    froms = [node for node in nodes_of(path) if isinstance(node, ast.ImportFrom)]
    return names | {node.module for node in froms} | {f"{node.module}.{a.name}" for node in froms for a in node.names}


def imports(path):
    return {name.split(".")[0] for name in imported(path)}


def layer(module):
    return next(place for place, names in enumerate(LAYERS) if module.split(".")[1] in names.split())


def test_each_folder_imports_only_those_below_it_and_no_modules_form_a_cycle():
    # The package's own __init__ offers Scorer, on first use.
    graph = {name: imported(path) & SOURCES.keys() for name, path in SOURCES.items() if name != "tgod.__init__"}
    for module, others in graph.items():
        for other in others:
            same_part = other.split(".")[1] == module.split(".")[1] or layer(module) == 0
            assert layer(other) < layer(module) + same_part, f"{module} imports {other}"
    graphlib.TopologicalSorter(graph).prepare()


def test_no_error_below_the_command_line_names_one_of_its_flags():
    for name, path in SOURCES.items():
        raised = [ast.unparse(node) for node in nodes_of(path) if isinstance(node, ast.Raise)]
        assert name.startswith("tgod.cli.") or not re.search(r"--[a-z]", " ".join(raised)), name


@pytest.mark.parametrize("package", ["teachers", "students"])
def test_teachers_and_students_stand_alone(package):
    packages = set().union(*map(imports, (ROOT / package).rglob("*.py")))
    assert packages & {"teachers", "students", "tgod"} == {package}


@pytest.mark.parametrize(
    ("library", "module"),
    [("wandb", "tracking"), ("pytorch_lightning", "loop"), ("csv", "delimited"), ("urllib3", "server")],
)
def test_one_module_sees_each_of_these_libraries(library, module):
    assert [path.stem for path in (ROOT / "tgod").rglob("*.py") if library in imports(path)] == [module]


def test_the_wheel_holds_every_file_and_runs_from_any_folder(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {
        f"{target}/{path.relative_to(source / package).as_posix()}"
        for package, target in PACKAGES.items()
        for path in (source / package).rglob("*.*")
    }
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, cwd=tmp_path)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected
        wheel.extractall(site)

    (site / "tgod/conf/head/ordinal.yaml").write_text("from_the_wheel: true")
    command = [sys.executable, "-m", "tgod", "run", "method=paper", "--cfg", "job"]
    environment = os.environ | {"PYTHONPATH": str(site)}
    assert "from_the_wheel: true" in subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
