"""From a file's lines to sentences as a person would read them.

Which marks to undo is decided once for a file, from its beginning, and never for one line.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.options import check_choice
from fluinad_monitor.readers.lines import Derived, in_step, read_lines
from fluinad_monitor.readers.wrappers import unwrapped, wrapper_of
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.language_codes import language_code
from fluinad_monitor.text.pipeline import MAX_CHARACTERS
from fluinad_monitor.text.schemes import ALWAYS, LANGUAGE_TAG, SCHEMES, SIGN, Scheme
from fluinad_monitor.text.tagged import Tagged

NO_SCHEME = "none"
_HEAD = 2_000
_IF_EXPECTED = 0.05  # Of the usual share. Not 0, since plain text can hold a stray mark.


class Read(NamedTuple):
    """A text's plain sentences, and the names of the subword or markup schemes removed from it."""

    sentences: list[str]
    schemes: list[str]
    cut_off: frozenset[int] = frozenset()  # The places of those that the decoder cut off.


@dataclass(frozen=True)
class Reader:
    """Turns lines into plain sentences by undoing subword and markup schemes, such as BPE.

    It can be told which schemes to expect, and which to ignore.
    """

    expected: frozenset[str] = frozenset()  # A few marks are enough for a file to have these.
    ignored: frozenset[str] = frozenset()

    def expecting(self, names: str | Iterable[str] | None) -> "Reader":
        """This reader, expecting the named schemes too.

        A string, as `--scheme` gives it, replaces the schemes that were expected.
        """
        if not isinstance(names, str):
            return replace(self, expected=self.expected.union(names or ()))
        given = names.lower().replace(",", " ").split()
        for name in given:
            check_choice("scheme", name, [*(scheme.name for scheme in SCHEMES), NO_SCHEME])
        return replace(self, expected=frozenset(given))

    def settled_on(self, found: Sequence[str]) -> "Reader":
        """A reader for the rest of a file, which undoes the schemes `found` and no others."""
        absent = {s.name for s in SCHEMES if s.share != ALWAYS and s.name not in found}
        return replace(self.expecting(found), ignored=self.ignored | absent)

    def text(self, lines: Iterable[str], name: object = None) -> "SentenceStream":
        """Read lines as sentences, with their subwords and marks undone.

        If `name` is given, a toolkit's wrapping is taken off too, or refused under that name.
        """
        return SentenceStream(self, lines, name)

    def in_step_with(self, lines: Sequence[str]) -> Read:
        """Read exactly one sentence from each line, and refuse nothing.

        In a run, text that looks like a format may be all that a young model can write.
        """
        with suppress(FluinadError):
            text = self.text(lines, "the text")
            sentences = list(text)
            if len(sentences) == len(lines):
                return Read(sentences, text.found)
        text = self.text(lines)
        return Read(list(text), text.found)

    def files(self, paths: Sequence[StrPath], *, wrapped: bool = False) -> "Files":
        """Read aligned files as rows. With `wrapped`, a toolkit's wrapping is taken off too."""
        returns: list[list[int]] = [[] for _ in paths]
        names = [path if wrapped and not isinstance(path, Derived) else None for path in paths]
        texts = list(map(self.text, map(read_lines, paths, returns), names))
        return Files(paths, texts, returns)


class SentenceStream:
    """A one-pass stream of a file's sentences, with subwords joined and toolkit markup removed.

    `found` names the schemes that were undone, and is complete at the end.
    """

    def __init__(self, reader: Reader, lines: Iterable[str], name: object) -> None:
        self.found: list[str] = []
        self._schemes: list[Scheme] = []
        self._lines = iter(lines)
        if NO_SCHEME in reader.expected:
            return
        head = self._head()
        wrapper = None if name is None else wrapper_of(head)
        if wrapper:
            self.found.append(wrapper.name)
            self._lines = unwrapped(wrapper, self._lines, name)
            head = self._head()
        for scheme in (scheme for scheme in SCHEMES if scheme.name not in reader.ignored):
            marked = set(filter(scheme.mark.search, head))
            share = scheme.share * (_IF_EXPECTED if scheme.name in reader.expected else 1)
            # A line of one piece needs no mark, and so says nothing.
            if marked and len(marked) >= share * len(marked.union(x for x in head if " " in x)):
                self.found.append(scheme.name)
                head = list(map(scheme.undo, head))
            if scheme.name in self.found or scheme.share == ALWAYS:
                self._schemes.append(scheme)

    def _head(self) -> list[str]:
        first = list(islice(self._lines, _HEAD))
        self._lines = chain(first, self._lines)
        return [line[:MAX_CHARACTERS].rstrip("\r\n ") for line in first if line.strip()]

    def __iter__(self) -> Iterator[str]:
        if not self._schemes:
            return self._lines
        if any(scheme.share != ALWAYS for scheme in self._schemes):
            return map(self._undo, self._lines)
        return (self._undo(line) if SIGN.search(line) else line for line in self._lines)

    def _undo(self, line: str) -> str:
        # The rest is never scored, but stays, so that the line is still known to be too long.
        line, rest = line[:MAX_CHARACTERS], line[MAX_CHARACTERS:]
        tag = None
        for scheme in self._schemes:
            if scheme.name == "language-tags":
                tag = LANGUAGE_TAG.search(line)
            if scheme.share != ALWAYS or scheme.mark.search(line):
                line = scheme.undo(line)
                if scheme.name not in self.found:
                    self.found.append(scheme.name)
        line = line.ljust(MAX_CHARACTERS + 1) if rest else line
        if not tag:
            return line
        target = tag["to"] or tag["into"] or tag["opt"]
        code = (target or tag["own"] or tag["last"]).strip("_<>[]｟｠")
        return Tagged.of(line, language_code(code) or code, names_the_target=bool(target))


@dataclass(frozen=True)
class Files:
    """A stream of rows of plain sentences, one sentence from each of several line-aligned files."""

    paths: Sequence[StrPath]
    texts: list[SentenceStream]
    returns: list[list[int]]  # As `read_lines` gives them.

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return in_step(self.paths, self.texts, self.returns)
