"""Files that hold both sides of a text. A new format is one file, and one line in `FORMATS`."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from xopen import xopen

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.options import Bilingual
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.bilingual import table, tmx, xliff
from fluinad_monitor.text.bilingual.format import Format
from fluinad_monitor.text.language_codes import language_code
from fluinad_monitor.text.lines import Derived, Paths, path_list

FORMATS: list[Format] = [
    tmx.TMX,
    xliff.XLIFF,
    table.TABLE,
]
_HEAD_BYTES = 2**14


@dataclass(frozen=True)
class Side(Derived):
    """The sources or the targets of such a file, which can stand wherever a plain file can."""

    path: StrPath
    format: Format
    tags: tuple[str | None, str | None]  # The two languages, as the file names them.
    place: int  # 0 for the sources.

    def lines(self) -> Iterator[str]:
        count = 0
        for count, pair in enumerate(self.format.pairs(self.path, self.tags), 1):  # noqa: B007
            yield " ".join(pair[self.place].split())
        if not count:
            raise FluinadError(f"{self.path} has no segment in both languages")

    @property
    def language(self) -> str | None:
        return language_code(self.tags[self.place] or "")

    @property
    def ending(self) -> str:
        """For a plain file of this side."""
        codes = [language_code(tag or "") for tag in self.tags]
        names = codes if codes[0] != codes[1] else self.tags
        own = re.sub(r"[^\w-]", "", names[self.place] or "") if all(names) else ""
        return own or ("source", "target")[self.place]


def side_of(path: StrPath, place: int, *, alone: bool = False) -> StrPath:
    """That side, if the file has two. Given `alone`, it may be a table whatever its name."""
    if isinstance(path, Derived) or not os.path.isfile(path):
        return path
    head = b""
    with suppress(Exception), xopen(os.fspath(path), "rb", threads=0) as file:  # Reading tells.
        head = file.read(_HEAD_BYTES)
    if not (kind := next((f for f in FORMATS if f.recognises(path, head, alone)), None)):
        return path
    wanted = path.languages if isinstance(path, Bilingual) else None
    return Side(os.fspath(path), kind, kind.languages(path, wanted), place)


def sides(source: StrPath | None, target: StrPath | None) -> tuple[StrPath | None, StrPath | None]:
    """A file with both sides supplies the one that is not given."""
    if not (only := source or target):
        return None, None
    if source and target and (os.fspath(source) != os.fspath(target) or isinstance(only, Derived)):
        return side_of(source, 0), side_of(target, 1)
    first = side_of(only, 0, alone=True)
    if first is only:
        return source, target
    second = side_of(only, 1, alone=True)
    assert isinstance(second, Side)
    has_targets = target or any(second.lines())  # An XLIFF file may be waiting for them.
    return first, second if has_targets else None


def with_references(
    source: StrPath | None, references: Paths
) -> tuple[StrPath | None, list[StrPath]]:
    given = path_list(references)
    source, first = sides(source, given[0] if given else None)
    return source, [*path_list(first), *(side_of(one, 1) for one in given[1:])]


def scored_files(
    outputs: Sequence[StrPath], source: StrPath | None, references: Paths
) -> tuple[list[StrPath], StrPath | None, list[StrPath]]:
    """The systems' outputs, the source and the references, each as a file of one side.

    A bilingual output is never a reference. It supplies the source if there is nothing else.
    """
    source, found = with_references(source, references)
    translations = [side_of(output, 1) for output in outputs]
    bilingual = [file for file in translations if isinstance(file, Side)]
    found = [file for file in found if not any(os.path.samefile(file, b) for b in bilingual)]
    if bilingual and not (source or found):
        source = replace(bilingual[0], place=0)
    return translations, source, found


def with_factors(sources: Paths, references: Paths) -> tuple[list[StrPath], list[StrPath]]:
    first, *factors = path_list(sources)
    source, found = with_references(first, references)
    return [*path_list(source), *factors], found


def parallel_text(source: StrPath | None, target: StrPath | None) -> tuple[StrPath, StrPath] | None:
    """What `--source` and `--target` name, if anything."""
    source, target = sides(source, target)
    if bool(source) != bool(target):
        raise FluinadError(
            "--source and --target go together, unless one is a TMX, XLIFF or two-column file"
        )
    return (source, target) if source and target else None


def corpus(source: StrPath | None, target: StrPath | None) -> tuple[StrPath, StrPath]:
    if not (both := parallel_text(source, target)):
        raise FluinadError("name the corpus with --source and --target")
    return both


def language_among(files: Sequence[StrPath]) -> str | None:
    """The first that one of them names."""
    return next((f.language for f in files if isinstance(f, Side) and f.language), None)


def plain_name(file: StrPath, part: str = "train") -> str:
    """What a result for this side of a corpus is called."""
    return f"{part}.{file.ending}" if isinstance(file, Side) else os.path.basename(file)
