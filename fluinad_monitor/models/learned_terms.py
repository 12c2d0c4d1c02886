"""Terms learned from the training text: the source words that it translates in one way.

The lexicon proposes each word's translation, and the sentence pairs then have to bear that out.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.models.lexicon import LEXICON, MAX_LINKS, STEM_LETTERS, StemTable, stem_keys
from fluinad_monitor.text.capitals import letter_runs
from fluinad_monitor.text.length import size
from fluinad_monitor.text.pipeline import Rules, without_inner_spaces
from fluinad_monitor.text.scripts import has_syllables, has_unspaced

log = logging.getLogger(__name__)

_FILE = "terms.json"
_FORMAT = Format(remedy="fit the profile again")
_LEAST_PAIRS = 4
_MOST_PAIRS = 300  # Of each word, which is enough to measure a share.
_CONSISTENT = 0.9  # The share of a word's pairs that must have its translation.
_CONSISTENT_IN_FREE_TEXT = 0.93
_SHARE_OF_TERMS = (0.35, 0.42)  # Of the longer words: in free text, and in text with a terminology.
_LEAST_PROBABILITY = 0.2  # By the lexicon, in each direction.
_SHORTEST_SOURCE = 3
_LONGEST_ENDING = 2
_LONGEST_TERM = 30
_USUAL = 0.2  # How often a form must come, against the commonest.


@dataclass(frozen=True)
class Term:
    """A source word, and the one way in which the training text translates it."""

    source: str  # In lower case.
    target: str  # In its commonest form and spelling.
    stem: str  # What every form of the target has in it, in lower case.


@dataclass(frozen=True, eq=False)
class LearnedTerms:
    """The source words that the training text translates in one way, with their translations.

    The commonest comes first.
    """

    terms: list[Term]

    @cached_property
    def by_source(self) -> dict[str, Term]:
        return {term.source: term for term in self.terms}

    def is_source(self, word: str) -> bool:
        """Whether a word, in lower case, is the source of a term."""
        return word in self.by_source


def searchable(tokens: Iterable[str]) -> str:
    """Join a sentence's tokens into one string, in which to search for a term's stem."""
    return without_inner_spaces(" ".join(tokens))


def _likeliest_stems(
    lexicon: Mapping[str, StemTable], source_words: Sequence[str], target_words: Iterable[str]
) -> dict[str, str]:
    """For each source word, the target stem that the lexicon links it with in both directions."""
    source, target = lexicon["source"], lexicon["target"]
    stems = sorted({word[:STEM_LETTERS] for word in target_words})
    stem_at = dict(zip(target.places(stem_keys(stems)).tolist(), stems, strict=True))
    places, given = np.divmod(target.pairs, 2**32)
    both_ways = np.minimum(target.probabilities, source.probability(given, places))
    order = np.argsort(both_ways, kind="stable")
    order = order[both_ways[order] >= _LEAST_PROBABILITY]
    best = dict(zip(given[order].tolist(), places[order].tolist(), strict=True))
    word_places = zip(source_words, source.places(stem_keys(source_words)).tolist(), strict=True)
    return {word: stem_at[best[place]] for word, place in word_places if place in best}


def _grown(stem: str, targets: Sequence[str], least: float) -> str:
    """The stem with all the letters around it that so many of the sentences agree on."""
    for step in (1, -1) if has_unspaced(stem) else (1,):
        while len(stem) < _LONGEST_TERM:
            starts = ((text, text.find(stem)) for text in targets if stem in text)
            longer = Counter(
                text[start : start + len(stem) + 1] if step > 0 else text[start - 1 : start] + stem
                for text, start in starts
            )
            ((candidate, count),) = longer.most_common(1)
            is_one_script = has_unspaced(candidate[0]) == has_unspaced(candidate[-1])
            if count < least or candidate == stem or not (candidate.isalpha() and is_one_script):
                break
            stem = candidate
    return stem


def _term(word: str, stem: str, targets: Sequence[str]) -> Term | None:
    """The word as a term, if its pairs' `targets` are consistent enough."""
    least = _CONSISTENT * len(targets)
    if sum(stem in text for text in targets) < least:
        return None
    stem = _grown(stem, targets, least)
    if has_syllables(stem):
        return Term(word, stem, stem) if len(stem) > 1 else None
    forms = Counter(f for text in targets for f in letter_runs(text) if f.startswith(stem))
    if len(stem) < STEM_LETTERS or not forms:
        return None
    # The shortest of its usual forms, and without the rest of a compound.
    usual = (form for form, count in forms.items() if count >= _USUAL * max(forms.values()))
    form = min(usual, key=lambda form: (len(form), -forms[form], form))
    if len(stem) > STEM_LETTERS and len(form) > len(stem) + 2 * _LONGEST_ENDING:
        form = stem
    return Term(word, form, stem[: max(len(form) - _LONGEST_ENDING, STEM_LETTERS)])


