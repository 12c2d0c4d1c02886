"""The next steps that a run's figures support, the weightiest first."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from fluinad_monitor.decisions.forgetting import NOTICEABLE_POINTS, Forgetting
from fluinad_monitor.decisions.forgetting_in_runs import forgetting_by_checkpoint
from fluinad_monitor.decisions.guards import translates
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.explaining.breakdown import COMMON, RARE, UNSEEN
from fluinad_monitor.explaining.origins import RECITED, Evidence
from fluinad_monitor.next_step import NextStep, fluinad_command
from fluinad_monitor.next_steps.commands import (
    blending_step,
    clean_step,
    harden_step,
    review_step,
    working_backend,
)
from fluinad_monitor.next_steps.flags import flags, word_for
from fluinad_monitor.run.recommended import RunModel
from fluinad_monitor.run.trainer import Texts
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.ragged import Array

_LEVEL = 0.01
_BAD_PERCENT = 5  # Sound corpora are estimated at less.

_LEADING_SHARE = 1 / 3
_LEAST_SEGMENTS = 3
_LOST_TEXT = ("omission", "content dropped")
_COPIED = ("number", "name", "url", "email", "placeholder", "tag", "verbatim")
_FROM_BAD_PAIRS = ("source copied", "language")
_REMEDIES = {
    **dict.fromkeys(_LOST_TEXT, "add pairs of several sentences, and remove any that omit text"),
    **dict.fromkeys(_COPIED, "add training pairs that show many different examples of these"),
    **dict.fromkeys(_FROM_BAD_PAIRS, "training pairs with an untranslated target can teach that"),
    **dict.fromkeys(("chatter", "refusal"), "train on bare translations, with the same prompt"),
    "untranslated": "add training pairs that translate those words",
    "term": "add training pairs that follow the glossary, or correct the glossary",
    "negation": "add training pairs that differ only in a negation",
    "looping": "train longer, or decode with a penalty for repeats",
}

Step = tuple[float, NextStep]  # With about how many points of error it bears on.


@dataclass(frozen=True, kw_only=True)
class Subject:
    """The model that `fluinad explain` analyses, with the arguments for suggested commands."""

    model: RunModel
    model_dir: StrPath  # As the user gave it.
    checkpoint: int | None = None  # If the user named one.
    training_text: Texts | None = None  # The user's own files.
    pair_flags: Sequence[str] = ()

    @property
    def words(self) -> list[str]:
        """The words that name this model in a command: its run, and any `--checkpoint`."""
        return [word_for(self.model_dir), *flags(checkpoint=self.checkpoint)]

    @cached_property
    def cleaning(self) -> NextStep | None:
        """The step that cleans the run's training text, if `clean` can do that."""
        return clean_step(self.model.run, self.training_text, self.pair_flags)


def next_steps(
    subject: Subject,
    is_flagged: Array,
    by_length: Mapping[str, Array],
    by_words: Mapping[str, Array],
    evidence: Evidence | None,
    flagged: Sequence[Segment],
) -> list[NextStep]:
    """List what to do about a model's translation errors, the most important step first.

    There is always at least one.
    """
    steps = list(_bad_pairs(subject, evidence))
    offers_cleaning = bool(steps)
    if not translates(subject.model.record.result):
        steps.append(
            NextStep("Train longer or on more text: most of the output is still inadequate.")
        )
    weighed = [*_forgetting(subject), *_words(is_flagged, by_words)]
    weighed += _length(is_flagged, by_length)
    weighed += _commonest_kind(subject, flagged, len(is_flagged), offers_cleaning)
    steps += [step for _, step in sorted(weighed, key=lambda pair: -pair[0])]
    if steps:
        return steps
    finding = "No cause stands out among the errors." if flagged else "Nothing is flagged."
    return [_because(finding, review_step(subject.model.run, subject.words))]


def _because(finding: str, step: NextStep | None) -> NextStep:
    return NextStep(f"{finding} {step.advice}", step.command) if step else NextStep(finding)


def _bad_pairs(subject: Subject, evidence: Evidence | None) -> Iterator[NextStep]:
    if not (evidence and evidence.origins) or (evidence.bad_percent or 0) < _BAD_PERCENT:
        return
    finding = (
        f"About {evidence.bad_percent:.0f}% of the training pairs look misaligned or untranslated"
    )
    recitals = sum(pairs[0]["why"].startswith(RECITED) for pairs in evidence.origins if pairs)
    if recitals:
        finding += f", and {recitals} flagged outputs recite a target from the training text"
    by_hand = NextStep("Remove such pairs, and train again.")
    yield _because(f"{finding}.", subject.cleaning or by_hand)


