"""What each format of bilingual file declares, and the records that it is read into."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fluinad_monitor.storage import StrPath

Tags = tuple[str | None, str | None]


class BilingualRecord(NamedTuple):
    """One segment in each of its languages, with the source first."""

    tags: tuple[str | None, ...]  # As the file names the languages. None where it does not.
    text: Callable[[int], str]  # The text for an index of `tags`, made only when it is needed.
    is_draft: bool = False  # The file marks the translation as still to be done.


@dataclass(frozen=True)
class File:
    """A file that may be bilingual: its path, its first bytes, and its role in the command."""

    path: StrPath
    head: bytes  # Its first bytes, decompressed.
    is_output: bool = False  # It holds a system's translations.
    is_alone: bool = False  # No other file was given for the other side.
    needs_both: bool = False  # The command cannot work unless this file has both sides.


BilingualRecords = Callable[[], Iterator[BilingualRecord]]


@dataclass(frozen=True)
class BilingualFormat:
    """A format of bilingual file, such as TMX or XLIFF: how to recognise it and how to read it."""

    endings: tuple[str, ...]  # A file that is named so has this format, or else is broken.
    recognises: Callable[[File], bool]
    open: Callable[[File], BilingualRecords]  # Its result is called for each pass over the file.
    has_direction: bool = True  # The order of its languages shows which is the source.
