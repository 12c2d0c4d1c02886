"""Running totals over batches, so that a segment takes only ten bytes once it is scored."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np

from fluinad_monitor.checks import CHECKS
from fluinad_monitor.checks.check import Finding
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.alignment import Alignment
from fluinad_monitor.evaluation.batch import Measured, ScoredBatch
from fluinad_monitor.evaluation.identity import Identity
from fluinad_monitor.evaluation.judge_scores import JudgeScores
from fluinad_monitor.evaluation.repeats import is_repeat, segment_keys
from fluinad_monitor.evaluation.result import Result, result_from
from fluinad_monitor.evaluation.significance import interval_of_rate
from fluinad_monitor.evaluation.terms import TermCounts
from fluinad_monitor.formats import Stored
from fluinad_monitor.labels import LABELS, error_rates
from fluinad_monitor.metrics import METRICS
from fluinad_monitor.metrics.label import Standard
from fluinad_monitor.metrics.metric import Columns
from fluinad_monitor.metrics.sacrebleu_scores import (
    SENTENCE_SCORES,
    NgramCounts,
    signatures,
    tokenizer_for,
    tokenizer_warnings,
)
from fluinad_monitor.profile import suitability
from fluinad_monitor.profile.profile import Profile
from fluinad_monitor.text.pipeline import MAX_CHARACTERS, MAX_TOKENS
from fluinad_monitor.text.ragged import Array

_NEED_FLUENCY = ("fi_percent", "fi_low", "fi_high", "fluent_percent")


class Tally:
    """Sums the scored batches of an output file into totals, per-language totals and warnings."""

    def __init__(self, profile: Profile, *, references: int) -> None:
        self._profile, self._references = profile, references
        self._whole, self._empty = _Totals(profile, references=references), 0
        self._languages: dict[str, _Totals] = {}
        self._alignment, self._misreading = Alignment(), list[str]()

    def add(self, scored: ScoredBatch) -> None:
        """Add the next batch of the file to the totals."""
        self._misreading += scored.misreading
        self._empty += scored.empty
        self._whole.add_ngrams(scored.ngrams)
        for part in scored.parts:
            self._whole.add(part)
            code = part.language
            if not code:
                continue
            if code not in self._languages:
                profile = self._profile.into(code)
                self._languages[code] = _Totals(profile, references=self._references)
            self._languages[code].add(part)
            self._languages[code].add_ngrams(part.ngrams)
        if scored.parts and self._references:
            self._alignment.add(scored)

    def result(self, identity: Identity, schemes: Sequence[str]) -> Result:
        """The result of the whole file. `schemes` are those that were undone to read it."""
        whole = self._whole.result(identity)
        languages = {
            code: totals.result(identity) for code, totals in sorted(self._languages.items())
        }
        warnings = [*self._alignment.warnings(), *self._misreading, *whole.warnings]
        return replace(
            whole,
            empty_references=self._empty,
            schemes=list(schemes),
            languages=languages,
            warnings=warnings,
            out_of_step=self._alignment.lines_out_of_step,
        )


class _Totals:
    """The running totals of all segments, or of those in one language."""

    def __init__(self, profile: Profile, *, references: int) -> None:
        self._profile = profile
        self._references = references
        self._counts: Counter[str] = Counter()
        self._labels: Counter[str] = Counter()
        self._kinds: Counter[str] = Counter()
        self._findings: Counter[str] = Counter()
        self._hints: Counter[str] = Counter()
        self._terms, self._judge_scores = TermCounts(), JudgeScores()
        self._cut: Counter[str] = Counter()
        self._checks_off: dict[str, str] | None = None
        self._sums: defaultdict[str, float] = defaultdict(float)
        self._statistics: Columns = {}
        self._ngrams: NgramCounts | None = None
        # For each batch, its segments' keys and their flags for each error rate.
        self._keys: list[Array] = []
        self._flags: defaultdict[str, list[Array]] = defaultdict(list)

    def add_ngrams(self, ngrams: NgramCounts | None) -> None:
        if ngrams:
            self._ngrams = ngrams.plus(self._ngrams)

    def add(self, batch: Measured) -> None:
        self._counts += batch.counts
        columns = batch.columns
        self._labels.update(
            {x.name: int(columns[x.name].sum()) for x in LABELS if x.name in columns}
        )
        self._keys.append(segment_keys(columns))
        for label in error_rates():
            if label.name in columns:
                self._flags[label.name].append(columns[label.name])
        self._findings.update(_kinds_in(columns.get("findings", ())))
        self._hints.update(_kinds_in(columns.get("hints", ())))
        self._terms.add(batch.terms)
        if "judge_score" in columns:
            self._judge_scores.add(columns["judge_score"])
        self._cut += Counter(batch.cut)
        off = batch.checks_off if self._checks_off is None else self._checks_off
        self._checks_off = {kind: why for kind, why in off.items() if kind in batch.checks_off}
        self._kinds.update(columns["kind"][columns["fi"]].tolist() if "fi" in columns else ())
        for name, column in columns.items():
            if name in batch.statistics:
                so_far = self._statistics.get(name, 0)
                self._statistics[name] = so_far + batch.statistics[name].sum(axis=0)
            elif column.dtype.kind == "f" and name not in SENTENCE_SCORES:
                self._sums[name] += float(column.sum())

    def result(self, identity: Identity) -> Result:
        counts, total = self._counts, self._counts["segments"]
        if not total:
            side = "reference" if self._references else "source"
            raise FluinadError(f"every {side} line is empty, so there is nothing to score")
        standard = self._profile.standard(references=self._references > 0)
        keys = np.concatenate(self._keys)
        figures = self._rates(keys) | self._corpus_scores() | self._terms.figures()
        figures["repeated"] = int(is_repeat(keys).sum())
        no_fluency = None
        if self._profile.is_fitted and self._references:
            figures |= suitability.reference_rates(counts)
            no_fluency = suitability.why_no_fluency(self._profile, counts)
        off = dict(self._checks_off or {})
        if no_fluency:
            figures |= dict.fromkeys(_NEED_FLUENCY)
            off["fi"] = no_fluency
        figures |= self._judge_figures()
        if self._labels["unjudged"] == total:
            off["meaning"] = "the judge gave no usable reply"
        warnings = [
            *self._profile_warnings(standard, can_tell_fluency=not no_fluency),
            *self._text_warnings(),
            *self._judge_warnings(),
        ]
        kinds = [kind for check in CHECKS for kind in check.kinds if "critical" in self._labels]
        return result_from(
            {
                **figures,
                **{name: counts[name] for name in ("segments", "empty_references", "truncated")},
                "means": {name: value / total for name, value in self._sums.items()},
                "kinds": dict(self._kinds.most_common()),
                "findings": {kind: None if kind in off else self._findings[kind] for kind in kinds},
                "hints": {kind: self._hints[kind] for kind in kinds if kind not in off},
                "checks_off": off,
                "unfit_checks": dict(standard.unfit_checks),
                "thresholds": standard.levels,
                "recalibrated": self._profile.is_recalibrated,
                "warnings": warnings,
                **asdict(identity),
            }
        )

    def _profile_warnings(self, standard: Standard, *, can_tell_fluency: bool) -> list[str]:
        """What makes the profile's figures for this text unreliable."""
        if not self._profile.is_fitted:
            warnings = []
        elif self._references:
            warnings = suitability.reference_warnings(self._profile, self._counts)
        else:
            warnings = suitability.source_warnings(self._profile, standard.adequacy[0])
        if self._labels.get("fluent") == 0 and can_tell_fluency:
            warnings.append("none of the output is fluent, so its FI of 0% is no good news")
        return warnings

    def _text_warnings(self) -> Iterator[str]:
        """Where the text was not read whole, or not split into words well."""
        if self._counts["truncated"]:
            yield (
                f"{self._counts['truncated']} segments are over the limit of {MAX_TOKENS:,} "
                f"tokens or {MAX_CHARACTERS:,} characters, and were scored on their beginnings"
            )
        for warning, count in self._cut.items():
            yield f"{count} segments {warning}"
        if self._references:
            yield from tokenizer_warnings(self._profile.loaded_models)

    def _judge_figures(self) -> Stored:
        figures: Stored = {}
        if self._profile.absent_judge:
            figures["absent_judge"] = self._profile.absent_judge
        if "unjudged" in self._labels:
            figures["judge_gaps"] = self._labels["unjudged"]
            figures |= self._judge_scores.figures(self._counts["segments"] - figures["judge_gaps"])
        return figures

    def _judge_warnings(self) -> Iterator[str]:
        absent, gaps = self._profile.absent_judge, self._labels["unjudged"]
        if absent:
            yield f"the judge {absent} is not asked, since this call does not name it with --judge"
        if gaps:
            yield (
                f"the judge gave no usable reply for {gaps} of the {self._counts['segments']} "
                "segments, so its errors among them are not known"
            )

    def _rates(self, keys: Array) -> Stored:
        rates, total = {}, self._counts["segments"]
        for label in (label for label in LABELS if label.name in self._labels):
            name, hits = label.name, self._labels[label.name]
            if label.prominence is not None:
                rates[f"{name}_percent"] = 100 * hits / total
            if label.is_error_rate:
                flags = np.concatenate(self._flags[name])
                rates[f"{name}_low"], rates[f"{name}_high"] = interval_of_rate(flags, keys)
        return rates

    def _corpus_scores(self) -> Stored:
        corpora = {metric.scores[0].name: metric.corpus for metric in METRICS if metric.corpus}
        scores: Stored = {
            corpora[name].key: corpora[name].score(summed)
            for name, summed in self._statistics.items()
        }
        if self._ngrams:
            scores |= self._ngrams.corpus_scores()
            scores |= signatures(tokenizer_for(self._profile.loaded_models), self._references)
        return scores


def _kinds_in(segments: Iterable[list[Finding]]) -> Iterator[str]:
    """Each kind, once for each segment that has it."""
    for evidence in filter(None, segments):
        yield from {finding["kind"] for finding in evidence}
