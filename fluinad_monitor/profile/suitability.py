"""Whether a profile suits some references, and thresholds that do where it does not.

Under another domain's thresholds hardly any output is fluent, so FI reads 0% however bad it is.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fluinad_monitor.labels.fi import reads_well
from fluinad_monitor.metrics import declared_scores, measure
from fluinad_monitor.metrics.fluency import fluency_of
from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.models.languages import LANGUAGES, length_ratio_of
from fluinad_monitor.models.vectors import VECTORS
from fluinad_monitor.profile.calibration import Calibration, mismatched_pairs
from fluinad_monitor.profile.objections import objections
from fluinad_monitor.profile.profile import Profile
from fluinad_monitor.readers.training_text import HeldOut, TooLittleTextError, held_out_of
from fluinad_monitor.text.keys import is_word

log = logging.getLogger(__name__)

# Calibration lets 90% of references pass as fluent, and up to 2% of unrelated pairs as adequate.
_SUITED_FLUENT_SHARE = 0.85
_SUITED_ADEQUATE_SHARE = 0.05
_TOO_STRICT = 2  # So many times the level that these references would set.
_USABLE_FLUENT_PERCENT = 75  # With fewer fluent references than this, FI says too little.
_LEVEL = 0.01  # The chance at which too few fluent references are no accident.
_UNRELATED_PAIRS = 1_000
_LEAST_FOR_PAIRS = 30  # Different references. With fewer, one pair of look-alikes would decide.
MAX_UNKNOWN_PERCENT = 20
MIN_VECTOR_COVERAGE = 70
MAX_FALSE_ALARMS = 5


def suited_to(
    profile: Profile, references: Sequence[Sequence[str]], sources: Sequence[str] | None
) -> Profile:
    """Reset a profile's fluency and adequacy thresholds if they misjudge these references.

    With sources, the references also show how long a translation is, and which checks are unfit.

    The result depends only on the profile and on the first 2,000 segments. So every command that
    scores the same text gets the same thresholds.
    """
    if not references or profile.metadata.recalibrate is False:
        return profile
    held_out = held_out_of(references, sources)
    if profile.is_fitted:
        profile = _with_length_ratio(_with_thresholds(profile, held_out), held_out.pairs)
    return with_checks_tried_on(profile, held_out.pairs)


def with_checks_tried_on(profile: Profile, pairs: Sequence[tuple[str, str]]) -> Profile:
    """Copy a scoring profile, demoting to hints the checks that flag many human translations."""
    if profile.loaded_models[LANGUAGES].mixture:
        return profile
    tried = Calibration(objections=objections(profile.loaded_models, pairs))
    return profile.with_calibration(profile.metadata.calibration | tried)


def _with_length_ratio(profile: Profile, pairs: Sequence[tuple[str, str]]) -> Profile:
    languages = profile.loaded_models[LANGUAGES]
    ratio = None if languages.mixture else length_ratio_of(pairs)
    if not ratio:
        return profile
    settings = profile.metadata.models[LANGUAGES.name]
    return profile.with_model(LANGUAGES, replace(languages, length_ratio=ratio), settings)


def _with_thresholds(profile: Profile, held_out: HeldOut) -> Profile:
    is_forced = profile.metadata.recalibrate
    if not held_out.targets or (not is_forced and _suits(profile, held_out)):
        return profile
    try:
        recalibrated = replace(profile.calibrated_on(held_out), is_recalibrated=True)
    except TooLittleTextError:
        return profile
    return recalibrated if is_forced else _no_stricter_on_fluency(recalibrated, profile)


def _suits(profile: Profile, held_out: HeldOut) -> bool:
    counts = _counts_by_language(profile, held_out)
    if not profile.has_fixed_fluency and _are_too_few_fluent(counts):
        return False
    parts = _by_language(profile, held_out)
    return not any(
        _misjudges_adequacy(of_language, references) for of_language, references in parts
    )


def _are_too_few_fluent(counts: Counter[str]) -> bool:
    fluent, total = counts["fluent_references"], counts["references"]
    if fluent >= _SUITED_FLUENT_SHARE * total:
        return False
    from scipy.special import bdtr  # Slow to import, and a profile that suits never needs it.

    return bool(bdtr(fluent, total, _SUITED_FLUENT_SHARE) < _LEVEL)


def _misjudges_adequacy(profile: Profile, references: Sentences) -> bool:
    """Whether the thresholds of adequacy are far from what chance gives on these sentences.

    If the sentences are more alike than the profile's were, unrelated ones pass as adequate. If
    they are far less alike, as news is beside software messages, right translations fail.
    """
    if len(set(references.plain)) < _LEAST_FOR_PAIRS:
        return False
    rows, others = mismatched_pairs(references, _UNRELATED_PAIRS, profile.metadata.seed)
    scores = measure(references[rows], [references[others]], with_slow=False)
    standard, declared = profile.standard(references=True), declared_scores()
    tests = [name for name in standard.adequacy if name not in profile.metadata.own_thresholds]
    fails = [declared[name].fails(scores[name], standard.thresholds[name]) for name in tests]
    if fails and 1 - np.all(fails, axis=0).mean() > _SUITED_ADEQUATE_SHARE:
        return True
    chance = {name: np.percentile(scores[name], 99) for name in tests}
    return any(0 < _TOO_STRICT * chance[name] < standard.thresholds[name] for name in tests)


def _no_stricter_on_fluency(recalibrated: Profile, original: Profile) -> Profile:
    """References that the language model knows by heart would set a bar that no output reaches."""
    new, old = recalibrated.metadata.calibration, original.metadata.calibration
    lower = {
        name: min(new.thresholds[name], old.thresholds[name]) for name in original.fluency_tests
    }
    return recalibrated.with_calibration(replace(new, thresholds=new.thresholds | lower))


def why_no_fluency(profile: Profile, counts: Counter[str]) -> str | None:
    """Say why a scoring profile cannot judge a test set's fluency, or give None if it can.

    If it cannot, no rate of FI or of fluent output is given.
    """
    if profile.has_fixed_fluency or not _hides_errors(counts):
        return None
    fluent, unknown, _ = reference_rates(counts).values()
    return (
        f"the profile cannot judge the fluency of this text: only {fluent:.0f}% of the references "
        f"pass as fluent, and its language model lacks {unknown:.0f}% of their words; fit one on "
        "text of this kind, or check the case and tokenisation of your own --lm"
    )


def _hides_errors(counts: Counter[str]) -> bool:
    fluent = reference_rates(counts)["reference_fluent_percent"]
    return fluent < _USABLE_FLUENT_PERCENT and _are_too_few_fluent(counts)


def count_references(profile: Profile, references: Sentences) -> Counter[str]:
    """Count the references that pass as fluent, and their words that the scoring models know."""
    columns, keys = fluency_of(references), references.tokens.values
    return Counter(
        references=len(references),
        fluent_references=int(reads_well(references, profile.standard(references=True)).sum()),
        words=int(columns["words"].sum()),
        unknown_words=int(columns["unknown_words"].sum()),
        words_with_vectors=int(
            (profile.loaded_models[VECTORS].rows(keys[is_word(keys)]) >= 0).sum()
        ),
    )


def reference_rates(counts: Counter[str]) -> dict[str, float]:
    """Percentages of references that are fluent, and of their words unknown or with vectors.

    `counts` comes from `count_references`.
    """
    words = max(counts["words"], 1)
    return {
        "reference_fluent_percent": 100 * counts["fluent_references"] / counts["references"],
        "reference_unknown_percent": 100 * counts["unknown_words"] / words,
        "vector_coverage_percent": 100 * counts["words_with_vectors"] / words,
    }


def reference_warnings(profile: Profile, counts: Counter[str]) -> list[str]:
    """List a warning for each way in which the scoring models fit the references badly."""
    fluent, unknown, coverage = reference_rates(counts).values()
    warnings = []
    cause = why_no_fluency(profile, counts)
    if cause:
        return [f"FI is not given, since {cause}"]
    if _hides_errors(counts):
        warnings.append(
            f"only {fluent:.0f}% of the references pass the fluency threshold, where about 90% "
            "should, so FI hides errors; that threshold was fixed by --no-recalibrate or "
            "--threshold, or when the run began"
        )
    if unknown > MAX_UNKNOWN_PERCENT:
        warnings.append(
            f"{unknown:.0f}% of the references' words are unknown to the language model, so the "
            "fluency test is rough; a profile fitted on more text of this kind does better"
        )
    if coverage < MIN_VECTOR_COVERAGE:
        warnings.append(
            f"only {coverage:.0f}% of the references' words have a vector, so the adequacy score "
            "BVSS is close to plain word overlap; fit the profile on more text, or with --vectors"
        )
    return warnings


def source_warnings(profile: Profile, test: str) -> list[str]:
    """Warn if the adequacy score used without references rejects many right translations.

    `test` names that score.
    """
    false_alarms = profile.metadata.calibration.false_alarms[test]
    if false_alarms <= MAX_FALSE_ALARMS:
        return []
    name = {"xam": "xAM", "lexicon": "the lexicon"}.get(test, "the encoder")
    remedy = "references" if test == "encoder_source" else "references or a profile with --encoder"
    return [
        f"without references, adequacy is judged by {name}, which is too weak here to trust: "
        f"it calls {false_alarms:.0f}% of right translations inadequate on text like its own, and "
        f"more on any other, so FI is overstated; use {remedy}"
    ]


def _by_language(profile: Profile, held_out: HeldOut) -> Iterator[tuple[Profile, Sentences]]:
    """The references of each target language, with the profile as it is for that language."""
    shares = profile.loaded_models[LANGUAGES].shares
    parts = held_out.by_language(shares) if shares else {}
    by_language = [(profile.into(code), part) for code, part in parts.items()]
    for of_language, part in by_language or [(profile, held_out)]:
        references = Sentences.read(of_language.loaded_models, "reference", part.targets)
        yield of_language, references[np.flatnonzero(references.tokens.lengths)]


def _counts_by_language(profile: Profile, held_out: HeldOut) -> Counter[str]:
    parts = _by_language(profile, held_out)
    return sum(
        (count_references(of_language, part) for of_language, part in parts if len(part)),
        Counter[str](),
    )


def check_references(profile: Profile, held_out: HeldOut) -> None:
    """Log how well a newly fitted scoring profile suits its own held-out references."""
    counts = _counts_by_language(profile, held_out)
    fluent, unknown, coverage = reference_rates(counts).values()
    log.info(
        f"the thresholds were set on {counts['references']:,} references, of which {fluent:.0f}% "
        f"pass as fluent; of their words, {unknown:.1f}% are unknown to the language model and "
        f"{coverage:.1f}% have a vector"
    )
    for warning in reference_warnings(profile, counts):
        log.warning(warning)
