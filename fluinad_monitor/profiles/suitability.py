"""Whether a profile suits some references. One that does not hides errors."""

import logging
from collections import Counter

from fluinad_monitor.labels.fi import reads_well
from fluinad_monitor.metrics.fluency import fluency_of
from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.models.vectors import VECTORS
from fluinad_monitor.profiles.fitted import FittedProfile
from fluinad_monitor.text.keys import is_word
from fluinad_monitor.text.training_text import HeldOut

log = logging.getLogger(__name__)

# Calibration lets 90% of references pass.
MIN_REFERENCES_FLUENT = 75
MAX_UNKNOWN_PERCENT = 20
MIN_VECTOR_COVERAGE = 70
MAX_FALSE_ALARMS = 5


def count_references(profile: FittedProfile, references: Sentences) -> Counter[str]:
    columns, keys = fluency_of(references), references.tokens.values
    return Counter(
        references=len(references),
        fluent_references=int(reads_well(references, profile.standard(references=True)).sum()),
        words=int(columns["words"].sum()),
        unknown_words=int(columns["unknown_words"].sum()),
        words_with_vectors=int((profile.models[VECTORS].rows(keys[is_word(keys)]) >= 0).sum()),
    )


def reference_rates(counts: Counter[str]) -> dict[str, float]:
    words = max(counts["words"], 1)
    return {
        "reference_fluent_percent": 100 * counts["fluent_references"] / counts["references"],
        "reference_unknown_percent": 100 * counts["unknown_words"] / words,
        "vector_coverage_percent": 100 * counts["words_with_vectors"] / words,
    }


def reference_warnings(counts: Counter[str]) -> list[str]:
    fluent, unknown, coverage = reference_rates(counts).values()
    warnings = []
    if fluent < MIN_REFERENCES_FLUENT:
        warnings.append(
            f"only {fluent:.0f}% of the references pass the fluency threshold, where about 90% "
            "should, so FI hides errors; calibrate on this domain (fit --held-out, or "
            "--recalibrate for a run)"
        )
    if unknown > MAX_UNKNOWN_PERCENT:
        warnings.append(
            f"{unknown:.0f}% of the references' words are unknown to the language model; check "
            "its case and tokenisation (text is lower-cased before scoring) and its language"
        )
    if coverage < MIN_VECTOR_COVERAGE:
        warnings.append(
            f"only {coverage:.0f}% of the references' words have a vector, so BVSS is close to "
            "plain word overlap"
        )
    return warnings


def source_warnings(profile: FittedProfile, test: str) -> list[str]:
    false_alarms = profile.manifest.calibration.false_alarms[test]
    if false_alarms <= MAX_FALSE_ALARMS:
        return []
    name = {"xam": "xAM", "lexicon": "the lexicon"}.get(test, "the encoder")
    remedy = "references" + " or a profile with --encoder" * (test != "encoder_source")
    return [
        f"{name} is too weak here to trust: it calls {false_alarms:.0f}% of right translations "
        f"inadequate on text like its own, and more on any other, so FI without references is "
        f"overstated; use {remedy}"
    ]


def check_references(profile: FittedProfile, held_out: HeldOut) -> None:
    counts = Counter[str]()
    shares = profile.models[LANGUAGES].shares
    parts = held_out.by_language(shares) if shares else {}
    for own, part in [(profile.into(c), p) for c, p in parts.items()] or [(profile, held_out)]:
        counts += count_references(own, Sentences.read(own.models, "reference", part.targets))
    fluent, unknown, coverage = reference_rates(counts).values()
    log.info(
        f"of {counts['references']:,} calibration references {fluent:.0f}% are fluent; of their "
        f"words {unknown:.1f}% are unknown to the language model and {coverage:.1f}% have a vector"
    )
    for warning in reference_warnings(counts):
        log.warning(warning)
