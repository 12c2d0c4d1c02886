"""A translation whose meaning the judge rejects."""

from collections.abc import Iterator

import numpy as np

from fluinad_monitor.checks.check import Check, Finding, finding, finding_if
from fluinad_monitor.judges.judge import JUDGE
from fluinad_monitor.judges.judge_function import GAP
from fluinad_monitor.judges.own_judge import OWN_JUDGE
from fluinad_monitor.metrics.entailment import is_cut
from fluinad_monitor.metrics.label import Label, Labelling
from fluinad_monitor.metrics.metric import Prominence, Segments
from fluinad_monitor.text.ragged import Array, objects

# The shortfall that makes a finding, from 0 for right to 1 for unrelated. It is higher with only
# one of reference and source: a free reference or a hard source can condemn a right translation.
LEVEL_WITH_BOTH = 0.5
LEVEL_WITH_ONE = 0.75
_WORDS_TO_SHOW = 8


def witnesses(labelling: Labelling) -> list[str]:
    """Name the entailment model's usable scores: against the reference, the source, or both.

    A score is usable if it can be computed and is calibrated.
    """
    return list(filter(labelling.has_scale_for, ("judge_reference", "judge_source")))


def _replies(labelling: Labelling) -> Array:
    """What the user's own judge says of each segment."""
    scores, judge = labelling.scores, labelling.scores.models[OWN_JUDGE]
    questions = []
    for output, *texts in zip(*(side.text for side in scores.sides), strict=True):
        source = texts.pop() if scores.has_source else None
        questions += judge.questions(output, texts, source)
    return objects(judge.ask(questions))


def _by_own_judge(labelling: Labelling) -> Iterator[list[Finding]]:
    thresholds = labelling.standard.thresholds
    level = thresholds.get("judge", LEVEL_WITH_BOTH)
    is_certain = labelling.scores.models[OWN_JUDGE].has_fixed_scale or "judge" in thresholds
    for output, (score, *words) in zip(
        labelling.scores.output.text, labelling.once(_replies), strict=True
    ):
        written = [word for word in words if word and word.lower() in output.lower()]
        objection = finding(
            "meaning", written, (word for word in words if word and word not in written)
        )
        if not objection["words"]:
            objection["note"] = (
                f"the judge scores this translation {score:.2f}, where higher is better"
            )
        is_cleared = score == GAP or 1 - score < level
        yield [] if is_cleared else [finding_if(is_certain, objection)]


def judge_scores(labelling: Labelling) -> Array:
    """Each segment's score from the user's judge model, such as COMET, or None if it has none."""
    judge = labelling.scores.models[OWN_JUDGE]
    return objects(list(map(judge.score_in, labelling.once(_replies))))


def _by_entailment(labelling: Labelling) -> Iterator[list[Finding]]:
    scores, names = labelling.scores, witnesses(labelling)
    level = LEVEL_WITH_BOTH if len(names) > 1 else LEVEL_WITH_ONE
    level = labelling.standard.thresholds.get("judge", level)
    shortfall = np.mean([labelling.shortfall(name) for name in names], axis=0)
    # Two texts that are cut at different places would seem to differ.
    for row, is_wrong in enumerate((shortfall >= level) & ~scores.once(is_cut)):
        yield _point_at_words(scores, row) if is_wrong else []


def _point_at_words(scores: Segments, row: int) -> list[Finding]:
    """A finding with the words in which the output departs from the reference.

    The entailment judge gives no reasons of its own.
    """
    ours = scores.output.words[row]
    references = [side.words[row] for side in scores.references]
    if ours in references:
        return []
    theirs = references[0] if references else []
    written, expected = (
        [word for word in words if word not in other and any(map(str.isalnum, word))]
        for words, other in ((ours, theirs), (theirs, ours))
    )
    if not (written or expected):  # The same words, in another order.
        moved = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
        written, expected = [pair[0] for pair in moved] or ours, [pair[1] for pair in moved]
    return [finding("meaning", written[:_WORDS_TO_SHOW], expected[:_WORDS_TO_SHOW])]


def has_own_judge(labelling: Labelling) -> bool:
    """Whether the user supplied a judge model, such as COMET, and slow models may run now."""
    return labelling.with_slow and OWN_JUDGE in labelling.scores.models


def _find(labelling: Labelling) -> Iterator[list[Finding]]:
    if has_own_judge(labelling):
        return _by_own_judge(labelling)
    return _by_entailment(labelling)


def _obstacle(labelling: Labelling) -> str | None:
    if has_own_judge(labelling) or witnesses(labelling):
        return None
    if JUDGE not in labelling.scores.models:
        return "there is no --judge, the model that checks meaning"
    if labelling.scores.references:
        return "in calibration, the judge could not tell right translations from unrelated ones"
    return "the judge was not shown to understand the source language, so give --ref"


MEANING = Check(["meaning"], _find, _obstacle)
UNJUDGED = Label(
    "unjudged",
    "unjudged",
    lambda labelling: np.array([score == GAP for score, *_ in labelling.once(_replies)], bool),
    Prominence.SUMMARY,
    is_error_rate=False,
    applies=has_own_judge,
)
