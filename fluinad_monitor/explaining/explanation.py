"""Where a model's errors come from, and the stored account of that."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from rapidfuzz import fuzz

from fluinad_monitor.data.pairs import words_of
from fluinad_monitor.decisions.guards import translates
from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.segment import Segment, riskiest_first
from fluinad_monitor.explaining import breakdown
from fluinad_monitor.explaining.advice import Subject, next_steps
from fluinad_monitor.explaining.origins import gather
from fluinad_monitor.formats import Stored
from fluinad_monitor.monitor.collapse import collapses
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.run.explanation_file import pairs_in, read_explanation, write_explanation
from fluinad_monitor.run.recommended import RunModel, released_model
from fluinad_monitor.run.reviews import what_is_missed
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.trainer import Texts
from fluinad_monitor.storage import digest

_NOT_QUOTED = (
    "[The text of this pair is not on this machine. To see it, run fluinad explain with the "
    "training text as --source and --target.]"
)
_ALIKE = 80  # In percent of the letters.
_SEGMENTS_TO_TRACE = 300
_SEGMENT_KEYS = ("line", "dev_line", "source", "reference", "output", "kind", "findings", "hints")


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """A model's errors by length, word and kind, with their causes and what to do next.

    A field that needs the training text is None or empty without that text.
    """

    weights: str  # Which of the run's these are, as in "checkpoint 8".
    checkpoint: int | None  # None for a release that is an average or a blend.
    rate: str  # The label that counts as failing.
    segments: int
    flagged: int
    by_length: list[Stored]
    by_words: list[Stored]
    kinds: dict[str, int]
    costly_words: list[Stored]
    origins: list[Stored]  # Flagged segments, each with the training `pairs` behind it.
    training_pairs: int | None
    bad_pairs_percent: float | None
    warnings: list[str]
    next_steps: list[str]
    inherited: int | None = None  # The flagged segments that the parent got wrong in the same way.
    next_command: list[str] | None = None  # The first command among the next steps.
    what_is_missed: str | None = None  # A sentence on the errors that `flagged` leaves out.

    def to_dict(self) -> Stored:
        """Give what `fluinad explain --format json` prints."""
        return asdict(self)


def explanation_of(
    subject: Subject, segments: Sequence[Segment], corpora: Sequence[Texts]
) -> Explanation:
    """Break a model's errors down, and trace them to its training text.

    `corpora` is the run's training text, and then that of the runs that it continues.
    """
    model = subject.model
    run, record = model.run, model.record
    rate = segments[0].broadest_rate
    flags = np.array([segment.has(rate) for segment in segments])
    flagged = riskiest_first(row for row in segments if row.has(rate))
    words = words_of([row.source or row.reference or "" for row in segments]).lists()
    parent = _sound_parent(model)
    before = {row.line: row for row in run.segments.read(parent)} if parent else {}
    new_errors = [
        row for row in flagged if not (row.line in before and _is_inherited(row, before[row.line]))
    ]
    traced, reader = new_errors[:_SEGMENTS_TO_TRACE], Reader().expecting(record.result.schemes)
    evidence = gather(corpora, reader, segments, traced) if corpora else None
    counts = evidence.counts if evidence and segments[0].source is not None else None
    if parent and len(corpora) < 2:  # What this text lacks, the parent's may well have had.
        counts = None
    by_length = breakdown.length_groups(words)
    by_words = {} if counts is None else breakdown.word_groups(words, counts)
    steps = next_steps(subject, flags, by_length, by_words, evidence, flagged)
    return Explanation(
        weights=model.title,
        checkpoint=model.checkpoint,
        rate=rate,
        segments=len(segments),
        flagged=len(flagged),
        by_length=breakdown.rates(by_length, segments),
        by_words=breakdown.rates(by_words, segments),
        kinds=breakdown.kinds(flagged),
        costly_words=breakdown.costly_words(words, flags, counts),
        origins=[
            {key: getattr(segment, key) for key in _SEGMENT_KEYS} | {"pairs": pairs}
            for segment, pairs in zip(traced, evidence.origins if evidence else (), strict=False)
            if pairs
        ],
        training_pairs=evidence.pairs if evidence else None,
        bad_pairs_percent=evidence.bad_percent if evidence else None,
        warnings=list(collapses(segments).values()),
        next_steps=[step.advice for step in steps],
        next_command=next((step.command for step in steps if step.command), None),
        inherited=len(flagged) - len(new_errors) if before else None,
        what_is_missed=what_is_missed(run.layout, segments),
    )


def _sound_parent(model: RunModel) -> Record | None:
    """None if the model is the parent itself, or if its parent did not translate."""
    parent = model.run.history.get(PARENT)
    return parent if parent and model.checkpoint != PARENT and translates(parent.result) else None


def _is_inherited(now: Segment, then: Segment) -> bool:
    errors_now, errors_then = (
        {(finding["kind"], *finding["expected"]) for finding in segment.findings}
        for segment in (now, then)
    )
    is_alike = fuzz.ratio(now.output, then.output) >= _ALIKE and now.kinds == then.kinds
    return bool(errors_now & errors_then) or (is_alike and then.has(then.broadest_rate))


def store_explanation(explanation: Explanation, model: RunModel) -> None:
    """Save the result of `fluinad explain` in the run's folder, for the HTML report to show."""
    stored = {"output": _output_checksum(model), **explanation.to_dict()}
    write_explanation(model.run.layout.explanation, stored)


def _output_checksum(model: RunModel) -> str | None:
    if model.checkpoint is None:
        return digest([segment.output for segment in model.segments()])
    return model.record.output


def stored_explanation(run: Run) -> Explanation | None:
    """Read a run's last result of `fluinad explain`, or return None if it is missing or outdated.

    It is outdated once the run no longer has the translations that it explains.
    """
    path = run.layout.explanation
    if not path.exists():
        return None
    try:
        stored = read_explanation(path)
        for pair in pairs_in(stored):
            pair.setdefault("source", _NOT_QUOTED)
            pair.setdefault("target", "")
        output, explanation = stored.pop("output"), Explanation(**stored)
    except (KeyError, TypeError) as error:
        raise FluinadError(f"{path} is damaged ({describe(error)}); delete it") from error
    if explanation.checkpoint is None:
        released = released_model(run)
        return explanation if released and _output_checksum(released) == output else None
    record = run.history.get(explanation.checkpoint)
    return explanation if record and record.output == output else None
