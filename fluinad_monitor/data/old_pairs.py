"""The step that draws the old-domain pairs to rehearse with."""

import math
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from fluinad_monitor.data.bitext import StagedBitext, drawn, in_batches
from fluinad_monitor.data.cleaner import Cleaner, CleaningOptions
from fluinad_monitor.data.model_text import Frame, Subwords, framed_like
from fluinad_monitor.data.old_text import OldText
from fluinad_monitor.data.parent_translator import ParentTranslator
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.probes.editing import Row
from fluinad_monitor.progress import counting
from fluinad_monitor.text.fingerprints import fingerprint, fingerprints

_SPARE = 1.15  # So many times the wanted pairs are drawn, since some will be unfit.
_ROWS_A_BATCH = 10_000
_ROWS_TO_INSPECT = 2_000
_LEAST_TO_SPARE_A_DEV_SET, _MOST_IN_A_DEV_SET = 1_000, 500


@dataclass(frozen=True)
class DrawnPairs:
    """The old-domain pairs drawn for training and for a dev set, and the number rejected."""

    pairs: StagedBitext
    unfit: int  # Those that were drawn, and then left out.
    dev_rows: list[Row]  # Those that were set apart as a dev set.


class OldPairs:
    """Draws random pairs from the old domain's corpus, to mix into the new training text.

    Only a sample of that corpus is ever in memory.
    """

    def __init__(
        self, old: OldText, subwords: Subwords, options: CleaningOptions, scratch: Path
    ) -> None:
        self._old, self._subwords, self._options, self._scratch = old, subwords, options, scratch
        sample = old.text.sample(_ROWS_TO_INSPECT, options.seed)
        self.size = sample.offered
        self._sample = [row for row in sample.in_order() if row[0].strip()]

    def draw(
        self,
        wanted: int,
        new_text: StagedBitext,
        dev_sources: Container[int],
        translator: ParentTranslator | None,
        *,
        needs_dev_set: bool,
    ) -> DrawnPairs:
        """Draw about `wanted` pairs, with no source that the new text or a dev set has.

        `dev_sources` are fingerprints. The `translator` is needed for a text without targets.
        """
        old, width = self._old, len(new_text.files)
        dev_size = self._dev_size() if needs_dev_set else 0
        count = min(math.ceil(wanted * _SPARE) + dev_size, self.size) if self._sample else 0
        stream = counting(old.text, "Drawing old pairs", self.size)
        rows: Iterable[Row] = drawn(stream, self.size, count, self._options.seed)
        source_frame, target_frame = self._frames(new_text)
        rows = self._as_the_parent_takes(rows, source_frame)
        rows = _with_other_sources(rows, new_text, dev_sources)
        if not old.has_targets:
            assert translator
            sources = [row for row in dict.fromkeys(rows) if self._subwords.limits.fits(row[0], "")]
            rows = translator.sound_pairs(sources) if sources else []
        rows = ((*row[:-1], target_frame.around(row[-1])) for row in rows if row[-1].strip())
        pairs = StagedBitext.write(filter(self._is_fit, rows), self._scratch / "drawn", width)
        dev_rows: list[Row] = []
        if old.has_targets and pairs.size:
            pairs, dev_rows = self._cleaned(pairs, dev_size)
        return DrawnPairs(pairs, count - pairs.size - len(dev_rows), dev_rows)

    def _dev_size(self) -> int:
        """How many old pairs to set apart as a dev set.

        None of the parent's own translations, nor of its training pairs: they cannot show
        forgetting.
        """
        old = self._old
        if old.is_parents_own or not old.has_targets or self.size < _LEAST_TO_SPARE_A_DEV_SET:
            return 0
        return min(self.size // 10, _MOST_IN_A_DEV_SET)

    def _frames(self, new_text: StagedBitext) -> Sequence[Frame]:
        """The tag or prompt that the old sources lack, and that which the old targets lack."""
        if self._old.is_parents_own or self._old.factors or not self._sample:
            return Frame(), Frame()
        new_rows = new_text.sample(_ROWS_TO_INSPECT, self._options.seed).in_order()
        return framed_like(new_rows, self._sample, self._old.name)

    def _as_the_parent_takes(self, rows: Iterable[Row], frame: Frame) -> Iterator[Row]:
        old = self._old
        filled = (row for row in rows if row[0].strip())
        if old.is_parents_own:
            return filled
        cut = self._subwords.applied(filled, old.name, has_targets=old.has_targets)
        return ((frame.around(source), *rest) for source, *rest in cut)

    def _is_fit(self, row: Row) -> bool:
        limits = self._subwords.limits
        is_damaged = limits.unreadable(row[0]) or limits.unwritable(row[-1])
        return limits.fits(row[0], row[-1]) and not is_damaged

    def _cleaned(self, pairs: StagedBitext, dev_size: int) -> tuple[StagedBitext, list[Row]]:
        """Remove the misaligned pairs, and set a dev set apart.

        A misaligned pair teaches a model to hallucinate, whichever domain it is of.
        """
        cleaner = Cleaner(pairs, self._options)
        dev_rows: list[Row] = []
        with suppress(FluinadError):  # There are too few different pairs to spare any.
            dev_rows = list(cleaner.dev_rows(min(dev_size, pairs.size // 4), ()).values())
        dev_sources = {fingerprint(row[0]) for row in dev_rows}
        sound = (row for row, fault in cleaner.judged() if not fault)
        kept = (row for row in sound if not dev_sources or fingerprint(row[0]) not in dev_sources)
        return StagedBitext.write(kept, self._scratch / "sound", len(pairs.files)), dev_rows


def _with_other_sources(
    rows: Iterable[Row], new_text: StagedBitext, dev_sources: Container[int]
) -> Iterator[Row]:
    """Leave out the old rows whose source is in the new text or a dev set.

    Where both texts have a source, it is the new text's translation that must be learnt.
    """
    new_sources = np.unique(fingerprints(row[0] for row in new_text))
    for batch in in_batches(rows, _ROWS_A_BATCH):
        keys = fingerprints(row[0] for row in batch)
        is_new = new_sources.take(np.searchsorted(new_sources, keys), mode="clip") == keys
        is_dev = np.array([key in dev_sources for key in keys.tolist()])
        yield from compress(batch, ~(is_new | is_dev))
