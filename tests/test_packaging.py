import ast
import json
import re
import tomllib
import zipfile
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.helpers import ROOT, python, unseen

PACKAGE = ROOT / "leafapp"
DEPENDENCIES = [
    Requirement(line) for line in tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
]


def imports(source):
    """The top-level packages that some code imports, wherever and however it does."""
    nodes = list(ast.walk(ast.parse(source)))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return {name.split(".")[0] for name in names}


@pytest.fixture(scope="module")
def imported():
    return {path.relative_to(PACKAGE): imports(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}


def test_the_wheel_holds_the_product_alone_and_works_from_any_folder(tmp_path):
    built = python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    assert built.returncode == 0, built.stderr
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    own = {path for path in PACKAGE.rglob("*") if path.is_file() and "__pycache__" not in path.parts}
    beside = {*(ROOT / "models").iterdir(), ROOT / "streamlit_app.py", ROOT / ".streamlit/config.toml"}
    assert names == {path.relative_to(ROOT).as_posix() for path in own} | {
        f"leafapp/home/{path.relative_to(ROOT).as_posix()}" for path in beside
    }
    assert not any("shipping" in name for name in names)
    (tmp_path / "leaf.jpg").write_bytes(unseen("Drawn lance"))

    def installed(*words):
        result = python(*words, cwd=tmp_path, PYTHONPATH=tmp_path / "site")
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    assert installed("-c", "from leafapp.places import HOME; print(HOME)") == str(tmp_path / "site/leafapp/home")
    command = "-m leafapp identify leaf.jpg --model practice --method classic --format jsonl"
    assert json.loads(installed(*command.split()))["label"] == "Drawn lance"


@pytest.mark.parametrize(
    "source", ["import streamlit as st", "from streamlit import App", "def f():\n    from streamlit.web import cli"]
)
def test_every_form_of_import_is_seen(source):
    assert imports(source) == {"streamlit"}


def test_only_the_ui_imports_streamlit(imported):
    assert {path.parts[0] for path, names in imported.items() if "streamlit" in names} == {"ui"}


def test_only_one_module_imports_onnx_runtime_so_that_its_telemetry_is_off(imported):
    assert [path.as_posix() for path, names in imported.items() if "onnxruntime" in names] == ["networks/runtime.py"]


def test_what_the_package_imports_is_declared(imported):
    declared, homes = {canonicalize_name(each.name) for each in DEPENDENCIES}, packages_distributions()
    used = set().union(*imported.values()) - {"leafapp"}
    assert not used & {"shipping", "benchmarks", "tests", "torch", "transformers"}
    assert [name for name in used & set(homes) if not declared & set(map(canonicalize_name, homes[name]))] == []


def test_every_dependency_is_pinned_within_its_bounds():
    lines = (ROOT / "requirements.txt").read_text("utf-8").splitlines()
    pins = [re.match(r"([\w.-]+)==([^\s;]+)", line).groups() for line in lines if not line.startswith("#")]
    for dependency in DEPENDENCIES:
        versions = [version for name, version in pins if canonicalize_name(name) == canonicalize_name(dependency.name)]
        assert any(version in dependency.specifier for version in versions), dependency


def test_help_loads_no_heavy_library():
    result = python("-X", "importtime", "-m", "leafapp", "--help")
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "cv2", "PIL", "scipy", "sklearn", "onnxruntime", "streamlit", "pydantic"}
