"""The step that mixes edited pairs into a stream of training rows."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from fluinad_monitor.data.bitext import in_batches
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.workers import on_joblib
from fluinad_monitor.probes.editing import Editor, Row, Segmenter
from fluinad_monitor.probes.hardening import Hardener

log = logging.getLogger(__name__)

PAIRS_TO_LEARN_FROM = 5_000
_PAIRS_A_TASK = 10_000


def editor_for(sample: Sequence[Row], segmenter: Segmenter | None) -> Editor:
    """Build the `Editor` that makes edited training pairs, from a sample of the corpus.

    If the segmenter suits only the source, no edit writes new words.
    """
    try:
        return Editor(sample, segmenter, for_training=True)
    except FluinadError as error:
        if not Editor(sample, segmenter, for_training=False).source.is_segmented:
            raise
        log.warning(f"in the target, {error}; so only pairs without new words are added")
        return Editor(sample, None, for_training=True)


def with_hardening(
    rows: Iterable[Row], hardener: Hardener, added: Counter[str], seed: int, jobs: int
) -> Iterator[Row]:
    """Yield the training rows with edited pairs mixed in, counting those by kind in `added`."""
    tasks = enumerate(in_batches(rows, _PAIRS_A_TASK))
    for _, (mixed, kinds) in on_joblib(partial(_hardened, hardener, seed), tasks, jobs):
        added.update(kinds)
        yield from mixed


def _hardened(
    hardener: Hardener, seed: int, task: tuple[int, list[Row]]
) -> tuple[list[Row], Counter[str]]:
    """Each task has a seed of its own, so that the number of workers changes nothing."""
    number, rows = task
    return hardener.harden(rows, f"{seed} {number}")
