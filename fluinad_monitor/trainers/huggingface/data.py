"""A trainer's own data sets, as the text that the monitor needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.runs.trainer import Texts
from fluinad_monitor.scoring.evaluation_set import MAIN, PROBES, Source
from fluinad_monitor.storage import write_lines
from fluinad_monitor.trainers.huggingface.examples import (
    Example,
    ExampleReader,
    Prompt,
    sample_places,
    sampled,
)
from fluinad_monitor.trainers.huggingface.library import Trainer
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.tokens import answer

_TRAINING_ROWS = 200_000
_ROWS_A_SEGMENT = 10


@dataclass(frozen=True)
class Reading:
    """The callback's arguments that say how data sets are read."""

    main: str | None
    segments: int | None
    separator: str | None


class Data:
    """The examples of a trainer's dev `sets`, by our names. `keys` has the trainer's for each."""

    def __init__(self, trainer: Trainer, sets: object, reading: Reading) -> None:
        self._trainer, collator = trainer, trainer.data_collator
        given = trainer.processing_class or getattr(collator, "tokenizer", None)
        if given is None:
            raise FluinadError("the trainer has no tokenizer; give it one as processing_class")
        self.tokenizer = getattr(given, "tokenizer", given)  # A processor holds one.
        is_seq2seq = trainer.model.config.is_encoder_decoder
        self._reader = ExampleReader(self.tokenizer, collator, is_seq2seq, reading.separator)
        named = dict(sets) if isinstance(sets, dict) else {"": sets}
        main = next(iter(named)) if reading.main is None else reading.main
        if named.get(main) is None:
            raise FluinadError(f"the trainer has no eval_dataset{f' named {main}' * bool(main)}")
        self.keys = {MAIN: main} | {re.sub(r"[^\w-]", "_", k): k for k in named if k != main}
        self.probes: Sequence[Source] = ()
        self.dev: dict[str, list[Example]] = {}
        for name, key in self.keys.items():
            lines, examples = self._read(named[key], reading.segments)
            if reading.segments and len(examples) > reading.segments:  # Packed, and by length.
                lines, examples = self._read(named[key], reading.segments * _ROWS_A_SEGMENT)
            self.dev[name] = [examples[n] for n in sample_places(len(examples), reading.segments)]
            if name == MAIN:
                self.lines = lines if len(lines) == len(examples) else None
        self.how = Prompting.of(list(self.dev.values()), self.tokenizer, trainer)

    def prompts(self) -> dict[str, list[Prompt]]:
        """Of every set that is to be translated."""
        found = {name: [one.prompt for one in examples] for name, examples in self.dev.items()}
        probes = [self.how.prompt(self.tokenizer, source[0]) for source in self.probes]
        return found | ({PROBES: probes} if probes else {})

    def training(self) -> list[Example]:
        if self._trainer.train_dataset is None:
            raise FluinadError("the trainer has no train_dataset; give the callback a profile")
        return self._read(self._trainer.train_dataset, _TRAINING_ROWS)[1]

    def write(self, examples: Sequence[Example], files: tuple[Path, Path]) -> Texts:
        write_lines(files[0], (self.how.source(self.tokenizer, one.prompt) for one in examples))
        targets = (answer(self.tokenizer, one.target) for one in examples)
        write_lines(files[1], (" ".join(target.split()) for target in targets))
        return files

    def _read(self, dataset: object, most: int | None) -> tuple[list[int], list[Example]]:
        lines, rows = sampled(dataset, most)
        return lines, [example for row in rows for example in self._reader.examples(row)]
