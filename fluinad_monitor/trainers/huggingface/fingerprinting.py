"""Taking the fingerprint of every source in a trainer's training set, without holding it up.

A small set is read at the start. A large one is read a slice at each evaluation, and the rest when
training ends.
"""

import logging
import math
import sys
import time
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from rapidfuzz.distance import Prefix

from fluinad_monitor.errors import describe
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.run.trained_sources import TrainedSources, source_fingerprints
from fluinad_monitor.run.training_sample import MOST_ROWS
from fluinad_monitor.text.ragged import Array
from fluinad_monitor.trainers.huggingface.affixes import DELIMITER
from fluinad_monitor.trainers.huggingface.data import Data
from fluinad_monitor.trainers.huggingface.examples import Example, Row, is_indexed, rows_at
from fluinad_monitor.trainers.huggingface.tokens import prompt_text
from fluinad_monitor.trainers.huggingface.true_text import TextPair

log = logging.getLogger(__name__)

_ROWS_A_BATCH = 2_000
_SHORTEST_SLICE = 10.0  # In seconds.
_LONGEST_SLICE = 120.0  # Other ranks wait meanwhile, and must not time out.
_SHARE_OF_THE_TIME = 0.05


class Fingerprinter:
    """Hashes each source sentence in a training set, to record which text the model has seen.

    The hashes are added to `known`, a part of the set at a time.

    The hashes from a resumed run's `earlier` training stay, since the model has seen that text too.
    """

    def __init__(self, data: Data, earlier: TrainedSources) -> None:
        self._data, self._dataset, self.known = data, data.trainer.train_dataset, earlier
        self._rows: Iterator[Row] | None = None  # None when there are no more.
        self._rows_read, self._is_exhausted = 0, False
        self._paused_at = time.monotonic()
        self._longest_prompt = earlier.longest_prompt
        self._prompt_start = _prompt_start(data)
        if is_indexed(self._dataset):
            self._rows = rows_at(self._dataset, range(len(self._dataset)))
        elif hasattr(self._dataset, "take"):  # That makes a copy, and leaves the trainer's alone.
            self._rows = iter(self._dataset.take(sys.maxsize))

    def add_sample(self, sample: Sequence[TextPair]) -> None:
        """Take in pairs that were read already. If they are the whole set, it is not read again."""
        if is_indexed(self._dataset) and len(self._dataset) <= MOST_ROWS:
            self._rows, self._is_exhausted = None, True
        examples = [pair.example for pair in sample]
        self._add([self._fingerprints([pair.source.decoded for pair in sample], examples)])

    def read_a_slice(self) -> bool:
        """Read on for a small share of the time since the last call. False if no row was due."""
        seconds = _SHARE_OF_THE_TIME * (time.monotonic() - self._paused_at)
        return self._read_for(min(max(seconds, _SHORTEST_SLICE), _LONGEST_SLICE))

    def read_the_rest(self) -> bool:
        """Read all the rows that are left. Returns False if there were none."""
        if self._is_due() and is_indexed(self._dataset):
            left = len(self._dataset) - self._rows_read
            log.info(
                f"reading the last {left:,} rows of the training set, so that `fluinad release` "
                "knows which test sentences the model has seen"
            )
        return self._read_for(math.inf)

    def _is_due(self) -> bool:
        """Whether there are rows to read now.

        A stream may never end, so it is read as far as training has read it.
        """
        if self._rows is None:
            return False
        if is_indexed(self._dataset):
            return True
        args, steps = self._data.trainer.args, self._data.trainer.state.global_step
        rows_a_step = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
        return bool(self._rows_read < steps * rows_a_step)

    def _read_for(self, seconds: float) -> bool:
        deadline, keys = time.monotonic() + seconds, list[Array]()
        if not self._is_due():
            return False
        try:
            while self._is_due() and not (keys and time.monotonic() > deadline):
                keys.append(self._read_a_batch())
        except Exception as error:  # The data set is the user's code, and training must go on.
            log.warning(
                "cannot read all of the training set, so `fluinad release` may test on sentences "
                f"that the model has seen: {describe(error)}"
            )
            self._rows = None
        self._add(keys)
        self._paused_at = time.monotonic()
        return True

    def _read_a_batch(self) -> Array:
        rows = list(islice(self._rows or (), _ROWS_A_BATCH))
        self._rows_read += len(rows)
        tokenizer, how = self._data.tokenizer, self._data.how
        examples = list(self._data.examples(rows))
        prompts = (prompt_text(tokenizer, example.prompt.ids) for example in examples)
        keys = self._fingerprints(list(map(how.between_affixes, prompts)), examples)
        if len(rows) < _ROWS_A_BATCH:
            self._rows, self._is_exhausted = None, True
        return keys

    def _fingerprints(self, sources: list[str], examples: Sequence[Example]) -> Array:
        """The fingerprints of these sources.

        A source that begins with another task's prompt also counts without that.
        """
        lengths = (len(example.prompt.ids) for example in examples)
        self._longest_prompt = max([self._longest_prompt, *lengths])
        rests = [
            _after_first_delimiter(source)
            for source, example in zip(sources, examples, strict=True)
            if example.prompt.ids[: len(self._prompt_start)] != self._prompt_start
        ]
        return source_fingerprints([*sources, *filter(None, rests)])

    def _add(self, keys: list[Array]) -> None:
        """Merge new fingerprints into `known`.

        A dev source that was trained on is added as it truly reads, which the run stores.
        """
        merged = np.concatenate([self.known.fingerprints, *keys])
        dev = [pair.source for pairs in self._data.dev_pairs.values() for pair in pairs]
        was_trained_on = np.isin(source_fingerprints(source.decoded for source in dev), merged)
        true_keys = source_fingerprints(source.text for source in dev)
        merged = np.union1d(merged, true_keys[was_trained_on])
        is_level = self._is_exhausted or (self._rows is not None and not self._is_due())
        is_as_before = self.known.is_whole and len(merged) == len(self.known.fingerprints)
        self.known = TrainedSources(merged, is_level or is_as_before, self._longest_prompt)


def _prompt_start(data: Data) -> list[int]:
    """The tokens that the dev prompts begin with before their source."""
    ids = data.dev[MAIN][0].prompt.ids
    blank = data.how.prompt(data.tokenizer, "").ids if data.how.prefix else []
    return ids[: Prefix.similarity(ids, blank)]


def _after_first_delimiter(source: str) -> str:
    delimiter = DELIMITER.search(source)
    return source[delimiter.end() :].strip() if delimiter else ""
