"""A trainer's own data sets, as the text that the monitor needs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES, Source
from fluinad_monitor.run.training_sample import MOST_ROWS
from fluinad_monitor.storage import write_lines
from fluinad_monitor.trainers.huggingface.examples import (
    Example,
    ExampleReader,
    Prompt,
    Row,
    sample_places,
    sampled,
)
from fluinad_monitor.trainers.huggingface.library import Trainer
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.true_text import PairReader, TextPair

_ROWS_A_SEGMENT = 10
_ROWS_TO_LEARN_THE_PROMPT = 1_000


@dataclass(frozen=True)
class Reading:
    """The `HuggingFaceCallback` options for the main dev set, sample size and prompt separator."""

    main: str | None
    segments: int | None
    separator: str | None


class Data:
    """A Hugging Face trainer's tokenised dev and training sets, decoded back into text.

    `dev` has the examples of each dev set under the monitor's name for it, and `keys` has the
    trainer's name.
    """

    def __init__(self, trainer: Trainer, sets: object, reading: Reading) -> None:
        self.trainer, collator = trainer, trainer.data_collator
        given = trainer.processing_class or getattr(collator, "tokenizer", None)
        if given is None:
            raise FluinadError("the trainer has no tokenizer; give it one as processing_class")
        self.tokenizer = getattr(given, "tokenizer", given)  # A processor holds one.
        is_seq2seq = trainer.model.config.is_encoder_decoder
        self._reader = ExampleReader(self.tokenizer, collator, is_seq2seq, reading.separator)
        named = dict(sets) if isinstance(sets, dict) else {"": sets}
        main = next(iter(named)) if reading.main is None else reading.main
        if named.get(main) is None:
            which = f" named {main}" if main else ""
            raise FluinadError(f"the trainer has no eval_dataset{which}")
        self.keys = {MAIN: main} | {re.sub(r"[^\w-]", "_", k): k for k in named if k != main}
        self.probes: Sequence[Source] = ()
        self.dev: dict[str, list[Example]] = {}
        for name, key in self.keys.items():
            lines, examples = self._read_dev_set(named[key], reading.segments)
            self.dev[name] = [examples[n] for n in sample_places(len(examples), reading.segments)]
            if name == MAIN:
                self.lines = lines if len(lines) == len(examples) else None
        dev = list(self.dev.values())
        self.how = Prompting.of(dev, self._some_training_examples(), self.tokenizer, trainer)
        self._pair_reader = PairReader(self.tokenizer, self.how)

    def prompts(self) -> dict[str, list[Prompt]]:
        """The prompts of each set that is to be translated: the dev sets, and any probes."""
        dev_prompts = {
            name: [example.prompt for example in examples] for name, examples in self.dev.items()
        }
        probes = [self.how.prompt(self.tokenizer, source[0]) for source in self.probes]
        return dev_prompts | ({PROBES: probes} if probes else {})

    @cached_property
    def dev_pairs(self) -> dict[str, list[TextPair]]:
        """The source and target text of each dev set's examples."""
        return {name: self._pair_reader.pairs(examples) for name, examples in self.dev.items()}

    def training_pairs(self, most_rows: int = MOST_ROWS) -> list[TextPair]:
        """The source and target text of a seeded sample of the training set."""
        if self.trainer.train_dataset is None:
            raise FluinadError("the trainer has no train_dataset; give the callback a profile")
        return self._pair_reader.pairs(self._read(self.trainer.train_dataset, most_rows)[1])

    def examples(self, rows: Iterable[Row]) -> Iterator[Example]:
        """The examples in rows of a data set. A packed row holds several."""
        return (example for row in rows for example in self._reader.examples(row))

    def write(self, pairs: Sequence[TextPair], files: tuple[Path, Path]) -> tuple[Path, Path]:
        """Write a source file and a target file."""
        sources = (self.how.tagged(pair.source.text, pair.example.prompt) for pair in pairs)
        write_lines(files[0], sources)
        write_lines(files[1], (pair.target.text for pair in pairs))
        return files

    def _some_training_examples(self) -> list[Example]:
        """A sample to learn the prompt from. It is empty if the training set cannot be read."""
        try:
            examples = self._read(self.trainer.train_dataset, _ROWS_TO_LEARN_THE_PROMPT)[1]
        except FluinadError:
            return []
        return examples[:_ROWS_TO_LEARN_THE_PROMPT]

    def _read_dev_set(
        self, dataset: object, segments: int | None
    ) -> tuple[list[int], list[Example]]:
        """The line numbers and the examples of a sample of a dev set.

        Packed rows are sorted by length, so a fair sample of their examples takes more rows.
        """
        lines, examples = self._read(dataset, segments)
        if segments and len(examples) > segments:
            return self._read(dataset, segments * _ROWS_A_SEGMENT)
        return lines, examples

    def _read(self, dataset: object, most: int | None) -> tuple[list[int], list[Example]]:
        lines, rows = sampled(dataset, most)
        return lines, list(self.examples(rows))
