"""An n-gram model, queried through KenLM."""

import logging
import os
import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from pathlib import Path

import kenlm
import numpy as np
from xopen import xopen

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.formats import Stored
from fluinad_monitor.models import kneser_ney, lmplz
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.options import KENLM_MAX_ORDER
from fluinad_monitor.readers.lines import read_lines
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.interned import Interned
from fluinad_monitor.text.pipeline import UNKNOWN
from fluinad_monitor.text.ragged import Array, Ragged

log = logging.getLogger(__name__)

PRUNE_ABOVE_TOKENS = 1_000_000
_NO_PROBABILITY = -99  # SRILM's logarithm of 0.
_CPP_CONTEXT = re.compile(r"^.* threw \w+(?: because `.*?'\.|\.)? ?")


@dataclass(frozen=True)
class WordScores:
    """The language model's log10 probability for each token and end of each sentence."""

    ngram: Ragged  # log p5 in Martindale et al. (2019), whatever the model's order.
    unigram: Array  # log p1.
    unknown: Array  # One flag for each token, without the end-of-sentence token.


class LanguageModel:
    """A KenLM model, which scores each token of a sentence."""

    def __init__(self, path: Path, origin: StrPath | None = None) -> None:
        config = kenlm.Config()
        config.show_progress = False
        config.arpa_complain = kenlm.ARPALoadComplain.NONE
        try:
            self._model = kenlm.Model(os.fsencode(path), config)
        except (OSError, UnicodeDecodeError) as error:
            detail = _CPP_CONTEXT.sub("", describe(error.__cause__ or error))
            cause = f"is not an ARPA or KenLM model: {detail[:200]}"
            if "KENLM_MAX_ORDER" in str(error):
                cause = (
                    f"has an order above {KENLM_MAX_ORDER}, KenLM's build limit; use a lower one"
                )
            raise FluinadError(f"{origin or path} {cause}") from error

    def unigram(self, word: str) -> float:
        """A word's log10 probability without context: log p1 in Martindale et al. (2019)."""
        return float(self._model.score(word, False, False))

    def is_unknown(self, word: str) -> bool:
        """Whether the model's vocabulary lacks a word."""
        return word not in self._model

    def score(self, sentences: Interned, words: Iterable[Sequence[str]]) -> WordScores:
        """Score each token of the `sentences`. `words` has the same sentences as lists."""
        scores = chain.from_iterable(map(self._model.full_scores, map(" ".join, words)))
        ngram = Ragged(np.fromiter(map(itemgetter(0), scores), float), sentences.ids.lengths + 1)
        ends = np.cumsum(sentences.ids.lengths)
        unigram = np.insert(sentences.each(self.unigram, float), ends, self.unigram("</s>"))
        return WordScores(ngram, unigram, sentences.each(self.is_unknown, bool))


def _import_model(path: StrPath, folder: Path) -> Path:
    """Copy a user's ARPA or KenLM binary into a profile, uncompressed."""
    try:
        with xopen(Path(path), "rb", threads=0) as file:
            is_binary = file.read(7) == b"mmap lm"
    except (OSError, EOFError) as error:
        raise FluinadError(f"cannot read the language model {path}: {describe(error)}") from error
    copy = folder / ("lm.bin" if is_binary else "lm.arpa")
    if is_binary:
        with xopen(Path(path), "rb", threads=0) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
    else:
        with copy.open("w", encoding="utf-8", newline="\n") as text:
            text.writelines(line.rstrip(" \t") + "\n" for line in read_lines(path))
    return copy


def _fit(fitting: Fitting) -> tuple[LanguageModel, Stored]:
    text, options, path = fitting.text, fitting.options, fitting.folder / "lm.arpa"
    if options.lm:
        fitting.origin["lm"] = {"file": Path(options.lm).name}
        model = LanguageModel(_import_model(options.lm, fitting.folder), options.lm)
        if model.unigram(UNKNOWN) <= _NO_PROBABILITY:
            log.warning(
                f"{options.lm} has no probability for {UNKNOWN}, so KenLM gives each unknown word "
                "a log probability of -100, which distorts the fluency scores; make the model with "
                "lmplz, or with SRILM's -unk"
            )
        return model, {}
    is_large = not text.complete or len(text.corpus.sentences.values) > PRUNE_ABOVE_TOKENS
    prune = is_large if options.prune is None else options.prune
    use_lmplz = lmplz.available()
    if use_lmplz:
        lmplz.estimate(text.everything(), path, order=options.order, prune=prune)
    else:
        kneser_ney.estimate(text.corpus, path, order=options.order, prune=prune)
    fitting.origin["lm"] = {
        "estimator": "lmplz" if use_lmplz else "built-in",
        "order": options.order,
        "pruned": prune,
        "sampled": not (text.complete or use_lmplz),
    }
    return LanguageModel(lmplz.compile_in_place(path)), {}


def _load(folder: Path, settings: Stored, device: str) -> LanguageModel:
    return LanguageModel(folder / ("lm.bin" if (folder / "lm.bin").exists() else "lm.arpa"))


LANGUAGE_MODEL = ModelKind(
    "lm", "making the language model", _fit, _load, supplied=lambda options: options.lm
)
