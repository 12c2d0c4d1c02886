"""What a tokenizer's ids stand for: text, a language, or the reasoning before an answer."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from fluinad_monitor.trainers.huggingface.library import PreTrainedTokenizerBase

GAP = "□"  # Stands for lost text. Like that text, it matches nothing that the model writes.
LANGUAGE = r"__\w+__|[a-z]{2,3}_[A-Z]\w+"
# What a chat template puts before an answer: that of Qwen3 and DeepSeek, and that of gpt-oss.
_REASONING = re.compile(r".*(</think>|<\|channel\|>final<\|message\|>)|\s*<think>.*", re.S)
_NO_REASONING = re.compile(r"\s*(<think>\s*</think>|<\|channel\|>final<\|message\|>)")


def decoded(tokenizer: PreTrainedTokenizerBase, ids: Sequence[int]) -> str:
    """The text of some token ids, with special tokens spelt out."""
    return str(tokenizer.decode(ids, skip_special_tokens=False, clean_up_tokenization_spaces=False))


def prompt_text(tokenizer: PreTrainedTokenizerBase, ids: Sequence[int]) -> str:
    """The text of a prompt, with special tokens spelt out.

    A tokenizer with a vocabulary for each language would decode it with the target's.
    """
    if not has_two_vocabularies(tokenizer):
        return decoded(tokenizer, ids)
    pieces = _source_pieces(tokenizer)
    return str(tokenizer.convert_tokens_to_string([pieces[token] for token in ids]))


def has_two_vocabularies(tokenizer: PreTrainedTokenizerBase) -> bool:
    """Whether source and target have a vocabulary each, as in FSMT and some Marian models."""
    return bool(vars(tokenizer).get("separate_vocabs")) or "tgt_vocab_file" in vars(tokenizer)


@lru_cache(maxsize=1)
def _source_pieces(tokenizer: PreTrainedTokenizerBase) -> dict[int, str]:
    return {token: piece for piece, token in tokenizer.get_vocab().items()}


def after_tokenizing(tokenizer: PreTrainedTokenizerBase, text: str, *, is_target: bool) -> str:
    """Tokenise and decode a source or target sentence, to show what the tokenizer keeps of it."""
    # Only Marian's tokenizer splits the sides differently. Others would switch their language.
    side = "text_target" if is_target and "spm_target" in vars(tokenizer) else "text"
    ids = tokenizer(**{side: text}, add_special_tokens=False, verbose=False)["input_ids"]
    return answer(tokenizer, ids) if is_target else prompt_text(tokenizer, ids)


def answer(tokenizer: PreTrainedTokenizerBase, ids: Sequence[int]) -> str:
    """Decode a model's output tokens to text, dropping special tokens and any opening reasoning."""
    ids = ids[_length_of(_REASONING, tokenizer, ids) :]
    return str(tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False))


def answer_with_gaps(
    tokenizer: PreTrainedTokenizerBase, ids: Sequence[int], left_out: set[int]
) -> str:
    """Decode a model's output tokens to text, marking each unknown token with `GAP`.

    Any opening reasoning is dropped, and so are the tokens `left_out`.
    """
    ids = [
        token for token in ids[_length_of(_REASONING, tokenizer, ids) :] if token not in left_out
    ]
    return decoded(tokenizer, ids).replace(tokenizer.unk_token, GAP)


def without_reasoning(text: str) -> str:
    """Remove the reasoning block, if there is one, from the start of a model's output text."""
    reasoning = _REASONING.match(text) if "<" in text else None
    return text[reasoning.end() :] if reasoning else text


def empty_reasoning(tokenizer: PreTrainedTokenizerBase, ids: Sequence[int]) -> int:
    """The number of tokens that an empty reasoning block takes up at the start of an output."""
    return _length_of(_NO_REASONING, tokenizer, ids)


def _length_of(
    start: re.Pattern[str], tokenizer: PreTrainedTokenizerBase, ids: Sequence[int]
) -> int:
    """How many tokens a match of `start` takes up at the beginning, with any spaces after it."""
    match = start.match(decoded(tokenizer, ids))
    if not match:
        return 0
    end = bisect_left(range(len(ids)), match.end(), key=lambda n: len(decoded(tokenizer, ids[:n])))
    while end < len(ids) and decoded(tokenizer, ids[end : end + 1]).isspace():
        end += 1
    return end


def special_ids(tokenizer: PreTrainedTokenizerBase) -> set[int]:
    """The ids of all special tokens, with the added ones, such as a chat template's end of turn."""
    added = (n for n, token in tokenizer.added_tokens_decoder.items() if token.special)
    return {*tokenizer.all_special_ids, *added}


def language_tokens(tokenizer: PreTrainedTokenizerBase) -> dict[int, str]:
    """A multilingual tokenizer's language tokens by id, such as `deu_Latn`, `__de__` or `de_DE`."""
    ids = sorted(
        {*tokenizer.added_tokens_decoder, *getattr(tokenizer, "lang_code_to_id", {}).values()}
    )
    tokens = zip(ids, tokenizer.convert_ids_to_tokens(ids), strict=True)
    return {n: token for n, token in tokens if re.fullmatch(LANGUAGE, token or "")}
