"""Feeding the loop from the files of translations that a trainer writes."""

import math
import shlex
from itertools import chain
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.monitor.dev_sets import StoredDevSet, decoded_scorer, read_decoded
from fluinad_monitor.monitor.loop import Loop
from fluinad_monitor.monitor.scorers import Scorers, Step, backlog_for, profile_for
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.runs.guards import is_resolved
from fluinad_monitor.runs.record import Record
from fluinad_monitor.storage import digest, remove
from fluinad_monitor.text.lines import read_lines
from fluinad_monitor.text.pipeline import tidy

WAIT_FOR_JUDGE = 1.0  # Seconds, while a trainer waits too. A slower judge goes on beside it.
_GAPS_TO_NAME = 8


class Follower:
    """`wait` is how many seconds a checkpoint may wait for the profile's judge."""

    def __init__(self, loop: Loop, profile: Profile, wait: float) -> None:
        self._wait, self._backlog = wait, backlog_for(profile, loop.run.layout)
        self.loop, self._run = loop, loop.run
        self._profile = profile = profile_for(loop.run, profile)
        self._dev_sets = StoredDevSet.all_in(loop.run.layout)
        self._dev_scorers = {dev_set.name: dev_set.scorer(profile) for dev_set in self._dev_sets}
        self._decoded: list[list[str]] = []
        self._seen: dict[int, int] = {}  # When each recorded file had last been changed.
        self._read_dev_set()

    def on_decode(self, checkpoint: int, *, may_stop: bool) -> Record:
        """Score the checkpoint that the trainer has just decoded, after any that were missed."""
        self.catch_up(before=checkpoint)
        if not (file := self._run.trainer.outputs().get(checkpoint)):
            raise FluinadError(f"there are no translations for checkpoint {checkpoint}")
        self._join_history(checkpoint)
        step = self._score(checkpoint, self._read_whole(checkpoint, file))
        return self.loop.record(step, live=True, may_stop=may_stop)

    def catch_up(self, before: float = math.inf, *, live: bool = False) -> bool:
        """Score every finished file that the history lacks. Others are left as gaps.

        In a `live` run the newest file is often unfinished, which is no cause for a warning.
        Gives up and returns False when results cannot be stored, or a full disk would have the
        trainer wait for ever more of them at each checkpoint.
        """
        self.notice_retraining(before)
        history, outputs = self._run.history, self._run.trainer.outputs()
        for checkpoint, file in outputs.items():
            if not self._is_wanted(checkpoint, before):
                continue
            try:
                self._read_dev_set()
                if not self._fits_history():
                    self._check_written_since(checkpoint, file)
                lines = self._read_whole(checkpoint, file)
            except FluinadError as error:
                if not (live and checkpoint == max(outputs)):
                    message = f"checkpoint {checkpoint} is not scored: {error}"
                    self.loop.warn_once(message, topic=f"gap {checkpoint}")
                continue
            self._join_history(checkpoint)
            self.loop.record(self._score(checkpoint, lines), live=False)
            if not history.get(checkpoint):
                return False
        if gaps := [n for n in self._run.trainer.missing_outputs() if self._is_wanted(n, before)]:
            named = ", ".join(map(str, gaps[:_GAPS_TO_NAME])) + ", ..." * (
                len(gaps) > _GAPS_TO_NAME
            )
            self.loop.warn_once(f"checkpoint {named} is not scored: it has no decode file")
        return True

    def notice_retraining(self, before: float = math.inf) -> None:
        """Set aside the checkpoints that a trainer, interrupted and resumed, has made anew.

        People also edit these files, for one to undo BPE. That is no news about the model.
        """
        for checkpoint, file in self._run.trainer.outputs().items():
            record, changed = self._run.history.get(checkpoint), file.stat().st_mtime_ns
            if not record or checkpoint >= before or self._seen.get(checkpoint) == changed:
                continue
            try:
                lines = self._read_whole(checkpoint, file)
            except FluinadError:
                continue
            self._seen[checkpoint] = changed
            if not (self._says_the_same(record, lines) or self._run.weights.are_as_scored(record)):
                with self.loop.harmless(f"score checkpoint {checkpoint} again"):
                    for dev_set in self._dev_sets:
                        remove(dev_set.output(checkpoint))
                    self._run.discard([checkpoint], f"{file.name} has been written again")

    def complete(self, wait: float) -> int:
        """Finish what waits for the judge, and return how many checkpoints still do."""
        if self._fits_history():
            self.loop.complete(self._scorers, wait)
        return sum(record.pending for record in self._run.history.records)

    def finish(self, wait: float) -> None:
        """Training has ended. The judge gets half of `wait` seconds, and trackers the rest."""
        if waiting := self.complete(wait / 2):
            folder = shlex.quote(str(self._run.layout.model_dir))
            self.loop.warn_once(
                f"{waiting} checkpoints still wait for the judge; to finish them, run "
                f"`fluinad watch --once {folder}`"
            )
        self.leave(wait / 2)

    def leave(self, wait: float = 60) -> None:
        """Publish what there is, and wait so many seconds for the trackers alone."""
        if self._backlog:
            self._backlog.close()
        self.loop.publish()
        self.loop.close(wait)

    def restore_segments(self) -> None:
        """Write the segment files that were deleted. The records stay as they are."""
        outputs, segments = self._run.trainer.outputs(), self._run.segments
        for record in self._run.history.records if self._fits_history() else ():
            checkpoint = record.checkpoint
            if checkpoint in outputs and not segments.path(checkpoint).exists():
                lines = self._read(checkpoint, outputs[checkpoint])
                if digest(lines) == record.output:
                    step = self._score(checkpoint, lines)
                    segments.write(checkpoint, step.scored, step.dev_sets)

    def _is_wanted(self, checkpoint: int, before: float) -> bool:
        return self._run.first_step <= checkpoint < before and not self._run.history.get(checkpoint)

    def _read_dev_set(self) -> None:
        """A trainer writes these files again whenever it resumes, and perhaps with other text."""
        if (decoded := read_decoded(self._run.trainer)) != self._decoded:
            scorer = decoded_scorer(self._run.trainer, self._profile, decoded)
            self._scorers = Scorers(self._run, scorer, self._dev_scorers, self._backlog)
            self._decoded = decoded

    def _fits_history(self) -> bool:
        known = self._run.identity()
        return not (known and known.other_text(self._scorers.main._identity))

    def _check_written_since(self, checkpoint: int, file: Path) -> None:
        """Only what was decoded after the dev set changed may be scored against the new one."""
        changed = Path(self._run.trainer.decoded_text()[1]).stat().st_mtime_ns
        last = self._run.history.records[-1].checkpoint
        if checkpoint < last or file.stat().st_mtime_ns < changed:
            raise FluinadError("the validation set has changed since it was decoded")

    def _join_history(self, checkpoint: int) -> None:
        self._read_dev_set()
        self._run.check_settings(self._scorers.main.signature)
        if not self._fits_history():
            self._run.start_afresh(checkpoint)
        self._scorers.check()

    def _says_the_same(self, record: Record, lines: list[str]) -> bool:
        if digest(lines) == record.output:
            return True
        rows = self._run.segments.read(record) if self._fits_history() else []
        sentences = self._scorers.read(lines).sentences
        return bool(rows) and all(tidy(sentences[r["line"] - 1]) == r["output"] for r in rows)

    def _read(self, checkpoint: int, file: Path) -> list[str]:
        """Blank lines at the end of either the output or the dev set need no partner."""
        lines, size = self._run.trainer.read_output(checkpoint, file), len(self._decoded)
        unpaired = [*lines[size:], *chain.from_iterable(self._decoded[len(lines) :])]
        if "".join(unpaired).strip():
            return lines
        return lines[:size] + [""] * (size - len(lines))

    def _read_whole(self, checkpoint: int, file: Path) -> list[str]:
        lines = self._read(checkpoint, file)
        if len(lines) != len(self._decoded):
            raise FluinadError(f"{file} does not hold {len(self._decoded)} finished lines")
        return lines

    def _score(self, checkpoint: int, lines: list[str]) -> Step:
        files = {dev_set.name: dev_set.output(checkpoint) for dev_set in self._dev_sets}
        dev_lines = {name: list(read_lines(file)) for name, file in files.items() if file.exists()}
        step = self._scorers.score(checkpoint, lines, dev_lines, self._wait)
        if (result := step.record.result).fi_percent and not is_resolved(result):
            self.loop.warn_once(
                f"with {result.segments} segments, FI of {result.fi_percent:.1f}% could be "
                f"anything from {result.fi_low:.1f} to {result.fi_high:.1f}; to narrow that, "
                f"{self._run.trainer.larger_sample}",
                topic="sample size",
            )
        return step
