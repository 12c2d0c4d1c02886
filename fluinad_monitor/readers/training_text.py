"""Reading training text once, and setting apart the sentences that calibration needs unseen."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.linguistics.language import ENOUGH_LINES, identify, languages_in
from fluinad_monitor.options import FitOptions
from fluinad_monitor.progress import counting
from fluinad_monitor.readers.lines import path_list, read_lines
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.corpus import Corpus, Sample
from fluinad_monitor.text.pipeline import MAX_CHARACTERS, MAX_TOKENS, UNKNOWN, Pipeline, Rules
from fluinad_monitor.text.scripts import lacks_spaces, tokenizer_for, unspaced_runs
from fluinad_monitor.text.tagged import with_tag_from

log = logging.getLogger(__name__)

MIN_LINES = 20
MAX_HELD_OUT = 2_000
LSI_SENTENCES = 15_000
MAX_ROWS = 100_000
_LINES_TO_INSPECT = 2_000
# A language that only the training text has needs this share of it, to be more than noise.
_TRAINING_SHARE = 0.1
_UNSEEN_SHARE = 1e-4


class TooLittleTextError(FluinadError):
    """The error for training text that is too small to learn from, whatever the options."""


@dataclass(frozen=True)
class HeldOut:
    """Sentences kept out of fitting, on which the fluency and adequacy thresholds are set.

    There are target sentences, and (source, target) pairs if the sources are known.
    """

    targets: Sequence[str]
    pairs: Sequence[tuple[str, str]] = ()

    def by_language(self, shares: Mapping[str, float]) -> dict[str, "HeldOut"]:
        """Split the sentences by target language, leaving out a language that has too few."""
        targets, pairs = defaultdict(list), defaultdict(list)
        for target in self.targets:
            targets[identify(target, shares)].append(target)
        for pair in self.pairs:
            pairs[identify(pair[1], shares)].append(pair)
        return {
            code: HeldOut(lines, pairs[code] if len(pairs[code]) >= ENOUGH_LINES else [])
            for code, lines in sorted(targets.items())
            if len(lines) >= ENOUGH_LINES
        }


@dataclass(frozen=True)
class TrainingText:
    """The sampled corpus that the fluency and adequacy models learn from, and its held-out part."""

    target: StrPath
    reader: Reader
    mixture: dict[str, float]  # Each target language's share, if there are several.
    pipeline: Pipeline
    source_pipeline: Pipeline
    held_out: HeldOut
    lines: int
    complete: bool  # Whether `sample` is all of the text.
    sample: list[str]  # Tokenised, without the calibration sentences.
    lsi_sides: list[list[list[str]]]  # The source side, if there is one, then the target side.
    withheld: frozenset[str]
    rows: list[tuple[str, ...]]  # A shuffled sample of sentences: (source, target), or (target,).
    withheld_rows: frozenset[tuple[str, ...]]

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus.of(map(str.split, self.sample))

    def pairs(self, max_links: int) -> Iterator[tuple[list[str], list[str]]]:
        """Tokenised pairs that calibration does not use, up to `max_links` pairs of words."""
        for row in self.rows:
            source, target = (
                _tokenized(self.source_pipeline, row[0]),
                _tokenized(self.pipeline, row[1]),
            )
            if target not in self.withheld and row not in self.withheld_rows:
                source_words, target_words = source.split(), target.split()
                yield source_words, target_words
                max_links -= len(source_words) * len(target_words)
                if max_links < 0:
                    return

    def everything(self) -> Iterator[list[str]]:
        """All sentences but those withheld, read again if the sample does not hold them."""
        sentences: Iterable[str] = self.sample
        if not self.complete:
            text = self.reader.text(read_lines(self.target))
            lines = counting(text, "Streaming to lmplz", self.lines)
            sentences = (_tokenized(self.pipeline, line) for line in lines)
        return (s.split() for s in sentences if s and s not in self.withheld)


def read_training_text(
    target: StrPath, source: StrPath | None, held_out: HeldOut | None, options: FitOptions
) -> TrainingText:
    """Read and sample a training corpus, holding out sentences to set score thresholds on."""
    reader = Reader().expecting(options.scheme)
    files = reader.files([source, target] if source else [target])
    rows = iter(files)
    head = list(islice(rows, _LINES_TO_INSPECT))
    source_pipeline, pipeline, is_unsplit = _pipelines(head, options, has_source=bool(source))
    sentences, drawn = _sampled(chain(head, rows), pipeline, options, has_source=bool(source))
    sample = sentences.in_order()
    shuffled = drawn[-(LSI_SENTENCES + MAX_HELD_OUT) :]  # What a sample of that size would hold.
    different = len(set(sample))
    if different < MIN_LINES or len(shuffled) < MIN_LINES:
        raise TooLittleTextError(
            f"{target} has {min(different, len(shuffled))} different non-empty lines; "
            f"a profile needs at least {MIN_LINES}"
        )

    for path, text in zip(files.paths, files.texts, strict=True):
        if text.found:
            log.info(f"reading {path} as {' + '.join(text.found)}, whose marks are undone")
    mixture = {} if options.language else _mixture([row[-1] for row in shuffled], held_out)
    if is_unsplit and not mixture:
        raise FluinadError(
            f"{target} has no spaces between its words; name its language with --language "
            "(zh, ja, th, ...) or choose a --tokenizer"
        )

    held_out, withheld, shuffled = _set_apart(
        held_out, shuffled, sample, pipeline, has_source=bool(source)
    )
    documents = [(row[0], _tokenized(pipeline, row[-1])) for row in shuffled]
    documents = [pair for pair in documents if pair[1] not in withheld][:LSI_SENTENCES]
    sides = [[_tokenized(source_pipeline, line).split() for line, _ in documents]] if source else []
    return TrainingText(
        target=target,
        reader=reader,
        mixture=mixture,
        pipeline=pipeline,
        source_pipeline=source_pipeline,
        held_out=held_out,
        lines=sentences.offered,
        complete=sentences.complete,
        sample=[sentence for sentence in sample if sentence not in withheld],
        lsi_sides=[*sides, [sentence.split() for _, sentence in documents]],
        withheld=withheld,
        rows=drawn,
        withheld_rows=frozenset(held_out.pairs),
    )


def _pipelines(
    head: list[tuple[str, ...]], options: FitOptions, *, has_source: bool
) -> tuple[Pipeline, Pipeline, bool]:
    """The source's and the target's pipeline, and whether the target's words are left unsplit."""
    sources, targets = [row[0] for row in head], [row[-1] for row in head]
    tokenizer = options.tokenizer or tokenizer_for(options.language or "")
    # A mixture may be sorted by language, so its first lines do not show that it is one.
    is_unsplit = not tokenizer and lacks_spaces(targets)
    pipeline = pipeline_for(tokenizer or "13a", targets, folds_case=not options.lm)
    # Single characters serve xAM and the lexicon well enough.
    source_tokenizer = options.source_tokenizer or (
        "char" if has_source and lacks_spaces(sources) else "13a"
    )
    return pipeline_for(source_tokenizer, sources, folds_case=not options.lm), pipeline, is_unsplit


