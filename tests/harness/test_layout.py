"""The layout that docs/architecture.md describes. `dev.py lint` checks the imports themselves."""

import ast

import pytest
import tomli
from courses import ROOT

pytestmark = pytest.mark.quick

PACKAGE = ROOT / "grader"


def modules_in(folder):
    files = {path.stem for path in folder.glob("*.py")} - {"__init__"}
    return files | {path.parent.name for path in folder.glob("*/__init__.py")}


def test_the_import_contract_names_every_package_and_has_no_exceptions():
    settings = tomli.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    contracts = settings["tool"]["importlinter"]["contracts"]
    [layers] = [contract["layers"] for contract in contracts if contract["type"] == "layers"]
    named = {name.strip() for layer in layers for name in layer.split("|")}
    expected = modules_in(PACKAGE)
    for package in ("languages", "kinds"):  # their parts are in different layers
        expected.remove(package)
        expected |= {f"{package}.{name}" for name in modules_in(PACKAGE / package)}
    assert named == expected
    assert [contract["name"] for contract in contracts if "ignore_imports" in contract] == []


def test_every_module_says_what_it_holds():
    trees = {path: ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}
    assert [path for path, tree in trees.items() if not ast.get_docstring(tree)] == []
