"""The files of translations that a trainer writes: which are whole, new, changed or out of date."""

import math
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES
from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.monitor.messages import Messages
from fluinad_monitor.monitor.steps import StepScorer, Translations
from fluinad_monitor.probes.suite import tidied
from fluinad_monitor.readers.lines import read_lines
from fluinad_monitor.run.evaluation_sets import main_set, output_file, read_decoded, without_probes
from fluinad_monitor.run.trainer import Mismatch, PolledTrainer, finished_lines
from fluinad_monitor.storage import digest, remove
from fluinad_monitor.text.pipeline import tidy
from fluinad_monitor.text.translation import (
    NOT_TRANSLATED,
    Translation,
    at_forced_end,
    texts_of,
    translations_of,
)

_GAPS_TO_NAME = 8
_CHANGED = "the validation set has changed since it was decoded"


@dataclass(frozen=True)
class _DecodeFile:
    """A whole file of translations, as it was read."""

    lines: list[str]
    changed: int  # Its time of modification, in nanoseconds.


class Decodes:
    """Reads a trainer's files of dev-set translations, and tracks which still need scoring."""

    def __init__(self, scorer: StepScorer, messages: Messages) -> None:
        self._scorer, self._messages = scorer, messages
        self._run, self._trainer = scorer.run, scorer.run.trainer
        self._polled = self._trainer if isinstance(self._trainer, PolledTrainer) else None
        self._decoded: list[list[str]] = []
        # For each file that has been read: when it had last been changed, and its record's digest.
        self._seen: dict[int, tuple[int, str]] = {}
        self._first_current = 0  # Earlier steps translated another dev set.
        self._read_dev_set()

    def read(self, checkpoint: int, cut_off: Mapping[str, Collection[int]]) -> Translations:
        """Read what the trainer has just decoded. `cut_off` has line indexes, by evaluation set."""
        file = self._trainer.outputs().get(checkpoint)
        if not file:
            raise FluinadError(f"there are no translations for checkpoint {checkpoint}")
        self._read_dev_set()
        return self._translations(checkpoint, self._read_file(checkpoint, file), cut_off)

    def unscored(self, before: float, *, live: bool) -> Iterator[tuple[int, Translations]]:
        """Yield each finished file of today's dev set that the history lacks, and warn of gaps.

        In a `live` run the newest file is often unfinished, which is no cause for a warning.
        """
        outputs = self._trainer.outputs()
        wanted = {n: file for n, file in outputs.items() if self._is_wanted(n, before)}
        read_ahead = self._notice_other_dev_set(wanted)
        for checkpoint, file in outputs.items():
            if not self._is_wanted(checkpoint, before):
                continue
            try:
                decode = self._of_todays_dev_set(checkpoint, file, read_ahead)
            except FluinadError as error:
                if not (live and checkpoint == max(outputs)):
                    message = f"checkpoint {checkpoint} is not scored: {error}"
                    self._messages.once(message, topic=f"gap {checkpoint}")
            else:
                yield checkpoint, self._translations(checkpoint, decode, {})
        self._warn_of_missing_files(before)

    def of_record(self, record: Record) -> Translations | None:
        """Read the translations that a record was scored on, if their files still hold them."""
        try:
            translations = self.read(record.checkpoint, {})
        except FluinadError:
            return None
        if (
            digest(texts_of(translations[MAIN])) != record.output
            or record.results.keys() - translations.keys()
        ):
            return None
        return {name: translations[name] for name in record.results}

    def notice_retraining(self, before: float = math.inf) -> None:
        """Set aside the checkpoints that a trainer, interrupted and resumed, has made anew.

        People also edit these files, for example to undo BPE. That is no news about the model.
        """
        for checkpoint, file in self._trainer.outputs().items():
            record = self._run.history.get(checkpoint)
            if record and checkpoint < before and self._is_retrained(record, file):
                with self._messages.warn_on_error(f"score checkpoint {checkpoint} again"):
                    for further in self._further_files(checkpoint).values():
                        remove(further)
                    self._run.discard([checkpoint], f"{file.name} has been written again")

    def _is_retrained(self, record: Record, file: Path) -> bool:
        if self._seen.get(record.checkpoint) == (file.stat().st_mtime_ns, record.output):
            return False
        try:
            decode = self._read_file(record.checkpoint, file)
        except FluinadError:
            return False
        self._seen[record.checkpoint] = decode.changed, record.output
        is_same = self._says_the_same(record, decode.lines)
        return not (is_same or self._run.weights.are_as_scored(record))

    def _read_dev_set(self) -> bool:
        """Read the dev set, and say whether it has changed. A resumed trainer writes it again."""
        decoded = read_decoded(self._trainer)
        if decoded == self._decoded:
            return False
        self._scorer.use(main_set(self._trainer, decoded))
        self._decoded, self._first_current = decoded, 0
        return True

    def _of_todays_dev_set(
        self, checkpoint: int, file: Path, read_ahead: dict[int, _DecodeFile]
    ) -> _DecodeFile:
        if self._read_dev_set():
            read_ahead.clear()
        if not self._scorer.fits_history:
            self._check_written_since(checkpoint, file)
        return read_ahead.pop(checkpoint, None) or self._read_file(checkpoint, file)

    def _notice_other_dev_set(self, files: dict[int, Path]) -> dict[int, _DecodeFile]:
        """Ask the trainer's own scores, and return the files that were read for that.

        What came before a file of other text is no newer.
        """
        read: dict[int, _DecodeFile] = {}
        if not self._polled:
            return read
        for checkpoint in sorted(files, reverse=True):
            try:
                if self._read_dev_set():
                    read.clear()
                read[checkpoint] = self._read_file(checkpoint, files[checkpoint])
                mismatch = self._polled.mismatch(checkpoint, read[checkpoint].lines)
            except FluinadError:
                continue
            if mismatch:
                self._warn_of_mismatch(mismatch, [n for n in files if n <= checkpoint])
            if mismatch and mismatch.is_certain:
                self._first_current = checkpoint + 1
                break
        return read

    def _warn_of_mismatch(self, mismatch: Mismatch, checkpoints: Sequence[int]) -> None:
        if mismatch.is_certain:
            self._messages.once(
                f"checkpoint {_listed(checkpoints)} is not scored: {_CHANGED} ({mismatch.evidence})"
            )
        else:
            self._messages.once(
                f"{mismatch.evidence}, so that output or the validation set has been edited since "
                "it was decoded; it is scored as it now stands",
                topic="edited",
            )

    def _warn_of_missing_files(self, before: float) -> None:
        missing = self._polled.missing_outputs() if self._polled else []
        gaps = [checkpoint for checkpoint in missing if self._is_wanted(checkpoint, before)]
        if gaps:
            self._messages.once(f"checkpoint {_listed(gaps)} is not scored: it has no decode file")

    def _is_wanted(self, checkpoint: int, before: float) -> bool:
        first = max(self._run.first_step, self._first_current)
        return first <= checkpoint < before and not self._run.history.get(checkpoint)

    def _check_written_since(self, checkpoint: int, file: Path) -> None:
        """Only what was decoded after the dev set changed may be scored against the new one."""
        if checkpoint < self._run.history.records[-1].checkpoint or self._predates_dev_set(file):
            raise FluinadError(_CHANGED)

    def _predates_dev_set(self, file: Path) -> bool:
        return file.stat().st_mtime_ns < os.stat(self._trainer.decoded_text()[1]).st_mtime_ns

    def _says_the_same(self, record: Record, lines: list[str]) -> bool:
        main = self._split(translations_of(lines))[MAIN]
        if digest(texts_of(main)) == record.output:
            return True
        rows = self._run.segments.read(record) if self._scorer.fits_history else []
        sentences = self._scorer.read({MAIN: main})[MAIN].sentences
        return bool(rows) and all(tidy(sentences[row.line - 1]) == row.output for row in rows)

    def _read_file(self, checkpoint: int, file: Path) -> _DecodeFile:
        """Blank lines at the end of either the output or the dev set need no partner."""
        changed, size = file.stat().st_mtime_ns, len(self._decoded)
        lines = self._polled.read_output(checkpoint, file) if self._polled else finished_lines(file)
        unpaired = [*lines[size:], *chain.from_iterable(self._decoded[len(lines) :])]
        if "".join(unpaired).strip():
            hint = f"; perhaps {_CHANGED}" if lines and self._predates_dev_set(file) else ""
            raise FluinadError(f"{file} does not hold {size} finished lines{hint}")
        return _DecodeFile(lines[:size] + [""] * (size - len(lines)), changed)

    def _further_files(self, checkpoint: int) -> dict[str, Path]:
        names = (name for name in (*self._scorer.evaluator.scorers, PROBES) if name != MAIN)
        return {name: output_file(self._run.layout, name, checkpoint) for name in names}

    def _translations(
        self, checkpoint: int, decode: _DecodeFile, cut_off: Mapping[str, Collection[int]]
    ) -> Translations:
        """Read a step's translations: the trainer's own file, and each further set's."""
        by_set = self._split(_marked(decode.lines, cut_off.get(MAIN)))
        for name, file in self._further_files(checkpoint).items():
            if file.exists():
                by_set[name] = _marked(read_lines(file), cut_off.get(name))
        self._seen[checkpoint] = decode.changed, digest(texts_of(by_set[MAIN]))
        return by_set

    def _split(self, translations: list[Translation]) -> dict[str, list[Translation]]:
        """Probes that were appended to the dev set are told by their text, in any order."""
        suite = self._scorer.evaluator.probes
        if not (suite and suite.appended):
            return {MAIN: translations}
        by_source = {
            tidied(row[:1]): translation
            for row, translation in zip(self._decoded, translations, strict=True)
        }
        return {
            MAIN: [translations[place] for place in without_probes(self._decoded, suite)],
            PROBES: [by_source.get(tidied(row[:1]), NOT_TRANSLATED) for row in suite.rows],
        }


def _marked(lines: Iterable[str], cut_off: Collection[int] | None) -> list[Translation]:
    if cut_off is None:
        return translations_of(lines)
    return [at_forced_end(line, index in cut_off) for index, line in enumerate(lines)]


def _listed(checkpoints: Sequence[int]) -> str:
    more = ", ..." if len(checkpoints) > _GAPS_TO_NAME else ""
    return ", ".join(map(str, checkpoints[:_GAPS_TO_NAME])) + more
