"""The one way to read and write a stored file: a dataclass, as JSON with a version number.

A file of an earlier version passes through the format's migrations as it is read. msgspec then
checks each field against the dataclass, so a new field takes only its declaration and a migration.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, partial
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.storage import (
    DamagedFileError,
    path_from,
    pretty_json,
    read_json,
    write_bytes,
)

Stored = dict[str, Any]
T = TypeVar("T")


class _NewerFormatError(FluinadError):
    """A file that a later release wrote. It is not damaged, so it must not be replaced."""


class Format:
    """Reads and writes one kind of versioned JSON file, upgrading older versions as it reads.

    The first migration leads from version 1 to 2, and adding one makes a new version. `remedy` is
    what to do about a damaged file. `unnumbered` says that version 1 has no number in it.
    """

    def __init__(
        self, *migrations: Callable[[Stored], Stored], remedy: str = "", unnumbered: bool = False
    ) -> None:
        self._migrations, self._remedy = migrations, remedy
        self._implied = {"format": 1} if unnumbered else {}
        self.version = len(migrations) + 1

    def read(self, path: Path, kind: type[T], *, base: Path | None = None) -> T:
        """Read a file as the dataclass `kind`. Relative paths in it start from `base`."""
        return self.parse(read_json(path, self._remedy), kind, path, base=base)

    def parse(self, stored: Any, kind: type[T], path: Path, *, base: Path | None = None) -> T:
        """Read decoded JSON, such as one line of the file `path`, as the dataclass `kind`."""
        with naming_damage(path, self._remedy):
            numbered = self._implied | msgspec.convert(stored, dict)
            if type(numbered["format"]) is not int or numbered["format"] < 1:
                raise ValueError("`format` is no version number")
            return from_stored(self.upgrade(numbered, path), kind, base)

    def write(self, path: Path, content: object, *, base: Path | None = None, **more: Any) -> None:
        """Write a dataclass to a file, atomically. The arguments are as for `encode`."""
        write_bytes(path, self.encode(content, base=base, **more))

    def encode(self, content: object, *, base: Path | None = None, **more: Any) -> bytes:
        """A dataclass as the bytes of a file, after `more` keys that only other programs read.

        Paths inside `base` are stored as relative ones, so that the folder can be moved.
        """
        return pretty_json(self.stamp(more | to_stored(content, base))).encode()

    def stamp(self, content: Stored) -> Stored:
        """Put the format's version number in front of the content."""
        return {"format": self.version, **content}

    def upgrade(self, stored: Stored, path: Path) -> Stored:
        """The content as today's version would hold it, without the version itself."""
        content = dict(stored)
        version = content.pop("format")
        if version > self.version:
            raise _NewerFormatError(
                f"{path} has format version {version}, from a newer fluinad-monitor; "
                f"this release reads up to version {self.version}, so upgrade it"
            )
        for migrate in self._migrations[version - 1 :]:
            content = migrate(content)
        return content


@contextmanager
def naming_damage(path: Path, remedy: str = "") -> Iterator[None]:
    """Turn errors in parsing a stored file, within the block, into a `DamagedFileError`."""
    try:
        yield
    except _NewerFormatError:
        raise
    except KeyError as error:
        raise DamagedFileError(path, f"it has no `{error.args[0]}`", remedy) from error
    except (msgspec.ValidationError, ValueError, FluinadError) as error:
        raise DamagedFileError(path, str(error), remedy) from error
    except (TypeError, AttributeError, RecursionError) as error:
        raise DamagedFileError(path, describe(error), remedy) from error


@dataclass(frozen=True)
class _Shape:
    """The two directions between a dataclass and its own arrangement of keys."""

    write: Callable[[Any], Stored]
    read: Callable[[Stored], Any]


_SHAPES: dict[object, _Shape] = {}


def store_as(kind: type[T], *, write: Callable[[T], Stored], read: Callable[[Stored], Any]) -> None:
    """Register custom functions that lay a dataclass out as JSON keys, and read it back.

    They replace the usual one key for each field, in any file that holds the dataclass.

    `write` gives the keys to store, and `read` turns those into the fields, or into an instance.
    Both only rearrange: the values are converted and checked like those of any other dataclass.
    """
    _SHAPES[kind] = _Shape(write, read)


def fields_of(content: Any) -> Stored:
    """A dataclass's fields by name, without the copying that `dataclasses.asdict` does."""
    return {field.name: getattr(content, field.name) for field in fields(content)}


def to_stored(value: Any, base: Path | None = None) -> Any:
    """Convert a value, such as a dataclass, to JSON's own types."""
    if isinstance(value, str):
        return value
    if isinstance(value, Path):
        return path_from(base, value.absolute()) if base else str(value)
    if is_dataclass(value):
        shape = _SHAPES.get(type(value))
        return to_stored(shape.write(value) if shape else fields_of(value), base)
    if isinstance(value, Mapping):
        return {key: to_stored(item, base) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [to_stored(item, base) for item in value]
    return value


def from_stored(stored: Any, kind: type[T], base: Path | None = None) -> T:
    """Convert decoded JSON to the type `kind`. An error names the field that does not fit."""
    # Without `strict`, the 5.0 that a program gave for a whole number reads back as 5.
    hook = partial(_with_paths, base)
    return msgspec.convert(_as_fields(stored, kind), kind, strict=False, dec_hook=hook)


def _with_paths(base: Path | None, kind: type, value: Any) -> Any:
    return Path(base or "", value) if kind is Path else value


def _as_fields(stored: Any, kind: Any) -> Any:
    """Undo each `store_as` in a value. msgspec has no hook for a dataclass, so this comes first."""
    if kind in _SHAPES and isinstance(stored, dict):
        stored = _SHAPES[kind].read(stored)
    named, item_kind = _inner_kinds(kind)
    if isinstance(stored, list) and item_kind:
        return [_as_fields(item, item_kind) for item in stored]
    if isinstance(stored, dict) and item_kind:
        return {key: _as_fields(item, item_kind) for key, item in stored.items()}
    if isinstance(stored, dict) and named:
        return stored | {
            key: _as_fields(stored[key], field_kind) for key, field_kind in named if stored.get(key)
        }
    return stored


@cache
def _inner_kinds(kind: Any) -> tuple[list[tuple[str, Any]], Any]:
    """Where a type holds dataclasses: in which of its fields, or else as what kind of item."""
    if is_dataclass(kind):
        hints = get_type_hints(kind).items()
        return [(name, _without_none(hint)) for name, hint in hints if _holds_dataclass(hint)], None
    return [], _without_none(get_args(kind)[-1]) if _holds_dataclass(kind) else None


def _without_none(kind: Any) -> Any:
    return get_args(kind)[0] if get_origin(kind) in (Union, UnionType) else kind


def _holds_dataclass(kind: Any) -> bool:
    return is_dataclass(kind) or any(map(_holds_dataclass, get_args(kind)))
