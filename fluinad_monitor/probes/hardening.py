"""Making training pairs with the probes' edits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from statistics import median

from fluinad_monitor.probes import KINDS
from fluinad_monitor.probes.editing import Edited, Editor, Row
from fluinad_monitor.probes.kind import Kind
from fluinad_monitor.probes.overlap import bare

_LONGEST = 400  # Characters.
_UNEVEN = 2  # Times the usual ratio of the two sides' lengths.
_ATTEMPTS = 25  # For each pair that is wanted.


class Hardener:
    """A maker of further pairs for one corpus.

    `shares` has how many of each kind to add for each pair. No pair is made from the sentences in
    `dev`, nor with any of the `unknown` characters.
    """

    def __init__(
        self,
        editor: Editor,
        sample: Sequence[Row],
        shares: Mapping[str, float],
        dev: Sequence[str] = (),
        unknown: Sequence[str] = (),
    ) -> None:
        self._editor, self._shares = editor, shares
        self._dev = frozenset(map(_key, dev))
        # A vocabulary of words may lack `b` as a word, and still has it as a letter.
        self._unknown = frozenset(one for one in unknown if not (one.isascii() and one.isalpha()))
        self._ratio = median((len(row[-1]) + 1) / (len(row[0]) + 1) for row in sample)

    def harden(self, rows: Sequence[Row], seed: str) -> tuple[list[Row], Counter[str]]:
        """The rows in their order, with new ones among them, and the count of each kind."""
        random, edits = Random(seed), []
        usable = [row for row in rows if self._is_usable(row)]
        for kind in (kind for kind in KINDS if self._shares.get(kind.name)):
            wanted = int(self._shares[kind.name] * len(rows) + random.random())
            edits += self._edits(kind, usable, wanted, random)
        new = self._editor.rows(edits)
        places = [*range(len(rows)), *(random.uniform(0, len(rows)) for _ in new)]
        mixed = sorted(zip(places, [*rows, *new], strict=True))
        return [row for _, row in mixed], Counter(one.kind for one in edits)

    def _edits(self, kind: Kind, rows: list[Row], wanted: int, random: Random) -> list[Edited]:
        found: list[Edited] = []
        for _ in range(_ATTEMPTS * wanted if len(rows) >= kind.pairs else 0):
            one = self._editor.edit(kind, random.choices(rows, k=kind.pairs), random)
            if one and self._unknown.isdisjoint(one.edit.source) and not self._is_from_dev(one):
                found.append(one)
                if len(found) == wanted:
                    break
        return found

    def _is_usable(self, row: Row) -> bool:
        """An edit of a pair that is no translation would be none either."""
        source, target = row[0], row[-1]
        if not (0 < len(source) <= _LONGEST and source != target) or "\ufffd" in source + target:
            return False
        return bool(1 / _UNEVEN < len(target) / len(source) / self._ratio < _UNEVEN)

    def _is_from_dev(self, one: Edited) -> bool:
        plain = (self._editor.source.sentence(row[0]) for row in one.origins)
        return bool(self._dev) and not self._dev.isdisjoint(map(_key, plain))


def _key(sentence: str) -> str:
    """The same, however the sentence is cased and tokenised."""
    return bare(sentence).replace(" ", "")
