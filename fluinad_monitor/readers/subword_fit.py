"""Whether a text was cut into the subwords of a model's vocabulary, or into others."""

from collections.abc import Collection, Iterable
from itertools import pairwise

from fluinad_monitor.errors import FluinadError

_JOINS_NEXT, _STARTS_WORD = "@@", "▁"
_MOST_MISFITS = 0.02  # Of the tokens. Text that the right codes have cut has almost none.
_MARKED_SHARE = 0.02  # Of a vocabulary or a text that is in subwords.


def refuse_misfit(model: str, vocabulary: Collection[str], lines: Iterable[str]) -> None:
    """Refuse lines that were cut into other subwords than those of the model's vocabulary."""
    share = misfit_share(vocabulary, [line.split() for line in lines])
    if share > _MOST_MISFITS:
        raise FluinadError(
            f"{model} has other subwords than this text: {share:.0%} of the tokens do not fit its "
            "vocabulary, so it would look worse than it is; translate the text in that model's own "
            "subwords, and give the output to `fluinad compare`"
        )


def misfit_share(vocabulary: Collection[str], sentences: Collection[list[str]]) -> float:
    """The share of subword tokens that a model's vocabulary lacks, or would join to the next.

    A character that it lacks is no sign of other subwords. Nor is a word, if both are of words.

    >>> misfit_share({"low", "er", "lo@@", "w", "low@@"}, [["lo@@", "w"], ["low@@", "er"]])
    0.25
    """
    tokens = [token for sentence in sentences for token in sentence]
    if not (tokens and vocabulary and (_is_in_subwords(vocabulary) or _is_in_subwords(tokens))):
        return 0
    characters = {*"".join(vocabulary), *_JOINS_NEXT, _STARTS_WORD}
    unknown = sum(token not in vocabulary and characters.issuperset(token) for token in tokens)
    joined = (_joined(*pair) for sentence in sentences for pair in pairwise(sentence))
    return (unknown + sum(piece in vocabulary for piece in joined if piece)) / len(tokens)


def _is_in_subwords(tokens: Collection[str]) -> bool:
    marked = sum(token.endswith(_JOINS_NEXT) or token.startswith(_STARTS_WORD) for token in tokens)
    return marked > _MARKED_SHARE * len(tokens)


def _joined(first: str, second: str) -> str | None:
    """Two pieces as one, if they belong to one word."""
    if first.endswith(_JOINS_NEXT):
        return first.removesuffix(_JOINS_NEXT) + second
    if first.startswith(_STARTS_WORD) and not second.startswith(_STARTS_WORD):
        return first + second
    return None
