"""Files that hold both sides of a text. A new format is one file, and one line in `FORMATS`."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.options import Bilingual
from fluinad_monitor.readers.bilingual import json_lines, po, table, tmx, xliff
from fluinad_monitor.readers.bilingual.format import BilingualFormat, File
from fluinad_monitor.readers.bilingual.side import BilingualSide, Parallel
from fluinad_monitor.readers.lines import Derived, Paths, ending_of, head_of, path_list, read_lines
from fluinad_monitor.readers.wrappers import unwrapped, wrapper_of
from fluinad_monitor.storage import StrPath

log = logging.getLogger(__name__)

FORMATS: list[BilingualFormat] = [
    tmx.TMX,
    xliff.XLIFF,
    po.PO,
    json_lines.JSON_LINES,
    table.TABLE,
]


def side_of(path: StrPath, place: int, *, alone: bool = False) -> StrPath:
    """Open the sources (`place` 0) or targets (1) of a bilingual file, such as TMX, as lines.

    The path of a file that is not bilingual is returned unchanged.

    A file that was given `alone` is a table, whatever its name, if it has a header.
    """
    return _side(path, place, is_alone=alone)


def _side(path: StrPath, place: int, **given_as: bool) -> StrPath:
    if isinstance(path, Derived) or not os.path.isfile(path):
        return path
    file = File(os.fspath(path), head_of(path), **given_as)
    kind = next((kind for kind in FORMATS if kind.recognises(file)), None)
    kind = kind or next((kind for kind in FORMATS if ending_of(path) in kind.endings), None)
    if not kind:
        return table.Column(file.path) if table.is_one_column(file) else path
    wanted = path.languages if isinstance(path, Bilingual) else None
    return BilingualSide(file.path, Parallel(file, kind, wanted), place)


def sides(
    source: StrPath | None, target: StrPath | None, *, needs_both: bool = False
) -> tuple[StrPath | None, StrPath | None]:
    """Resolve a source and a target file, where one bilingual file, such as TMX, may give both.

    Where a command `needs_both`, a file with a tab in its lines is a table whatever its name.
    """
    only = source or target
    if not only:
        return None, None
    if source and target and (isinstance(only, Derived) or not _is_same_file(source, target)):
        return side_of(source, 0), side_of(target, 1)
    first = _side(only, 0, is_alone=True, needs_both=needs_both or bool(source and target))
    if first is only:
        return source, target
    if not isinstance(first, BilingualSide):
        return first if source else None, first if target else None
    second = replace(first, place=1)
    has_targets = target or any(second.lines())  # An XLIFF or PO file may be waiting for them.
    return first, second if has_targets else None


def _is_same_file(first: StrPath, second: StrPath) -> bool:
    return os.path.exists(first) and os.path.exists(second) and os.path.samefile(first, second)


def with_references(
    source: StrPath | None, references: Paths
) -> tuple[StrPath | None, list[StrPath]]:
    """Resolve source and reference paths, which may be bilingual, into one-language files.

    A bilingual file that is given for either supplies the other too.
    """
    given = path_list(references)
    source, first = sides(source, given[0] if given else None)
    return source, [*path_list(first), *(side_of(reference, 1) for reference in given[1:])]


def scored_files(
    outputs: Sequence[StrPath], source: StrPath | None, references: Paths
) -> tuple[list[StrPath], StrPath | None, list[StrPath]]:
    """Resolve output, source and reference paths, which may be bilingual, to one-language files.

    A bilingual output is never a reference. It supplies the source if there is nothing else.
    """
    are_named = bool(path_list(references))  # Or else they are the targets of the source's file.
    source, candidates = with_references(source, references)
    tables = [file for file in (source, *candidates) if isinstance(file, BilingualSide)]
    translations = [
        _side(output, 1, is_output=True, needs_both=any(_is_same_file(output, t) for t in tables))
        for output in outputs
    ]
    kept_references = []
    for reference in candidates:
        if not any(_is_own(reference, output, is_named=are_named) for output in translations):
            kept_references.append(reference)
        elif are_named:
            log.warning(f"{reference} is a system's output, so it is not used as a reference")
    if not (source or kept_references):
        own_sources = (_source_of(*files) for files in zip(outputs, translations, strict=True))
        source = next(filter(None, own_sources), None)
    return translations, source, kept_references


def _is_own(reference: StrPath, output: StrPath, *, is_named: bool) -> bool:
    """Whether the reference is the output over again. Another column of its table is not.

    A copy of the output's file counts too, unless the user named it as a reference.
    """
    if not isinstance(reference, BilingualSide):
        return False
    if not _is_same_file(reference, output) and (is_named or not isinstance(output, BilingualSide)):
        return False
    lines: Iterable[str] = read_lines(output)
    if not isinstance(output, BilingualSide):
        filled = [line for line in lines if line.strip()]
        wrapper = wrapper_of(filled[:1])
        texts = unwrapped(wrapper, filled, output) if wrapper else filled
        lines = (" ".join(text.split()) for text in texts)
    # A draft is blank as a reference, but not as an output.
    return all(cell in ("", line) for cell, line in zip_longest(reference.lines(), lines))


def _source_of(given: StrPath, translation: StrPath) -> BilingualSide | None:
    side = translation if isinstance(translation, BilingualSide) else side_of(given, 0)
    return replace(side, place=0) if isinstance(side, BilingualSide) else None


def with_factors(sources: Paths, references: Paths) -> tuple[list[StrPath], list[StrPath]]:
    """Resolve a source, its factor files and its references into one-language files.

    `sources` is the source followed by the files of its factors. See `with_references`.
    """
    first, *factors = path_list(sources)
    source, reference_files = with_references(first, references)
    return [*path_list(source), *factors], reference_files


def parallel_text(source: StrPath | None, target: StrPath | None) -> tuple[StrPath, StrPath] | None:
    """Resolve `--source` and `--target` into a corpus's two files, or None if neither is given."""
    source, target = sides(source, target, needs_both=True)
    if source and target:
        return source, target
    only = source or target
    if not only:
        return None
    if isinstance(only, BilingualSide):
        raise FluinadError(f"{only} has no finished translations, only sources")
    # Reading names the cause if the file is missing, empty or of some other format.
    if not any(line.strip() for line in read_lines(only)):
        raise FluinadError(f"{only} is empty")
    raise FluinadError(
        f"{only} holds the lines of one side only; --source and --target go together, unless one "
        "is a TMX, XLIFF, PO, JSON Lines or table file with both"
    )


