"""The text behind tokenised examples, and what the tokenizer loses of it.

Decoding gives back only what the tokenizer kept. So the true text is taken from the row's own
columns, whatever they are called: a column is the one if tokenising it gives what was decoded.
"""

import string
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from rapidfuzz import fuzz, process

from fluinad_monitor.text.characters import named_characters
from fluinad_monitor.text.pipeline import tidy
from fluinad_monitor.trainers.huggingface.affixes import DELIMITER
from fluinad_monitor.trainers.huggingface.examples import Example
from fluinad_monitor.trainers.huggingface.library import PreTrainedTokenizerBase
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.tokens import (
    GAP,
    after_tokenizing,
    answer,
    answer_with_gaps,
    prompt_text,
    special_ids,
    without_reasoning,
)

_COLUMNS_TO_TRY = 3


@dataclass(frozen=True)
class Sentence:
    """One side of a tokenised example: its decoded text, and its original text if that is known.

    The original comes from a text column of the data set.
    """

    decoded: str
    true: str | None
    has_unknown_token: bool
    is_truncated: bool = False
    with_gaps: str | None = None  # A decoded target, with a mark wherever it has lost text.

    @property
    def text(self) -> str:
        """The true text if it is known, and otherwise the nearest to it."""
        if self.true is not None:
            return self.true
        return self.with_gaps or self.decoded


@dataclass(frozen=True)
class TextPair:
    """A tokenised example, with its source and target as text."""

    example: Example
    source: Sentence
    target: Sentence


def truncation_length(lengths: Iterable[int]) -> int:
    """Guess the token length at which examples were truncated, or 0 if there is no sign of one.

    It is the greatest of the `lengths`, if several examples have it.
    """
    counts = Counter(lengths)
    longest = max(counts, default=0)
    return longest if counts[longest] > 1 else 0


def without_spaces(text: str) -> str:
    """A text without its spaces, for comparing, since decoders differ in where they put them."""
    return "".join(text.split())


