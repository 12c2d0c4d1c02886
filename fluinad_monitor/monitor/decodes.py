"""The files of translations that a trainer writes: which are whole, new, changed or out of date."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.monitor.evaluator import Evaluator, Translations
from fluinad_monitor.monitor.messages import Messages
from fluinad_monitor.probes.suite import tidied
from fluinad_monitor.runs.evaluation_sets import main_set, output_file, read_decoded, without_probes
from fluinad_monitor.runs.record import Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.trainer import PolledTrainer, finished_lines
from fluinad_monitor.scoring.evaluation_set import MAIN, PROBES
from fluinad_monitor.storage import digest, remove
from fluinad_monitor.text.lines import read_lines
from fluinad_monitor.text.pipeline import tidy
from fluinad_monitor.text.reading import Read
from fluinad_monitor.text.translation import NOT_TRANSLATED, Translation, texts_of, translations_of

_GAPS_TO_NAME = 8
_CHANGED = "the validation set has changed since it was decoded"


class Decodes:
    """A trainer's translations, as far as they are on disk. A program's own loop has none."""

    def __init__(self, run: Run, evaluator: Evaluator, messages: Messages) -> None:
        self._run, self._trainer = run, run.trainer
        self._polled = run.trainer if isinstance(run.trainer, PolledTrainer) else None
        self._evaluator, self._messages = evaluator, messages
        self._decoded: list[list[str]] = []
        self._seen: dict[int, int] = {}  # When each recorded file had last been changed.
        self._first_current = 0  # Earlier steps translated another dev set.

    def read_dev_set(self) -> None:
        """A trainer writes these files again whenever it resumes, and perhaps with other text."""
        if (decoded := read_decoded(self._trainer)) != self._decoded:
            self._evaluator.use([main_set(self._trainer, decoded)])
            self._decoded, self._first_current = decoded, 0

    def read(self, checkpoint: int) -> Translations:
        """What the trainer has just decoded."""
        if not (file := self._trainer.outputs().get(checkpoint)):
            raise FluinadError(f"there are no translations for checkpoint {checkpoint}")
        self.read_dev_set()
        return self._with_further_sets(checkpoint, self._read_whole(checkpoint, file))

    def unscored(self, before: float, *, live: bool) -> Iterator[tuple[int, Translations]]:
        """Every finished file of today's dev set that the history lacks. Others are gaps.

        In a `live` run the newest file is often unfinished, which is no cause for a warning.
        """
        outputs = self._trainer.outputs()
        self._notice_other_dev_set({n: f for n, f in outputs.items() if self._is_wanted(n, before)})
        for checkpoint, file in outputs.items():
            if not self._is_wanted(checkpoint, before):
                continue
            try:
                self.read_dev_set()
                if not self._evaluator.fits_history:
                    self._check_written_since(checkpoint, file)
                lines = self._read_whole(checkpoint, file)
            except FluinadError as error:
                if not (live and checkpoint == max(outputs)):
                    message = f"checkpoint {checkpoint} is not scored: {error}"
                    self._messages.once(message, topic=f"gap {checkpoint}")
            else:
                yield checkpoint, self._with_further_sets(checkpoint, lines)
        missing = self._polled.missing_outputs() if self._polled else []
        if gaps := [n for n in missing if self._is_wanted(n, before)]:
            self._messages.once(f"checkpoint {_listed(gaps)} is not scored: it has no decode file")

    def of_record(self, record: Record) -> dict[str, Read] | None:
        """The translations that a record was scored on: from its segments, or from their files."""
        if not record.results.keys() <= self._evaluator.scorers.keys():
            return None
        stored = {name: self._run.segments.translations(record, name) for name in record.results}
        if all(output.sentences for output in stored.values()):
            return stored
        with suppress(FluinadError):
            found = self.read(record.checkpoint)
            if (
                digest(texts_of(found[MAIN])) == record.output
                and found.keys() >= record.results.keys()
            ):
                return self._evaluator.read({name: found[name] for name in record.results})
        return None

    def notice_retraining(self, before: float = math.inf) -> None:
        """Set aside the checkpoints that a trainer, interrupted and resumed, has made anew.

        People also edit these files, for one to undo BPE. That is no news about the model.
        """
        for checkpoint, file in self._trainer.outputs().items():
            record, changed = self._run.history.get(checkpoint), file.stat().st_mtime_ns
            if not record or checkpoint >= before or self._seen.get(checkpoint) == changed:
                continue
            try:
                lines = self._read_whole(checkpoint, file)
            except FluinadError:
                continue
            self._seen[checkpoint] = changed
            if not (self._says_the_same(record, lines) or self._run.weights.are_as_scored(record)):
                with self._messages.warn_on_error(f"score checkpoint {checkpoint} again"):
                    for further in self._further_files(checkpoint).values():
                        remove(further)
                    self._run.discard([checkpoint], f"{file.name} has been written again")

    def _notice_other_dev_set(self, files: dict[int, Path]) -> None:
        """Ask the trainer's own scores. What came before a file of other text is no newer."""
        for checkpoint in sorted(files, reverse=True):
            with suppress(FluinadError):
                self.read_dev_set()
                lines = self._read_whole(checkpoint, files[checkpoint])
                if not (found := self._polled and self._polled.mismatch(checkpoint, lines)):
                    continue
                if found.is_certain:
                    self._first_current = checkpoint + 1
                    old = _listed([n for n in files if n <= checkpoint])
                    self._messages.once(
                        f"checkpoint {old} is not scored: {_CHANGED} ({found.evidence})"
                    )
                    return
                self._messages.once(
                    f"{found.evidence}, so that output or the validation set has been edited since "
                    "it was decoded; it is scored as it now stands",
                    topic="edited",
                )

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
        main = self._split(lines)[MAIN]
        if digest(texts_of(main)) == record.output:
            return True
        rows = self._run.segments.read(record) if self._evaluator.fits_history else []
        sentences = self._evaluator.read({MAIN: main})[MAIN].sentences
        return bool(rows) and all(tidy(sentences[row.line - 1]) == row.output for row in rows)

    def _read_whole(self, checkpoint: int, file: Path) -> list[str]:
        """Blank lines at the end of either the output or the dev set need no partner."""
        lines = self._polled.read_output(checkpoint, file) if self._polled else finished_lines(file)
        size = len(self._decoded)
        unpaired = [*lines[size:], *chain.from_iterable(self._decoded[len(lines) :])]
        if "".join(unpaired).strip():
            hint = f"; perhaps {_CHANGED}" if lines and self._predates_dev_set(file) else ""
            raise FluinadError(f"{file} does not hold {size} finished lines{hint}")
        return lines[:size] + [""] * (size - len(lines))

    def _further_files(self, checkpoint: int) -> dict[str, Path]:
        names = (name for name in (*self._evaluator.scorers, PROBES) if name != MAIN)
        return {name: output_file(self._run.layout, name, checkpoint) for name in names}

    def _with_further_sets(self, checkpoint: int, lines: list[str]) -> Translations:
        files = self._further_files(checkpoint).items()
        further = {n: translations_of(read_lines(file)) for n, file in files if file.exists()}
        return self._split(lines) | further

    def _split(self, lines: list[str]) -> dict[str, list[Translation]]:
        """Probes that were appended to the dev set are told by their text, in any order."""
        suite, found = self._evaluator.probes, translations_of(lines)
        if not (suite and suite.appended):
            return {MAIN: found}
        by_source = {tidied(row[:1]): one for row, one in zip(self._decoded, found, strict=True)}
        return {
            MAIN: [found[place] for place in without_probes(self._decoded, suite)],
            PROBES: [by_source.get(tidied(row[:1]), NOT_TRANSLATED) for row in suite.rows],
        }


def _listed(checkpoints: Sequence[int]) -> str:
    more = ", ..." if len(checkpoints) > _GAPS_TO_NAME else ""
    return ", ".join(map(str, checkpoints[:_GAPS_TO_NAME])) + more
