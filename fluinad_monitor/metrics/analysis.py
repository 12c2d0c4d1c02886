"""What can be known of sentences on their own, so that references need analysing only once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fluinad_monitor.metrics.amfm import absolute_fm
from fluinad_monitor.metrics.bvss import information
from fluinad_monitor.metrics.degeneration import repeated_bigrams
from fluinad_monitor.metrics.fluency import fluency_scores
from fluinad_monitor.models.bundle import Models
from fluinad_monitor.text.keys import code_points, is_word, token_keys
from fluinad_monitor.text.pipeline import Pipeline, desegment
from fluinad_monitor.text.ragged import Array, Ragged, ratio

# BVSS is quadratic in a segment's length, so a longer segment is scored on its beginning.
MAX_TOKENS = 1_000
MAX_CHARACTERS = 20_000

Columns = dict[str, Array]


@dataclass(frozen=True)
class Analysis:
    tokens: Ragged
    characters: Ragged
    columns: Columns

    def __getitem__(self, rows: Array) -> "Analysis":
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Analysis(self.tokens[rows], self.characters[rows], columns)


def analyse_target(models: Models, lines: Sequence[str], *, output: bool = False) -> Analysis:
    sentences, columns = _read(models, models.pipeline, lines)
    tokens = token_keys(sentences, output=output)
    scores = models.language_model.score(sentences)
    words = is_word(tokens.values)
    columns |= fluency_scores(scores.ngram, scores.unigram)
    columns |= {
        "words": tokens.sums(words),
        "unknown_words": tokens.sums(words & scores.unknown),
        "fm": absolute_fm(columns["mean_lp"], tokens.lengths == 0),
        "repeats": repeated_bigrams(tokens),
        "information": information(models.vectors, tokens),
        "vector": models.vectors.sums(tokens),
        "lsi": models.lsi.sums(tokens),
    }
    columns["unknown_share"] = ratio(columns["unknown_words"], columns["words"])
    if models.xlsi_target:
        columns["xlsi"] = models.xlsi_target.sums(tokens)
    return Analysis(tokens, code_points(sentences, output=output), columns)


def analyse_source(models: Models, lines: Sequence[str]) -> Analysis:
    sentences, columns = _read(models, models.source_pipeline, lines)
    tokens = token_keys(sentences)
    if models.xlsi_source:
        columns["xlsi"] = models.xlsi_source.sums(tokens)
    return Analysis(tokens, code_points(sentences), columns)


def _read(
    models: Models, pipeline: Pipeline, lines: Sequence[str]
) -> tuple[list[list[str]], Columns]:
    texts = [desegment(line[:MAX_CHARACTERS]) for line in lines]
    sentences = list(map(pipeline.tokens, texts))
    truncated = [
        len(line) > MAX_CHARACTERS or len(tokens) > MAX_TOKENS
        for line, tokens in zip(lines, sentences, strict=True)
    ]
    columns = {"text": np.array(texts, object), "truncated": np.array(truncated, bool)}
    if models.encoder:
        columns["embedding"] = models.encoder.encode(texts)
    return [tokens[:MAX_TOKENS] for tokens in sentences], columns
