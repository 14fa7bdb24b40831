import ast
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = {"teachers": "teachers", "students": "students", "tgod": "tgod", "conf": "tgod/conf"}


def imports(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.split(".")[0] for name in names}


@pytest.mark.parametrize("package", ["teachers", "students"])
def test_teachers_and_students_stand_alone(package):
    imported = set().union(*map(imports, (ROOT / package).rglob("*.py")))
    assert imported & {"teachers", "students", "tgod"} == {package}


@pytest.mark.parametrize(
    ("library", "module"), [("wandb", "tracking"), ("pytorch_lightning", "loop"), ("csv", "delimited")]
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
