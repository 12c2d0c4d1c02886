"""Running totals over batches, so that a file of any length is scored in constant memory."""

import hashlib
from collections import Counter, defaultdict
from typing import Any

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.metrics.analysis import MAX_CHARACTERS, MAX_TOKENS
from fluinad_monitor.metrics.bleu import corpus_bleu
from fluinad_monitor.metrics.chrf import chrf
from fluinad_monitor.metrics.significance import wilson_interval
from fluinad_monitor.profiles import diagnosis
from fluinad_monitor.profiles.labels import adequacy_tests
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.scoring.batch import ScoredBatch
from fluinad_monitor.scoring.result import Result, count_kinds

_LABELS = ("fi", "fluent", "inadequate", "looping")


def full_signature(profile: Profile, references: int) -> str:
    adequacy = "+".join(adequacy_tests(profile, references=references > 0))
    fm = profile.manifest.fm if references else "absolute"
    return f"{profile.signature}|adequacy:{adequacy}|fm:{fm}|refs:{references}"


class Tally:
    def __init__(self, profile: Profile, references: int) -> None:
        self._profile = profile
        self._references = references
        self._counts: Counter[str] = Counter()
        self._kinds: Counter[str] = Counter()
        self._sums: defaultdict[str, float] = defaultdict(float)
        self._statistics: defaultdict[str, Any] = defaultdict(int)
        self._identity = hashlib.sha256()

    def add(self, batch: ScoredBatch) -> None:
        self._counts += batch.counts
        self._identity.update(batch.identity)
        if not batch.columns:
            return
        self._counts["segments"] += len(batch.columns["line"])
        self._counts.update({name: int(batch.columns[name].sum()) for name in _LABELS})
        self._kinds += count_kinds(batch.columns)
        for name, column in batch.columns.items():
            if column.dtype.kind == "f" and name not in batch.statistics:
                self._sums[name] += float(column.sum())
        for name, statistics in batch.statistics.items():
            self._statistics[name] += statistics.sum(axis=0)

    def result(self) -> Result:
        profile, counts, total = self._profile, self._counts, self._counts["segments"]
        if not total:
            side = "reference" if self._references else "source"
            raise FluinadError(f"every {side} line is empty, so there is nothing to score")
        tests = adequacy_tests(profile, references=self._references > 0)
        figures: dict[str, Any] = {
            f"{name}_percent": 100 * counts[name] / total for name in _LABELS
        }
        figures["fi_low"], figures["fi_high"] = wilson_interval(counts["fi"], total)
        if self._references:
            figures |= diagnosis.reference_rates(counts)
            figures["bleu"] = corpus_bleu(self._statistics["bleu"])
            figures["chrf"] = float(chrf(self._statistics["chrf"]))
            warnings = diagnosis.reference_warnings(counts)
        else:
            warnings = diagnosis.source_warnings(profile, tests[0])
        if not counts["fluent"]:
            warnings.append("none of the output is fluent, so its FI of 0% is no good news")
        if counts["truncated"]:
            warnings.append(
                f"{counts['truncated']} segments pass the limit of {MAX_TOKENS:,} tokens or "
                f"{MAX_CHARACTERS:,} characters, and were scored on their beginnings"
            )
        return Result(
            **figures,
            segments=total,
            empty_references=counts["empty_references"],
            truncated=counts["truncated"],
            means={name: value / total for name, value in self._sums.items()},
            kinds=dict(self._kinds.most_common()),
            thresholds={
                profile.manifest.fluency: profile.thresholds["fluency"],
                **{name: profile.thresholds[name] for name in tests},
            },
            warnings=warnings,
            test_set=self._identity.hexdigest()[:8],
            signature=full_signature(profile, self._references),
        )
