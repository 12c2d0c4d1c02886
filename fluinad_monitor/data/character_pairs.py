"""The step that gives each new character enough examples to be learnt from.

The text's own pairs with the character are repeated a few times. The rest are made, by putting
the same few characters into both sides of another pair.
"""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from random import Random

import regex

from fluinad_monitor.probes.editing import Editor, Row
from fluinad_monitor.probes.kind import Context, Edit, Kind, SentencePair
from fluinad_monitor.probes.verbatim import NAMES_FOR_TRAINING, TAGS_FOR_TRAINING
from fluinad_monitor.text.characters import opposite_of
from fluinad_monitor.text.translation import Limits

# How many pairs should have each character, in one pass over the text.
_SHARE_OF_THE_TEXT, _FEWEST, _MOST = 0.04, 30, 1_000
# All the added pairs come to at most this share of the text, or that many for a small one.
_MOST_OF_ALL, _ALWAYS_ALLOWED = 0.3, 200
_MOST_REPEATS = 5
_ATTEMPTS = 5
_SHORT = 80  # Characters. A longer pair would cost more training, and teach no more.
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_VALUE = regex.compile(r"\d[\d.,]*\d|\d|%\w")


class CharacterTeacher:
    """Makes extra training pairs that contain the characters just added to a model's vocabulary."""

    def __init__(
        self, characters: Sequence[str], rows: Iterable[Row], editor: Editor, limits: Limits
    ) -> None:
        self._editor, self._limits = editor, limits
        self._examples: dict[str, list[Row]] = {character: [] for character in characters}
        counts, size = Counter[str](), 0
        for row in rows:
            size += 1
            for character in self._examples.keys() & set(row[0] + row[-1]):
                counts[character] += 1
                if len(self._examples[character]) < _MOST:
                    self._examples[character].append(row)
        enough = min(max(round(_SHARE_OF_THE_TEXT * size), _FEWEST), _MOST)
        lacking = {c: max(_uses_of(c) * enough - counts[c], 0) for c in characters}
        allowed = max(_MOST_OF_ALL * size, _ALWAYS_ALLOWED)
        scale = min(allowed / max(sum(lacking.values()), 1), 1)
        self._wanted = {character: math.ceil(scale * n) for character, n in lacking.items()}

    def pairs(self, sample: Sequence[Row], seed: str) -> list[Row]:
        """The pairs to add to one pass over the text. They are made from the `sample` of it."""
        random, rows = Random(seed), []
        short = [row for row in sample if len(row[0]) <= _SHORT] or sample
        for character, wanted in self._wanted.items():
            examples = self._examples[character] * _MOST_REPEATS
            # A letter is learnt from the words that have it, and a mark from many settings.
            repeats = min(len(examples), wanted if character.isalpha() else wanted // 4)
            rows += random.sample(examples, repeats)
            rows += self._made(character, wanted - repeats, short, random)
        random.shuffle(rows)
        return [row for row in rows if self._is_fit(row)]

    def _is_fit(self, row: Row) -> bool:
        return self._limits.can_write(row[-1]) and self._limits.fits(row[0], row[-1])

    def _made(self, character: str, count: int, rows: Sequence[Row], random: Random) -> list[Row]:
        texts = (row[end] for row in self._examples[character] for end in (0, -1))
        words = sorted(
            {word for text in texts for word in _WORD.findall(text) if character in word}
        )
        edit = partial(_with_character, character, words)
        kind = Kind(name="character", edit=edit, fault=lambda trial: None, needs="", weight=0)
        tries = (
            self._editor.edit(kind, [random.choice(rows)], random) for _ in range(_ATTEMPTS * count)
        )
        edits = [edited for _, edited in zip(range(count), filter(None, tries), strict=False)]
        return self._editor.rows(edits)


def _uses_of(character: str) -> int:
    """`<` and `>` are brackets as well as signs of comparison, and each use must be learnt."""
    return 2 if character in "<>" else 1


def _with_character(
    character: str,
    words: Sequence[str],
    pairs: Sequence[SentencePair],
    context: Context,
    random: Random,
) -> Edit:
    (pair,) = pairs
    source, target = random.choice(list(_settings(character, words, pair, random)))
    return Edit(source, target, f"{character} is put in")


def _settings(
    character: str, words: Sequence[str], pair: SentencePair, random: Random
) -> Iterator[SentencePair]:
    """The pair with the character in it, in each way that suits a character of its kind."""
    name, other = random.sample(NAMES_FOR_TRAINING, 2)
    own_word = random.choice(_WORD.findall(pair.source) or [name]).lower()
    name = random.choice([name, f"{name}_{other}", own_word])
    opposite, category = opposite_of(character), unicodedata.category(character)
    if character in "<>":
        tag = random.choice([*TAGS_FOR_TRAINING, own_word])
        yield _between(f"<{tag}>", f"</{tag}>", pair)
        yield _beside(f"<{name}>", pair, random)
    if opposite and category in ("Ps", "Pe", "Pi", "Pf"):
        opening, closing = sorted([character, opposite])
        yield _beside(f"{opening}{name}{closing}", pair, random)
    elif category == "Sm":
        # Its opposite comes in the same settings, so that the model has to tell the two apart.
        for sign in (character, random.choice([character, opposite or character])):
            yield _before_a_value(sign, pair, random)
    elif character.isalpha():
        yield _beside(random.choice(words or [character]), pair, random)
    else:
        forms = [character, character + name, f"{name}{character}{other}"]
        yield _beside(random.choice(forms), pair, random)


def _between(before: str, after: str, pair: SentencePair) -> SentencePair:
    return SentencePair(before + pair.source + after, before + pair.target + after)


def _beside(text: str, pair: SentencePair, random: Random) -> SentencePair:
    before, after = random.choice([(f"{text}: ", ""), ("", f" {text}"), ("", f" ({text})")])
    return _between(before, after, pair)


def _before_a_value(sign: str, pair: SentencePair, random: Random) -> SentencePair:
    """In front of a number that both sides have once, or else in a comparison of its own."""
    sources, targets = pair.source.split(" "), pair.target.split(" ")
    once = (word for word in sources if sources.count(word) == targets.count(word) == 1)
    values = list(filter(_VALUE.fullmatch, once))
    if not values:
        comparison = f"{random.choice(NAMES_FOR_TRAINING)} {sign} {random.randrange(100)}"
        return _beside(comparison, pair, random)
    value = random.choice(values)
    for words in (sources, targets):
        words.insert(words.index(value), sign)
    return SentencePair(" ".join(sources), " ".join(targets))
