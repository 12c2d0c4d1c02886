"""Reading training text once, and setting apart the sentences that calibration needs unseen."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.options import FitOptions
from fluinad_monitor.progress import counting
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.corpus import Corpus, Sample
from fluinad_monitor.text.lines import path_list, read_lines, read_parallel
from fluinad_monitor.text.pipeline import (
    MAX_CHARACTERS,
    MAX_TOKENS,
    TOKENIZER_BY_LANGUAGE,
    UNKNOWN,
    Pipeline,
    lacks_spaces,
)

log = logging.getLogger(__name__)

MIN_LINES = 20
MAX_HELD_OUT = 2_000
LSI_SENTENCES = 15_000
MAX_ROWS = 100_000
_LINES_TO_INSPECT = 500


class TooLittleTextError(FluinadError):
    """No profile can be made from this text, whatever the options."""


@dataclass(frozen=True)
class HeldOut:
    """Raw lines to calibrate on: target sentences, and (source, target) pairs if there are any."""

    targets: Sequence[str]
    pairs: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class TrainingText:
    target: StrPath
    pipeline: Pipeline
    source_pipeline: Pipeline
    held_out: HeldOut
    lines: int
    complete: bool  # Whether `sample` is all of the text.
    sample: list[str]  # Tokenised, without the calibration sentences.
    lsi_sides: list[list[list[str]]]  # The source side, if there is one, then the target side.
    withheld: frozenset[str]
    rows: list[tuple[str, ...]]  # A shuffled sample of raw lines: (source, target), or (target,).
    withheld_rows: frozenset[tuple[str, ...]]

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus.of(map(str.split, self.sample))

    def pairs(self, max_links: int) -> Iterator[tuple[list[str], list[str]]]:
        """Tokenised rows that calibration does not use, up to so many pairs of their words."""
        for row in self.rows:
            source, target = (
                _tokenized(self.source_pipeline, row[0]),
                _tokenized(self.pipeline, row[1]),
            )
            if target not in self.withheld and row not in self.withheld_rows:
                yield (pair := (source.split(), target.split()))
                if (max_links := max_links - len(pair[0]) * len(pair[1])) < 0:
                    return

    def everything(self) -> Iterator[list[str]]:
        """All sentences but those withheld, read again if the sample does not hold them."""
        sentences: Iterable[str] = self.sample
        if not self.complete:
            lines = counting(read_lines(self.target), "Streaming to lmplz", self.lines)
            sentences = (_tokenized(self.pipeline, line) for line in lines)
        return (s.split() for s in sentences if s and s not in self.withheld)


def read_training_text(
    target: StrPath, source: StrPath | None, held_out: HeldOut | None, options: FitOptions
) -> TrainingText:
    rows = read_parallel([source, target] if source else [target])
    head = list(islice(rows, _LINES_TO_INSPECT))
    pipeline = Pipeline(_target_tokenizer(target, [row[-1] for row in head], options))
    # Single characters serve xAM and the lexicon well enough.
    unspaced_source = source and lacks_spaces(row[0] for row in head)
    source_pipeline = Pipeline(options.source_tokenizer or ("char" if unspaced_source else "13a"))

    sentences = Sample[str](options.max_tokens, options.seed)
    pairs = Sample[tuple[str, ...]](MAX_ROWS, options.seed)
    for row in counting(chain(head, rows), "Reading the training text"):
        if pairs.wants_next() and all(map(str.strip, row)):
            pairs.add(row)
        if sentences.wants_next() and (sentence := _tokenized(pipeline, row[-1])):
            sentences.add(sentence, sentence.count(" ") + 1)
    sample, drawn = sentences.in_order(), pairs.shuffled()
    shuffled = drawn[-(LSI_SENTENCES + MAX_HELD_OUT) :]  # What a sample of that size would hold.
    if (different := len(set(sample))) < MIN_LINES or len(shuffled) < MIN_LINES:
        raise TooLittleTextError(
            f"{target} has {min(different, len(shuffled))} different non-empty lines; "
            f"a profile needs at least {MIN_LINES}"
        )

    spare = shuffled[: min(MAX_HELD_OUT, max(len(shuffled) // 10, MIN_LINES // 4))]
    kept_out = HeldOut([row[-1] for row in spare], [(r[0], r[-1]) for r in spare] if source else [])
    # A 5-gram model memorises, so a threshold from lines that it has seen would pass nothing else.
    withheld = frozenset(_tokenized(pipeline, line) for line in (held_out or kept_out).targets)
    if held_out and len(withheld.intersection(sample)) > different / 2:
        log.warning("the held-out text is training text; calibrating on lines kept out instead")
        held_out, withheld = None, frozenset(_tokenized(pipeline, t) for t in kept_out.targets)
    if held_out and source and not held_out.pairs:
        held_out, shuffled = HeldOut(held_out.targets, kept_out.pairs), shuffled[len(spare) :]

    documents = [(row[0], _tokenized(pipeline, row[-1])) for row in shuffled]
    documents = [pair for pair in documents if pair[1] not in withheld][:LSI_SENTENCES]
    sides = [[_tokenized(source_pipeline, line).split() for line, _ in documents]] if source else []
    return TrainingText(
        target=target,
        pipeline=pipeline,
        source_pipeline=source_pipeline,
        held_out=held_out or kept_out,
        lines=sentences.offered,
        complete=sentences.complete,
        sample=[sentence for sentence in sample if sentence not in withheld],
        lsi_sides=[*sides, [sentence.split() for _, sentence in documents]],
        withheld=withheld,
        rows=drawn,
        withheld_rows=frozenset((held_out or kept_out).pairs),
    )


def read_held_out(references: Sequence[StrPath], source: StrPath | None, seed: int) -> HeldOut:
    """A sample of segments. Several references take turns, so no two lines are paraphrases."""
    sample = Sample[tuple[str, str]](MAX_HELD_OUT, seed)
    for number, row in enumerate(read_parallel([*references, *path_list(source)])):
        choices = [line for line in row[: len(references)] if line.strip()]
        if sample.wants_next() and choices:
            sample.add((row[-1], choices[number % len(choices)]))
    pairs = sample.in_order()
    targets = [target for _, target in pairs]
    if len(set(targets)) < 2:
        raise TooLittleTextError(f"{references[0]} needs 2 different lines or more to calibrate on")
    return HeldOut(targets, pairs if source else [])


def _target_tokenizer(path: StrPath, lines: list[str], options: FitOptions) -> str:
    language = (options.language or "").lower().replace("_", "-").split("-")[0]
    if chosen := options.tokenizer or TOKENIZER_BY_LANGUAGE.get(language):
        return chosen
    if lacks_spaces(lines):
        raise FluinadError(
            f"{path} has no spaces between its words; name its language with --language "
            "(zh, ja, th, ...) or choose a --tokenizer"
        )
    return "13a"


def _tokenized(pipeline: Pipeline, line: str) -> str:
    tokens = pipeline(line[:MAX_CHARACTERS])[:MAX_TOKENS]
    if UNKNOWN in tokens:  # It means nothing, and counting it would make unknown words look likely.
        tokens = [token for token in tokens if token != UNKNOWN]
    return " ".join(tokens)
