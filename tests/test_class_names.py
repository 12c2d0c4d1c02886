import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_two_classes_share_a_name():
    """A leading underscore makes no other name: a search finds both, and a reader says the same."""
    files_by_name = defaultdict(list)
    for path in [*ROOT.glob("fluinad_monitor/**/*.py"), *ROOT.glob("hooks/*.py")]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ClassDef):
                files_by_name[node.name.lstrip("_")].append(str(path.relative_to(ROOT)))
    assert "FluinadError" in files_by_name
    assert {name: files for name, files in files_by_name.items() if len(files) > 1} == {}
