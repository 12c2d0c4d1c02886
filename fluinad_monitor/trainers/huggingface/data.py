"""A trainer's own data sets, as the text that the monitor needs."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import write_lines
from fluinad_monitor.trainers.huggingface.examples import Example, ExampleReader, decoded, sampled
from fluinad_monitor.trainers.huggingface.prompting import Prompting

_TRAINING_ROWS = 200_000


class Data:
    """The main dev set is named "". `keys` has the trainer's name for each."""

    def __init__(
        self, trainer: Any, main: str | None, segments: int | None, separator: str | None
    ) -> None:
        self._trainer, collator = trainer, trainer.data_collator
        given = trainer.processing_class or getattr(collator, "tokenizer", None)
        if given is None:
            raise FluinadError("the trainer has no tokenizer; give it one as processing_class")
        self.tokenizer = getattr(given, "tokenizer", given)  # A processor holds one.
        is_seq2seq = trainer.model.config.is_encoder_decoder
        self._reader = ExampleReader(self.tokenizer, collator, is_seq2seq, separator)
        sets = trainer.eval_dataset
        sets = dict(sets) if isinstance(sets, dict) else {"": sets}
        main = next(iter(sets)) if main is None else main
        if sets.get(main) is None:
            raise FluinadError(f"the trainer has no eval_dataset{f' named {main}' * bool(main)}")
        self.keys = {"": main} | {re.sub(r"[^\w-]", "_", key): key for key in sets if key != main}
        self.dev: dict[str, list[Example]] = {}
        for name, key in self.keys.items():
            lines, rows = sampled(sets[key], segments)
            self.dev[name] = [one for row in rows for one in self._reader.examples(row)][:segments]
            if not name:
                self.lines = lines if len(lines) == len(self.dev[name]) else None
        everything = [example for examples in self.dev.values() for example in examples]
        self.how = Prompting.of(everything, self.tokenizer, trainer.args)

    def training(self) -> Iterator[Example]:
        rows = sampled(self._trainer.train_dataset, _TRAINING_ROWS)[1]
        return (example for row in rows for example in self._reader.examples(row))

    def write(self, examples: Sequence[Example], stem: Path) -> tuple[Path, Path]:
        source, target = stem.with_suffix(".source"), stem.with_suffix(".target")
        write_lines(source, (self.how.source(self.tokenizer, one.prompt) for one in examples))
        write_lines(target, (decoded(self.tokenizer, one.target) for one in examples))
        return source, target
