"""Two models' translations of one evaluation set, side by side, as each measure sees them."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.repeats import REPEATED, mean_of_copies
from fluinad_monitor.evaluation.result import figure_of, has_references, rate_of
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.evaluation.significance import Change, paired_change
from fluinad_monitor.labels import error_rates, faults
from fluinad_monitor.metrics.sacrebleu_scores import ReferenceNgrams, tokenizer_in
from fluinad_monitor.text.ragged import Array

CAPITALS = "capitals"
# By its title, each score's key in a result and in a segment. Old records have only the folded.
_SACREBLEU = {"BLEU": ("bleu", "bleu_cased"), "chrF": ("chrf", "chrf_cased")}
_FOLDED = {"folded BLEU": ("bleu_folded", "bleu"), "folded chrF++": ("chrf_folded", "chrf")}
SCORES = _SACREBLEU | _FOLDED
JUDGE, TERMS_KEPT = "judge", "terms kept"
HINTS = " hints"  # After a kind of error, it makes the title of the test that counts hints too.

Pair = tuple[Array, Array]  # For each segment, before and after.


class Paired:
    """Two models' scored translations of the same set, lined up for paired significance tests.

    A segment that comes several times counts once, and one that either model was trained on does
    not count at all.
    """

    def __init__(self, before: Evaluation, after: Evaluation, name: str) -> None:
        self.name = name
        self.results = before.results[name], after.results[name]
        self.segments = before.segments.get(name, ()), after.segments.get(name, ())
        self.has_segments = all(self.segments)
        self._flags = (before.flags, after.flags) if name == MAIN else ({}, {})

        is_seen = np.zeros(self.results[0].segments, bool)
        for evaluation in (before, after):
            is_seen |= np.array(evaluation.in_training.get(name, False))
        self.in_training = int(is_seen.sum())
        self._keys = self._segment_keys()
        self._counts = ~is_seen
        if not self.has_segments and REPEATED in self._flags[1]:
            self._counts &= ~self._flags[1][REPEATED]
        self.size = len(np.unique(self._keys[self._counts]))  # The different segments that count.

        self.rates = self._rates()
        self.scores = self._scores()
        self.kinds = self._kinds() if self.has_segments else {}
        self.hints = self._hints() if self.has_segments else {}
        self._has_own_error = self._own_errors()

    def column(self, key: str, kind: type = bool) -> Pair:
        """Give one label or score of every segment, for each of the two models."""
        old, new = ([segment.row.get(key, 0) for segment in side] for side in self.segments)
        return np.array(old, kind), np.array(new, kind)

    def once_each(self, values: Array) -> Array:
        """Give one value for each different segment that counts: the mean over its copies."""
        return mean_of_copies(self._keys[self._counts], values[self._counts].astype(float))

    def broken(self, flags: Pair, side: int) -> Array:
        """Mark the segments in which only the model on `side` has an error, and gains nothing.

        One error in the place of another is neither a gain nor a loss.
        """
        is_new = flags[side] & ~flags[1 - side]
        broken: Array = is_new & ~self._has_own_error[1 - side] & self._counts
        return broken

    def change(self, flags: Pair, side: int) -> Change:
        """Run the paired test of an error, with the model on `side` as the later one."""
        net = self.once_each(self.broken(flags, side).astype(int) - self.broken(flags, 1 - side))
        return paired_change(net < 0, net > 0)

    def percentages(self, flags: Pair) -> tuple[float, float]:
        """Give each model's rate of an error, in percent."""
        old, new = (100 * float(side.mean()) for side in flags)
        fair_old, fair_new = (100 * float(self.once_each(side).mean()) for side in flags)
        return self._to_show((old, new), (fair_old, fair_new))

    def corpus_scores(self, title: str) -> tuple[float, float]:
        """Give each model's BLEU or chrF over the whole set."""
        key = SCORES[title][0]
        old, new = (figure_of(result, key) or 0 for result in self.results)
        if title not in _SACREBLEU or self.size == len(self._keys):
            return old, new
        return self._to_show((old, new), self._scores_of_distinct(key))

    def judge_scores(self) -> Pair | None:
        """Give each model's scores from the user's judge, with NaN where either has none."""
        if not self._both_have("judge_score"):
            return None
        old, new = self.column("judge_score", float)
        is_gap = np.isnan(old + new)
        return np.where(is_gap, np.nan, old), np.where(is_gap, np.nan, new)

    def mean(self, scores: Array) -> float:
        """Average the scores of the different segments that count and have a score."""
        distinct = self.once_each(scores)
        return float(np.nansum(distinct) / max(np.count_nonzero(~np.isnan(distinct)), 1))

    def missed_terms(self) -> Pair | None:
        """Count the terms that each model misses in each segment. None if there are no terms."""
        return self.column("terms_missed", float) if self._both_have("terms_kept_percent") else None

    def terms_kept(self) -> tuple[float, float]:
        """Give the percentage of the terms that each model keeps to."""
        old, new = (result.terms_kept_percent or 0 for result in self.results)
        sides = zip(
            self.column("terms_missed", float), self.column("terms_due", float), strict=True
        )
        fair_old, fair_new = (
            100 * (1 - self.once_each(missed).sum() / max(self.once_each(due).sum(), 1))
            for missed, due in sides
        )
        return self._to_show((old, new), (float(fair_old), float(fair_new)))

    def _both_have(self, key: str) -> bool:
        return self.has_segments and all(
            figure_of(result, key) is not None for result in self.results
        )

    def _to_show(
        self, whole: tuple[float, float], fair: tuple[float, float]
    ) -> tuple[float, float]:
        """The results' own figures, unless repeats or training text make those mislead."""
        agree = np.sign(whole[1] - whole[0]) == np.sign(fair[1] - fair[0])
        return whole if agree and not self.in_training else fair

    def _scores_of_distinct(self, key: str) -> tuple[float, float]:
        """Score the first copy of each segment that counts, against its first reference."""
        counted = np.flatnonzero(self._counts)
        rows = counted[np.unique(self._keys[counted], return_index=True)[1]]
        references = [self.segments[0][row].reference or "" for row in rows]
        ngrams = ReferenceNgrams([references], tokenizer_in(self.results[0].bleu_signature or ""))
        outputs = ([side[row].output for row in rows] for side in self.segments)
        old, new = (ngrams.count(lines).corpus_scores()[key] for lines in outputs)
        return old, new

    def _segment_keys(self) -> Array:
        if not self.has_segments:
            return np.arange(self.results[0].segments)
        return np.array([segment.key for segment in self.segments[0]])

    def _rates(self) -> dict[str, Pair]:
        rates = {}
        for label in error_rates():
            if not all(rate_of(result, label.name) for result in self.results):
                continue
            if self.has_segments:
                rates[label.title] = self.column(label.name)
            elif all(label.name in flags for flags in self._flags):
                rates[label.title] = self._flags[0][label.name], self._flags[1][label.name]
        return rates

    def _scores(self) -> dict[str, Pair]:
        if not (self.has_segments and has_references(self.results[0])):
            return {}
        old, new = (tokenizer_in(result.bleu_signature or "") for result in self.results)
        scores = _SACREBLEU if old and old == new else _FOLDED
        return {title: self.column(key, float) for title, (_, key) in scores.items()}

    def _kinds(self) -> dict[str, Pair]:
        """Each kind of error has a test of its own, so that no gain elsewhere hides it."""
        tests = {"blank": _is_blank, CAPITALS: _has_wrong_capitals}
        kinds = {title: self._each(test) for title, test in tests.items()}
        kinds |= {fault.title: self.column(fault.name) for fault in faults()}
        if all("too_long" in side[0].row for side in self.segments):
            kinds["too long to check"] = self.column("too_long")  # Or length would evade a check.
        is_judged = ~np.any(self.column("unjudged"), axis=0)
        before, after = (result.findings for result in self.results)
        for kind in (kind for kind in before if kind in after and (before[kind] or after[kind])):
            old, new = self._each(partial(_has_finding, kind=kind))
            kinds[kind] = (old & is_judged, new & is_judged) if kind == "meaning" else (old, new)
        return dict(sorted(kinds.items()))

    def _hints(self) -> dict[str, Pair]:
        """Each kind's hints and findings together. Terms and a judge's score have tests apart."""
        old, new = (result.hints for result in self.results)
        kinds = (kind for kind in old if kind in new and old[kind] + new[kind])
        return {
            kind + HINTS: self._each(partial(_has_finding, kind=kind, or_hint=True))
            for kind in sorted(set(kinds) - {"term", "meaning"})
        }

    def _each(self, test: Callable[[Segment], bool]) -> Pair:
        old, new = (np.fromiter(map(test, side), bool) for side in self.segments)
        return old, new

    def _own_errors(self) -> Pair:
        """Whether each segment has an error that the other model's lacks, or is beyond comparing.

        Two inadequate outputs are that: neither is better for being less fluent or shorter.
        """
        errors = [*self.rates.values(), *self.kinds.values()]
        is_junk = np.zeros((2, len(self._keys)), bool)
        if self.has_segments:
            is_junk |= np.array(self.column("inadequate")) | np.array(self.column("unrelated"))
        elif all("inadequate" in flags for flags in self._flags):
            is_junk |= np.array([flags["inadequate"] for flags in self._flags])
        old, new = (
            np.any([is_junk[side], *(pair[side] & ~pair[1 - side] for pair in errors)], axis=0)
            for side in (0, 1)
        )
        return old, new


def _is_blank(segment: Segment) -> bool:
    return not segment.output


def _has_wrong_capitals(segment: Segment) -> bool:
    """Whether the output is all in capitals, or has none, where its reference has both cases."""
    original = segment.reference or segment.source or ""
    if segment.output.isupper():
        return original != original.upper()
    return segment.output.islower() and original != original.lower()


def _has_finding(segment: Segment, kind: str, *, or_hint: bool = False) -> bool:
    """Whether a segment has this kind of finding. One that is blank or unrelated never has."""
    evidence = [*segment.findings, *segment.hints] if or_hint else segment.findings
    if not any(finding["kind"] == kind for finding in evidence):
        return False
    return not (segment.has("inadequate") or segment.has("unrelated") or not segment.output)
