"""Writing files so that a reader, or a crash, never meets half of one."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson
import yaml

from fluinad_monitor.errors import FluinadError, describe

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a name to write to, which takes the place of `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        yield path  # A device or a pipe, such as /dev/stdout, must not be renamed over.
        return
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        os.replace(draft, path)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        if draft != path:
            os.fsync(file.fileno())


def pretty_json(content: object) -> str:
    return orjson.dumps(content, option=orjson.OPT_INDENT_2).decode()


def write_json(path: Path, content: object) -> None:
    write_bytes(path, pretty_json(content).encode())


def read_json(path: Path) -> Any:
    try:
        return orjson.loads(path.read_bytes())
    except orjson.JSONDecodeError as error:
        raise FluinadError(f"{path} is damaged: {error}") from error


def read_yaml(path: Path, *, ignore_tags: bool = False) -> Any:
    try:
        return yaml.load(path.read_bytes(), yaml.BaseLoader if ignore_tags else yaml.SafeLoader)
    except OSError as error:
        raise FluinadError(f"cannot read {describe(error)}") from error
    except yaml.YAMLError as error:
        raise FluinadError(f"{path} is not valid YAML: {describe(error)}") from error


def check_format(stored: Mapping[str, Any], supported: int, path: Path) -> None:
    if stored["format"] > supported:
        raise FluinadError(
            f"{path} has format version {stored['format']}, from a newer fluinad-monitor; "
            f"this release reads up to version {supported}, so upgrade it"
        )


def link_or_copy(source: StrPath, target: StrPath) -> None:
    """A second name for a large file, which outlives the first; a copy across file systems."""
    try:
        os.link(os.path.realpath(source), target)
    except OSError:
        shutil.copyfile(source, target)


def point_link(link: Path, target: str) -> None:
    if link.is_symlink() and os.readlink(link) == target:
        return
    with replacing(link) as draft:
        draft.symlink_to(target)


def refuse_to_overwrite(output: StrPath, *inputs: StrPath | None) -> None:
    if any(path and Path(path).resolve() == Path(output).resolve() for path in inputs):
        raise FluinadError(f"{output} is also an input; write the result to another file")
