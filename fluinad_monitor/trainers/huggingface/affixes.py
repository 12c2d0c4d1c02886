"""Telling the prompt around a model's sources from text that those sources happen to share.

What all dev prompts begin or end with is only a candidate. A tag, a line break or a colon belongs
to the prompt unless the references have it too. A word belongs to it only if the training set has
it in that place as a fixed part, and it is neither a common word nor translated.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import regex
from rapidfuzz.distance import Prefix

_TAG = r">>\w+<<|(?!(?i:<unk>|\[unk\]))(?:<[^<>\s]+>|\[[^\[\]\s]+\])"
# What sets a prompt off from its source.
DELIMITER = regex.compile(rf"{_TAG}|[\n:：=|→]")
_UNIT = regex.compile(rf"{_TAG}|(?:\w|<unk>|\[UNK\])+|[^\S\n]+|.", regex.S)
_WORD = regex.compile(r"(?:\w|<unk>|\[UNK\])+")
_SENTENCE_ENDS = ".!?。！？"
_QUOTES = "\"'„“”‚‘’«»「」"
_INTERCHANGEABLE = (_SENTENCE_ENDS, _QUOTES, ":：", ",，、", "-–—")

_NEARLY_ALL = 0.9
_MOST_TASKS = 20  # In a training set that has a prompt for each task.
_LEAST_ROWS_A_TASK = 5
_COMMON_WORD = 0.1  # The share of sources that have such a word inside them.
_LEAST_WORDS_OF_AN_INSTRUCTION = 3

Units = list[str]  # Tags, words, spaces and marks. To find a suffix they are reversed.


class Affixes(NamedTuple):
    """The fixed text that a prompt has before and after each source sentence.

    Special tokens are spelt out.
    """

    prefix: str
    suffix: str


class _Pair(NamedTuple):
    prompt: Units
    target: Units


def affixes_of(dev: Sequence[tuple[str, str]], training: Sequence[tuple[str, str]]) -> Affixes:
    """Infer the fixed text before and after the source in a model's dev and training prompts.

    >>> affixes_of([("German: The cat</s>", "Die Katze"), ("German: The dog</s>", "Der Hund")], [])
    Affixes(prefix='German: ', suffix='</s>')
    """
    dev_pairs, training_pairs = _as_units(dev), _as_units(training)
    if len({prompt for prompt, _ in dev}) == 1:  # One sentence shares everything with itself.
        dev_pairs += training_pairs
    start = _shared([pair.prompt for pair in dev_pairs])
    quotes = [unit for unit in start if unit in _QUOTES]  # They may be closed at the end.
    endings = [
        _Pair([*quotes, *pair.prompt[len(start) :]][::-1], pair.target[::-1]) for pair in dev_pairs
    ]
    training_endings = [_Pair(pair.prompt[::-1], pair.target[::-1]) for pair in training_pairs]
    suffix = _Edge(endings, training_endings, is_suffix=True).affix()
    beginnings = [
        _Pair(pair.prompt[: len(pair.prompt) - len(suffix)], pair.target) for pair in dev_pairs
    ]
    prefix = _Edge(beginnings, training_pairs, is_suffix=False).affix()
    return Affixes("".join(prefix), "".join(reversed(suffix)))


def _as_units(pairs: Sequence[tuple[str, str]]) -> list[_Pair]:
    return [_Pair(_UNIT.findall(prompt), _UNIT.findall(target.strip())) for prompt, target in pairs]


def _shared(rows: Sequence[Units]) -> Units:
    return min(rows)[: Prefix.similarity(min(rows), max(rows))]


def _words(units: Units) -> Units:
    return list(filter(_WORD.fullmatch, units))


class _Edge:
    """The beginning of the prompts, or their end if the units are reversed."""

    def __init__(self, dev: list[_Pair], training: list[_Pair], *, is_suffix: bool) -> None:
        self._dev, self._training, self._is_suffix = dev, training, is_suffix
        self._shared = _shared([pair.prompt for pair in dev])
        self._fixed_length = self._length_fixed_in_training()
        self._translated_places = self._places_of_translated_words()

    def affix(self) -> Units:
        """The shared units that belong to the prompt, with the space next to the source."""
        shared = self._shared
        length = max(
            (place + 1 for place in range(len(shared)) if self._is_prompt(place)), default=0
        )
        is_label = self._is_suffix and length and shared[length - 1] in ":："
        if is_label and _words(shared[length : length + 1]):  # As in "German:".
            length += 1
        if length and "".join(shared[length : length + 1]).isspace():
            length += 1
        return shared[:length]

    def _is_prompt(self, place: int) -> bool:
        unit, is_fixed = self._shared[place], place < self._fixed_length
        if _WORD.fullmatch(unit):
            return is_fixed and place not in self._translated_places and not self._is_common(place)
        if self._references_have(place):
            return False
        if DELIMITER.fullmatch(unit):
            return True
        if unit in _SENTENCE_ENDS:
            is_instruction = len(_words(self._shared[:place])) >= _LEAST_WORDS_OF_AN_INSTRUCTION
            return not self._is_suffix and (is_fixed or is_instruction)
        return is_fixed and not unit.isspace()

    def _references_have(self, place: int) -> bool:
        """Whether most references have this mark more often than the rest of their source does."""
        unit = self._shared[place]
        marks = next((set(kind) for kind in _INTERCHANGEABLE if unit in kind), {unit})

        def count(units: Units) -> int:
            return sum(unit in marks for unit in units)

        carried = [count(pair.target) > count(pair.prompt[place + 1 :]) for pair in self._dev]
        return 2 * sum(carried) > len(carried)

    def _is_common(self, place: int) -> bool:
        word = self._shared[place].casefold()
        sources = (pair.prompt[place + 1 :] for pair in self._training)
        uses = sum(word in map(str.casefold, source) for source in sources)
        return uses > _COMMON_WORD * len(self._training)

    def _length_fixed_in_training(self) -> int:
        """How many shared units the training set has in nearly all rows, or in one of few tasks."""
        prompts = [pair.prompt for pair in self._training]
        for place, unit in enumerate(self._shared):
            choices = Counter("".join(prompt[place : place + 1]) for prompt in prompts)
            is_usual = choices[unit] > _NEARLY_ALL * len(prompts)
            is_a_task = len(choices) <= _MOST_TASKS and choices[unit] >= _LEAST_ROWS_A_TASK
            if not (is_usual or (is_a_task and 1 not in choices.values())):
                return place
            prompts = [prompt for prompt in prompts if prompt[place : place + 1] == [unit]]
        return len(self._shared)

    def _places_of_translated_words(self) -> list[int]:
        """The innermost shared words, as many as the targets of such prompts share."""
        shared, pairs = self._shared, (*self._dev, *self._training)
        targets = [_words(pair.target) for pair in pairs if pair.prompt[: len(shared)] == shared]
        places = [place for place, unit in enumerate(shared) if _WORD.fullmatch(unit)]
        return places[::-1][: len(_shared(targets))]
