"""One side of a bilingual file, which can stand wherever a plain file can."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.readers.bilingual.choice import choose_languages
from fluinad_monitor.readers.bilingual.format import BilingualFormat, BilingualRecord, File
from fluinad_monitor.readers.lines import Derived
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.language_codes import language_code

log = logging.getLogger(__name__)

_SPACES = re.compile("[^\\S\u00a0\u2007\u2009\u202f\u3000]+")  # All but those of typography.


class Parallel:
    """Reads (source, target) pairs from a bilingual file, such as TMX, in two chosen languages."""

    def __init__(self, file: File, kind: BilingualFormat, wanted: Sequence[str] | None) -> None:
        self._file, self._records = file, kind.open(file)
        # The whole file is read, since a third language may come late.
        counts = Counter(record.tags for record in self._records())
        if not counts:
            raise FluinadError(f"{file.path} has no segments")
        self.tags, self._indexes = choose_languages(file.path, counts, wanted)
        left_out = sum(count for tags, count in counts.items() if tags not in self._indexes)
        if left_out:
            log.warning(
                f"left out {left_out:,} of the {counts.total():,} segments of {file.path}, "
                f"which lack the language {' or '.join(filter(None, self.tags))}"
            )
        if all(self.tags) and not (wanted or kind.has_direction):
            log.info(
                f"reading {file.path} from {self.tags[0]} into {self.tags[1]}; --pair SOURCE "
                "TARGET sets the direction"
            )
        self.line_breaks = 0  # Inside segments. Each whole pass counts them.
        self.pairs_with_line_breaks = 0

    def pairs(self) -> Iterator[tuple[str, str]]:
        """Each source and target. A draft is blank, unless it is a system's output."""
        line_breaks = broken_pairs = 0
        for record in self._records():
            if record.tags not in self._indexes:
                continue
            source, target = (self._text(record, index) for index in self._indexes[record.tags])
            breaks = sum(len(text.splitlines()) - 1 for text in (source, target) if text)
            line_breaks += breaks
            broken_pairs += bool(breaks)
            yield source, target
        self.line_breaks, self.pairs_with_line_breaks = line_breaks, broken_pairs

    def _text(self, record: BilingualRecord, index: int) -> str:
        if index and record.is_draft and not self._file.is_output:
            return ""
        return record.text(index).strip()


@dataclass(frozen=True)
class BilingualSide(Derived):
    """The sources or the targets of a bilingual file."""

    path: StrPath
    parallel: Parallel
    place: int  # 0 for the sources.
    keeps_typography: bool = False  # No-break and ideographic spaces stay, as training needs.

    def lines(self) -> Iterator[str]:
        for pair in self.parallel.pairs():
            text = pair[self.place]
            yield _SPACES.sub(" ", text) if self.keeps_typography else " ".join(text.split())

    @property
    def language(self) -> str | None:
        return language_code(self.parallel.tags[self.place] or "")

    @property
    def ending(self) -> str:
        """The ending of a plain file of this side."""
        codes = [language_code(tag or "") for tag in self.parallel.tags]
        names = codes if codes[0] != codes[1] else self.parallel.tags
        ending = re.sub(r"[^\w-]", "", names[self.place] or "") if all(names) else ""
        return ending or ("source", "target")[self.place]
