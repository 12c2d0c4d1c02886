"""Making training pairs with the probes' edits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from statistics import median

from fluinad_monitor.probes import KINDS
from fluinad_monitor.probes.editing import Edited, Editor, Row
from fluinad_monitor.probes.kind import Kind
from fluinad_monitor.probes.overlap import bare
from fluinad_monitor.text.translation import Limits
from fluinad_monitor.text.verbatim import split_verbatim

_LONGEST = 400  # Characters.
_UNEVEN = 2  # Times the usual ratio of the two sides' lengths.
_ATTEMPTS = 25  # For each pair that is wanted.


class Hardener:
    """Makes extra training pairs by applying the probes' edits to the pairs of a corpus.

    `shares` has how many of each kind to add for each pair. No pair is made from the sentences in
    `dev`, nor with any of the `unknown` characters, nor beyond the model's `limits`.
    """

    def __init__(
        self,
        editor: Editor,
        sample: Sequence[Row],
        shares: Mapping[str, float],
        dev: Sequence[str] = (),
        unknown: Sequence[str] = (),
        limits: Limits | None = None,
    ) -> None:
        self._editor, self._shares, self._limits = editor, shares, limits or Limits()
        self._dev = frozenset(map(_key, dev))
        # A vocabulary of words may lack `b` as a word, and still has it as a letter.
        self._unknown = frozenset(
            piece for piece in unknown if not (piece.isascii() and piece.isalpha())
        )
        self._ratio = median((len(row[-1]) + 1) / (len(row[0]) + 1) for row in sample)

    def harden(self, rows: Sequence[Row], seed: str) -> tuple[list[Row], Counter[str]]:
        """Mix new pairs in among the rows, which keep their order, and count each kind."""
        random, edits = Random(seed), []
        usable = [row for row in rows if self._is_usable(row)]
        for kind in (kind for kind in KINDS if self._shares.get(kind.name)):
            wanted = int(self._shares[kind.name] * len(rows) + random.random())
            edits += self._edits(kind, usable, wanted, random)
        made = zip(edits, self._editor.rows(edits), strict=True)
        usable_edits = [(edit, row) for edit, row in made if self._is_within_limits(row)]
        new = [row for _, row in usable_edits]
        places = [*range(len(rows)), *(random.uniform(0, len(rows)) for _ in new)]
        mixed = sorted(zip(places, [*rows, *new], strict=True))
        return [row for _, row in mixed], Counter(edit.kind for edit, _ in usable_edits)

    def _edits(self, kind: Kind, rows: list[Row], wanted: int, random: Random) -> list[Edited]:
        edits: list[Edited] = []
        for _ in range(_ATTEMPTS * wanted if len(rows) >= kind.pairs else 0):
            edited = self._editor.edit(kind, random.choices(rows, k=kind.pairs), random)
            if edited and self._is_sound(kind, edited):
                edits.append(edited)
                if len(edits) == wanted:
                    break
        return edits

    def _is_sound(self, kind: Kind, edited: Edited) -> bool:
        if not self._unknown.isdisjoint(edited.edit.source) or self._is_from_dev(edited):
            return False
        if not kind.keeps_sentence:
            return True
        sides = (self._editor.source, 0), (self._editor.target, -1)
        for (side, end), text in zip(sides, edited.edit[:2], strict=True):
            before = " ".join(side.plain(row[end]) for row in edited.origins)
            if not _markup_in(before) <= _markup_in(side.plain(text)):
                return False
        return True

    def _is_within_limits(self, row: Row) -> bool:
        return self._limits.can_write(row[-1]) and self._limits.fits(row[0], row[-1])

    def _is_usable(self, row: Row) -> bool:
        """An edit of a pair that is no translation would be none either."""
        source, target = row[0], row[-1]
        if not (0 < len(source) <= _LONGEST and source != target) or "\ufffd" in source + target:
            return False
        return bool(1 / _UNEVEN < len(target) / len(source) / self._ratio < _UNEVEN)

    def _is_from_dev(self, edited: Edited) -> bool:
        plain = (self._editor.source.sentence(row[0]) for row in edited.origins)
        return bool(self._dev) and not self._dev.isdisjoint(map(_key, plain))


def _markup_in(text: str) -> Counter[str]:
    """A text's placeholders, tags and URLs. The editor itself keeps options and identifiers."""
    return Counter(item for _, item in split_verbatim(text)[1])


def _key(sentence: str) -> str:
    """The same, however the sentence is cased and tokenised."""
    return bare(sentence).replace(" ", "")