def corpus(source: StrPath | None, target: StrPath | None) -> tuple[StrPath, StrPath]:
    """Resolve `--source` and `--target` into a corpus's two files, or raise if neither is given."""
    both = parallel_text(source, target)
    if not both:
        raise FluinadError("name the corpus with --source and --target")
    return both


def for_rewriting(files: Iterable[StrPath]) -> list[StrPath]:
    """Set bilingual files to keep special spaces when read, for copying them to training text."""
    return [replace(f, keeps_typography=True) if isinstance(f, BilingualSide) else f for f in files]


def line_breaks_in(files: Iterable[StrPath]) -> tuple[int, int]:
    """Count the line breaks in bilingual files' segments read as spaces, and the pairs with any."""
    opened = {file.parallel for file in files if isinstance(file, BilingualSide)}
    return (
        sum(parallel.line_breaks for parallel in opened),
        max((parallel.pairs_with_line_breaks for parallel in opened), default=0),
    )


def language_among(files: Sequence[StrPath]) -> str | None:
    """Return the first language code that a bilingual file among `files` declares, or None."""
    return next((f.language for f in files if isinstance(f, BilingualSide) and f.language), None)


def plain_name(file: StrPath, part: str = "train") -> str:
    """Name the plain text file to write a corpus's sources or targets to, such as `train.de`."""
    return f"{part}.{file.ending}" if isinstance(file, BilingualSide) else os.path.basename(file)
