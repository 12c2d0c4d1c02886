"""BLEU and chrF with sacreBLEU's default settings, so that anyone can reproduce them.

The text keeps its case, quotation marks and spacing. The tokenisers, the formula for BLEU and the
signatures are sacreBLEU's own. Only the n-grams are counted here, which is several times faster.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from fluinad_monitor.errors import missing_extra
from fluinad_monitor.metrics.bleu import bleu_statistics, corpus_bleu, sentence_bleu
from fluinad_monitor.metrics.chrf import chrf, chrf_statistics
from fluinad_monitor.metrics.metric import Columns
from fluinad_monitor.models.kind import Models
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.text.interned import Vocabulary
from fluinad_monitor.text.keys import token_keys
from fluinad_monitor.text.pipeline import MAX_CHARACTERS
from fluinad_monitor.text.ragged import Array, Ragged

SENTENCE_SCORES = ("bleu_cased", "chrf_cased")  # The keys of a segment's own BLEU and chrF.
_DEFAULT_TOKENIZER = "13a"
_TOKENIZER_OF_LANGUAGE = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}
_WITHOUT_MECAB = {"ja-mecab": "char", "ko-mecab": _DEFAULT_TOKENIZER}


@dataclass(frozen=True)
class NgramCounts:
    """The counts behind BLEU and chrF, with a row for each segment."""

    bleu: Array
    chrf: Array

    def __getitem__(self, rows: Array) -> "NgramCounts":
        return NgramCounts(self.bleu[rows], self.chrf[rows])

    def plus(self, other: "NgramCounts | None") -> "NgramCounts":
        """Add up these counts and the other's, if any, into a single row."""
        parts = [self, other] if other else [self]
        return NgramCounts(
            np.concatenate([part.bleu for part in parts]).sum(axis=0, keepdims=True),
            np.concatenate([part.chrf for part in parts]).sum(axis=0, keepdims=True),
        )

    def corpus_scores(self) -> dict[str, float]:
        """BLEU and chrF of all the segments together."""
        return {
            "bleu": corpus_bleu(self.bleu.sum(axis=0)),
            "chrf": float(chrf(self.chrf.sum(axis=0))),
        }

    def sentence_scores(self) -> Columns:
        """Each segment's own BLEU and chrF."""
        return dict(zip(SENTENCE_SCORES, (sentence_bleu(self.bleu), chrf(self.chrf)), strict=True))


class ReferenceNgrams:
    """Reference translations, tokenised once for counting BLEU's and chrF's n-gram matches."""

    def __init__(self, references: Sequence[Sequence[str]], tokenizer: str) -> None:
        self._tokenizer = tokenizer
        self._tokens = [_tokens(lines, tokenizer) for lines in references]
        self._characters = [[_characters(lines)] for lines in references]

    def count(self, translations: Sequence[str]) -> NgramCounts:
        """Count the n-grams that each translation shares with its references."""
        return NgramCounts(
            bleu_statistics(_tokens(translations, self._tokenizer), self._tokens),
            chrf_statistics([_characters(translations)], self._characters),
        )


def tokenizer_for(models: Models) -> str:
    """Name the BLEU tokeniser for the target language: sacreBLEU's choice, where it loads.

    If that one needs MeCab, which is not installed, another stands in for it.
    """
    wanted = _wanted_tokenizer(models)
    return wanted if _metric(wanted) else _WITHOUT_MECAB[wanted]


def tokenizer_warnings(models: Models) -> list[str]:
    """Warn if BLEU has to do without sacreBLEU's usual tokeniser for the language."""
    wanted, used = _wanted_tokenizer(models), tokenizer_for(models)
    if wanted == used:
        return []
    remedy = missing_extra(f"sacreBLEU's usual tokeniser for this language, {wanted},", wanted[:2])
    return [
        f"BLEU is computed with the tokeniser {used}, so it will differ from published scores: "
        f"{remedy}"
    ]


@cache
def signatures(tokenizer: str, references: int) -> dict[str, str]:
    """sacreBLEU's strings of settings, as `bleu_signature` and `chrf_signature` in a dict."""
    blanks = [[""]] * references
    bleu_signature = BLEU(tokenize=tokenizer, references=blanks).get_signature()
    chrf_signature = CHRF(references=blanks).get_signature()
    return {"bleu_signature": str(bleu_signature), "chrf_signature": str(chrf_signature)}


def tokenizer_in(bleu_signature: str) -> str:
    """The name of the tokeniser in one of sacreBLEU's signatures.

    >>> tokenizer_in("nrefs:1|case:mixed|eff:no|tok:ja-mecab-0.996-IPA|smooth:exp|version:2.6.0")
    'ja-mecab'
    """
    name = bleu_signature.partition("|tok:")[2].partition("|")[0]
    return "-".join(name.split("-")[:2])


def _wanted_tokenizer(models: Models) -> str:
    language = models[LANGUAGES].target.code
    if language:
        return _TOKENIZER_OF_LANGUAGE.get(language, _DEFAULT_TOKENIZER)
    if models.pipeline.tokenizer in _TOKENIZER_OF_LANGUAGE.values():  # That names the language.
        return models.pipeline.tokenizer
    return _DEFAULT_TOKENIZER


@cache
def _metric(tokenizer: str) -> BLEU | None:
    """sacreBLEU's BLEU with this tokeniser, or None if that needs a MeCab that is not installed."""
    try:
        return BLEU(tokenize=tokenizer)
    except RuntimeError:
        return None


@cache
def _splitter(tokenizer: str) -> Callable[[str], list[str]]:
    metric = _metric(tokenizer)
    assert metric, "tokenizer_for names only those that are installed"
    return lambda text: metric.tokenizer(text).split()


def _split_word(word: str) -> Sequence[str]:
    return (word,) if word.isalnum() else _splitter(_DEFAULT_TOKENIZER)(word)


class _CasedWords:
    """Holds the vocabulary of the texts so far, so that 13a splits each word only once."""

    vocabulary = Vocabulary()


def _tokens(lines: Sequence[str], tokenizer: str) -> Ragged:
    texts = (line[:MAX_CHARACTERS].rstrip() for line in lines)
    if _CasedWords.vocabulary.is_full:
        _CasedWords.vocabulary = Vocabulary()
    if tokenizer == _DEFAULT_TOKENIZER:
        return token_keys(_CasedWords.vocabulary.intern(map(str.split, texts)).split(_split_word))
    return token_keys(_CasedWords.vocabulary.intern(map(_splitter(tokenizer), texts)))


def _characters(lines: Sequence[str]) -> Ragged:
    texts = ["".join(line[:MAX_CHARACTERS].split()) for line in lines]
    points = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    return Ragged(points, np.fromiter(map(len, texts), np.int64))
