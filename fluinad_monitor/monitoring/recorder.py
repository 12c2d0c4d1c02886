"""What happens at every checkpoint of any trainer: score, decide, store and show."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.history.record import PARENT, Record
from fluinad_monitor.history.settings import Settings
from fluinad_monitor.history.store import History
from fluinad_monitor.metrics.significance import paired_change
from fluinad_monitor.outputs.board import Board
from fluinad_monitor.policies.explanation import figures
from fluinad_monitor.policies.stopping import stop_reason
from fluinad_monitor.profiles.profile import digest
from fluinad_monitor.scoring.scorer import Scorer

log = logging.getLogger(__name__)


class Recorder:
    def __init__(
        self,
        history: History,
        scorer: Scorer,
        dev_scorers: Mapping[str, Scorer],
        settings: Settings,
    ) -> None:
        history.check_signature(scorer.signature)
        self.history = history
        self.settings = settings
        self._scorer = scorer
        self._dev_scorers = dev_scorers
        self._board = Board(history, settings.select)
        self._warned: set[str] = set()
        history.forget([r.checkpoint for r in history.records if not self._has_segments(r)])

    def _has_segments(self, record: Record) -> bool:
        try:
            self.history.flags(record.checkpoint)
        except FluinadError:
            log.warning(f"the segment scores of checkpoint {record.checkpoint} are lost")
            return False
        return True

    def record(
        self,
        checkpoint: int,
        translations: Sequence[str],
        dev_translations: Mapping[str, Sequence[str]],
        *,
        may_stop: bool,
    ) -> Record:
        """Score a checkpoint. A full or read-only disk leaves a gap and a warning."""
        started = time.perf_counter()
        scored = self._scorer.score(translations)
        dev_scored = {
            name: self._dev_scorers[name].score(t) for name, t in dev_translations.items()
        }
        flags, history = scored._columns["fi"], self.history
        earlier = [record for record in history.records if record.checkpoint < checkpoint]
        if earlier and earlier[0].result.test_set != scored.result.test_set:
            raise FluinadError(
                f"the references differ from those behind {history.layout.history}; "
                f"move {history.layout.root} away to score the whole run afresh"
            )
        has_parent = history.parent and checkpoint != PARENT
        record = Record(
            checkpoint,
            scored.result,
            {name: one.result for name, one in dev_scored.items()},
            against_parent=paired_change(history.flags(PARENT), flags) if has_parent else None,
            output=digest(list(translations)),
            time=time.time(),
        )
        stop = None
        if may_stop:
            stop = stop_reason(
                [*earlier, record],
                lambda n: flags if n == checkpoint else history.flags(n),
                self.settings.stop,
            )
        record = replace(record, stop=stop, seconds=round(time.perf_counter() - started, 4))
        log.info(_summary(record))
        for warning in scored.result.warnings:
            self.warn_once(warning)
        try:
            history.add(record, scored, dev_scored)
        except OSError as error:
            log.warning(f"cannot store checkpoint {checkpoint}: {describe(error)}")
        return record

    def forget_from(self, checkpoint: int) -> None:
        """A trainer that comes to a checkpoint again has discarded it and all later ones."""
        later = [r.checkpoint for r in self.history.records if r.checkpoint >= checkpoint]
        self.history.forget(later)

    def show(self) -> None:
        try:
            self._board.sync()
        except OSError as error:
            self.warn_once(f"cannot write to TensorBoard: {describe(error)}")

    def warn_once(self, message: str, topic: str | None = None) -> None:
        if (topic or message) not in self._warned:
            self._warned.add(topic or message)
            log.warning(message)


def _summary(record: Record) -> str:
    result = record.result
    parts = [figures(result), f"fluent {result.fluent_percent:.1f}%"]
    parts.append(f"inadequate {result.inadequate_percent:.1f}%")
    for label, name in (("BVSS", "bvss"), ("AM-FM", "amfm")):
        if name in result.means:
            parts.append(f"{label} {result.means[name]:.3f}")
    if record.against_parent:
        parts.append(f"FI {record.against_parent.points:+.1f} on the parent")
    sets = "".join(f"; {name}: {figures(one)}" for name, one in record.dev_sets.items())
    name = f"{record.checkpoint}{' (parent)' if record.checkpoint == PARENT else ''}"
    return f"checkpoint {name}: {', '.join(parts)}{sets}"
