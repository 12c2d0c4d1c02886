"""Scoring a Sockeye run from its decode files."""

import logging
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.history.layout import Layout
from fluinad_monitor.history.record import Record
from fluinad_monitor.history.settings import Settings
from fluinad_monitor.history.sockeye_folder import SockeyeFolder
from fluinad_monitor.history.store import History
from fluinad_monitor.history.weights import drop_weights_from, keep_weights, scored_weights
from fluinad_monitor.monitoring.dev_sets import StoredDevSet, with_further_references
from fluinad_monitor.monitoring.recorder import Recorder
from fluinad_monitor.policies.guards import is_resolved
from fluinad_monitor.policies.ranking import candidates, contenders, rank
from fluinad_monitor.profiles.profile import Profile, digest
from fluinad_monitor.scoring.scorer import Scorer
from fluinad_monitor.text.lines import read_lines, read_parallel

log = logging.getLogger(__name__)


class Follower:
    def __init__(self, layout: Layout, profile: Profile, settings: Settings) -> None:
        self._layout = layout
        self._sockeye = SockeyeFolder(layout.model_dir)
        decoded = list(read_parallel([self._sockeye.source, self._sockeye.reference]))
        self._size = len(decoded)
        references = with_further_references(layout, decoded)
        scorer = Scorer(profile, references, sources=[source for source, _ in decoded])
        self._dev_sets = StoredDevSet.all_in(layout)
        dev_scorers = {dev_set.name: dev_set.scorer(profile) for dev_set in self._dev_sets}
        self.recorder = Recorder(History(layout), scorer, dev_scorers, settings)
        self._checked: dict[int, int] = {}

    def on_decode(self, checkpoint: int, *, may_stop: bool) -> Record:
        """Score the checkpoint that the trainer has just decoded, after any that were missed."""
        self._start_over_from(checkpoint)
        self.catch_up(before=checkpoint)
        if not (file := self._sockeye.outputs().get(checkpoint)):
            raise FluinadError(f"Sockeye wrote no decode for checkpoint {checkpoint}")
        return self._score(checkpoint, self._read_whole(file), may_stop=may_stop)

    def catch_up(self, before: float = float("inf"), *, live: bool = False) -> bool:
        """Score every finished decode that the history lacks. Others are left as gaps.

        In a `live` run the newest decode is often unfinished, which is no cause for a warning.
        Gives up and returns False when results cannot be stored, or a full disk would have the
        trainer wait for ever more of them at each checkpoint.
        """
        history, outputs = self.recorder.history, self._sockeye.outputs()
        for checkpoint in sorted({*outputs, *range(1, max(outputs, default=0))}):
            if checkpoint >= before or history.get(checkpoint):
                continue
            try:
                if checkpoint not in outputs:
                    raise FluinadError("it has no decode file")
                lines = self._read_whole(outputs[checkpoint])
            except FluinadError as error:
                if live and checkpoint == max(outputs):
                    continue
                message = f"checkpoint {checkpoint} is not scored: {describe(error)}"
                self.recorder.warn_once(message, topic=f"gap {checkpoint}")
            else:
                self._score(checkpoint, lines, may_stop=False)
                if not history.get(checkpoint):
                    return False
        return True

    def forget_rewritten(self) -> None:
        """Notice checkpoints that a trainer, interrupted and resumed, has decoded anew."""
        for checkpoint, file in self._sockeye.outputs().items():
            record, changed = self.recorder.history.get(checkpoint), file.stat().st_mtime_ns
            if record and self._checked.get(checkpoint) != changed:
                try:
                    lines = self._read_whole(file)
                except FluinadError:
                    continue
                self._checked[checkpoint] = changed
                if digest(lines) != record.output:
                    self._start_over_from(checkpoint)

    def keep_contenders(self) -> None:
        policy, records = self.recorder.settings.select, self.recorder.history.records
        weights = scored_weights(self._layout)
        ranked = rank(
            [r for r in candidates(records, policy) if r.checkpoint in weights], policy.margin
        )
        wanted = [(r.checkpoint, weights[r.checkpoint]) for r in contenders(ranked, policy.keep)]
        keep_weights(self._layout, wanted, records[-1].checkpoint if records else 0)

    def _start_over_from(self, checkpoint: int) -> None:
        self.recorder.forget_from(checkpoint)
        drop_weights_from(self._layout, checkpoint)

    def _read_whole(self, file: Path) -> list[str]:
        """A decode is finished when its last line has its line end."""
        lines = list(read_lines(file)) if file.read_bytes().endswith(b"\n") else []
        if len(lines) != self._size:
            raise FluinadError(f"{file} does not hold {self._size} finished lines")
        return lines

    def _score(self, checkpoint: int, lines: list[str], *, may_stop: bool) -> Record:
        files = {dev_set.name: dev_set.output(checkpoint) for dev_set in self._dev_sets}
        dev_lines = {name: list(read_lines(file)) for name, file in files.items() if file.exists()}
        record = self.recorder.record(checkpoint, lines, dev_lines, may_stop=may_stop)
        if not is_resolved(result := record.result):
            self.recorder.warn_once(
                f"{result.segments} segments are too few to resolve FI of {result.fi_percent:.1f}% "
                f"({result.fi_low:.1f} to {result.fi_high:.1f}); decode more with Sockeye's "
                "--decode-and-evaluate (-1 takes the whole validation set)",
                topic="sample size",
            )
        return record
