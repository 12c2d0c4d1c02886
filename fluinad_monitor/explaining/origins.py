"""The training pairs behind flagged translations, and how sound the training text is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fluinad_monitor.data.pair_filter import PairFilter, fit_filter
from fluinad_monitor.data.pairs import LANGUAGE, words_of
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.explaining.training_scan import NEAR, Nearest, TrainingPair, scan
from fluinad_monitor.formats import Stored
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.readers.training_text import TooLittleTextError
from fluinad_monitor.run.trainer import Texts

RECITED = "the output recites this target"
_RECITAL = 0.85
_WORDS_OF_A_RECITAL = 3
_LEAD = 0.15  # How much nearer to the output than to the reference a misleading target is.
_PAIRS_TO_SHOW = 3
_PAIRS_TO_RATE = 10_000

Origin = Stored  # A pair's fields, with `why`.


@dataclass(frozen=True)
class Evidence:
    """The training pairs that may have caused a model's errors, and training text statistics."""

    pairs: int
    counts: Counter[str]  # How often the training sources have each of the dev sources' words.
    bad_percent: float | None  # Of the run's own pairs. None if they are too few to tell.
    origins: list[list[Origin]]  # For each flagged segment.


def gather(
    corpora: Sequence[Texts],
    reader: Reader,
    segments: Sequence[Segment],
    flagged: Sequence[Segment],
) -> Evidence:
    """Find training pairs that may have caused flagged errors, and rate the training text.

    The rating is the percentage of the run's own pairs that look faulty.
    """
    dev_sources = [row.source or "" for row in segments]
    dev_targets = [row.reference or row.output for row in segments]
    sources = Nearest([row.source or "" for row in flagged], dev_sources)
    outputs = Nearest([row.output for row in flagged], dev_targets)
    scanned = scan(corpora, reader, set(words_of(dev_sources).types), sources, outputs)
    try:
        pair_filter = fit_filter(*_sides(scanned.sample), seed=1)
    except TooLittleTextError:
        pair_filter = None
    origins = []
    for segment, near, recited in zip(flagged, sources.found, outputs.found, strict=True):
        reasons = dict(_behind(segment, [p for _, p in near], recited, dev_targets, pair_filter))
        shown = sorted(reasons.items(), key=lambda item: not item[1].startswith(RECITED))
        by_text: dict[tuple[str, str], Origin] = {}  # `prepare` writes each pair several times.
        for pair, why in shown:
            by_text.setdefault((pair.source, pair.target), pair._asdict() | {"why": why})
        origins.append(list(by_text.values())[:_PAIRS_TO_SHOW])
    rated = _sides(scanned.sample[:_PAIRS_TO_RATE])
    bad_percent = 100 * pair_filter.bad_share(*rated) if pair_filter else None
    return Evidence(scanned.pairs, scanned.counts, bad_percent, origins)


def _sides(pairs: Sequence[TrainingPair]) -> tuple[list[str], list[str]]:
    return [pair.source for pair in pairs], [pair.target for pair in pairs]


def _behind(
    segment: Segment,
    near: list[TrainingPair],
    like_the_output: list[tuple[float, TrainingPair]],
    background: Sequence[str],
    pair_filter: PairFilter | None,
) -> Iterator[tuple[TrainingPair, str]]:
    """Yield the pairs that may have taught an error, each with a reason, the strongest last."""
    pairs = [*near, *(pair for _, pair in like_the_output)]
    if not pairs:
        return
    ours = Nearest([segment.output, segment.reference or ""], background)
    to_output, to_reference = ours.similarity(words_of(_sides(pairs)[1]))
    faults = pair_filter.reasons(*_sides(pairs)) if pair_filter else [""] * len(pairs)
    is_long = words_of([segment.output]).ids.lengths[0] >= _WORDS_OF_A_RECITAL
    for place, pair in enumerate(pairs):
        misleads = to_output[place] >= max(NEAR, to_reference[place] + _LEAD)
        is_near, fault = place < len(near), faults[place]
        if is_near and misleads:
            yield pair, "its source is similar, and its target is like the wrong output"
        if is_near and fault:
            yield pair, f"its source is similar, and the pair looks {_looks(fault)}"
        if is_long and misleads and to_output[place] >= _RECITAL:
            yield pair, _recited(fault)


def _recited(fault: str) -> str:
    return f"{RECITED}, and the pair looks {_looks(fault)}" if fault else RECITED


def _looks(fault: str) -> str:
    return "to be in another language" if fault == LANGUAGE else fault
