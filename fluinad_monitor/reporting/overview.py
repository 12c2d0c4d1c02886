"""The sentences of a first screen: what got worse, and what a model still cannot do."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from fluinad_monitor.decisions.differences import Difference
from fluinad_monitor.decisions.telling import clause, most_telling_first
from fluinad_monitor.decisions.verdict import UNDECIDED, Verdict
from fluinad_monitor.decisions.wording import (
    difference_in_words,
    listed,
    measure_in_words,
    set_in_words,
)
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES
from fluinad_monitor.evaluation.probing import Probed
from fluinad_monitor.evaluation.result import Result, has_references
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.labels.fi import FI, INADEQUATE
from fluinad_monitor.reporting.error_kinds import tested_kinds
from fluinad_monitor.reporting.glossary import probe_failure
from fluinad_monitor.run.choice import Overview

WORSE_TITLE, LIMITS_TITLE = "What got worse", "What it still cannot do"
FORGETTING_UNKNOWN = (
    "Forgetting was not measured, since the test had no text of the kind that the parent knew."
)
_GAINS_TO_NAME = 2
_LOSSES_TO_NAME = 3
_KINDS_TO_NAME = 2
_PIECES_TO_NAME = 5
_LEAST_PROBES = 10
_NOTABLE_SHARE = 0.1  # Of the probes of one kind.


def overview_lines(overview: Overview) -> list[str]:
    """List the headline and all other lines of an `Overview`, to search for terms to define."""
    openings = [sentence for _, sentence in overview.verdicts]
    parts = (overview.about.values(), openings, overview.why, overview.worse, overview.limits)
    return [overview.headline, *(line for part in parts for line in part)]


def further_gains(verdict: Verdict, opening: str) -> list[str]:
    """Write an "Also, ..." sentence on main-set improvements that `opening` does not mention.

    `opening` is the verdict's first sentence. The list is empty if there is nothing to add.
    """
    gains = [
        gain
        for gain in most_telling_first(verdict.gains)
        if gain.dev_set == MAIN and difference_in_words(gain, is_gain=True) not in opening
    ]
    if any(gain.measure == FI.title for gain in gains):  # The two mostly count the same errors.
        gains = [gain for gain in gains if gain.measure != INADEQUATE.title]
    if not gains or verdict.word == UNDECIDED:
        return []
    return [f"Also, {clause(gains[:_GAINS_TO_NAME], is_gain=True)}."]


def losses_in(verdict: Verdict, main: str) -> list[str]:
    """Describe where a verdict found the new model worse, in one sentence per dev or test set.

    `main` is what to call the main text.
    """
    if verdict.word == UNDECIDED:
        return ["This is not known, since the two models could not be judged."]
    return losses_in_words(verdict.losses, main)


def losses_in_words(losses: Sequence[Difference], main: str) -> list[str]:
    """Describe a list of significant regressions, in one sentence per dev or test set.

    Past the first few, a loss is only named.
    """
    sentences = []
    for dev_set, group in groupby(most_telling_first(losses), lambda loss: loss.dev_set):
        in_set = list(group)
        moves = (difference_in_words(loss, is_gain=False) for loss in in_set[:_LOSSES_TO_NAME])
        others = [measure_in_words(loss.measure, dev_set) for loss in in_set[_LOSSES_TO_NAME:]]
        sentence = f"On {set_in_words(dev_set) if dev_set else main}, {'; '.join(moves)}."
        sentences.append(f"{sentence} Worse too: {'; '.join(others)}." if others else sentence)
    return sentences


def nothing_worse(baseline: str) -> str:
    """Write the sentence that nothing is significantly worse, though small losses may go unseen."""
    return f"Nothing is significantly worse than with {baseline}. A small loss could go unseen."


def sets_with_losses(verdict: Verdict) -> list[str]:
    """Return the names of the dev sets on which the candidate is worse."""
    return list(dict.fromkeys(loss.dev_set for loss in verdict.losses if loss.dev_set != PROBES))


def remaining_errors(result: Result, segments: Sequence[Segment], text: str) -> Iterator[str]:
    """Say how many of a model's translations have a critical error, and how many are FI.

    `text` names the sentences, as in "the main dev set".
    """
    yield from _critical_errors(result, segments, text)
    fi_count = sum(segment.has("fi") for segment in segments)
    if fi_count and has_references(result):  # Without references, FI is too often wrong.
        yield (
            f"By a looser test, {fi_count:,} of its {len(segments):,} translations "
            f"({fi_count / len(segments):.1%}) read well but seem to miss the meaning (FI)."
        )


def _critical_errors(result: Result, segments: Sequence[Segment], text: str) -> Iterator[str]:
    if not segments or segments[0].broadest_rate != "critical":
        return
    pairs = zip(segments, tested_kinds(result, segments, hints=False), strict=True)
    critical = [kinds for segment, kinds in pairs if segment.has("critical")]
    if not critical:
        yield f"The checks found no critical error in its {len(segments):,} translations of {text}."
        return
    counts = Counter(kind for kinds in critical for kind in kinds).most_common(_KINDS_TO_NAME)
    # An inadequate translation is critical only if it is unrelated to its source as well.
    kinds = (("unrelated" if kind == "inadequate" else kind, count) for kind, count in counts)
    commonest = listed(f"{measure_in_words(kind)} ({count})" for kind, count in kinds)
    sentence = (
        f"It made a critical error in {len(critical):,} of the {len(segments):,} sentences of "
        f"{text} ({len(critical) / len(segments):.1%})."
    )
    yield f"{sentence} Of these, the most common are {commonest}." if commonest else sentence


def probe_limits(probed: Probed | None) -> Iterator[str]:
    """Yield sentences on which kinds of probe, or edited test sentence, a model gets wrong.

    Failures that its vocabulary causes get a sentence of their own.
    """
    if not probed:
        return
    total = sum(rate.probes for rate in probed.kinds.values())
    if total < _LEAST_PROBES:
        yield "Too few of our hard test sentences could be judged; `fluinad probe` says why."
        return
    in_vocabulary = {kind: rate.vocabulary for kind, rate in probed.kinds.items()}
    others = {kind: rate.failed - rate.vocabulary for kind, rate in probed.kinds.items()}
    frequent = {k: n for k, n in others.items() if n >= _NOTABLE_SHARE * probed.kinds[k].probes}
    if frequent:
        yield f"In test sentences that we edited to be hard, it {_failures(probed, frequent)}."
    elif any(others.values()) or not any(in_vocabulary.values()):
        yield _rare_failures(probed, total)
    if any(in_vocabulary.values()):
        yield (
            f"Its vocabulary lacks {_missing_pieces(probed)}, so it "
            f"{_failures(probed, in_vocabulary)}. More training data alone cannot cure that."
        )


def _rare_failures(probed: Probed, total: int) -> str:
    """Few failures are good news only for the kinds of probe that could be made."""
    failed = sum(rate.failed for rate in probed.kinds.values()) or "none"
    sentence = f"It failed {failed} of {total} test sentences that we edited to be hard."
    tried, kinds = len(probed.kinds), len(probed.kinds) + len(probed.off)
    if tried == kinds:
        return sentence
    return f"{sentence} Only {tried} of our {kinds} kinds of edit could be tried."


def _failures(probed: Probed, counts: Mapping[str, int]) -> str:
    """Each kind's failures in words, the most frequent first."""
    sizes = {kind: probed.kinds[kind].probes for kind, count in counts.items() if count}
    first, *others = sorted(sizes, key=lambda kind: -counts[kind] / sizes[kind])
    parts = [f"{probe_failure(first)} in {counts[first]} of {sizes[first]} cases"]
    parts += [f"{probe_failure(kind)} in {counts[kind]} of {sizes[kind]}" for kind in others]
    return "; it ".join(parts)


def _missing_pieces(probed: Probed) -> str:
    pieces = {piece for rate in probed.kinds.values() for piece in rate.unknown}
    quoted = [f"“{piece}”" for piece in sorted(pieces, key=lambda piece: (len(piece), piece))]
    if len(quoted) > _PIECES_TO_NAME:
        quoted[_PIECES_TO_NAME:] = ["others"]
    return listed(quoted)
