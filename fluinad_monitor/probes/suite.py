"""A dev set's probes: the lines to translate, and what each one tests."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random
from statistics import mean
from unicodedata import normalize

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.probes import KINDS
from fluinad_monitor.probes.editing import Edited, Editor, Row, Segmenter
from fluinad_monitor.probes.kind import Kind
from fluinad_monitor.probes.overlap import bare, size
from fluinad_monitor.storage import digest
from fluinad_monitor.text.pipeline import UNKNOWN

# In letters. A short sentence can be reworded whole, and a long one is slow and may not fit twice.
_SHORTEST, _USUAL, _LONGEST = 16, 110, 400
_ATTEMPTS = 5  # For each sentence, with other luck or another partner.
_COUNTS = (100, 70, 50, 40, 30, 25, 20, 15, 10)
_MOST_ROWS = 20_000


@dataclass(frozen=True)
class Probe:
    """One edited test sentence: its kind, its edit, and its edited and original rows in a suite."""

    kind: str
    line: int
    unedited: Sequence[int]
    note: str
    inserted: str
    replaced: str


@dataclass(frozen=True)
class Suite:
    """The probes (edited test sentences) made from a dev set, with all the rows to translate.

    They depend on the dev set and the seed, and on no model.
    """

    rows: Sequence[Sequence[str]]  # The unedited ones come first.
    probes: Sequence[Probe]
    off: dict[str, str]  # Why a kind has none.
    language: str | None  # The target's.
    appended: Sequence[int] = ()  # The rows that the user has added to the trainer's dev set.

    @property
    def sources(self) -> list[Sequence[str]]:
        return [row[:-1] for row in self.rows]

    @property
    def why_empty(self) -> str:
        """The message that says why a suite has no probes."""
        return f"there are no probes: {'; '.join(dict.fromkeys(self.off.values()))}"


def tidied(row: Sequence[str]) -> Row:
    """Normalise the Unicode (NFC) and white space of a row's lines, and drop byte-order marks."""
    return tuple(" ".join(normalize("NFC", line.lstrip("\ufeff")).split()) for line in row)


class SuiteMaker:
    """Makes sets of probes (edited test sentences) of any size from a dev set.

    A larger suite begins with the probes of a smaller one.
    """

    def __init__(
        self, dev: Sequence[Row], seed: int, segment: Segmenter | None, verbatim: Sequence[str] = ()
    ) -> None:
        """No probe changes a match of the user's `verbatim` patterns."""
        distinct = {tidied(row) for row in dev if row[0].strip() and row[-1].strip()}
        rows = sorted(distinct, key=lambda row: (digest([seed, row[0]]), row))[:_MOST_ROWS]
        if not rows:
            raise FluinadError("there is no pair of sentences to make probes of")
        self._editor = editor = Editor(rows, segment, for_training=False, verbatim=verbatim)
        sizes = {
            row: (
                size(bare(editor.source.sentence(row[0]))),
                size(bare(editor.target.sentence(row[-1]))),
            )
            for row in rows
        }
        fitting = (
            row for row in rows if min(sizes[row]) >= _SHORTEST and max(sizes[row]) <= _LONGEST
        )
        self._letters = len(dev) * mean(len(editor.target.plain(row[-1])) for row in rows)
        # Every kind goes through them in this order, so that few need translating unedited.
        # A source that was decoded from tokens may have lost some text, and comes last.
        self._rows = sorted(fitting, key=lambda row: (UNKNOWN in row[0], sizes[row][0] > _USUAL))
        self._seed = seed

    def edits(self, count: int, only: Container[str] | None = None) -> list[Edited]:
        """Make up to `count` edits of each kind, or of `only` the kinds with those names."""
        wanted = (kind for kind in KINDS if only is None or kind.name in only)
        kinds = (kind for kind in wanted if not self._editor.why_off(kind))
        return [edit for kind in kinds for edit in islice(self._edits(kind), count)]

    def count_within(self, share: float) -> int:
        """How many probes of each kind fit into this share of the dev set's text.

        It is never under 10, nor over 100.
        """
        for count in _COUNTS:
            edits = self.edits(count)
            origins = {row[-1] for edited in edits for row in edited.origins}
            targets = (
                *map(self._editor.target.plain, origins),
                *(edited.edit.target for edited in edits),
            )
            if sum(map(len, targets)) <= share * self._letters:
                break
        return count

    def suite(self, count: int, only: Container[str] | None = None) -> Suite:
        """Make a suite of up to `count` probes of each kind, or of `only` the named kinds."""
        edits, editor = self.edits(count, only), self._editor
        origins = dict.fromkeys(row for edited in edits for row in edited.origins)
        places = {row: place for place, row in enumerate(origins)}
        probes = [
            Probe(edited.kind, line, [places[row] for row in edited.origins], *edited.edit[2:])
            for line, edited in enumerate(edits, len(places))
        ]
        made = {probe.kind for probe in probes}
        off = {
            kind.name: editor.why_off(kind) or f"the dev set lacks {kind.needs}"
            for kind in KINDS
            if kind.name not in made and (only is None or kind.name in only)
        }
        rows = [*editor.unedited(list(origins)), *editor.rows(edits)]
        return Suite(rows, probes, off, editor.target.style.language)

    def _edits(self, kind: Kind) -> Iterator[Edited]:
        """One for each sentence that suits it. A repeat would be no new evidence."""
        random, seen = Random(f"{self._seed} {kind.name}"), {row[0] for row in self._rows}
        for place, row in enumerate(self._rows):
            for attempt in range(1, 1 + _ATTEMPTS):
                rows = [row, *self._rows[place + attempt : place + attempt + kind.pairs - 1]]
                if len(rows) < kind.pairs:
                    break
                edited = self._editor.edit(kind, rows, random)
                if edited and edited.edit.source not in seen:
                    seen.add(edited.edit.source)
                    yield edited
                    break
