"""How a model is asked for a translation. It is learnt from the dev set, and kept with weights."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from rapidfuzz.distance import Prefix

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.storage import read_json, write_json
from fluinad_monitor.trainers.huggingface.examples import Example, Prompt
from fluinad_monitor.trainers.huggingface.library import PreTrainedTokenizerBase, Trainer
from fluinad_monitor.trainers.huggingface.tokens import LANGUAGE, decoded, special_ids

FORMAT = Format(dict)  # What format 2 adds has defaults.
FILE = "fluinad_prompting.json"
_ROOM = 1.5  # Times the longest reference.
_SPARE_TOKENS = 10
_ROOM_PER_TOKEN = 3
_TAGS = re.compile(rf">>(\w+)<< ?(?:({LANGUAGE}) )?")


@dataclass(frozen=True)
class Prompting:
    """The text around a source, the languages, and the settings of the search.

    A source in other languages than these starts with the target's, as `>>deu_Latn<<`, and then
    with the token of its own, if that differs too.
    """

    prefix: str  # What all prompts have around their source, with special tokens spelt out.
    suffix: str
    end_tokens: list[int]  # Empty if the model is not trained to end; then a line's end counts.
    max_new_tokens: int
    beams: int | None
    batch_size: int
    longest_prompt: int | None = None  # A longer one gets more tokens. With None, none does.
    languages: Sequence[str] = ()  # The tokens of the source's and the target's.
    is_language_last: bool = False
    adds_special_tokens: bool = False
    generation: Stored | None = None  # The generation config, which an adapter does not save.

    @classmethod
    def of(
        cls, sets: Sequence[Sequence[Example]], tokenizer: PreTrainedTokenizerBase, trainer: Trainer
    ) -> "Prompting":
        """The languages are the commonest of the first set."""
        examples, args = [example for one in sets for example in one], trainer.args
        prompts = [decoded(tokenizer, example.prompt.ids) for example in examples]
        prefix = _shared_start(prompts)
        suffix = _shared_start([text[len(prefix) :][::-1] for text in prompts])[::-1]
        special = special_ids(tokenizer)
        endings = {n for one in examples for n in one.target[1:][-2:] if n in special}
        longest = int(_ROOM * max(len(example.target) for example in examples)) + _SPARE_TOKENS
        limit = getattr(args, "generation_max_length", None)
        return cls(
            # Sources may also share the start of a word, or their full stop.
            re.sub(r"\w+$", "", prefix),
            re.sub(r"^\w*( ?[.!?。]+)?", "", suffix),
            sorted(endings - {tokenizer.unk_token_id} | endings & {tokenizer.eos_token_id}),
            limit or longest,
            getattr(args, "generation_num_beams", None),
            args.per_device_eval_batch_size,
            longest_prompt=None if limit else max(len(one.prompt.ids) for one in examples),
            languages=Counter(one.prompt.languages for one in sets[0]).most_common()[0][0],
            is_language_last=sets[0][0].is_language_last,
            generation=json.loads(trainer.model.generation_config.to_json_string()),
        )

    def source(self, tokenizer: PreTrainedTokenizerBase, prompt: Prompt) -> str:
        text = decoded(tokenizer, prompt.ids).removeprefix(self.prefix).removesuffix(self.suffix)
        named = prompt.languages
        if named and self.languages and named != tuple(self.languages):
            own = named[0] if named[0] != self.languages[0] else ""
            text = f">>{named[1].strip('_')}<< {own} {text}"
        return " ".join(text.split())

    def prompt(self, tokenizer: PreTrainedTokenizerBase, source: str) -> Prompt:
        languages = tuple(self.languages)
        if languages and (tags := _TAGS.match(source)):
            target = f"__{tags[1]}__" if languages[1].startswith("__") else tags[1]
            languages, source = (tags[2] or languages[0], target), source[tags.end() :]
        text = self.prefix + source + self.suffix
        ids = tokenizer(text, add_special_tokens=self.adds_special_tokens, verbose=False)
        return Prompt(list(ids["input_ids"]), languages)

    def limit(self, prompt: Prompt) -> int:
        """How many tokens its translation may have."""
        beyond = 0 if self.longest_prompt is None else len(prompt.ids) - self.longest_prompt
        return self.max_new_tokens + _ROOM_PER_TOKEN * max(beyond, 0)

    def write(self, folder: Path) -> None:
        write_json(folder / FILE, FORMAT.stamp(asdict(self)))

    @classmethod
    def read(cls, folder: Path) -> "Prompting":
        try:
            return cls(**FORMAT.upgrade(read_json(folder / FILE), folder / FILE))
        except (KeyError, TypeError) as error:
            raise FluinadError(f"{folder / FILE} is damaged") from error


def _shared_start(texts: Sequence[str]) -> str:
    return min(texts)[: Prefix.similarity(min(texts), max(texts))]
