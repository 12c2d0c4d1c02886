"""What a Hugging Face tokenizer has no piece for, and how long a text it takes."""

import unicodedata
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from fluinad_monitor.text.translation import Limits
from fluinad_monitor.trainers.huggingface.library import PreTrainedTokenizerBase
from fluinad_monitor.trainers.huggingface.tokens import has_two_vocabularies, special_ids

_SPECIAL_TOKENS = 4  # The most that a tokenizer adds to a text.
_LINES_A_BATCH = 1_000


class TokenizerLimits(Limits):
    """Tells which text is too long for a Hugging Face tokenizer, or has unknown characters."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self._tokenizer = tokenizer
        self._is_lost: dict[tuple[str, bool], bool] = {}

    def fits(self, source: str, target: str) -> bool:
        return self._fits(source, is_target=False) and self._fits(target, is_target=True)

    def _fits(self, text: str, *, is_target: bool) -> bool:
        room = self._tokenizer.model_max_length
        if len(text.encode(errors="replace")) + _SPECIAL_TOKENS <= room:
            return True
        return bool(len(self._ids([text], is_target=is_target)[0]) < room)

    def unknown(self, source: str) -> list[str]:
        unknown = []
        for word in filter(self._is_unknown, source.split()):
            characters = list(filter(self._is_unknown, word))
            is_word = word.isalnum() and word.isascii()  # A vocabulary of whole words lacks it.
            unknown += characters if characters and not is_word else [word]
        return unknown

    def unreadable(self, source: str) -> set[str]:
        return {character for character in set(source) if self._loses(character, is_target=False)}

    def unwritable(self, target: str) -> set[str]:
        return {character for character in set(target) if self._loses(character, is_target=True)}

    def can_write(self, target: str) -> bool:
        return not (self.unwritable(target) or self._is_unknown(target, is_target=True))

    def unused_share(self, sources: Iterable[str], targets: Iterable[str]) -> float:
        tokenizer, used = self._tokenizer, set[int]()
        sides = [(iter(targets), True)]
        if not has_two_vocabularies(tokenizer):
            sides.append((iter(sources), False))
        for lines, is_target in sides:
            while batch := list(islice(lines, _LINES_A_BATCH)):
                used.update(*self._ids(batch, is_target=is_target))
        vocabulary = getattr(tokenizer, "target_encoder", None) or tokenizer.get_vocab()
        ordinary = set(vocabulary.values()) - special_ids(tokenizer)
        return len(ordinary - used) / len(ordinary)

    def _loses(self, character: str, *, is_target: bool) -> bool:
        key = character, is_target
        if key not in self._is_lost:
            self._is_lost[key] = self._has_no_piece(character, is_target=is_target)
        return self._is_lost[key]

    def _has_no_piece(self, character: str, *, is_target: bool) -> bool:
        """Whether the tokenizer loses this character.

        A tokenizer without a token for unknown text leaves such a character out.
        """
        if character.isspace() or character in self._letters_of_whole_words:
            return False
        (ids,) = self._ids([character], is_target=is_target)
        if self._tokenizer.unk_token_id in ids:
            return True
        is_visible = unicodedata.category(character)[0] in "LNPS"
        return is_visible and not (has_two_vocabularies(self._tokenizer) or self._shows(ids))

    def _shows(self, ids: list[int]) -> bool:
        """Whether the tokens stand for any text. A space or a mark of a word's start does not."""
        return bool(self._tokenizer.decode(ids).strip(" ▁"))

    @cached_property
    def _letters_of_whole_words(self) -> frozenset[str]:
        """The letters of a word-level vocabulary. It is empty for any other kind.

        A vocabulary of whole words has most of its letters in no token of their own.
        """
        backend = getattr(self._tokenizer, "backend_tokenizer", None)
        if type(getattr(backend, "model", None)).__name__ != "WordLevel":
            return frozenset()
        special = special_ids(self._tokenizer)
        words = (word for word, n in self._tokenizer.get_vocab().items() if n not in special)
        return frozenset("".join(words))

    def _is_unknown(self, text: str, *, is_target: bool = False) -> bool:
        return self._tokenizer.unk_token_id in self._ids([text], is_target=is_target)[0]

    def _ids(self, lines: list[str], *, is_target: bool) -> list[list[int]]:
        """The token ids of each line.

        Only Marian's tokenizer cuts the sides differently. Others would switch language.
        """
        side = "text_target" if is_target and "spm_target" in vars(self._tokenizer) else "text"
        encoded = self._tokenizer(**{side: lines}, add_special_tokens=False, verbose=False)
        return list(encoded["input_ids"])