class PairReader:
    """Recovers the source and target text of tokenised training or dev examples."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, how: Prompting) -> None:
        self._tokenizer, self._how = tokenizer, how
        self._unknown_id = tokenizer.unk_token_id
        if self._unknown_id in (tokenizer.eos_token_id, tokenizer.bos_token_id):  # As in GPT-2.
            self._unknown_id = None
        self._special_ids = special_ids(tokenizer) - {self._unknown_id}
        special = sorted(self._special_ids)
        self._special_tokens = tuple(filter(None, tokenizer.convert_ids_to_tokens(special)))
        # A column may hold a whole prompt, without the template and the special tokens.
        self._prefixes = _parts(how.prefix, is_prefix=True)
        self._suffixes = _parts(how.suffix, is_prefix=False)

    def pairs(self, examples: Sequence[Example]) -> list[TextPair]:
        """The source and target text of each example."""
        longest_prompt = truncation_length(len(example.prompt.ids) for example in examples)
        longest_target = truncation_length(len(example.target) for example in examples)
        return [
            TextPair(
                example,
                self._source(example, longest_prompt),
                self._target(example, longest_target),
            )
            for example in examples
        ]

    def _source(self, example: Example, longest: int) -> Sentence:
        ids = example.prompt.ids
        decoded = self._how.between_affixes(prompt_text(self._tokenizer, ids))
        columns = [*map(self._without_prompt, example.columns), *example.columns]
        return self._sentence(decoded, ids, columns, longest, is_target=False)

    def _target(self, example: Example, longest: int) -> Sentence:
        decoded = answer(self._tokenizer, example.target)
        columns = list(example.columns)
        for suffix in self._suffixes:  # One column may hold the prompt and its answer.
            columns += [text.rpartition(suffix)[2] for text in example.columns if suffix in text]
        columns = list(map(self._as_answer, columns))
        target = self._sentence(decoded, example.target, columns, longest, is_target=True)
        if target.true is not None or not target.has_unknown_token:
            return target
        with_gaps = answer_with_gaps(self._tokenizer, example.target, self._special_ids)
        return replace(target, with_gaps=" ".join(with_gaps.split()))

    def _as_answer(self, text: str) -> str:
        """The translation in a column's text.

        A column may have reasoning before the translation, and TRL adds an end token to it.
        """
        text = without_reasoning(text).strip()
        if text.startswith(self._special_tokens):
            text = text.removeprefix(next(filter(text.startswith, self._special_tokens))).strip()
        while text.endswith(self._special_tokens):
            text = text.removesuffix(next(filter(text.endswith, self._special_tokens))).strip()
        return text

    def _without_prompt(self, text: str) -> str:
        prefix = next((prefix for prefix in self._prefixes if text.startswith(prefix)), "")
        text = text.removeprefix(prefix)
        suffix = next((suffix for suffix in self._suffixes if suffix in text), None)
        return text.rpartition(suffix)[0] if suffix else text

    def _sentence(
        self, decoded: str, ids: list[int], columns: list[str], longest: int, *, is_target: bool
    ) -> Sentence:
        decoded, has_unknown = " ".join(decoded.split()), self._unknown_id in ids
        texts = list(dict.fromkeys(" ".join(column.split()) for column in columns))
        if decoded in texts and not has_unknown:
            return Sentence(decoded, decoded, has_unknown)
        wanted, truncated = without_spaces(decoded), None
        for text, *_ in process.extract(decoded, texts, scorer=fuzz.ratio, limit=_COLUMNS_TO_TRY):
            kept = without_spaces(after_tokenizing(self._tokenizer, text, is_target=is_target))
            if kept == wanted:
                return Sentence(decoded, text, has_unknown)
            if wanted and len(ids) == longest and kept.startswith(wanted):
                truncated = truncated or text
        return Sentence(decoded, truncated, has_unknown, is_truncated=bool(truncated))


def _parts(affix: str, *, is_prefix: bool) -> list[str]:
    """The affix, and what is left of it as tags and lines are taken off its outer end."""
    marks = list(DELIMITER.finditer(affix))
    if is_prefix:
        parts = [affix, *(affix[mark.end() :] for mark in marks)]
    else:
        parts = [affix, *(affix[: mark.start()] for mark in reversed(marks))]
    return [part.strip() for part in parts if part.strip()]


def loss_warning(
    tokenizer: PreTrainedTokenizerBase, dev: Sequence[TextPair], training: Sequence[TextPair]
) -> str | None:
    """A warning that tokenising drops characters from the dev or training text, or else None.

    It says what is lost, in how many pairs, and what the run is scored against.
    """
    pairs = [*dev, *training]
    lost = Counter[str]()
    is_lossy = [False] * len(pairs)
    for side in ([pair.source for pair in pairs], [pair.target for pair in pairs]):
        for index, characters in enumerate(_lost_characters(side)):
            lost.update(characters)
            is_lossy[index] |= bool(characters) or side[index].has_unknown_token
    if not any(is_lossy):
        return None
    extent = f"{sum(is_lossy[: len(dev)]):,} of {len(dev):,} dev pairs"
    if training:
        extent += f" and {sum(is_lossy[len(dev) :]):,} of {len(training):,} training pairs"
    named = named_characters([character for character, _ in lost.most_common()])
    if named:
        loss = f"the tokenizer loses the characters {named} in {extent}"
    else:
        loss = f"the tokenizer loses text in {extent}"
    if any(map(_is_beyond_recovery, pairs)):
        absent = _absent_characters(tokenizer, pairs)
        if absent:
            loss += f" (it has no token for {named_characters(absent)}, among others)"
    return f"{loss}, so the model cannot read or write that text. {_what_is_scored(dev, training)}"


def _lost_characters(sentences: Sequence[Sentence]) -> list[list[str]]:
    """For each sentence, its characters that never come back from the tokenizer."""
    kept = set[str]()
    for sentence in sentences:
        kept.update(sentence.decoded.replace("<unk>", ""))
    kept.add(" ")
    return [
        sorted(set(tidy(sentence.text)) - kept)
        if sentence.true not in (None, sentence.decoded) and not sentence.is_truncated
        else []
        for sentence in sentences
    ]


def _is_beyond_recovery(pair: TextPair) -> bool:
    return any(side.has_unknown_token and side.true is None for side in (pair.source, pair.target))


def _absent_characters(tokenizer: PreTrainedTokenizerBase, pairs: Sequence[TextPair]) -> list[str]:
    """Likely culprits where the true text is not known: capitals of its letters, and marks."""

    def is_kept(character: str) -> bool:
        return character in after_tokenizing(tokenizer, character, is_target=True)

    letters = set[str]()
    for pair in pairs:
        letters.update(pair.target.decoded)
    capitals = {letter.upper() for letter in letters if letter.islower() and is_kept(letter)}
    return [text for text in (*sorted(capitals), *string.punctuation) if not is_kept(text)]


def _what_is_scored(dev: Sequence[TextPair], training: Sequence[TextPair]) -> str:
    remedy = (
        "keep the source and target text as columns of each row of {}, under any names. "
        "The trainer does not pass them to the model"
    )
    unknown = sum(map(_is_beyond_recovery, dev))
    if unknown:
        return (
            f"The true text of {unknown:,} dev pairs is not in the data set, so their "
            f"references have {GAP} where text is lost. To score against the true text, "
            + remedy.format("eval_dataset and train_dataset")
        )
    scored = "Translations are scored against the true text, so each such loss counts as an error"
    if any(map(_is_beyond_recovery, training)):
        return f"{scored}. To give the profile the true text too, " + remedy.format("train_dataset")
    return scored
