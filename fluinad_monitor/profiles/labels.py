"""From scores to labels, by a profile's thresholds."""

import numpy as np

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.metrics.analysis import Columns
from fluinad_monitor.metrics.risk import kinds, risk
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.text.ragged import Array

# Unknown words score -1.0 on WordLP, which is often on the fluent side of the threshold.
MAX_UNKNOWN_SHARE = 0.5


def adequacy_tests(profile: Profile, *, references: bool) -> tuple[str, ...]:
    """The scores that must all be at or below their thresholds for a segment to be inadequate."""
    if references:
        return (
            ("encoder_reference",) if profile.manifest.adequacy == "encoder" else ("bleu", "bvss")
        )
    name = "encoder_source" if profile.models.encoder else "xam"
    if name not in profile.manifest.calibration.anchors:
        raise FluinadError(
            f"{profile.path} was fitted without source text, so it needs references: "
            "add --ref, or fit it again with --source"
        )
    return (name,)


def is_fluent(profile: Profile, scores: Columns, lengths: Array) -> Array:
    passes = scores[profile.manifest.fluency] > profile.thresholds["fluency"]
    fluent: Array = passes & (lengths > 0) & (scores["unknown_share"] <= MAX_UNKNOWN_SHARE)
    return fluent


def label(profile: Profile, scores: Columns, tests: tuple[str, ...]) -> Columns:
    thresholds = profile.thresholds
    fluent = is_fluent(profile, scores, scores["length"]) & ~scores["copied"]
    inadequate = np.all([scores[name] <= thresholds[name] for name in tests], axis=0)
    inadequate |= scores["length"] == 0
    return {
        "fi": fluent & inadequate,
        "fluent": fluent,
        "inadequate": inadequate,
        "kind": kinds(scores, inadequate, thresholds),
        "risk": risk(scores, profile.manifest.calibration.anchors),
    }
