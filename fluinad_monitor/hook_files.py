"""Where the scripts are that run in another program's interpreter."""

from importlib.util import find_spec
from pathlib import Path


def hook_file(name: str) -> str:
    """The path of a script in `hooks/`.

    A hook is run by its path, so that nothing else of ours is on the other program's `sys.path`.
    """
    spec = find_spec("fluinad_hooks")
    assert spec and spec.origin
    return str(Path(spec.origin).with_name(name))
