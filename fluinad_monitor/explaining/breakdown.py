"""Error rates by what a user can act on: length, words that training lacked, and kind."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import bdtrc

from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.evaluation.significance import interval_of_rate
from fluinad_monitor.formats import Stored
from fluinad_monitor.labels import error_rates
from fluinad_monitor.text.ragged import Array

UNSEEN, RARE, COMMON = "an unseen word", "a rare word", "only common words"
RARE_COUNT = 5  # A word that training has fewer times than this is rare.
_WORDS_TO_LIST = 12
_WORD_LEVEL = 0.05


def length_groups(words: Sequence[list[str]]) -> dict[str, Array]:
    """Split the segments into four groups by length, as evenly as equal lengths allow."""
    lengths = np.array(list(map(len, words)))
    places = np.searchsorted(np.unique(np.quantile(lengths, (0.25, 0.5, 0.75))), lengths)
    groups = {}
    for rows in (places == place for place in np.unique(places)):
        span = dict.fromkeys((lengths[rows].min(), lengths[rows].max()))
        groups[" to ".join(map(str, span)) + " words"] = rows
    return groups


def word_groups(words: Sequence[list[str]], counts: Mapping[str, int]) -> dict[str, Array]:
    """Split the segments by how often the training text has the rarest word of their source.

    Numbers are copied and not learnt, so they do not count as words.
    """
    rarest = np.array(
        [min((counts[w] for w in row if not w.isdigit()), default=RARE_COUNT) for row in words]
    )
    is_common = rarest >= RARE_COUNT
    return {UNSEEN: rarest == 0, RARE: (rarest > 0) & ~is_common, COMMON: is_common}


def rates(groups: Mapping[str, Array], segments: Sequence[Segment]) -> list[Stored]:
    """Give the size and error rates, with 95% intervals, of each group of dev set segments."""
    keys, rows = np.array([segment.key for segment in segments]), []
    for name, members in groups.items():
        size = int(members.sum())
        if size:
            row: Stored = {"group": name, "segments": size}
            for label in (label.name for label in error_rates() if label.name in segments[0].row):
                flags = np.array([segment.has(label) for segment in segments])[members]
                row[f"{label}_percent"] = 100 * int(flags.sum()) / size
                row[f"{label}_low"], row[f"{label}_high"] = interval_of_rate(flags, keys[members])
            rows.append(row)
    return rows


def kinds(flagged: Sequence[Segment]) -> dict[str, int]:
    """Count the flagged segments by kind of error. A segment counts under each of its kinds."""
    return dict(Counter(kind for segment in flagged for kind in segment.kinds).most_common())


def costly_words(
    words: Sequence[list[str]], flags: Array, counts: Mapping[str, int] | None
) -> list[Stored]:
    """List the words whose sentences fail more often than chance explains, the worst first."""
    holding = Counter(word for row in words for word in dict.fromkeys(row))
    failing = Counter(word for n in np.flatnonzero(flags) for word in dict.fromkeys(words[n]))
    rate, scored = float(flags.mean()), []
    for word, failed in failing.items():
        # Among many words some pass any test, so a frequent one must pass a stricter one.
        is_rare = counts is not None and counts[word] < RARE_COUNT
        level = 1 if is_rare else _WORD_LEVEL / holding[word]
        least_failures = 1 if is_rare else 2
        if failed >= least_failures and bdtrc(failed - 1, holding[word], rate) <= level:
            scored.append((failed - rate * holding[word], word))
    return [
        {
            "word": word,
            "segments": holding[word],
            "failed": failing[word],
            "in_training": None if counts is None else counts[word],
        }
        for excess, word in sorted(scored, key=lambda pair: -pair[0])[:_WORDS_TO_LIST]
        if excess > 0 and not word.isdigit()
    ]