def _commonest_kind(
    subject: Subject, flagged: Sequence[Segment], total: int, offers_cleaning: bool
) -> Iterator[Step]:
    kinds = Counter(kind for segment in flagged for kind in segment.kinds if kind in _REMEDIES)
    if not kinds:
        return
    ((kind, count),) = kinds.most_common(1)
    if count < max(min(_LEAST_SEGMENTS, len(flagged)), _LEADING_SHARE * len(flagged)):
        return
    finding = f"{count} of the {len(flagged)} errors are of the kind '{kind}'"
    if kind == "term":
        finding += _commonest_term(flagged)
    step = None
    if kind in _FROM_BAD_PAIRS and not offers_cleaning:
        step = subject.cleaning
    elif kind in (*_LOST_TEXT, *_COPIED):
        step = _probing_step(subject, can_harden=kind in _LOST_TEXT)
    yield 100 * count / total, _because(f"{finding}: {_REMEDIES[kind]}.", step)


def _commonest_term(flagged: Sequence[Segment]) -> str:
    findings = (finding for segment in flagged for finding in segment.findings)
    terms = Counter(
        word
        for finding in findings
        if finding["kind"] == "term"
        for word in finding["expected"][:1]
    )
    if not terms:
        return ""
    ((term, times),) = terms.most_common(1)
    return f", and {times} lack “{term}”"


def _probing_step(subject: Subject, *, can_harden: bool) -> NextStep | None:
    """`probe`; or, for a model that its run has probed already, what follows from that."""
    model, options = subject.model, ModelOptions()
    if not model.weights:
        return None
    if model.record.probes:
        if not can_harden:
            return None
        named = flags(checkpoint=subject.checkpoint)
        return harden_step(model.run, subject.model_dir, model.record.probes, None, options, named)
    if not (working_backend(model.run, options) and model.run.trainer.validation_text()[0]):
        return None
    command = fluinad_command("probe", *subject.words)
    return NextStep.running(
        command, "tests the model on edited sentences, to show how prone it is to such errors."
    )


def noticeable_forgetting(model: RunModel) -> dict[str, Forgetting]:
    """Give a model's largest loss on each old-domain dev set, if large enough for a warning."""
    records = list(model.run.history.records)
    if model.checkpoint is None:
        records.append(model.record)
    noticeable = {}
    for name in model.record.dev_sets:
        loss = forgetting_by_checkpoint(records, name).get(model.record.checkpoint)
        if loss and loss.points >= NOTICEABLE_POINTS:
            noticeable[name] = loss
    return noticeable


def forgetting_in_words(dev_set: str, loss: Forgetting) -> str:
    """Say in a sentence how much a model has forgotten of a dev set."""
    return (
        f"The model has forgotten {loss.points:.1f} points on the whole dev set '{dev_set}': "
        f"{loss}."
    )


def _forgetting(subject: Subject) -> Iterator[Step]:
    """One step for all of the dev sets, since one command bears on them all."""
    losses = noticeable_forgetting(subject.model)
    if not losses:
        return
    findings = " ".join(forgetting_in_words(name, loss) for name, loss in losses.items())
    rehearsing = NextStep("Train again with some text of the old domain mixed in.")
    step = blending_step(subject.model.run, subject.model_dir) or rehearsing
    yield max(loss.points for loss in losses.values()), _because(findings, step)


def _words(is_flagged: Array, groups: Mapping[str, Array]) -> Iterator[Step]:
    if not groups:
        return
    lacking = groups[UNSEEN] | groups[RARE]
    points = _excess(is_flagged, lacking)
    if points:
        advice = (
            "Add training pairs for the words that training lacks: sentences with an unseen or "
            f"rare word fail {is_flagged[lacking].mean():.0%} of the time, against "
            f"{is_flagged[groups[COMMON]].mean():.0%} for the rest."
        )
        yield points, NextStep(advice)


def _length(is_flagged: Array, groups: Mapping[str, Array]) -> Iterator[Step]:
    names = list(groups)
    for name, remedy in (
        (names[-1], "Train on longer pairs, or split long sentences"),
        (names[0], "Add short pairs, such as titles and terms, to the training text"),
    ):
        rows = groups[name]
        points = _excess(is_flagged, rows)
        if points:
            advice = (
                f"{remedy}: sentences of {name} fail {is_flagged[rows].mean():.0%} of the time, "
                f"against {is_flagged[~rows].mean():.0%} for the rest."
            )
            yield points, NextStep(advice)


def _excess(is_flagged: Array, group: Array) -> float:
    """The points saved if the group failed like the rest; 0 unless Fisher's test finds a gap."""
    if group.all() or not group.any():
        return 0
    from scipy.stats import hypergeom  # Slow to import, and only `explain` needs it.

    in_group, in_all = is_flagged[group].sum(), is_flagged.sum()
    p_value = hypergeom.sf(in_group - 1, len(is_flagged), in_all, group.sum())
    points = 100 * group.mean() * (is_flagged[group].mean() - is_flagged[~group].mean())
    return float(points) if p_value < _LEVEL else 0
