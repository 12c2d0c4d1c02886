"""Output in another language than the one that was asked for, which reads perfectly well."""

from collections.abc import Iterator

import numpy as np

from fluinad_monitor.labels.checks.check import NO_LANGUAGE, Check, Finding, finding, parted
from fluinad_monitor.labels.label import Verdicts
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.text.language import can_identify, likelihood, surely_not_in
from fluinad_monitor.text.pipeline import UNKNOWN

# The identifier is asked only where there is room for doubt, which is quicker and more precise.
_LEAST_UNKNOWN_SHARE = 0.3
_MOST_CHRF = 40


def _find(verdicts: Verdicts) -> Iterator[list[Finding]]:
    scores = verdicts.scores
    languages = scores.models[LANGUAGES]
    wanted = str(languages.target.code)
    # A mixture's language model knows the other languages' words too.
    in_doubt = (scores["unknown_share"] >= _LEAST_UNKNOWN_SHARE) | bool(languages.mixture)
    in_doubt &= ~verdicts["looping"]  # One word over and over can look like any language.
    if scores.references:
        in_doubt &= scores["chrf"] <= _MOST_CHRF
    found: list[list[Finding]] = [[] for _ in in_doubt]
    for row in np.flatnonzero(in_doubt):
        ours, *theirs = (parted(side)[row][0] for side in (scores.output, *scores.references))
        other = surely_not_in(ours.replace(UNKNOWN, ""), wanted)
        if other and all(likelihood(one, wanted) > likelihood(one, other) for one in theirs):
            found[row] = [finding("language", [other], [wanted])]
    return iter(found)


def _obstacle(verdicts: Verdicts) -> str | None:
    if not (code := verdicts.scores.models[LANGUAGES].target.code):
        return NO_LANGUAGE
    return None if can_identify(code) else f"the language identifier does not know {code}"


LANGUAGE = Check(["language"], _find, _obstacle)
