"""Reading a trainer's tokenised data set back into prompts and translations."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice, pairwise
from typing import Any, NamedTuple

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.trainers.huggingface.library import PreTrainedTokenizerBase
from fluinad_monitor.trainers.huggingface.tokens import decoded, empty_reasoning, language_tokens

IGNORED = -100  # The label of a token that is not trained on, such as padding.
_ROWS_AT_A_TIME = 500

Row = Mapping[str, Any]


class Prompt(NamedTuple):
    """The token ids of a model's input, with any language tokens kept apart in `languages`."""

    ids: list[int]
    languages: tuple[str, ...] = ()


class Example(NamedTuple):
    """A prompt, and the tokens that the model is trained to answer with."""

    prompt: Prompt
    target: list[int]
    is_language_last: bool = False
    columns: tuple[str, ...] = ()  # The texts that its row still has beside the tokens.


def sample_places(size: int, most: int | None) -> Sequence[int]:
    """The indexes, in order, of a seeded sample of at most `most` rows out of `size`."""
    is_all = not most or most >= size
    return range(size) if is_all else sorted(random.Random(1).sample(range(size), most or 0))


def is_indexed(dataset: Any) -> bool:
    """Whether a data set's rows can be read by their number. Otherwise it is a stream."""
    return hasattr(dataset, "__len__") and hasattr(dataset, "__getitem__")


def rows_at(dataset: Any, places: Sequence[int]) -> Iterator[Row]:
    """Yield a data set's rows at the given indexes, reading in batches where that is possible."""
    if not hasattr(dataset, "__getitems__"):
        yield from (dataset[place] for place in places)
        return
    for start in range(0, len(places), _ROWS_AT_A_TIME):
        yield from dataset.__getitems__(list(places[start : start + _ROWS_AT_A_TIME]))


def sampled(dataset: Any, most: int | None) -> tuple[list[int], Iterator[Row]]:
    """The line numbers and rows of a seeded sample of a data set, or a stream's first rows."""
    if is_indexed(dataset):
        places = sample_places(len(dataset), most)
        return [place + 1 for place in places], rows_at(dataset, places)
    if not hasattr(dataset, "take"):  # Only the streams of `datasets` are sure to start again.
        raise FluinadError(
            "the monitor cannot read one of the trainer's data sets, because it is a stream that "
            "reading might use up; use a list, or a Dataset or IterableDataset from `datasets`"
        )
    return [], islice(dataset, most)


@dataclass(frozen=True)
class ExampleReader:
    """Splits the rows of a Hugging Face data set into prompt tokens and target tokens.

    `separator` is the text that ends a decoder-only model's prompt.
    """

    tokenizer: PreTrainedTokenizerBase
    collate: Callable[[list[Row]], Row]
    is_seq2seq: bool
    separator: str | None

    def examples(self, row: Row) -> Iterator[Example]:
        """The examples in a row of the data set. A packed row holds several."""
        columns = tuple(_texts_in(row))
        return (example._replace(columns=columns) for example in self._tokenised(row))

    def _tokenised(self, row: Row) -> Iterator[Example]:
        if "input_ids" not in row or (self.is_seq2seq and "labels" not in row):
            row = {key: value[0] for key, value in self.collate([row]).items()}
        ids = _listed(row["input_ids"])
        mask = _listed(row.get("attention_mask", [1] * len(ids)))
        if self.is_seq2seq:
            labels = [n for n in _listed(row["labels"]) if n not in (IGNORED, self._padding)]
            yield self._pair([n for n, is_real in zip(ids, mask, strict=True) if is_real], labels)
            return
        is_trained = [True] * len(ids)
        for key in row.keys() & {"labels", "completion_mask", "assistant_masks"}:
            marks = (n != (IGNORED if key == "labels" else 0) for n in _listed(row[key]))
            is_trained = [both and mark for both, mark in zip(is_trained, marks, strict=True)]
        for start, end in pairwise([0, *accumulate(_listed(row.get("seq_lengths", [len(ids)])))]):
            real = [place for place in range(start, end) if mask[place]]
            yield self._split(row, [ids[n] for n in real], [is_trained[n] for n in real])

    @cached_property
    def _languages(self) -> dict[int, str]:
        return language_tokens(self.tokenizer)

    def _pair(self, ids: list[int], labels: list[int]) -> Example:
        """An encoder-decoder's example, with any tokens for its languages taken out.

        A multilingual model has a language at the start of each side, or at the end.
        """
        for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
            if ids and labels and {ids[end], labels[end]} <= self._languages.keys():
                languages = self._languages[ids[end]], self._languages[labels[end]]
                return Example(Prompt(ids[rest], languages), labels[rest], bool(end))
        return Example(Prompt(ids), labels)

    @cached_property
    def _padding(self) -> int:
        pad = self.tokenizer.pad_token_id
        return IGNORED if pad == self.tokenizer.eos_token_id else int(pad or 0)

    def _split(self, row: Row, ids: list[int], is_trained: list[bool]) -> Example:
        """Split a decoder's tokens into the prompt and the translation.

        A decoder's translation is the last stretch it is trained on, unless that is all.
        """
        if True not in is_trained:  # It was cut off.
            return Example(Prompt(ids), [])
        end = len(ids) - is_trained[::-1].index(True)
        start = max((n + 1 for n in range(end) if not is_trained[n]), default=0)
        if start <= 1:
            prompt = self.tokenizer(self._prompt(row, ids), add_special_tokens=False)["input_ids"]
            opening = ids[:1] if ids[0] == self.tokenizer.bos_token_id != prompt[0] else []
            pairs = enumerate(zip([*opening, *prompt], ids, strict=False))
            start = next((n for n, (a, b) in pairs if a != b), len(opening) + len(prompt))
        start += empty_reasoning(self.tokenizer, ids[start:end])
        return Example(Prompt(ids[:start]), ids[start:end])

    def _prompt(self, row: Row, ids: list[int]) -> str:
        if self.separator:
            before, separator, _ = decoded(self.tokenizer, ids).rpartition(self.separator)
            if not separator:
                raise FluinadError(
                    f"an example lacks the separator {self.separator!r}, which the callback was "
                    "told ends each prompt"
                )
            return before + separator
        prompt = row.get("prompt") or row.get("messages", [])[:-1]
        if not prompt:
            raise FluinadError(
                "the examples do not show where the translation begins; mask the prompt's labels "
                "with -100, or give the callback the text that ends it, as in separator='German:'"
            )
        if isinstance(prompt, str):
            return prompt
        chat = self.tokenizer.apply_chat_template
        return str(chat(prompt, tokenize=False, add_generation_prompt=True))


def _texts_in(value: object) -> Iterator[str]:
    """Each string of a row, also inside a `translation` or a list of `messages`."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        for inner in value.values():
            yield from _texts_in(inner)
    elif isinstance(value, list) and value and not isinstance(value[0], int):
        for inner in value:
            yield from _texts_in(inner)


def _listed(values: Any) -> list[int]:
    return list(values.tolist() if hasattr(values, "tolist") else values)