def learn_terms(
    pairs: Iterable[tuple[list[str], list[str]]], lexicon: Mapping[str, StemTable]
) -> Iterator[Term]:
    """Find the source words that tokenised training pairs consistently translate in one way.

    The commonest comes first. A repeated source counts once.
    """
    targets_of: defaultdict[str, list[str]] = defaultdict(list)
    target_words: set[str] = set()
    for source, target in {tuple(source): target for source, target in pairs}.items():
        target_words.update(target)
        text = searchable(target)
        for word in dict.fromkeys(source):
            targets_of[word].append(text)
    words = [
        word
        for word, targets in sorted(targets_of.items(), key=lambda item: (-len(item[1]), item[0]))
        if len(targets) >= _LEAST_PAIRS and _may_be_term(word)
    ]
    stems = _likeliest_stems(lexicon, words, target_words).items()
    candidates = (_term(word, stem, targets_of[word][:_MOST_PAIRS]) for word, stem in stems)
    terms = list(filter(None, candidates))
    freedom = _freedom(words, {term.source for term in terms})
    for term in terms:
        targets = targets_of[term.source][:_MOST_PAIRS]
        share = sum(term.stem in text for text in targets) / (len(targets) + freedom)
        if share >= _CONSISTENT + freedom * (_CONSISTENT_IN_FREE_TEXT - _CONSISTENT):
            yield term


def _freedom(words: Sequence[str], consistent: Container[str]) -> float:
    """From 0, for a text that keeps to a terminology, to 1, for one that is freely translated.

    Any text has words with one obvious translation, such as `beach`. Where those are a small part
    of its longer words, nobody was keeping to terms, and it takes more evidence to make one:
    14 pairs with no exception. The bar is no higher, since an old domain that is mixed in makes any
    text look free.
    """
    longer = [word for word in words if size(word) >= STEM_LETTERS]
    share = sum(word in consistent for word in longer) / max(len(longer), 1)
    return float(np.interp(share, _SHARE_OF_TERMS, (1, 0)))


def _may_be_term(word: str) -> bool:
    if letter_runs(word) != [word]:
        return False
    return len(word) >= (2 if has_syllables(word) else _SHORTEST_SOURCE)


def _as_spelt(terms: Sequence[Term], lines: Iterable[str], rules: Rules) -> list[Term]:
    """The terms, with each target in the case that the text mostly gives it."""
    counts = Counter(word for line in lines for word in letter_runs(line))
    spellings = {rules.fold(word.lower()): word for word, _ in reversed(counts.most_common())}
    return [Term(term.source, spellings.get(term.target, term.target), term.stem) for term in terms]


def _fit(fitting: Fitting) -> tuple[LearnedTerms, Stored]:
    text, lexicon = fitting.text, LEXICON.load(fitting.folder, {}, fitting.device)
    assert lexicon
    terms = list(learn_terms(text.pairs(MAX_LINKS), lexicon))
    learned = LearnedTerms(_as_spelt(terms, (row[-1] for row in text.rows), text.pipeline.rules))
    _FORMAT.write(fitting.folder / _FILE, learned)
    log.info(
        f"learned {len(terms):,} terms: words that the training text nearly always translates in "
        "the same way"
    )
    return learned, {"terms": len(terms)}


def _load(folder: Path, settings: Stored, device: str) -> LearnedTerms:
    return _FORMAT.read(folder / _FILE, LearnedTerms)


LEARNED_TERMS = ModelKind(
    "terms",
    "learning the terms",
    _fit,
    _load,
    # In a mixture of target languages, no word has one translation.
    wanted=lambda fitting: LEXICON.wanted(fitting) and not fitting.text.mixture,
    signature=lambda settings, files: None,  # They are among what the checks use.
)
