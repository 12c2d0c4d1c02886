"""What the loop says in the log. Most things are said only once."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fluinad_monitor.decisions.forgetting import NOTICEABLE_POINTS
from fluinad_monitor.decisions.forgetting_in_runs import forgetting_by_checkpoint
from fluinad_monitor.decisions.guards import is_resolved, translates
from fluinad_monitor.decisions.wording import edit_in_words, set_in_words
from fluinad_monitor.errors import describe
from fluinad_monitor.evaluation.probing import probe_changes
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.significance import p_value
from fluinad_monitor.labels.critical import ONLY_WHAT_CHECKS_SEE
from fluinad_monitor.monitor.steps import ScoredStep
from fluinad_monitor.outputs.log_line import key_to_figures, log_line
from fluinad_monitor.outputs.probes import probes_off_text
from fluinad_monitor.outputs.tables import scoring_notes
from fluinad_monitor.run.settings import Settings

log = logging.getLogger(__name__)


class Messages:
    """Writes the monitor's notices and warnings to a run's log, most of them only once.

    `larger_sample` is the advice for a dev set that is too small, if there is any.
    """

    def __init__(self, settings: Settings, larger_sample: str | None) -> None:
        self._settings, self._larger_sample = settings, larger_sample
        self._said: set[str] = set()
        self._collapsed: set[object] = set()

    def once(self, message: str, topic: str | None = None, level: int = logging.WARNING) -> None:
        """Log a message, unless it or another on the same `topic` has been logged already."""
        if (topic or message) not in self._said:
            self._said.add(topic or message)
            log.log(level, message)

    @contextmanager
    def warn_on_error(self, task: str) -> Iterator[None]:
        """Turn an `OSError`, as from a full disk, into a warning, so that training goes on."""
        try:
            yield
        except OSError as error:
            self.once(f"cannot {task}: {describe(error)}")

    def announce(self, record: Record, step: ScoredStep) -> None:
        """Log a checkpoint's figures, and each warning or note about them that is new."""
        result = record.result
        log.info(log_line(record, self._settings.select.rate))
        for warning in result.warnings:
            if warning not in step.collapses.values():
                self.once(warning, topic=_topic_of(warning))
        for name, further in record.dev_sets.items():
            for warning in further.warnings:
                self.once(f"on {set_in_words(name)}, {warning}", topic=name + _topic_of(warning))
        if result.schemes:
            schemes = " + ".join(result.schemes)
            note = f"reading the output as {schemes}, which is undone before scoring"
            self.once(note, level=logging.INFO)
        for note in scoring_notes(result):
            self.once(note, level=logging.INFO)
        if result.critical_percent is not None:
            self.once(ONLY_WHAT_CHECKS_SEE, level=logging.INFO)
        if self._larger_sample and result.fi_percent > 0 and not is_resolved(result):
            self.once(
                f"with {result.segments} segments, FI of {result.fi_percent:.1f}% could be "
                f"anything from {result.fi_low:.1f}% to {result.fi_high:.1f}%; to narrow that, "
                f"{self._larger_sample}",
                topic="sample size",
            )

    def explain_figures(self, record: Record) -> None:
        """Say what the figures in the log mean, ahead of a run's first checkpoint."""
        for line in key_to_figures(record):
            self.once(line, level=logging.INFO)

    def warn_of_forgetting(self, record: Record, parent: Record | None) -> None:
        """Warn when the model has forgotten much of a further dev set, once for each set."""
        if not parent or record.checkpoint == PARENT:
            return
        for name in record.dev_sets:
            loss = forgetting_by_checkpoint([parent, record], name).get(record.checkpoint)
            if loss and loss.points >= NOTICEABLE_POINTS:
                self.once(
                    f"at checkpoint {record.checkpoint} the model has forgotten {loss.points:.1f} "
                    f"points on {set_in_words(name)}: {loss}; if the loss lasts, "
                    "`fluinad release` will try to win it back, and say how to train without it",
                    topic=f"forgetting {name}",
                )

    def explain_guard(self, name: str, value: float) -> None:
        """Explain a guarded rate above 100, which the trainer prints as if it were a percentage."""
        if value > 100:
            self.once(
                f"{name} of {value:.1f} is no percentage: it is set above 100 while a checkpoint "
                "is disfluent or far below the best BLEU, so that the trainer never prefers it",
                topic="guard",
                level=logging.INFO,
            )

    def warn_of_probes(self, record: Record, parent: Record | None) -> None:
        """Warn once of each kind of probe that fails significantly more than with the parent."""
        if not record.probes:
            return
        if not record.probes.kinds:
            why = "no kind of probe has a rate yet, since the model does not translate well enough"
            self.once(why, level=logging.INFO)
        elif record.probes.off:
            note = f"these kinds of probe have no result: {probes_off_text(record.probes)}"
            self.once(note, topic="probes off", level=logging.INFO)
        if not (parent and parent.probes and record.checkpoint != PARENT):
            return
        for kind, change in probe_changes(parent.probes, record.probes).items():
            if change.points > 0 and change.significant:
                self.once(
                    f"at checkpoint {record.checkpoint} the {kind} probes are worse than the "
                    f"parent's: of the test sentences with {edit_in_words(kind)}, "
                    f"{change.broken} now fail that passed, and {change.fixed} now pass that "
                    f"failed ({p_value(change.p_value)}); `fluinad harden` writes training pairs "
                    "with such edits",
                    topic=f"probes {kind}",
                )

    def warn_of_collapse(self, step: ScoredStep, earlier: Sequence[Record]) -> None:
        """Warn when the model stops translating. A new model starts so, and gets only a note."""
        is_young = len(earlier) < self._settings.stop.warmup
        is_young &= not any(translates(record.result) for record in (*earlier, step.record))
        begun = {(is_young, *kind): warning for kind, warning in step.collapses.items()}
        for warning in (text for key, text in begun.items() if key not in self._collapsed):
            message = f"at checkpoint {step.record.checkpoint} {warning}"
            if is_young:
                log.info(f"{message}; that is usual so early in training")
            else:
                log.warning(f"{message}; `fluinad explain` looks for the cause")
        self._collapsed = set(begun)


def _topic_of(warning: str) -> str:
    """A warning without its figures and its example, which change from step to step."""
    return re.sub(r"\d+|, as in .*", "", warning)
