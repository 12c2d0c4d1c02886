"""The state of a run. It is read here, once, and every change to it is made here."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.decisions.choosing import CheckpointChoice, choose_checkpoint
from fluinad_monitor.decisions.ranking import can_be_ranked, contenders, standings_among
from fluinad_monitor.decisions.verdict import Verdict, verdict_on
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.identity import Identity
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.result import identity_of
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.formats import Format
from fluinad_monitor.judges.own_judge import OWN_JUDGE
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.profile import signature
from fluinad_monitor.run.history import History
from fluinad_monitor.run.parent import note_parent, unchanged_parent
from fluinad_monitor.run.segments import SegmentFiles
from fluinad_monitor.run.trainer import Saved, Trainer
from fluinad_monitor.run.training_marks import TrainingMarks
from fluinad_monitor.run.weights import Weights
from fluinad_monitor.storage import read_json, write_json

log = logging.getLogger(__name__)

_FIRST_STEP = Format()
_CHECKPOINTS_IN_MEMORY = 6  # The parent, the trainer's best, the newest and a few contenders.


class Run:
    """One training run's stored state: checkpoint scores, scored translations and kept weights.

    Changes are made in such an order that a kill between any two writes loses nothing.
    """

    def __init__(self, trainer: Trainer) -> None:
        self.trainer, self.layout = trainer, trainer.layout
        self.history = History(self.layout)
        self.segments = SegmentFiles(self.layout)
        self.weights = Weights(trainer)
        self._marks = TrainingMarks(trainer)
        self._verdicts: dict[tuple[Record, Record, int], Verdict] = {}
        self._recent_segments: dict[Record, Mapping[str, Sequence[Segment]]] = {}  # Oldest first.
        path = self.layout.first_step
        # Translations from before this step belong to another dev set.
        self.first_step: int = 0
        if path.exists():
            self.first_step = _FIRST_STEP.upgrade(read_json(path), path)["checkpoint"]

    def identity(self) -> Identity | None:
        """Give the text and settings that the history was measured with. None if it is empty."""
        records = self.history.records
        if not records:
            return None
        identity = identity_of(records[-1].result)
        # Format 1 did not sign whether sources were used, but its segments hold them.
        is_signed = "src" in signature.split(identity.signature)
        rows = [] if is_signed else self.segments.read(records[-1])
        if not rows:
            return identity
        used = "no" if rows[0].source is None else "yes"
        return replace(identity, signature=f"{identity.signature}|src:{used}")

    def identity_of_set(self, name: str) -> Identity | None:
        """Give the text and settings that the history last measured this evaluation set with."""
        if name == MAIN:
            return self.identity()
        results = [r.dev_sets[name] for r in self.history.records if name in r.dev_sets]
        return identity_of(results[-1]) if results else None

    def own_judge(self) -> str | None:
        """Give the name of the user's own judge that the history was scored with, if any."""
        known = self.identity()
        return signature.split(known.signature).get(OWN_JUDGE.name) if known else None

    def check_settings(self, new_signature: str, *, thresholds: bool = True) -> None:
        """Refuse other settings than the history's; without `thresholds`, those may differ."""
        known = self.identity()
        parts = signature.differences(known.signature, new_signature) if known else []
        parts = [part for part in parts if thresholds or part not in signature.THRESHOLDS]
        if OWN_JUDGE.name in parts and self.own_judge():
            raise self._mixed(
                f"the judge {self.own_judge()}, which is asked only if --judge names it"
            )
        if parts:
            raise self._mixed(
                f"another profile or other inputs (they differ in {', '.join(parts)})"
            )

    def check_measurement(self, sets: Mapping[str, Identity]) -> None:
        """Refuse results that would not compare with those in the history."""
        self.check_settings(sets[MAIN].signature, thresholds=False)
        known = self.identity()
        if known and known.other_text(sets[MAIN]):
            raise self._mixed("other text (the sources or references differ)")
        self.check_settings(sets[MAIN].signature)
        for name in sets.keys() - {MAIN}:
            known = self.identity_of_set(name)
            if known and (known.other_text(sets[name]) or known.other_settings(sets[name])):
                raise self._mixed(f"another dev set named {name}")

    def _mixed(self, cause: str) -> FluinadError:
        return FluinadError(
            f"{self.layout.history} was scored with {cause}, so new results would not compare; "
            f"give the same as before, or move {self.layout.root} away to start a new history"
        )

    def evaluation(self, record: Record) -> Evaluation:
        """Gather all that is stored of a checkpoint, for a verdict."""
        segments = self._recent_segments.get(record)
        if not segments:
            segments = {name: self.segments.read(record, name) for name in record.results}
        self._remember(record, segments)
        stored = Evaluation(record.results, segments, record.probes, record.flags)
        return self.with_training_text_marked(stored)

    def _remember(self, record: Record, segments: Mapping[str, Sequence[Segment]]) -> None:
        """So that a run in training reads no segment file again at every checkpoint."""
        self._recent_segments.pop(record, None)
        self._recent_segments[record] = segments
        if len(self._recent_segments) > _CHECKPOINTS_IN_MEMORY:
            del self._recent_segments[next(iter(self._recent_segments))]

    def with_training_text_marked(self, evaluation: Evaluation) -> Evaluation:
        """Mark the segments that the run was trained on, unless its text takes long to search."""
        sources = {
            name: [segment.source or "" for segment in segments]
            for name, segments in evaluation.segments.items()
            if segments and segments[0].source is not None
        }
        self._marks.of([line for lines in sources.values() for line in lines])  # In one search.
        marks = {name: self._marks.of(lines) for name, lines in sources.items()}
        return replace(evaluation, in_training=marks)

    def add(self, record: Record, evaluation: Evaluation, weights: Saved | None) -> None:
        """Store a checkpoint's segments, the checksum of its weights, and last its record."""
        if record.probes and not self.history.get(record.checkpoint):
            self.segments.write_failures(record.checkpoint, record.probes)
        self.segments.write(record.checkpoint, evaluation.segments)
        note_parent(self.trainer)
        if weights:
            self.weights.record_checksum(record, weights)
        self.history.add(record)
        stored = self.history.get(record.checkpoint)
        assert stored
        self._remember(stored, evaluation.segments)

    def restore_segments(self, record: Record, evaluation: Evaluation) -> None:
        """Write a checkpoint's deleted segment files again."""
        self.segments.write(record.checkpoint, evaluation.segments)
        self._remember(record, evaluation.segments)
        self._verdicts = {key: known for key, known in self._verdicts.items() if record not in key}

    def discard(self, checkpoints: Collection[int], why: str) -> None:
        """Move these steps' records, segments and kept weights aside."""
        aside = self.layout.aside()
        records = list(filter(None, map(self.history.get, sorted(checkpoints))))
        recorded = [record.checkpoint for record in records]
        if records:
            self.history.copy_to(aside, recorded)
        for record in records:
            self.segments.move_to(SegmentFiles(aside), record)
        self.weights.move_to(aside, checkpoints)
        if records:
            self.history.drop(recorded)
            span = f"checkpoint {recorded[0]}"
            if len(recorded) > 1:
                span = f"checkpoints {recorded[0]} to {recorded[-1]}"
            log.warning(f"{why}, so what was scored at {span} is now in {aside.root}")

    def start_afresh(self, first_step: int) -> None:
        """Begin a new history, because the trainer has gone on with another dev set."""
        write_json(self.layout.first_step, _FIRST_STEP.stamp({"checkpoint": first_step}))
        self.first_step = first_step
        self.discard([r.checkpoint for r in self.history.records], "the validation set has changed")

    def verdict(self, candidate: Record, baseline: Record, among: int = 1) -> Verdict:
        """Give the verdict on one checkpoint against another, from their stored segments."""
        key = candidate, baseline, among
        if key not in self._verdicts:
            ours, theirs = self.evaluation(candidate), self.evaluation(baseline)
            self._verdicts[key] = verdict_on(ours, theirs, among=among)
        return self._verdicts[key]

    def choice(self, policy: SelectPolicy) -> CheckpointChoice | None:
        """Choose the checkpoint to use. Returns None if there is none that the policy allows."""
        records = self.history.records
        present, trainers_best = self.weights.present(records), self.trainer.best_step()
        while True:
            choice = choose_checkpoint(records, policy, trainers_best, present, self.verdict)
            # Reading weights is slow, so only those that matter are held to their checksum.
            named = [choice.best_trained, choice.lowest_rate] if choice else []
            lost = {r.checkpoint for r in named if not self.weights.find(r)} & present
            if not lost:
                return choice
            present -= lost

    def weights_of(self, record: Record) -> Path | None:
        """Find the weights that were scored at a checkpoint, if they still exist unchanged."""
        if record.checkpoint == PARENT:
            return self.parent_weights(must_be_usable=False)
        saved = self.weights.find(record)
        return saved.path if saved else None

    def parent_weights(self, *, must_be_usable: bool) -> Path | None:
        """Find the parent's weights, or return None if the run had no parent.

        Weights that are gone or changed raise an error if they `must_be_usable`, and otherwise give
        None.
        """
        record = self.history.get(PARENT)
        saved = self.weights.find(record) if record else None
        try:
            return saved.path if saved else unchanged_parent(self.trainer)
        except FluinadError:
            if must_be_usable:
                raise
            return None

    def keep_contenders(self, policy: SelectPolicy) -> None:
        """Copy the weights that are most worth keeping, and link those of the choice."""
        records = self.history.records
        choice = self.choice(policy)
        first = [choice.best_trained] if choice else []
        best = [*first, *self._contenders_with_weights(records, policy)]
        # What cannot be ranked until it has that rate is kept meanwhile by its FI.
        unranked = [record for record in records if not can_be_ranked(record, policy.rate)]
        by_fi = SelectPolicy(margin=policy.margin, keep=policy.keep)
        wanted = [*list(dict.fromkeys(best))[: policy.keep]]
        wanted += self._contenders_with_weights(unranked, by_fi)
        if choice and choice.recommended is not choice.best_trained:
            wanted.insert(0, choice.recommended)
        kept = [*wanted, *self._parent_to_keep()]
        located = {record: self.weights.find(record) for record in kept}
        to_keep = {record: saved for record, saved in located.items() if saved}
        self.weights.keep(to_keep, records, link=bool(wanted) and wanted[0] in to_keep)
        self._marks.store()

    def _parent_to_keep(self) -> list[Record]:
        """The parent can become the choice at any time, so it is copied unless it has a place."""
        parent = self.history.get(PARENT)
        has_place = self.layout.parent.exists() or self.layout.parent_checksum.exists()
        return [parent] if parent and not has_place else []

    def _contenders_with_weights(
        self, records: Sequence[Record], policy: SelectPolicy
    ) -> list[Record]:
        present = self.weights.present(records)
        while True:
            picked = contenders(standings_among(records, policy, present), policy)
            lost = {record.checkpoint for record in picked if not self.weights.find(record)}
            if not lost:
                return picked
            present -= lost
