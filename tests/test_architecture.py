import ast
import doctest
import importlib
import re
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = sorted((ROOT / "fluinad_monitor").glob("**/[a-z]*.py")) + sorted(
    ROOT.glob("fluinad_monitor/*/**/__init__.py")
)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")


def test_sockeyes_file_names_are_known_only_to_its_own_package():
    names = re.compile(r"decode\.(output|source|target)|args\.yaml|training_state|params\.[0-9{]")
    for path in SOURCES:
        assert "sockeye" in path.parts[-2:] or not names.search(path.read_text("utf-8")), path


def test_the_hook_needs_only_python_3_7_and_what_sockeye_needs():
    paths = list((ROOT / "hooks").glob("*.py"))
    for path in paths:
        ast.parse(path.read_text("utf-8"), feature_version=(3, 7))
    assert {name[0] for path in paths for name in imports(path)} - sys.stdlib_module_names == {
        *("sockeye", "torch", "mxnet", "pymarian", "comet")
    }


@pytest.mark.parametrize(
    "path", [p for p in SOURCES if ">>>" in p.read_text("utf-8")], ids=lambda p: p.stem
)
def test_docstring_examples_run(path):
    module = importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    assert doctest.testmod(module).failed == 0
