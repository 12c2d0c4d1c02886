"""The step that sorts a corpus into sound pairs, a dev set, and pairs to remove."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import IO

from fluinad_monitor.data.bitext import Bitext, in_batches, write_row
from fluinad_monitor.data.pair_filter import SAMPLE_PAIRS, PairFilter, fit_filter
from fluinad_monitor.data.pairs import EMPTY, SLIPPED, is_decoded_twice
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.workers import on_joblib
from fluinad_monitor.probes.editing import Row
from fluinad_monitor.progress import counting
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.readers.result_folder import sentence_key
from fluinad_monitor.readers.training_text import TooLittleTextError
from fluinad_monitor.storage import json_lines

log = logging.getLogger(__name__)

IN_THE_DEV_SET = "in the dev set"
_BYTE_LEVEL = "byte-level"
_VISIBLE_BYTE = re.compile("[Ā-Ń]")
_PAIRS_A_TASK = 10_000
_STRAY_BYTES = 0.01  # In more lines than this share, they are another encoding.
_SUSPECT_SHARE = 0.5
_GAP_IN_A_STRETCH = 4  # Lines that go for some other reason.


@dataclass(frozen=True, kw_only=True)
class CleaningOptions:
    """The settings for cleaning a corpus, such as the seed, sentence encoder and process count."""

    reader: Reader = field(default_factory=Reader)
    seed: int = 1
    encoder: tuple[str, str] | None = None  # Its name, and its device.
    jobs: int = 1
    may_be_tiny: bool = False  # Then a corpus that is too small to learn from loses only blanks.


@dataclass
class Removals:
    """Counts of the pairs that cleaning removed, by reason, and the line ranges that slipped.

    In a range that has slipped, the sources and targets are out of step by a line.
    """

    reasons: Counter[str] = field(default_factory=Counter)
    stretches: list[list[int]] = field(default_factory=list)  # Each slip's first and last line.

    def add(self, line: int, reason: str) -> None:
        """Count one removed pair, and note its line if it is in a stretch that has slipped."""
        self.reasons[reason] += 1
        if reason != SLIPPED:
            return
        if self.stretches and line - self.stretches[-1][1] <= _GAP_IN_A_STRETCH:
            self.stretches[-1][1] = line
        else:
            self.stretches.append([line, line])


class Cleaner:
    """Decides which pairs of a training corpus to remove, by a filter fitted on a sample of it."""

    def __init__(self, text: Bitext, options: CleaningOptions) -> None:
        self._text, self._options = text, options
        self._sample = text.sample(SAMPLE_PAIRS, options.seed)
        self.size = self._sample.offered
        self._filter: PairFilter | None = None
        self._readers: list[Reader] = []
        try:
            self._fit()
        except TooLittleTextError:
            if not options.may_be_tiny:
                raise

    @property
    def has_learnt(self) -> bool:
        """Whether the corpus was large enough to fit the filter on."""
        return self._filter is not None

    def judged(self) -> Iterator[tuple[Row, str]]:
        """Each row of the corpus, with the reason to remove it or an empty string."""
        return iter(counting(self._judged(self._text), "Cleaning", self.size))

    def dev_rows(self, count: int, taken: Container[str]) -> dict[str, Row]:
        """Choose `count` sound rows for a dev set, by their sources' keys, avoiding `taken`."""
        free = [row for row in self._sample.shuffled() if sentence_key(row[0]) not in taken]
        candidates = free[: 3 * count]
        reasons = (
            _reasons(self._filter, self._readers, candidates, in_order=False) if candidates else []
        )
        judged = zip(candidates, reasons, strict=True)
        sound = {sentence_key(row[0]): row for row, reason in judged if not reason}
        if 2 * count > len(free) or len(sound) < count:
            raise FluinadError(
                f"the corpus has too few sound pairs to set {count:,} apart with --dev"
            )
        return dict(islice(sound.items(), count))

    def write(
        self,
        kept: Sequence[IO[bytes]],
        removed: IO[bytes],
        dev_rows: Iterable[Row],
        is_in_a_dev_set: Callable[[str], bool],
    ) -> tuple[Removals, list[Row]]:
        """Write the sound rows, and list the others. Returns `dev_rows` in the corpus's order."""
        removals, unseen, dev = Removals(), set(dev_rows), []
        for line, (row, fault) in enumerate(self.judged(), 1):
            if row in unseen:
                unseen.remove(row)
                dev.append(row)
            elif fault or is_in_a_dev_set(row[0]):
                reason = fault or IN_THE_DEV_SET
                removals.add(line, reason)
                entry = {"line": line, "reason": reason, "source": row[0], "target": row[-1]}
                removed.write(json_lines([entry]))
            else:
                write_row(kept, row)
        return removals, dev

    def _fit(self) -> None:
        sample, options = self._sample, self._options
        sources, targets = self._read_sample()
        log.info(
            f"learning from {len(sources):,} of the {sample.offered:,} pairs what a sound pair "
            "looks like, to find the misaligned ones"
        )
        self._filter = fit_filter(sources, targets, options.seed, options.encoder)
        if sample.complete:  # A slip would pass for misalignment all over, and cost sound pairs.
            slips = {row for row, reason in self._judged(sample.in_order()) if reason == SLIPPED}
            rest = [n for n, row in enumerate(sample.shuffled()) if row not in slips]
            if slips and len(rest) > sample.offered / 4:
                sources, targets = ([side[n] for n in rest] for side in (sources, targets))
                self._filter = fit_filter(sources, targets, options.seed, options.encoder)
        if self._filter.misaligned_share > _SUSPECT_SHARE:
            log.warning(
                "most pairs look no better than random ones, so the choice of pairs to remove is "
                "unreliable: the files do not line up, or are too small to learn from without an "
                "--encoder"
            )

    def _read_sample(self) -> list[list[str]]:
        """The sample's two sides as plain sentences. This also settles how each side is read."""
        reader, rows = self._options.reader, self._sample.shuffled()
        sides = [[row[end] for row in rows] for end in (0, -1)]
        for end, lines in zip((0, -1), sides, strict=True):
            spoilt = sum("\ufffd" in line and not is_decoded_twice(line) for line in lines)
            if spoilt > _STRAY_BYTES * len(lines):
                file = self._text.files[end]
                raise FluinadError(f"{file} is not UTF-8 text; convert it with iconv")
        texts = [reader.text(lines) for lines in sides]
        pairs = zip(texts, sides, strict=True)
        if any(_BYTE_LEVEL in text.found and not _is_byte_level(lines) for text, lines in pairs):
            without_bytes = replace(reader, ignored=frozenset([_BYTE_LEVEL]))
            texts = [without_bytes.text(lines) for lines in sides]
        sentences = list(map(list, texts))
        self._readers = [reader.settled_on(text.found) for text in texts]
        return sentences

    def _judged(self, rows: Iterable[Row]) -> Iterator[tuple[Row, str]]:
        work = partial(_reasons, self._filter, self._readers)
        tasks = in_batches(rows, _PAIRS_A_TASK)
        for task, reasons in on_joblib(work, tasks, self._options.jobs):
            yield from zip(task, reasons, strict=True)


def _is_byte_level(lines: Sequence[str]) -> bool:
    """Text that was decoded twice looks much like those subwords, but seldom fills a corpus."""
    return 2 * sum(bool(_VISIBLE_BYTE.search(line)) for line in lines) > len(lines)


def _reasons(
    pair_filter: PairFilter | None, readers: list[Reader], rows: list[Row], *, in_order: bool = True
) -> list[str]:
    if not pair_filter:
        return ["" if row[0].strip() and row[-1].strip() else EMPTY for row in rows]
    sources = list(readers[0].text(row[0] for row in rows))
    targets = list(readers[1].text(row[-1] for row in rows))
    return list(pair_filter.reasons(sources, targets, in_order=in_order))
