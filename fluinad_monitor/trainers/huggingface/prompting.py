"""How a model is asked for a translation. It is learnt from the dev set, and kept with weights."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Prefix

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Format
from fluinad_monitor.storage import read_json, write_json
from fluinad_monitor.trainers.huggingface.examples import Example, decoded

FORMAT = Format()
FILE = "fluinad_prompting.json"
_ROOM = 1.5  # Times the longest reference.
_SPARE_TOKENS = 10


@dataclass(frozen=True)
class Prompting:
    prefix: str  # What all prompts have around their source, with special tokens spelt out.
    suffix: str
    end_tokens: list[int]  # Empty if the model is not trained to end; then a line's end counts.
    max_new_tokens: int
    beams: int | None
    batch_size: int

    @classmethod
    def of(cls, examples: Sequence[Example], tokenizer: Any, args: Any) -> "Prompting":
        prompts = [decoded(tokenizer, example.prompt, plain=False) for example in examples]
        prefix = _shared_start(prompts)
        suffix = _shared_start([text[len(prefix) :][::-1] for text in prompts])[::-1]
        special = {*tokenizer.all_special_ids, *_added_special_ids(tokenizer)}
        endings = {n for one in examples for n in one.target[1:][-2:] if n in special}
        longest = int(_ROOM * max(len(example.target) for example in examples)) + _SPARE_TOKENS
        return cls(
            # Sources may also share the start of a word, or their full stop.
            re.sub(r"\w+$", "", prefix),
            re.sub(r"^\w*( ?[.!?。]+)?", "", suffix),
            sorted(endings - {tokenizer.unk_token_id} | endings & {tokenizer.eos_token_id}),
            getattr(args, "generation_max_length", None) or longest,
            getattr(args, "generation_num_beams", None),
            args.per_device_eval_batch_size,
        )

    def source(self, tokenizer: Any, prompt: Sequence[int]) -> str:
        text = decoded(tokenizer, prompt, plain=False)
        return " ".join(text.removeprefix(self.prefix).removesuffix(self.suffix).split())

    def prompt(self, tokenizer: Any, source: str) -> list[int]:
        text = self.prefix + source + self.suffix
        return list(tokenizer(text, add_special_tokens=False)["input_ids"])

    def write(self, folder: Path) -> None:
        write_json(folder / FILE, FORMAT.stamp(asdict(self)))

    @classmethod
    def read(cls, folder: Path) -> "Prompting":
        try:
            return cls(**FORMAT.upgrade(read_json(folder / FILE), folder / FILE))
        except (KeyError, TypeError) as error:
            raise FluinadError(f"{folder / FILE} is damaged") from error


def _added_special_ids(tokenizer: Any) -> list[int]:
    """A chat template's end of turn is often only among these."""
    return [n for n, token in tokenizer.added_tokens_decoder.items() if token.special]


def _shared_start(texts: Sequence[str]) -> str:
    return min(texts)[: Prefix.similarity(min(texts), max(texts))]