def _sampled(
    rows: Iterable[tuple[str, ...]], pipeline: Pipeline, options: FitOptions, *, has_source: bool
) -> tuple[Sample[str], list[tuple[str, ...]]]:
    """A sample of the tokenised target sentences, and a shuffled one of whole rows."""
    sentences = Sample[str](options.max_tokens, options.seed)
    pairs = Sample[tuple[str, ...]](MAX_ROWS, options.seed)
    for row in counting(rows, "Reading the training text"):
        if pairs.wants_next() and all(map(str.strip, row)):
            pairs.add((row[0], with_tag_from(*row)) if has_source else row)
        if sentences.wants_next() and (sentence := _tokenized(pipeline, row[-1])):
            sentences.add(sentence, sentence.count(" ") + 1)
    return sentences, pairs.shuffled()


def _set_apart(
    given: HeldOut | None,
    rows: list[tuple[str, ...]],
    sample: list[str],
    pipeline: Pipeline,
    *,
    has_source: bool,
) -> tuple[HeldOut, frozenset[str], list[tuple[str, ...]]]:
    """The text to calibrate on, its tokenised targets, and the rows that are left to fit on.

    The first `rows` stand in for whatever the `given` held-out text cannot supply.
    """
    spare = rows[: min(MAX_HELD_OUT, max(len(rows) // 10, MIN_LINES // 4))]
    spare_pairs = [(row[0], row[-1]) for row in spare] if has_source else []
    if given:
        # A 5-gram model memorises, so a threshold from lines that it has seen would pass no others.
        withheld = frozenset(_tokenized(pipeline, line) for line in given.targets)
        if len(withheld.intersection(sample)) > len(set(sample)) / 2:
            log.warning(
                "the held-out text is training text, so it cannot set the thresholds; some "
                "training lines are kept out of the models to set them instead"
            )
        elif has_source and not given.pairs:
            return HeldOut(given.targets, spare_pairs), withheld, rows[len(spare) :]
        else:
            return given, withheld, rows
    kept_out = HeldOut([row[-1] for row in spare], spare_pairs)
    return kept_out, frozenset(_tokenized(pipeline, line) for line in kept_out.targets), rows


def read_held_out(
    references: Sequence[StrPath], source: StrPath | None, seed: int, reader: Reader
) -> HeldOut:
    """Read a sample of held-out references, with their sources, to set score thresholds on.

    Several sets of references take turns, so that no two lines are paraphrases.
    """
    sample = Sample[tuple[str, str]](MAX_HELD_OUT, seed)
    for number, row in enumerate(reader.files([*references, *path_list(source)])):
        choices = [line for line in row[: len(references)] if line.strip()]
        if sample.wants_next() and choices:
            sample.add((row[-1], with_tag_from(row[-1], choices[number % len(choices)])))
    pairs = sample.in_order()
    targets = [target for _, target in pairs]
    if len(set(targets)) < 2:
        raise TooLittleTextError(f"{references[0]} needs 2 different lines or more to calibrate on")
    return HeldOut(targets, pairs if source else [])


def held_out_of(references: Sequence[Sequence[str]], sources: Sequence[str] | None) -> HeldOut:
    """Take the first segments of a test set, to set the fluency and adequacy thresholds on.

    Several sets of references take turns, as in `read_held_out`.
    """
    pairs = []
    for number, row in enumerate(islice(zip(*references, strict=True), MAX_HELD_OUT)):
        source = sources[number] if sources else ""
        choices = [line for line in row if line.strip()]
        if choices:
            pairs.append((source, with_tag_from(source, choices[number % len(choices)])))
    return HeldOut([target for _, target in pairs], pairs if sources else [])


def pipeline_for(tokenizer: str, lines: list[str], *, folds_case: bool = True) -> Pipeline:
    """Choose how to tokenise text like `lines`, given the tokenizer's name and case folding.

    Text in a script without spaces, which someone has split into words, stays as it is.
    """
    is_split = unspaced_runs(lines) > 0 and not lacks_spaces(lines)
    return Pipeline(tokenizer, Rules(True, tokenizer == "13a" and not is_split, folds_case))


def _mixture(targets: list[str], held_out: HeldOut | None) -> dict[str, float]:
    shares = languages_in(targets[:_LINES_TO_INSPECT])
    if held_out:
        others = {code: _UNSEEN_SHARE for code, share in shares.items() if share >= _TRAINING_SHARE}
        shares = others | (languages_in(held_out.targets) or shares)
    return dict(sorted(shares.items())) if len(shares) > 1 else {}


def _tokenized(pipeline: Pipeline, line: str) -> str:
    tokens = pipeline(line[:MAX_CHARACTERS])[:MAX_TOKENS]
    if UNKNOWN in tokens:  # It means nothing, and counting it would make unknown words look likely.
        tokens = [token for token in tokens if token != UNKNOWN]
    return " ".join(tokens)
