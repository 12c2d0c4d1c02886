"""How much of the source and of the output the other one accounts for, by the lexicon."""

import numpy as np

from fluinad_monitor.metrics.metric import SOURCE, Columns, Metric, Score, Segments
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.lexicon import LEXICON, StemTable, links, stems
from fluinad_monitor.text.ragged import Array, Ragged, ratio

# A word that stands on both sides, such as a name or a figure, is as good as a known translation.
_COPY_PROBABILITY = 0.5
_LINKS_PER_STEP = 2_000_000


def coverage(words: Ragged, given: Ragged, ours: StemTable, theirs: StemTable) -> Array:
    """Estimate how many of each sentence's words translate words of its paired sentence.

    Each row has two columns: the summed chances that its words are there because of `given`, and
    not by their own frequency; and the number of words that count. A word that the lexicon does not
    know is no evidence either way, unless it is copied.
    """
    steps = 1 + int(words.lengths @ given.lengths) // _LINKS_PER_STEP
    parts = np.array_split(np.arange(len(words)), steps)
    return np.concatenate([_coverage(words[rows], given[rows], ours, theirs) for rows in parts])


def _coverage(words: Ragged, given: Ragged, ours: StemTable, theirs: StemTable) -> Array:
    places, given_places = ours.places(words.values), theirs.places(given.values)
    left, right = links(words, given)
    explained = np.bincount(left, ours.probability(places[left], given_places[right]), len(places))
    copied = np.bincount(left, words.values[left] == given.values[right], len(places)) > 0
    sizes = np.maximum(given.lengths[words.rows], 1)
    chance = np.maximum(explained, _COPY_PROBABILITY * copied) / sizes
    frequency = np.where(places >= 0, ours.counts[places], 1) / ours.counts.sum()
    counts = (places >= 0) | copied
    return np.column_stack([words.sums(counts * chance / (chance + frequency)), words.sums(counts)])


@feature
def _stems(sentences: Sentences) -> Ragged:
    return stems(sentences.interned, output=sentences.role == "output")


@feature
def known_share(source: Sentences) -> Array:
    """The share of each source sentence's words that the learned bilingual lexicon knows.

    It is low for a source in another language.
    """
    words = _stems(source)
    return ratio(
        words.sums(source.models[LEXICON]["source"].places(words.values) >= 0), words.lengths
    )


def _compute(segments: Segments) -> Columns:
    sides = segments.models[LEXICON]
    output, source = _stems(segments.output), _stems(segments.source)
    forward = coverage(output, source, sides["target"], sides["source"])
    backward = coverage(source, output, sides["source"], sides["target"])
    return {"lexicon": (ratio(*forward.T) + ratio(*backward.T)) / 2}


COVERAGE = Metric([Score("lexicon", "lexicon", calibrated=True)], _compute, needs=[SOURCE, LEXICON])
