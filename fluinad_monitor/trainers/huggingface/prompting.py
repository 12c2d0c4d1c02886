"""How a model is asked for a translation. It is learnt from the dev set, and kept with weights."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.storage import read_json, write_json
from fluinad_monitor.trainers.huggingface.affixes import DELIMITER, affixes_of
from fluinad_monitor.trainers.huggingface.examples import Example, Prompt
from fluinad_monitor.trainers.huggingface.library import PreTrainedTokenizerBase, Trainer
from fluinad_monitor.trainers.huggingface.tokens import LANGUAGE, answer, prompt_text, special_ids

# What format 2 adds has defaults.
FORMAT = Format(dict, lambda stored: stored | {"may_hold_text": True})
FILE = "fluinad_prompting.json"
_ROOM = 1.5  # Times the longest reference.
_SPARE_TOKENS = 10
_ROOM_PER_TOKEN = 3
_TAGS = re.compile(rf">>(\w+)<< ?(?:({LANGUAGE}) )?")


@dataclass(frozen=True)
class Prompting:
    """How a Hugging Face model is asked to translate: prompt text, languages, decoding settings.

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
    # Up to format 2, words that all dev sources shared were taken for a part of the prompt.
    may_hold_text: bool = False
    is_exported: bool = False  # Then the folder's generation config holds the whole search.

    @classmethod
    def of(
        cls,
        sets: Sequence[Sequence[Example]],
        training: Sequence[Example],
        tokenizer: PreTrainedTokenizerBase,
        trainer: Trainer,
    ) -> "Prompting":
        """Learn the prompting from the dev `sets` and some `training` examples.

        The languages are those of the first dev set.
        """
        examples, args = [example for dev_set in sets for example in dev_set], trainer.args
        prefix, suffix = affixes_of(_texts(tokenizer, examples), _texts(tokenizer, training))
        special = special_ids(tokenizer)
        endings = {n for example in examples for n in example.target[1:][-2:] if n in special}
        longest = int(_ROOM * max(len(example.target) for example in examples)) + _SPARE_TOKENS
        limit = getattr(args, "generation_max_length", None)
        return cls(
            prefix,
            suffix,
            sorted(endings - {tokenizer.unk_token_id} | endings & {tokenizer.eos_token_id}),
            limit or longest,
            getattr(args, "generation_num_beams", None),
            args.per_device_eval_batch_size,
            longest_prompt=None if limit else max(len(example.prompt.ids) for example in examples),
            languages=Counter(example.prompt.languages for example in sets[0]).most_common()[0][0],
            is_language_last=sets[0][0].is_language_last,
            generation=json.loads(trainer.model.generation_config.to_json_string()),
        )

    def source(self, tokenizer: PreTrainedTokenizerBase, prompt: Prompt) -> str:
        """The line of a source file that stands for this prompt."""
        return self.tagged(self.between_affixes(prompt_text(tokenizer, prompt.ids)), prompt)

    def between_affixes(self, text: str) -> str:
        """The source in a prompt's text. Another task's prompt loses only the template's part."""
        if text.startswith(self.prefix):
            text = text.removeprefix(self.prefix)
        else:
            text = text.removeprefix(re.sub(r"[^>\n]*\Z", "", self.prefix))
        if text.endswith(self.suffix):
            return text.removesuffix(self.suffix)
        return text.removesuffix(re.sub(r"\A[^<\n]*", "", self.suffix))

    def tagged(self, text: str, prompt: Prompt) -> str:
        """A source as one line, with tags if its prompt has other languages than the usual."""
        named = prompt.languages
        if named and self.languages and named != tuple(self.languages):
            source_tag = named[0] if named[0] != self.languages[0] else ""
            text = f">>{named[1].strip('_')}<< {source_tag} {text}"
        return " ".join(text.split())

    def prompt(self, tokenizer: PreTrainedTokenizerBase, source: str) -> Prompt:
        """The model's input for a line of a source file."""
        languages = tuple(self.languages)
        tags = _TAGS.match(source)
        if languages and tags:
            target = f"__{tags[1]}__" if languages[1].startswith("__") else tags[1]
            languages, source = (tags[2] or languages[0], target), source[tags.end() :]
        text = self._prefix_for(source) + source + self._suffix_for(source)
        ids = tokenizer(text, add_special_tokens=self.adds_special_tokens, verbose=False)
        return Prompt(list(ids["input_ids"]), languages)

    def _prefix_for(self, source: str) -> str:
        """The prefix, without any words at its end that the source begins with itself."""
        cuts = [0, *(mark.end() for mark in DELIMITER.finditer(self.prefix))]
        for cut in cuts if self.may_hold_text else cuts[-1:]:
            words = self.prefix[cut:].lstrip()
            if words and source.startswith(words):
                return self.prefix.removesuffix(words)
        return self.prefix

    def _suffix_for(self, source: str) -> str:
        """The suffix, without any words at its beginning that the source ends with itself."""
        cuts = [*(mark.start() for mark in DELIMITER.finditer(self.suffix)), len(self.suffix)]
        for cut in cuts[::-1] if self.may_hold_text else cuts[:1]:
            words = self.suffix[:cut].rstrip()
            if words and source.endswith(words):
                return self.suffix.removeprefix(words)
        return self.suffix

    def limit(self, prompt: Prompt) -> int:
        """The most tokens that the translation of this prompt may have."""
        beyond = 0 if self.longest_prompt is None else len(prompt.ids) - self.longest_prompt
        return self.max_new_tokens + _ROOM_PER_TOKEN * max(beyond, 0)

    def write(self, folder: Path) -> None:
        """Store the prompting in a run's or a model's folder."""
        write_json(folder / FILE, FORMAT.stamp(asdict(self)))

    @classmethod
    def read(cls, folder: Path) -> "Prompting":
        """Read the prompting that is stored in a run's or a model's folder."""
        try:
            return cls(**FORMAT.upgrade(read_json(folder / FILE), folder / FILE))
        except (KeyError, TypeError) as error:
            raise FluinadError(f"{folder / FILE} is damaged") from error


def _texts(
    tokenizer: PreTrainedTokenizerBase, examples: Sequence[Example]
) -> list[tuple[str, str]]:
    return [
        (prompt_text(tokenizer, example.prompt.ids), answer(tokenizer, example.target))
        for example in examples
    ]
