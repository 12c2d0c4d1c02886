"""What the loop says in the log. Most things are said only once."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fluinad_monitor.decisions.forgetting import NOTICEABLE_POINTS
from fluinad_monitor.decisions.forgetting_in_runs import forgetting_by_checkpoint
from fluinad_monitor.decisions.guards import is_resolved, translates
from fluinad_monitor.errors import describe
from fluinad_monitor.evaluation.probing import probe_changes
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.significance import p_value
from fluinad_monitor.labels.critical import ONLY_WHAT_CHECKS_SEE
from fluinad_monitor.monitor.steps import ScoredStep
from fluinad_monitor.outputs.probes import probes_off_text
from fluinad_monitor.outputs.tables import (
    RECALIBRATED,
    checks_off_text,
    log_line,
    unfit_checks_text,
)
from fluinad_monitor.run.settings import Settings

log = logging.getLogger(__name__)


class Messages:
    """A run's log. `larger_sample` is the advice for a dev set that is too small, if any."""

    def __init__(self, settings: Settings, larger_sample: str | None) -> None:
        self._settings, self._larger_sample = settings, larger_sample
        self._said: set[str] = set()
        self._collapsed: set[object] = set()

    def once(self, message: str, topic: str | None = None, level: int = logging.WARNING) -> None:
        if (topic or message) not in self._said:
            self._said.add(topic or message)
            log.log(level, message)

    @contextmanager
    def warn_on_error(self, task: str) -> Iterator[None]:
        """A full or read-only disk costs a warning and a gap, and never stops the trainer."""
        try:
            yield
        except OSError as error:
            self.once(f"cannot {task}: {describe(error)}")

    def announce(self, record: Record, step: ScoredStep) -> None:
        result = record.result
        log.info(log_line(record, self._settings.select.rate))
        for warning in (w for w in result.warnings if w not in step.collapses.values()):
            self.once(warning, topic=re.sub(r"\d+|, as in .*", "", warning))
        for name, own in record.dev_sets.items():
            for warning in own.warnings:
                self.once(
                    f"on {name}, {warning}", topic=name + re.sub(r"\d+|, as in .*", "", warning)
                )
        notes = {"reading the output as": " + ".join(result.schemes)}
        notes["checks that are off:"] = checks_off_text(result)
        notes["checks that give only hints:"] = unfit_checks_text(result)
        notes["the thresholds are"] = RECALIBRATED if result.recalibrated else ""
        for note in (f"{topic} {text}" for topic, text in notes.items() if text):
            self.once(note, level=logging.INFO)
        if result.critical_percent is not None:
            self.once(ONLY_WHAT_CHECKS_SEE, level=logging.INFO)
        if self._larger_sample and result.fi_percent > 0 and not is_resolved(result):
            self.once(
                f"with {result.segments} segments, FI of {result.fi_percent:.1f}% could be "
                f"anything from {result.fi_low:.1f} to {result.fi_high:.1f}; to narrow that, "
                f"{self._larger_sample}",
                topic="sample size",
            )

    def warn_of_forgetting(self, record: Record, parent: Record | None) -> None:
        """Once for each further dev set."""
        if not parent or record.checkpoint == PARENT:
            return
        for name in record.dev_sets:
            loss = forgetting_by_checkpoint([parent, record], name).get(record.checkpoint)
            if loss and loss.points >= NOTICEABLE_POINTS:
                self.once(
                    f"at checkpoint {record.checkpoint} the model has forgotten {loss.points:.1f} "
                    f"points of the dev set '{name}': {loss}; `fluinad release` blends some of "
                    "the parent back in",
                    topic=f"forgetting {name}",
                )

    def explain_guard(self, name: str, value: float) -> None:
        """For a figure that the trainer prints."""
        if value > 100:
            self.once(
                f"{name} of {value:.1f} is no percentage: it is set above 100 while a checkpoint "
                "is disfluent or far below the best BLEU, so that the trainer never prefers it",
                topic="guard",
                level=logging.INFO,
            )

    def warn_of_probes(self, record: Record, parent: Record | None) -> None:
        """Once for each kind that has become significantly worse than in the parent."""
        if not record.probes:
            return
        if not record.probes.kinds:
            why = "no kind of probe has a rate yet, since the model does not translate well enough"
            self.once(why, level=logging.INFO)
        elif off := probes_off_text(record.probes):
            self.once(f"probes that are off: {off}", topic="probes off", level=logging.INFO)
        if not (parent and parent.probes and record.checkpoint != PARENT):
            return
        for kind, change in probe_changes(parent.probes, record.probes).items():
            if change.points > 0 and change.significant:
                self.once(
                    f"at checkpoint {record.checkpoint} the {kind} probes are worse than the "
                    f"parent's: {change.broken} broken and {change.fixed} fixed "
                    f"({p_value(change.p_value)}); `fluinad harden` makes data against that",
                    topic=f"probes {kind}",
                )

    def warn_of_collapse(self, step: ScoredStep, earlier: Sequence[Record]) -> None:
        """Once when it begins. A new model starts out like that, which is worth only a note."""
        is_young = len(earlier) < self._settings.stop.warmup
        is_young &= not any(translates(record.result) for record in (*earlier, step.record))
        begun = {(is_young, *kind): warning for kind, warning in step.collapses.items()}
        for warning in (text for key, text in begun.items() if key not in self._collapsed):
            message = f"at checkpoint {step.record.checkpoint} {warning}"
            if is_young:
                log.info(f"{message}; that is usual so early")
            else:
                log.warning(f"{message}; `fluinad explain` looks for the cause")
        self._collapsed = set(begun)
