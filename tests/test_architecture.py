import ast
import doctest
import importlib
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = [
    *("errors", "storage", "options", "text", "models", "metrics", "profiles", "scoring"),
    *("history", "policies", "outputs", "monitoring", "toy", "cli"),
]
SOURCES = sorted((ROOT / "fluinad_monitor").glob("*/**/*.py"))


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")


def test_imports_point_back_along_the_flow_of_data():
    for path in SOURCES:
        allowed = LAYERS[: LAYERS.index(path.relative_to(ROOT).parts[1]) + 1]
        for package, *rest in imports(path):
            assert package not in ("sockeye", "mxnet", "torch"), path
            assert package != "fluinad_monitor" or not rest or rest[0] in allowed, path


def test_the_hook_needs_only_python_3_7_and_sockeye():
    paths = list((ROOT / "hooks").glob("*.py"))
    for path in paths:
        ast.parse(path.read_text("utf-8"), feature_version=(3, 7))
    assert {name[0] for path in paths for name in imports(path)} - sys.stdlib_module_names == {
        "sockeye"
    }


@pytest.mark.parametrize(
    "path", [p for p in SOURCES if ">>>" in p.read_text("utf-8")], ids=lambda p: p.stem
)
def test_docstring_examples_run(path):
    module = importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    assert doctest.testmod(module).failed == 0
