"""Interpolated modified Kneser-Ney estimation, vectorised, with the conventions of `lmplz`.

The method is that of Heafield et al. (2013), "Scalable Modified Kneser-Ney Language Model
Estimation". An n-gram is known by its rank among the n-grams of its order, and is stored as the
rank of its context and its last word.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from fluinad_monitor.text.corpus import Corpus
from fluinad_monitor.text.ragged import Array, objects, ratio

log = logging.getLogger(__name__)

_MARKERS = ["<unk>", "<s>", "</s>"]
_START, _END = 1, 2
_FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)
_LINES_PER_WRITE = 10_000


@dataclass
class _Ngrams:
    """The n-grams of one order, as parallel arrays."""

    context: Array  # Rank, one order down, of all but the last word.
    suffix: Array  # Rank, one order down, of all but the first word.
    word: Array
    count: Array
    opens_sentence: Array
    kept: Array = field(init=False)
    probability: Array = field(init=False)
    backoff: Array | None = None


def estimate(corpus: Corpus, path: Path, *, order: int, prune: bool) -> None:
    """Estimate a Kneser-Ney n-gram language model from a corpus, and write it as an ARPA file.

    `prune` drops n-grams of order 3 and up that occur once.
    """
    words = _MARKERS + corpus.words
    orders = list(_count(corpus, order))
    fallbacks = []
    lower = np.array([1 / (len(words) - 1)])  # Uniform over everything but <s>.
    for n, ngrams in enumerate(orders, 1):
        counts = _adjusted_counts(ngrams, orders[n] if n < order else None)
        if n == 1:
            counts[_START] = 0
        discounts = _discounts(counts)
        if discounts is None:
            fallbacks.append(str(n))
        ngrams.kept = ngrams.count > (1 if prune and n >= 3 else -1)
        mass = counts - np.array(discounts or _FALLBACK_DISCOUNTS)[np.minimum(counts, 3)]
        mass *= ngrams.kept
        total = np.bincount(ngrams.context, counts, len(lower))
        backoff = 1 - ratio(np.bincount(ngrams.context, mass, len(lower)), total)
        lower = mass / total[ngrams.context] + backoff[ngrams.context] * lower[ngrams.suffix]
        ngrams.probability = lower
        if n > 1:
            orders[n - 2].backoff = backoff
    if fallbacks:
        warn_of_fallback(", ".join(fallbacks))
    orders[0].probability[_START] = 1
    _write_arpa(path, words, orders)


def warn_of_fallback(orders: str) -> None:
    """Warn that the language model uses default Kneser-Ney discounts for some n-gram orders."""
    log.warning(
        "the training text is too small or too regular to estimate Kneser-Ney discounts for "
        f"order {orders}; using fallback discounts, so the fluency scores are less reliable"
    )


def _count(corpus: Corpus, order: int) -> Iterator[_Ngrams]:
    size = len(_MARKERS) + len(corpus.words)
    ends = np.cumsum(corpus.sentences.lengths + 2)
    text = np.zeros(ends[-1], np.int32)
    text[ends - 1] = _END
    text[ends - corpus.sentences.lengths - 2] = _START
    text[text == 0] = corpus.sentences.values + len(_MARKERS)

    vocabulary, nothing = np.arange(size), np.zeros(size, np.int32)
    ngrams = _Ngrams(
        nothing, nothing, vocabulary, np.bincount(text, minlength=size), vocabulary == _START
    )
    yield ngrams
    rank = text  # The rank of the n-gram that starts at each position.
    starts = np.flatnonzero(text != _END).astype(np.int32)
    contexts = text[starts]
    # Each order stays in the sorted order of the one before, so its own sort stays in the cache.
    for n in range(2, order + 1):
        keys = contexts.astype(np.int64) * size + text[n - 1 :].take(starts)
        by_key = np.argsort(keys, kind="stable" if n > 2 else None)
        keys, starts = keys.take(by_key), starts.take(by_key)
        is_new = np.diff(keys, prepend=-1) > 0
        firsts = np.flatnonzero(is_new)
        context, word = (part.astype(np.int32) for part in np.divmod(keys.take(firsts), size))
        count = np.diff(firsts, append=len(keys)).astype(np.int32)
        suffix = rank[1:].take(starts.take(firsts))
        ngrams = _Ngrams(context, suffix, word, count, ngrams.opens_sentence.take(context))
        yield ngrams
        if n < order:
            contexts, rank = np.cumsum(is_new, dtype=np.int32) - 1, np.zeros_like(text)
            rank[starts] = contexts
            goes_on = np.repeat(word != _END, count)
            starts, contexts = starts[goes_on], contexts[goes_on]


def _adjusted_counts(ngrams: _Ngrams, longer: _Ngrams | None) -> Array:
    """How many words precede each n-gram; plain counts at the top order and after <s>."""
    if longer is None:
        return ngrams.count
    extensions = np.bincount(longer.suffix, minlength=len(ngrams.count))
    return np.where(ngrams.opens_sentence, ngrams.count, extensions)


def _discounts(counts: Array) -> tuple[float, ...] | None:
    """The discounts for counts of 0, 1, 2 and more, or None if the text cannot give them."""
    t = np.bincount(np.minimum(counts, 5), minlength=5)
    if not t[1:4].all():
        return None
    y = t[1] / (t[1] + 2 * t[2])
    discounts = [float(k - (k + 1) * y * t[k + 1] / t[k]) for k in (1, 2, 3)]
    return (0.0, *discounts) if min(discounts) > 0 else None


def _write_arpa(path: Path, words: list[str], orders: list[_Ngrams]) -> None:
    last_words = np.array([" " + word for word in words], dtype=object)
    names = np.array(words, dtype=object)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\\data\\\n")
        file.writelines(f"ngram {n}={grams.kept.sum()}\n" for n, grams in enumerate(orders, 1))
        for n, ngrams in enumerate(orders, 1):
            file.write(f"\n\\{n}-grams:\n")
            kept = np.flatnonzero(ngrams.kept)
            if n > 1:
                contexts, names = names, np.empty(len(ngrams.kept), dtype=object)
                names[kept] = contexts[ngrams.context[kept]] + last_words[ngrams.word[kept]]
            cells = [*_logarithms(ngrams.probability[kept], "{}", "{}\t"), names[kept]]
            if ngrams.backoff is None:
                cells.append(np.full(len(kept), "\n", object))
            else:
                cells += _logarithms(ngrams.backoff[kept], "\t{}", "{}\n")
            for start in range(0, len(kept), _LINES_PER_WRITE):
                lines = np.column_stack([c[start : start + _LINES_PER_WRITE] for c in cells])
                file.write("".join(lines.ravel().tolist()))
        file.write("\n\\end\\\n")


def _logarithms(values: Array, head: str, tail: str) -> tuple[Array, Array]:
    """Six decimals, in two pieces from small tables: far quicker than formatting each number.

    >>> [a + b for a, b in zip(*_logarithms(np.array([0.5, 1, 1e-12]), "({}", "{})"))]
    ['(-0.301030)', '(0.000000)', '(-12.000000)']
    """
    logarithms = np.log10(values)
    high, low = np.divmod(np.rint(np.abs(logarithms) * 1e6).astype(np.int32), 1000)
    thousandths = range(high.max(initial=0) + 1)
    heads = [head.format(f"{sign}{n / 1000:.3f}") for n in thousandths for sign in ("", "-")]
    tails = [tail.format(f"{n:03}") for n in range(1000)]
    return objects(heads).take(2 * high + (logarithms < 0)), objects(tails).take(low)
